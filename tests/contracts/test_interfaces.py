"""Each feature gives the same numbers for both kinds of study, in Python, by command and by API."""

import csv
import io
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from pydantic_core import to_jsonable_python

import menusim as library
from menusim.forecast.pick_one.products import Lineup
from tests.support.furnished import study_files
from tests.support.surveys import as_file, survey

pytestmark = pytest.mark.filterwarnings("ignore::menusim.Note")
OPTIONS = {"method": "latent-class", "classes": 2, "seed": 3}
PRODUCTS = [
    {"name": "Ours", "attributes": {"brand": "Acme", "size": "M", "eco": 1, "price": 15}},
    {"name": "Theirs", "attributes": {"brand": "Bolt", "size": "S", "eco": 0, "price": 10}},
]


class MenuCase:
    scenarios, body, route = "scenario,item,price\nNow,Latte,4.2\n", {"prices": {"Latte": 4.2}}, "simulate"
    offer, segment, offers = "Latte", ("age", "18 to 29"), "items"
    sold_in, sold_in_body = {}, {}

    def files(self):
        return study_files()

    def shares(self, simulator):
        return [each.share.value for each in library.simulate(simulator, **self.body).items]


class PickOneCase:
    scenarios = "scenario,item,brand,size,eco,price\nNow,Ours,Acme,M,1,15\nNow,Theirs,Bolt,S,0,10\n"
    body, route = {"products": PRODUCTS}, "market"
    offer, segment, offers = "Ours", ("region", "North"), "products"
    sold_in, sold_in_body = {"lineup": Lineup(products=PRODUCTS)}, {"lineup": body}

    def files(self):
        return {"responses": ("responses.csv", as_file(survey(people=60, tasks=8, spread=1)).data)}

    def shares(self, simulator):
        return [
            each.share.value for each in library.simulate_market(simulator, library.ProductMarket(**self.body)).products
        ]


@dataclass
class Everywhere:
    """One study and its fit, as each interface holds them."""

    case: MenuCase | PickOneCase
    study: object
    fit: library.Fit
    files: list[str]  # as a command takes them
    site: object

    def api(self, method, path, **request):
        answer = self.site.admin.request(method, f"/api/v1{path}", **request)
        assert answer.is_success, answer.text
        return answer


@pytest.fixture(params=[MenuCase(), PickOneCase()], ids=["menu", "pick-one"])
def everywhere(request, menusim, sqlite_site):
    files = request.param.files()
    for name, data in files.values():
        Path(name).write_bytes(data)
    Path("scenarios.csv").write_text(request.param.scenarios)
    study = library.read_study(*(name for name, _ in files.values()))
    arguments = ["responses.csv", *(["--menu", "menu.csv"] if "menu" in files else [])]
    made = Everywhere(request.param, study, library.fit(study, **OPTIONS), arguments, sqlite_site)
    menusim("fit", *arguments, "--out", "study.fit", *(f"--{name}={value}" for name, value in OPTIONS.items()))
    made.api("POST", "/studies", files=files, data={"name": "Simulated"})
    made.api("POST", "/studies/1/fits", json={"spec": OPTIONS})
    sqlite_site.run_jobs()
    return made


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.lstrip("\ufeff"))))


def test_counts_fits_and_predictions(everywhere, menusim):
    counts = to_jsonable_python(library.count_study(everywhere.study), inf_nan_mode="null")
    assert json.loads(menusim("counts", *everywhere.files, "--json", "--top=50").out) == counts
    route = "counts" if isinstance(everywhere.case, MenuCase) else "level-counts"
    assert everywhere.api("GET", f"/studies/1/{route}").json() == counts

    Path("served.fit").write_bytes(everywhere.api("GET", "/fits/1/file").content)
    for name in ("study.fit", "served.fit"):
        fit = library.load_fit(name)
        assert (fit.data_digest, fit.summary.coefficients) == (
            everywhere.fit.data_digest,
            everywhere.fit.summary.coefficients,
        )

    printed = menusim("predict", "study.fit", "responses.csv").rows
    upload = {"responses": ("responses.csv", Path("responses.csv").read_bytes())}
    assert rows_of(everywhere.api("POST", "/fits/1/predictions?format=csv", files=upload).text) == printed
    expected = library.predict(everywhere.fit, library.read_tasks(everywhere.fit, "responses.csv"))
    assert [float(row["probability"]) for row in printed] == pytest.approx(np.ravel(expected), abs=1e-5)


def test_forecasts_segments_and_calibration(everywhere, menusim):
    case, fit = everywhere.case, everywhere.fit
    Path("sales.csv").write_text(f"item,sales\n{case.offer},0.25\n")
    variable, group = case.segment
    calibration = library.calibrate(fit, library.KnownSales({case.offer: 0.25}, **case.sold_in))
    views = [
        ({}, [], {}),
        ({"segment": {variable: [group]}}, ["--segment", f"{variable}={group}"], {"segment": {variable: [group]}}),
        (
            {"calibration": calibration},
            ["--calibrate", "sales.csv"],
            {"calibration": {"sales": {case.offer: 0.25}, **case.sold_in_body}},
        ),
    ]
    seen = set()
    for keywords, options, fields in views:
        shares = case.shares(library.Simulator(fit, **keywords))
        printed = menusim("simulate", "study.fit", "scenarios.csv", *options).rows[: len(shares)]
        assert [float(row["share"]) for row in printed] == pytest.approx(shares, abs=1e-5)
        answer = everywhere.api("POST", f"/fits/1/{case.route}", json=case.body | fields).json()
        assert [each["share"]["value"] for each in answer[case.offers]] == pytest.approx(shares, abs=1e-6)
        seen.add(tuple(shares))
    assert len(seen) == len(views)


def test_comparisons_and_pages(everywhere, menusim):
    ranked = library.compare(everywhere.study, quick=True)
    everywhere.api("POST", "/studies/1/comparisons", json={"quick": True})
    everywhere.site.run_jobs()
    for rows in (
        menusim("compare", *everywhere.files, "--quick").rows,
        rows_of(everywhere.api("GET", "/comparisons/1/leaderboard.csv").text),
    ):
        assert [float(row["mae"]) for row in rows] == pytest.approx([each.measures.mae for each in ranked], abs=1e-3)

    pages = [f"/studies/1{tab}" for tab in ("", "/counts", "/tasks", "/fits", "/comparisons", "/simulator")]
    statuses = {page: everywhere.site.admin.get(page).status_code for page in [*pages, "/fits/1", "/comparisons/1"]}
    assert set(statuses.values()) == {200}, statuses
