"""A configurator through the API: its import, its rules and its scenarios."""

from app.studies.store import load_menu
from menusim.importing.writing import study_sheets
from menusim.study.demo_configurator import configurator_study
from menusim.study.overview import task_answers
from menusim.tables.sheets import csv_bytes
from tests.support.furnished import logit_fit
from tests.support.uploads import stored, upload

STUDY = configurator_study(20)
RULES = "/api/v1/studies/1/menu/rules"


def files_of(study):
    return {name.removesuffix(".csv"): (name, csv_bytes(sheet)) for name, sheet in study_sheets(study).items()}


def test_a_configurator_is_stored_whole_and_travels_in_an_archive(site):
    study_id = upload(site, files_of(STUDY))["id"]
    archive = site.admin.get(f"/api/v1/studies/{study_id}/archive").content
    copy_id = site.admin.post("/api/v1/archives", files={"archive": ("a.menusim", archive)}).json()["id"]
    for study in (stored(site, study_id), stored(site, copy_id)):
        assert (study.menu.items, study.menu.discounts) == (STUDY.menu.items, STUDY.menu.discounts)
        assert all(task_answers(study, row) == task_answers(STUDY, row) for row in range(len(STUDY.tasks)))
    for page in ("", "/counts", "/tasks", "/rules"):
        assert site.admin.get(f"/studies/{study_id}{page}").status_code == 200


def test_an_admin_sees_which_answers_break_a_new_rule_before_saving_it(sqlite_site):
    site = sqlite_site
    fit_id = site.add_fit(site.add_study(STUDY), logit_fit())
    rules = {"items": [{"item": "Landline", "requires": "plans", "excludes": "tv"}]}
    both = (STUDY.tasks.ordered[:, STUDY.menu.named(["Landline", "TV"])]).all(axis=1).sum()
    (broken,) = site.admin.post(f"{RULES}/check", json=rules).json()["broken_rules"]
    assert (broken["kind"], broken["tasks"]) == ("excludes", both)
    assert site.admin.put(RULES, json=rules).json()["error"]["problems"][0]["field"] == "rule_breaks"
    faulty = {"items": [{"item": "TV", "requires": "Fats 250"}], "discounts": [{"discount": "All", "percent": 120}]}
    problems = site.admin.put(RULES, json=faulty).json()["error"]["problems"]
    assert [each["field"] for each in problems] == ["items.0.requires", "discounts.0.percent"]
    assert not site.admin.get(f"/api/v1/fits/{fit_id}").json()["out_of_date"]

    site.admin.put(RULES, json=rules | {"rule_breaks": "drop-tasks"}).raise_for_status()
    with site.database.begin() as session:
        landline = load_menu(session, 1).items[STUDY.menu.position["Landline"]]
    assert (landline.requires, landline.excludes) == ("Plans", ("TV",))
    assert site.admin.get("/api/v1/studies/1/overview").json()["tasks_breaking_rules"] == both
    assert site.admin.get(f"/api/v1/fits/{fit_id}").json()["out_of_date"]
