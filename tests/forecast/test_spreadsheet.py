"""The working spreadsheet, recalculated by LibreOffice and set against the simulator."""

import io
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest

from menusim.forecast.calibration import Calibration
from menusim.forecast.pick_one.market import ProductMarket, simulate_market
from menusim.forecast.price_response import PriceResponse
from menusim.forecast.simulator import Simulator
from menusim.forecast.spreadsheet.workbook import working_spreadsheet
from menusim.forecast.what_if import simulate
from menusim.models.fit_file import save_fit
from menusim.tables.sources import File
from menusim.tables.table import read_table
from tests.support.furnished import logit_fit
from tests.support.services import require
from tests.support.surveys import fit_of, product, study_of, survey
from tests.support.toy_fit import MENU, toy_fit

NORTH = Simulator(toy_fit(), segment={"region": "North"}, calibration=Calibration({"Tea": 0.4}, PriceResponse(1.3)))
MENUS = {
    "all dearer": {"Tea": 2.3, "Coffee": 3.4, "Large": 0.7, "Cake": 4.6, "=Toast": 3.9},
    "one cheaper": {"Cake": 3.33},
    "parent off": {"Coffee": None, "Tea": 2.4},
    "two off": {"Cake": None, "=Toast": None},
}
PRODUCTS = [product("A", cost=6), product("B", "Bolt", "L", 1, 20, cost=7), product("C", "Crest", ours=False)]


@cache
def pick_one_fit():
    return fit_of(survey())


@cache
def menu_workbook():
    return working_spreadsheet(NORTH, with_costs=True, title="=Café")


def cells(book, name):
    ((sheet, address),) = book.defined_names[name].destinations
    found = book[sheet][address]
    return [row[0] for row in found] if isinstance(found, tuple) else [found]


def values(book, name):
    return [cell.value for cell in cells(book, name)]


def stored(data):
    return openpyxl.load_workbook(io.BytesIO(data), data_only=True)


@pytest.fixture(scope="module")
def recalculated(tmp_path_factory):
    """Workbooks by name, after typing in them. Saving drops the stored results, so LibreOffice must calculate."""
    require(shutil.which("soffice"), "LibreOffice is not on PATH")
    folder = tmp_path_factory.mktemp("workbooks")

    def type_in(name, data, typed):
        book = openpyxl.load_workbook(io.BytesIO(data))
        for row, price in typed.items():
            cells(book, "on_sale" if price is None else "prices")[row].value = price or 0
        book.save(folder / f"{name}.xlsx")

    for name, prices in (MENUS | {"untouched": {}, "odd": {"Tea": 9, "Cake": "soon"}}).items():
        type_in(name, menu_workbook(), {MENU.position[item]: price for item, price in prices.items()})
    market = working_spreadsheet(pick_one_fit(), ProductMarket(products=PRODUCTS, none=False), with_costs=True)
    type_in("market", market, {0: 18.5, 1: 12, 2: None})
    command = [
        "soffice",
        f"-env:UserInstallation={(folder / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
        "xlsx",
    ]
    subprocess.run([*command, "--outdir", folder / "out", *folder.glob("*.xlsx")], check=True, capture_output=True)
    return {path.stem: stored(path.read_bytes()) for path in (folder / "out").iterdir()}


def assert_follows(book, offers, totals):
    misses = np.subtract(values(book, "units"), [each.units.value for each in offers])
    assert np.abs(misses).sum() < 0.1 * sum(abs(each.units.change) for each in offers)
    for name, figure in (("total_revenue", totals.revenue), ("total_profit", totals.profit)):
        assert values(book, name) == pytest.approx([figure.value], abs=0.1 * abs(figure.change))


@pytest.mark.parametrize("name", MENUS)
def test_typed_prices_give_the_simulators_forecast(recalculated, name):
    forecast = simulate(NORTH, MENUS[name])
    assert_follows(recalculated[name], forecast.items, forecast.totals)


def test_two_items_of_a_section_off_are_exact(recalculated):
    forecast = simulate(NORTH, MENUS["two off"])
    assert values(recalculated["two off"], "units") == pytest.approx(
        [each.units.value for each in forecast.items], rel=1e-4
    )


def test_a_pick_one_market_counts_only_our_products(recalculated):
    products = [
        product("A", price=18.5, cost=6),
        product("B", "Bolt", "L", 1, 12, cost=7),
        PRODUCTS[2] | {"available": False},
    ]
    result = simulate_market(
        pick_one_fit(), ProductMarket(products=products, none=False, base={"products": PRODUCTS, "none": False})
    )
    assert_follows(recalculated["market"], result.products, result.ours)


@pytest.mark.parametrize("count", [1, 2])
def test_the_smallest_markets_get_a_workbook(count):
    market = ProductMarket(products=PRODUCTS[:count])
    expected = [each.units.value for each in simulate_market(pick_one_fit(), market).products]
    assert values(stored(working_spreadsheet(pick_one_fit(), market)), "units") == pytest.approx(expected)


def test_every_stored_result_is_the_one_that_its_formula_gives(recalculated):
    for sheet in stored(menu_workbook()):
        for cell in (cell for row in sheet.iter_rows() for cell in row):
            assert cell.value == pytest.approx(recalculated["untouched"][sheet.title][cell.coordinate].value, abs=1e-8)


def test_untested_prices_and_text_are_marked(recalculated):
    sheet, row = recalculated["odd"]["Simulator"], cells(recalculated["odd"], "prices")[0].row
    notes = [sheet.cell(row + at, 9).value.strip() for at in range(5)]
    assert notes == ["Outside tested prices", "", "", "The price is no number", ""]


def test_it_says_what_it_rests_on_and_keeps_text_as_text():
    table = read_table(File("simulator.xlsx", menu_workbook()), ["Item", "Price", "Units"], "Simulator")
    assert "=Toast" in table.values
    sheet = openpyxl.load_workbook(io.BytesIO(menu_workbook()))["Simulator"]
    assert (sheet["A1"].value, sheet["A1"].data_type) == ("=Café", "s")
    assert "region: North" in sheet["A2"].value
    assert "price response set by hand" in sheet["A2"].value
    assert max(map(float, re.findall(r"([\d.]+)%", sheet["A3"].value))) < 10
    assert "xl/charts/chart1.xml" in ZipFile(io.BytesIO(menu_workbook())).namelist()


def test_the_command_leaves_costs_out_and_starts_at_the_base_prices(menusim):
    save_fit(fit := logit_fit(), "study.fit")
    menusim("spreadsheet", "study.fit", "--out", "simulator.xlsx")
    book = stored(Path("simulator.xlsx").read_bytes())
    assert values(book, "prices") == fit.menu.base_prices.tolist()
    assert values(book, "units") == pytest.approx([each.units.value for each in simulate(fit).items])
    assert set(values(book, "costs")) == {None}


def test_the_api_gives_costs_only_on_request(sqlite_site):
    sqlite_site.add_fit(study := sqlite_site.add_study(study_of(survey())), pick_one_fit())
    sqlite_site.grant(study)
    market = {"products": PRODUCTS, "level_costs": {"size": {"M": 1.25}}}
    without, with_costs = (
        stored(sqlite_site.viewer.post("/api/v1/fits/1/market/spreadsheet", json=market | more).content)
        for more in ({}, {"with_costs": True})
    )
    assert (values(without, "costs"), values(with_costs, "costs")) == ([None] * 3, [7.25, 7, None])
    assert "1.25" not in str([*without["About"].values])
