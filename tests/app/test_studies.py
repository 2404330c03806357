"""A stored study's API and pages."""

import io

import openpyxl

from menusim.study.counts import count_study
from tests.support.site import small_study


def test_answers_are_listed_as_they_were_stored(site):
    url, study = f"/api/v1/studies/{site.add_study()}", small_study()
    task = site.analyst.get(f"{url}/tasks", params={"respondent": "1002"}).json()["items"][3]
    assert list(task["prices"].values()) == study.tasks.prices[15].tolist()
    assert task["chosen"] == [
        name for name, chosen in zip(study.menu.names, study.tasks.chosen[15], strict=True) if chosen
    ]
    people = site.analyst.get(f"{url}/respondents", params={"limit": 5}).json()
    assert (people["total"], people["items"][4]["holdout"]) == (60, True)


def test_a_viewer_sees_the_menu_and_no_answers(sqlite_site):
    sqlite_site.grant(study_id := sqlite_site.add_study())
    url = f"/api/v1/studies/{study_id}"
    assert sqlite_site.viewer.get(f"{url}/menu").status_code == 200
    for path in ("respondents", "tasks", "counts", "counts.xlsx", "overview", "selection", "uploads"):
        assert sqlite_site.viewer.get(f"{url}/{path}").status_code == 403


def test_costs_change_together_or_not_at_all(site):
    url = f"/api/v1/studies/{site.add_study()}/menu"
    refusal = site.analyst.patch(
        url, json={"costs": [{"item": "Espresso", "cost": 9.0}, {"item": "Latte", "cost": "-1"}]}
    )
    assert refusal.json()["error"]["problems"][0]["field"] == "costs.1.cost"
    assert site.analyst.get(url).json()["items"][0]["cost"] == 0.35
    assert (
        site.analyst.patch(url, json={"costs": [{"item": "Espresso", "cost": "$1.20"}]}).json()["items"][0]["cost"]
        == 1.2
    )


def test_cleaning_is_previewed_then_changes_the_counts_and_deletes_nothing(site):
    url, cleaning = f"/api/v1/studies/{site.add_study()}", {"speeder_fraction": 0.8}
    removals = site.analyst.post(f"{url}/selection/preview", json=cleaning).json()["removals"]
    assert site.analyst.get(f"{url}/counts").json() == count_study(small_study()).model_dump()
    site.analyst.put(f"{url}/selection", json=cleaning).raise_for_status()
    assert site.analyst.get(f"{url}/counts").json()["respondents"] == 60 - len(removals) < 60
    assert site.analyst.get(f"{url}/respondents").json()["total"] == 60
    assert (
        "Cross prices" in openpyxl.load_workbook(io.BytesIO(site.analyst.get(f"{url}/counts.xlsx").content)).sheetnames
    )


def test_pages_keep_a_name_as_text(sqlite_site):
    url = f"/studies/{sqlite_site.add_study(name='<script>x')}"
    for path in ("/studies", url, f"{url}/respondents", f"{url}/tasks", f"{url}/counts", f"{url}/cleaning"):
        page = sqlite_site.admin.get(path).raise_for_status().text
        assert "&lt;script&gt;x" in page
        assert "<script>x" not in page
