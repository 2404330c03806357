import csv
import io

import pytest
from playwright.sync_api import expect

from menusim.evaluation.comparing import compare
from menusim.evaluation.configurations import Configuration
from menusim.models.spec import Spec
from tests.support.furnished import LOGIT
from tests.support.site import small_study

MODULAR = {"model": "mod", "method": "logit"}
UNSUITED = {"covariates": ["shoe size"]}


def start(site, study, *specs, **fields):
    configurations = [{"name": f"Model {number}", "spec": spec} for number, spec in enumerate(specs, 1)]
    return site.analyst.post(f"/api/v1/studies/{study}/comparisons", json={"configurations": configurations} | fields)


def test_a_comparison_gives_the_librarys_leaderboard_and_publishes_nothing_by_itself(site):
    queued = start(site, site.add_study(), LOGIT, MODULAR, UNSUITED).json()
    url = f"/api/v1/comparisons/{queued['id']}"
    assert (queued["unfinished"], [each["name"] for each in queued["refused"]]) == (2, ["Model 3"])
    site.run_jobs()

    expected = compare(
        small_study(), [Configuration("Model 1", Spec(**LOGIT)), Configuration("Model 2", Spec(**MODULAR))]
    )
    fits = site.analyst.get(url).json()["fits"]
    assert [(fit["name"], fit["measures"]["mae"]) for fit in fits] == [
        (each.name, each.measures.mae) for each in expected
    ]
    assert not any(fit["published"] for fit in fits)
    rows = list(csv.DictReader(io.StringIO(site.analyst.get(f"{url}/leaderboard.csv").content.decode("utf-8-sig"))))
    assert [float(row["mae"]) for row in rows] == pytest.approx([each.measures.mae for each in expected], rel=1e-5)

    site.analyst.post(f"/api/v1/fits/{fits[1]['id']}/publish").raise_for_status()
    site.analyst.delete(url).raise_for_status()
    left = site.analyst.get(f"/api/v1/studies/{queued['study_id']}/fits").json()["items"]
    assert [(fit["id"], fit["published"], fit["comparison_id"]) for fit in left] == [(fits[1]["id"], True, None)]


def test_the_published_preset_queues_a_job_for_each_configuration_and_cancel_ends_them_all(sqlite_site):
    queued = start(sqlite_site, sqlite_site.add_study(), preset="published", quick=True).json()
    assert len({fit["job"]["id"] for fit in queued["fits"]}) + len(queued["refused"]) == 29
    assert max(fit["spec"]["burn_in"] or 0 for fit in queued["fits"]) == 2000
    assert "chains were shortened" in sqlite_site.analyst.get(f"/comparisons/{queued['id']}").text
    stopped = sqlite_site.analyst.post(f"/api/v1/comparisons/{queued['id']}/cancel").json()
    assert {fit["job"]["state"] for fit in stopped["fits"]} == {"cancelled"}


def test_a_study_without_holdouts_gets_the_same_ones_in_every_fit(sqlite_site):
    study = sqlite_site.add_study(small_study().for_estimation())
    queued = start(sqlite_site, study, LOGIT, MODULAR).json()
    sqlite_site.run_jobs()
    first, second = sqlite_site.analyst.get(f"/api/v1/comparisons/{queued['id']}").json()["fits"]
    assert first["data_digest"] == second["data_digest"]
    assert first["tasks"] < len(small_study().for_estimation().tasks)
    assert first["measures"]["hit_rate"] is not None


@pytest.mark.parametrize("spec", [UNSUITED, LOGIT | {"selection": {"hold_out_tasks": 1}}])
def test_a_comparison_that_cannot_run_queues_nothing(sqlite_site, spec):
    assert start(sqlite_site, sqlite_site.add_study(), spec).status_code == 422
    assert sqlite_site.admin.get("/api/v1/jobs").json()["total"] == 0


def test_an_analyst_compares_sorts_and_publishes_in_the_browser(live_site, page):
    study = live_site.add_study()
    page.goto(f"/studies/{study}/comparisons")
    page.get_by_role("button", name="Select none").click()
    page.get_by_label("SCE, linear price, aggregate logit").check()
    page.get_by_role("button", name="Add your own").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill("Mine")
    dialog.get_by_label("Model", exact=True).select_option("mod")
    dialog.get_by_label("Method").select_option("logit")
    dialog.get_by_role("button", name="Add", exact=True).click()
    expect(page.get_by_label("Mine")).to_be_checked()
    page.get_by_role("button", name="Start comparison").click()

    names = page.locator("#leaderboard tbody th a")
    expect(names).to_have_count(2)
    page.get_by_role("button", name="Configuration").click()
    expect(names).to_have_text(["Mine", "SCE, linear price, aggregate logit"])
    page.locator(".plots figure").first.scroll_into_view_if_needed()
    expect(page.locator(".plots .chart :is(canvas, svg)").first).to_be_visible()
    mine = page.locator("#leaderboard tr", has_text="Mine")
    mine.get_by_role("button", name="Publish").click()
    expect(mine).to_contain_text("Published")
