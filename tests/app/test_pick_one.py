import csv
import io
import re
from dataclasses import replace

import openpyxl
import pytest

from app.fits.rows import FitRow
from menusim.forecast.pick_one.market import ProductMarket, simulate_market
from menusim.forecast.pick_one.scenarios import read_lineups
from tests.support.surveys import as_file, fit_of, product, study_of, survey, varied_fit, varied_rows

PRODUCTS = [product("=Ours", cost=6), product("Rival", "Crest", "S", 0, 10, ours=False)]
MARKET = {"products": PRODUCTS, "level_costs": {"size": {"M": 2}}}


@pytest.fixture
def published(sqlite_site):
    study = sqlite_site.add_study(study_of(varied_rows()))
    sqlite_site.grant(study)
    return f"/api/v1/studies/{study}", f"/api/v1/fits/{sqlite_site.add_fit(study, varied_fit())}"


def test_from_upload_to_predictions(site):
    rows = survey(40, 6, (2, 3), "dual")
    files = {"responses": ("answers.csv", as_file(rows).data)}
    created = site.admin.post("/api/v1/studies", files=files, data={"name": "Soap"})
    assert created.is_success, created.text
    site.run_jobs()
    study = f"/api/v1/studies/{site.admin.get('/api/v1/studies').json()['items'][0]['id']}"
    counts = site.analyst.get(f"{study}/level-counts", params={"pair": ["brand", "size"]}).json()
    assert counts["tables"][0]["counts"][0]["chosen"] == sum(r["chosen"] for r in rows if r["brand"] == "Acme")
    assert sum(each["shown"] for each in counts["joint"]["counts"]) == len(rows)
    task = site.analyst.get(f"{study}/choice-tasks", params={"respondent": "r0"}).json()["items"][0]
    assert (task["would_buy"], task["concepts"][1]["attributes"]["price"]) == (rows[0]["would_buy"], rows[1]["price"])

    refused = site.analyst.post(f"{study}/fits", json={"spec": {"model": "profiles", "ignore": ["colour"]}})
    assert (refused.status_code, "'colour' is not an attribute" in refused.text) == (422, True)
    queued = site.analyst.post(f"{study}/fits", json={"spec": {"model": "profiles", "method": "logit"}})
    site.run_jobs()
    fit = f"/api/v1/fits/{queued.json()['id']}"
    predicted = site.analyst.post(f"{fit}/predictions", files=files).json()["concepts"]
    assert len(predicted) == len(rows)
    assert sum(each["probability"] for each in predicted) == pytest.approx(240, abs=0.01)
    assert len(site.analyst.get(f"{fit}/utilities.csv").text.splitlines()) == 41
    spec = site.analyst.get(f"{fit}/design-spec").json()
    assert site.analyst.post("/api/v1/designs", json={"spec": spec}).status_code == 202


def test_a_viewer_gets_the_librarys_market(sqlite_site, published):
    viewer, (_, fit) = sqlite_site.viewer, published
    expected = simulate_market(varied_fit(), ProductMarket(**MARKET))
    answer = viewer.post(f"{fit}/market", json=MARKET).json()
    assert answer["ours"]["profit"]["value"] == pytest.approx(7000 * expected.products[0].share.value)
    assert viewer.post(f"{fit}/market", json=viewer.get(f"{fit}/market").json()["example"]).status_code == 200
    for price in (True, "cheap", -1):
        refused = viewer.post(f"{fit}/market", json={"products": [product("a", price=price)]})
        assert refused.json()["error"]["problems"][0]["field"].startswith("products.0.attributes.price")
    north, everyone = (viewer.get(f"{fit}/market/insights.csv{q}").text for q in ("?variable=region&group=North", ""))
    assert float(north.splitlines()[1].split(",")[2]) > float(everyone.splitlines()[1].split(",")[2]) + 0.2
    assert viewer.post(f"{fit}/simulate", json={}).status_code == 409


def test_an_export_holds_the_same_market_as_text(sqlite_site, published):
    _, fit = published
    body = MARKET | {"name": "Launch", "others": {"Alone": {"products": PRODUCTS[:1]}}, "variable": "region"}
    lineups = read_lineups(as_file(sqlite_site.viewer.post(f"{fit}/market/export.csv", json=body).text), varied_fit())
    assert [len(each.products) for each in lineups.values()] == [2, 1]
    again, first = (simulate_market(varied_fit(), ProductMarket(**dict(each))) for each in (lineups["Launch"], MARKET))
    assert again.ours == first.ours
    book = openpyxl.load_workbook(io.BytesIO(sqlite_site.viewer.post(f"{fit}/market/export.xlsx", json=body).content))
    assert book.sheetnames == ["Products", "Totals", "Sensitivity", "Segments", "About"]
    assert (book["Products"]["B2"].value, book["Products"]["B2"].data_type) == ("=Ours", "s")


def test_scenarios_are_checked_and_links_hold_no_respondent(sqlite_site, published):
    viewer, (study, fit) = sqlite_site.viewer, published
    saved = viewer.post(f"{study}/scenarios", json={"name": "Launch", "content": MARKET}).json()
    assert saved["content"]["products"][0]["attributes"] == PRODUCTS[0]["attributes"]
    odd = {"products": [{"name": "a", "attributes": {"colour": "red"}}]}
    assert viewer.post(f"{study}/scenarios", json={"name": "Odd", "content": odd}).status_code == 422
    link = viewer.post(f"{fit}/links", json={"name": "Launch", "content": saved["content"]}).json()
    shared = sqlite_site.anonymous.get(link["url"])
    assert (shared.status_code, "Rival" in shared.text, "r199" in shared.text) == (200, True, False)


def test_exports_state_what_their_numbers_rest_on(sqlite_site, published):
    body = MARKET | {"none": False, "customers": 250, "segment": {"region": ["North"]}, "base": MARKET}
    body |= {"base_name": "Today", "calibration": {"sales": {"Rival": 0.3}}}
    export = f"{published[1]}/market/export"
    row = next(csv.DictReader(io.StringIO(sqlite_site.viewer.post(f"{export}.csv", json=body).text)))
    about = openpyxl.load_workbook(io.BytesIO(sqlite_site.viewer.post(f"{export}.xlsx", json=body).content))["About"]
    for stated in (row["rests_on"], " | ".join(f"{label}: {text}" for label, text in about.values)):
        for fact in (
            "Customers: 250",
            "from: Today",
            "region: North",
            "Switched off",
            "size M 2",
            "Known sales: Rival",
        ):
            assert fact in stated


def test_predictions_take_the_files_that_an_import_takes(sqlite_site, published):
    mapping = '{"rows": "respondent", "choice": "choice{task}"}'
    design = b"version,task,concept,brand,size,eco,price\n1,1,1,Acme,M,0,10\n1,1,2,Crest,S,0,25\n"
    files = {"responses": ("who.csv", b"respondent,version,choice1\nnew,1,1\n"), "design": ("design.csv", design)}
    answer = sqlite_site.analyst.post(f"{published[1]}/predictions", files=files, data={"mapping": mapping})
    assert answer.is_success, answer.text
    cheap, dear = (each["probability"] for each in answer.json()["concepts"])
    assert (cheap + dear, cheap > 0.8) == (pytest.approx(1, abs=1e-4), True)


def test_a_comparison_ranks_only_fits_of_the_same_answers(sqlite_site):
    site, study = sqlite_site, sqlite_site.add_study(study_of(survey(40, 6)))
    specs = [
        {"spec": {"method": "logit"}},
        {"spec": {"method": "logit", "ignore": ["price"]}, "name": "No price"},
    ]
    queued = site.analyst.post(f"/api/v1/studies/{study}/comparisons", json={"configurations": specs})
    url = f"/comparisons/{queued.raise_for_status().json()['id']}"
    site.run_jobs()
    best, other = site.analyst.get(f"/api/v1{url}").json()["fits"]
    assert best["measures"]["mae"] < other["measures"]["mae"]
    assert other["name"] == "No price"

    with site.database.begin() as session:
        session.get(FitRow, best["id"]).out_of_date = True
    compared = site.analyst.get(f"/api/v1{url}").json()
    assert ([each["id"] for each in compared["fits"]], compared["outdated"]) == (
        [other["id"], best["id"]],
        [best["id"]],
    )
    assert len(site.analyst.get(f"/api/v1{url}/leaderboard.csv").text.splitlines()) == 2
    assert "Not ranked" in site.analyst.get(url).text


def test_a_fits_page_has_one_number_format_and_shows_small_errors(sqlite_site):
    rows = [row | {"price": 100 * row["price"]} if "price" in row else row for row in survey(300, 8)]
    study = sqlite_site.add_study(study_of(rows))
    sqlite_site.analyst.patch(f"/api/v1/studies/{study}", json={"locale": "de-DE"}).raise_for_status()
    fit = fit_of(rows, selection={"hold_out_tasks": 4})
    page = sqlite_site.analyst.get(f"/fits/{sqlite_site.add_fit(study, fit)}").text
    shown = re.sub(r"<[^>]+>", " ", page[page.index("<main") :])
    assert re.search(r"price\s+−0,00\d{3,}\s+0,000+[1-9]\d\s", shown)
    assert "1.200 tasks fitted" in shown
    assert "Held out 1.200 tasks" in shown
    assert not re.findall(r"\d\.\d{1,2}\b|\b0\.\d|\d,\d{3}\.", shown)


def test_a_viewer_cannot_ask_for_two_segments_that_differ_by_one_respondent(sqlite_site):
    people = varied_fit().respondents
    region = people.variables["region"]
    city = (region[1], *region[1:])
    assert city != region
    fit = replace(varied_fit(), respondents=replace(people, variables={"region": region, "city": city}))
    sqlite_site.grant(study := sqlite_site.add_study(study_of(varied_rows())))
    url = f"/api/v1/fits/{sqlite_site.add_fit(study, fit)}"
    for name, viewers_status in (("region", 200), ("city", 422)):
        body = MARKET | {"segment": {name: ["North"]}}
        assert sqlite_site.analyst.post(f"{url}/market", json=body).status_code == 200
        for path, sent in (("market", body), ("market/export.csv", body), ("insights", {"segment": body["segment"]})):
            assert sqlite_site.viewer.post(f"{url}/{path}", json=sent).status_code == viewers_status
        split = sqlite_site.viewer.post(f"{url}/market/split", json=MARKET | {"variable": name})
        assert split.status_code == viewers_status
    assert not sqlite_site.viewer.post(f"{url}/links", json={"name": "Shared", "content": body}).is_success
