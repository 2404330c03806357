import json
from pathlib import Path

import pytest

from menusim.forecast.pick_one.market import ProductMarket, simulate_market
from menusim.models.fit_file import save_fit
from tests.support.surveys import as_file, product, survey, varied_fit

SCENARIOS = """scenario,item,brand,size,eco,price,cost,ours
now,Ours,Acme,M,0,15,6,1
now,Rival,Crest,S,0,10,,0
dearer,Ours,Acme,M,0,30,6,1
dearer,Rival,Crest,S,0,10,,0
"""
SPEC = """tasks = 10
versions = 4
concepts = 3
none_option = true
holdout_tasks = 1
effort = 0.01
[attributes]
brand = ["Acme", "Bolt", "None"]
size = ["S", "M", "L"]
price = ["$10", "$15", "$20"]
[prior]
mean = [0.6, 0, -0.5, 0.1, 0.8, 0, -0.5]
"""


@pytest.fixture
def market_files(menusim):
    save_fit(varied_fit(), Path("fit"))
    Path("scenarios.csv").write_text(SCENARIOS)
    return "fit", "scenarios.csv"


def test_counts_fit_report_insights_and_predict(menusim):
    rows = survey(60, 8)
    Path("responses.csv").write_bytes(as_file(rows).data)
    acme = [row["chosen"] for row in rows if row.get("brand") == "Acme"]
    assert f"{sum(acme) / len(acme):.1%}" in menusim("counts", "responses.csv").out
    menusim("fit", "responses.csv", "--out", "fit", "--method", "logit", "--piecewise", "price|18")
    report = json.loads(menusim("report", "fit", "--json", "--utilities", "people.csv").out)
    assert report["converged"]
    assert {"price: 10 to 18", "price: 18 to 25", "None option"} <= set(report["coefficients"])
    assert len(Path("people.csv").read_text().splitlines()) == 61
    brand = json.loads(menusim("insights", "fit", "--json").out)["attributes"][0]
    assert brand["levels"][0]["utility"]["value"] == pytest.approx(report["coefficients"]["brand: Acme"], abs=1e-5)
    assert "brand: importance" in menusim("insights", "fit", "--out", "insights.xlsx").out
    predicted = menusim("predict", "fit", "responses.csv").rows
    assert [row["concept"] for row in predicted] == [str(row["concept"]) for row in rows]
    # A logit with a constant reproduces the count of that answer.
    declined = sum(float(row["probability"]) for row in predicted if row["concept"] == "none")
    assert declined == pytest.approx(sum(row["chosen"] for row in rows if row["concept"] == "none"), rel=0.01)


def test_simulate_prints_the_librarys_shares(menusim, market_files):
    run = menusim("simulate", *market_files, "--rule", "first-choice", "--segment", "region=North")
    products = [product("Ours"), product("Rival", "Crest", "S", 0, 10)]
    market = ProductMarket(products=products, rule="first-choice", segment={"region": ["North"]})
    assert list(run.rows[0]) == ["scenario", "item", "price", "share", "lower", "upper"]
    assert [row["item"] for row in run.rows] == ["Ours", "Rival", "None"] * 2
    assert float(run.rows[0]["share"]) == pytest.approx(simulate_market(varied_fit(), market).products[0].share.value)
    assert "dearer, Ours: 'price' is outside the tested range" in run.err
    forced = menusim("simulate", *market_files, "--without-none").rows
    assert sum(float(row["share"]) for row in forced) == pytest.approx(2, abs=1e-5)
    assert "no table 'orders'" in menusim("simulate", *market_files, "--table", "orders", status=2).err


def test_the_table_of_items_is_a_scenario_file(menusim, market_files):
    first = menusim("simulate", *market_files, "--table", "items", "--base", "now")
    assert float(first.rows[3]["profit_base"]) == pytest.approx(9000 * float(first.rows[0]["share"]))
    Path("again.csv").write_text(first.out)
    assert menusim("simulate", "fit", "again.csv", "--table", "items", "--base", "now").rows == first.rows


def test_the_best_product_is_the_best_of_the_sensitivity_table(menusim, market_files):
    levels = menusim("simulate", *market_files, "--table", "sensitivity").rows
    prices = [row for row in levels if (row["scenario"], row["attribute"]) == ("now", "price")]
    search = "best-product", *market_files, "--product", "Ours", "--objective", "profit", "--keep", "brand"
    best = menusim(*search, "--keep", "size", "--keep", "eco").rows[0]
    assert float(best["price"]) == float(max(prices, key=lambda row: float(row["our_profit"]))["level"])
    assert menusim(*search).rows[0]["eco"].startswith("1")
    assert menusim(*search, "--level-cost", "eco|Yes=20").rows[0]["eco"].startswith("0")


def test_a_design_is_tried_fitted_and_followed_by_the_next(menusim):
    Path("spec.toml").write_text(SPEC)
    menusim("design", "spec.toml", "--out", "design.csv")
    Path("answers.csv").write_text(menusim("simulate-answers", "design.csv", "spec.toml", "--respondents", 400).out)
    menusim("fit", "answers.csv", "--design", "design.csv", "--out", "fit")
    report = json.loads(menusim("report", "fit", "--json").out)
    truth = {"brand: Acme": 0.6, "brand: None": -0.6, "size: S": -0.5, "None option": -0.5}
    assert {name: report["coefficients"][name] for name in truth} == pytest.approx(truth, abs=0.2)
    assert report["coefficients"]["price"] == pytest.approx(-0.16, abs=0.03)
    assert report["tasks"] == 4000
    spec = json.loads(menusim("next-design", "fit").out)
    assert spec["prior"]["mean"][0] == pytest.approx(report["coefficients"]["brand: Acme"], abs=0.03)
    Path("next.json").write_text(json.dumps(spec | {"effort": 0.001, "versions": 1}))
    menusim("design", "next.json", "--out", "next.csv")
    assert len(Path("next.csv").read_text().splitlines()) > 12 * 3
