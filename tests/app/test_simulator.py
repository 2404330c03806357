import csv
import gc
import io
import weakref

import openpyxl
import pytest
from sqlalchemy import update

from app.fits import cache
from app.fits.rows import FitRow
from app.studies.rows import ItemRow
from menusim.forecast.scenario_file import read_price_lists
from menusim.forecast.simulator import Simulator
from menusim.forecast.what_if import simulate

FIT = "/api/v1/fits/1"


@pytest.fixture
def cafe(furnish, sqlite_site):
    return furnish(sqlite_site)


def ask(site, path, **body):
    return site.viewer.post(f"{FIT}/{path}", json=body).raise_for_status().json()


def test_a_viewer_gets_the_librarys_numbers(cafe, basket_fit):
    body = {"prices": {"Latte": 4.2}, "customers": 50, "segment": {"loyalty card": ["Yes"]}}
    expected = simulate(Simulator(basket_fit, segment=body["segment"]), body["prices"], customers=50)
    totals = ask(cafe, "simulate", **body)["totals"]
    assert totals["profit"] == pytest.approx(vars(expected.totals.profit))
    assert len(ask(cafe, "simulate/split", variable="age", **body)["groups"]) == 3
    empty = ask(cafe, "simulate/orders", **body)["sizes"][0]["value"]
    assert empty == pytest.approx(totals["empty_order_rate"]["value"], abs=1e-6)
    curve = ask(cafe, "simulate/curve", item="Latte", **body)["points"]
    assert (
        next(each["totals"]["profit"]["value"] for each in curve if each["price"] == 4.2) == totals["profit"]["value"]
    )
    assert ask(cafe, "simulate/elasticities", section="Coffee", **body)["values"][0][0] < 0
    batch = ask(cafe, "simulate/batch", scenarios={"a": body.pop("prices"), "b": {}}, **body)
    assert batch["outcomes"][0]["totals"] == totals
    assert cafe.client("viewer", "stranger").post(f"{FIT}/simulate", json={}).status_code == 404


def test_costs_are_the_studys_today_unless_the_request_has_its_own(cafe):
    with cafe.database.begin() as session:
        session.execute(update(ItemRow).filter_by(name="Latte").values(cost=None))
    assert ask(cafe, "simulate")["totals"]["profit"] is None
    answer = ask(cafe, "simulate", costs={"Latte": 3.8})
    assert answer["items"][3]["profit"]["value"] == 0 < answer["totals"]["profit"]["value"]


def test_bad_input_names_its_field(cafe):
    for path, body, field in [
        ("simulate", {"prices": {"Latte": "4,20"}}, "prices.Latte"),
        ("simulate", {"prices": {"Latte": True}}, "prices.Latte"),
        ("simulate", {"prices": {"Latte": -1}}, "prices.Latte"),
        ("simulate", {"base": {"Latte": 1e12}}, "base.Latte"),
        ("simulate", {"segment": {"age": []}}, "segment"),
        ("simulate", {"segment": {"age": ["Old"]}}, "segment.age"),
        ("simulate", {"calibration": {"sales": {"Latte": 20}}}, "calibration.sales.Latte"),
        ("simulate/batch", {"scenarios": {"a": {"Tea": 1}}}, "scenarios.a.Tea"),
        ("simulate/curve", {"item": "Latte", "prices": {"Latte": None}}, "item"),
        ("simulate/orders", {"sets": [[]]}, "sets"),
        ("simulate/split", {"variable": "shoes"}, "variable"),
        ("optimize", {"ladders": [["Caesar salad", "Cookie"]]}, "ladders.0"),
        ("optimize", {"start": {"Tea": 1}}, "start.Tea"),
        ("optimize/drop", {"count": 20}, "count"),
        ("optimize/reach", {"count": 1, "section": "Wine"}, "section"),
    ]:
        answer = cafe.viewer.post(f"{FIT}/{path}", json=body)
        assert (answer.status_code, answer.json()["error"]["problems"][0]["field"]) == (422, field)
    assert cafe.viewer.get("/api/v1/jobs").json()["total"] == 0


def test_searches_run_as_jobs(furnish, site):
    furnish(site)
    calibration = {"sales": {"Latte": 0.3}}
    jobs = [
        ask(site, "optimize", objective="profit", endings=[0.5, 0.95], locked=["Latte"], calibration=calibration),
        ask(site, "optimize/drop", count=1),
        ask(site, "optimize/reach", count=2),
    ]
    site.run_jobs()
    best, drop, reach = (site.viewer.get(f"/api/v1/jobs/{job['id']}").json()["result"] for job in jobs)
    assert best["prices"]["Latte"] == 3.8
    assert best["prices"]["Caesar salad"] % 1 in (pytest.approx(0.5), pytest.approx(0.95))
    assert best["gain"]["change"] > 0
    assert best["forecast"]["source"]["calibrated"]
    assert drop["prices"][drop["dropped"][0]] is None
    assert len(reach["steps"]) == 2


def test_exports_keep_text_as_text_and_read_back_as_scenarios(cafe, basket_fit, tmp_path):
    body = {"name": "=1+1", "prices": {"Latte": 4.25, "Cookie": None}, "others": {"Plain": {}}}
    files = {kind: cafe.viewer.post(f"{FIT}/simulate/export.{kind}", json=body).content for kind in ("csv", "xlsx")}
    assert next(csv.DictReader(io.StringIO(files["csv"].decode("utf-8-sig"))))["scenario"] == "'=1+1"
    workbook = openpyxl.load_workbook(io.BytesIO(files["xlsx"]))
    assert workbook.sheetnames == ["Totals", "Items", "Orders", "About"]
    name, measure, value, *_ = workbook["Totals"][2]
    assert (name.value, name.data_type, measure.value) == ("=1+1", "s", "revenue")
    assert value.value == pytest.approx(simulate(basket_fit, body["prices"]).totals.revenue.value)
    assert "not converged" in str(list(workbook["About"].values))
    for kind, content in files.items():
        (path := tmp_path / f"export.{kind}").write_bytes(content)
        read = read_price_lists(path, basket_fit)
        assert (list(read), read["=1+1"]["Latte"]) == (["=1+1", "Plain"], 4.25)


def test_the_page_says_when_there_is_no_fit_or_it_is_out_of_date(cafe):
    cafe.grant(other := cafe.add_study(name="Other"))
    assert "not ready yet" in cafe.viewer.get(f"/studies/{other}/simulator").text
    assert cafe.admin.get(f"/studies/{other}/simulator?fit=1").status_code == 404
    assert "Answers were added" not in cafe.viewer.get("/studies/1/simulator").text
    with cafe.database.begin() as session:
        session.execute(update(FitRow).values(out_of_date=True))
    assert "Answers were added" in cafe.viewer.get("/studies/1/simulator").text


def test_kept_simulators_do_not_keep_a_fit_in_memory(cafe):
    ask(cafe, "simulate", calibration={"sales": {"Latte": 0.3}})
    fit = weakref.ref(cache._loaded.popitem()[1].simulator.fit)
    gc.collect()
    assert fit() is None
