"""Deleting respondents, waves and unconfirmed uploads, in a browser."""

from dataclasses import replace

from playwright.sync_api import expect
from sqlalchemy import select

from app.imports.rows import OriginalRow
from app.studies.rows import StudyRow
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from tests.support.furnished import LOGIT, study_files
from tests.support.services import wait_until
from tests.support.simulator_page import headline, price, simulator_of
from tests.support.site import small_study
from tests.support.uploads import IMPORTS, addresses, erase, responses_of, rows_in, stored, study_of, upload


def erase_on_page(page, text):
    page.get_by_role("button", name="Delete respondents").click()
    page.get_by_label("The respondents’ ids").fill(text)
    page.get_by_role("button", name="Delete for good").click()


def test_an_abandoned_upload_a_wave_and_respondents_are_deleted_and_the_rest_is_copied(page, live_site, tmp_path):
    files = study_files(study_of(*addresses(range(20))))
    study = upload(live_site, files, name="Lunch")["id"]
    upload(live_site, responses_of(study_of(*addresses(range(20, 30)))), study_id=study)
    fit = live_site.admin.post(f"/api/v1/studies/{study}/fits", json={"spec": LOGIT}).json()["id"]
    wait_until(lambda: live_site.admin.get(f"/api/v1/fits/{fit}").json()["published"])
    live_site.admin.post(f"/api/v1/fits/{fit}/links", json={"name": "Board", "content": {}}).raise_for_status()

    (path := tmp_path / "again.csv").write_bytes(files["responses"][1])
    page.goto("/imports/new")
    page.get_by_label("Responses file").set_input_files(path)
    page.get_by_role("button", name="Check the files").click()
    expect(page.locator("#ledger")).to_be_visible()
    page.goto("/studies")
    wait_until(lambda: not rows_in(live_site, OriginalRow))
    page.get_by_role("row", name="again.csv").get_by_role("button", name="Discard").click()
    expect(page.locator("#unconfirmed")).to_have_count(0)
    assert live_site.admin.get(f"{IMPORTS}?confirmed=false").json()["total"] == 0

    page.goto(f"/studies/{study}")
    page.get_by_role("button", name="Remove wave 2").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.get_by_role("button", name="Remove wave 1")).to_have_count(0)
    erase_on_page(page, "p0@example.com\nnobody")
    expect(page.locator("#erase")).to_contain_text("no respondent 'nobody'")
    expect(page.locator("#erase")).to_contain_text("share links stop working. It has 1.")
    page.keyboard.press("Escape")
    erase_on_page(page, "p0@example.com\n\np1@example.com\n")
    page.wait_for_url("**/fits")

    page.goto(f"/studies/{study}")
    with live_site.database.snapshot() as backup:
        backup.scalar(select(StudyRow.id))
        erase_on_page(page, "p2@example.com")
        expect(page.get_by_text("Not quite gone yet")).to_be_visible()
    assert len(stored(live_site, study).respondents) == 17

    with page.expect_download() as download:
        page.goto(f"/studies/{study}")
        page.get_by_role("button", name="Export").click()
        page.get_by_role("link", name="With all fits").click()
    page.goto("/studies")
    page.get_by_role("button", name="Import an archive").click()
    page.get_by_label("Archive", exact=True).set_input_files(download.value.path())
    page.get_by_role("button", name="Import", exact=True).click()
    page.wait_for_url(f"**/studies/{study + 1}")
    page.goto("/users")
    expect(page.get_by_label("Lunch (copy)").first).to_have_value(str(study + 1))


def test_a_personal_variable_is_pointed_out_and_deleted(visit, shared_site):
    answers = study_of(*map(str, range(30)))
    variables = {"area": ("North", "South") * 15, "Komórka": tuple(f"+48 601 234 5{at:02}" for at in range(30))}
    study = shared_site.add_study(
        answers.with_answers(replace(answers.respondents, variables=variables), answers.tasks)
    )
    page = visit(f"/studies/{study}/respondents", "admin")
    expect(page.get_by_text("Analysts see Komórka.")).to_be_visible()
    page.get_by_role("button", name="Delete variables").click()
    page.get_by_label("Komórka").check()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.get_by_text("Komórka")).to_have_count(0)
    expect(page.get_by_role("columnheader", name="area")).to_be_visible()


def test_a_viewers_open_simulator_outlasts_an_erasure(visit, shared_site):
    shared_site.grant(study := shared_site.add_study(name="Refitted"))
    shared_site.add_fit(study, fit_study(small_study(), Spec(**LOGIT)))
    page = visit(simulator_of(study))
    before = headline(page)
    erase(shared_site, study, small_study().respondents.ids[0]).raise_for_status()
    with page.expect_event("load"):
        price(page, "Latte").fill("4.25")
    assert headline(page) != before
    expect(price(page, "Latte")).to_have_value("4.25")
