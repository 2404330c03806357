"""The import wizard and a study's pages, in a browser."""

import json
import os
import re
import zipfile

import numpy as np
from playwright.sync_api import expect

from app.studies.store import load_answers
from menusim.importing.templates import template_files
from menusim.study.demo import demo_study
from menusim.study.menu_file import read_menu
from tests.support.furnished import study_files
from tests.support.layouts import Writer, text_file
from tests.support.uploads import upload


def check_files(page, **files):
    for role, file in files.items():
        page.get_by_label(f"{role.capitalize()} file").set_input_files(file)
    page.get_by_role("button", name="Check the files").click()


def finish(page, site, button="Create study"):
    settled(page)
    page.get_by_role("button", name=button).click()
    page.wait_for_url(re.compile(r"/studies/\d+$"))
    with site.database.begin() as session:
        return load_answers(session, int(page.url.rpartition("/")[2]))


def settled(page):
    # The form is busy first, while it reads the files.
    expect(page.locator("#files[aria-busy=true], #wizard[aria-busy=true]")).to_have_count(0)


def edit(page, label, text):
    settled(page)
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Tab")
    settled(page)


def test_the_real_exports(page, live_site, reference_data):
    exports = reference_data / "exports"
    page.goto("/imports/new")
    check_files(page, responses=exports / "cruise_cho" / "Training.cho", labels=exports / "cruise_cho" / "labels.xlsx")
    expect(page.locator("#preview")).to_contain_text("Destination 2")
    cruise = finish(page, live_site)
    assert (len(cruise.respondents), *cruise.tasks.values.shape) == (600, 600 * 15, 4, 6)
    fit = {"spec": {"model": "profiles", "method": "logit"}}
    started = (
        live_site.admin.post(f"/api/v1/studies/{page.url.rpartition('/')[2]}/fits", json=fit).raise_for_status().json()
    )

    page.goto("/imports/new")
    check_files(page, responses=exports / "eggs_spss" / "eggs.sav", design=exports / "eggs_spss" / "eggs_design.xlsx")
    expect(page.locator("#guesses")).to_contain_text("'Q5' to 'Q12' are taken as the choices")
    eggs = finish(page, live_site)
    assert (len(eggs.respondents), *eggs.tasks.chosen.shape) == (380, 380 * 8, 3)
    assert "BLANK" in eggs.attributes[1].levels

    page.goto("/imports/new")
    check_files(page, responses=exports / "housing_qualtrics" / "export.csv")
    expect(page.locator("#preview")).to_contain_text("36 respondents who had no other")
    assert finish(page, live_site).tasks.values.shape == (114 * 8, 2, 7)

    page.goto(f"/jobs/{started['job']['id']}")
    page.wait_for_url(f"**/fits/{started['id']}")
    summary = live_site.admin.get(f"/api/v1/fits/{started['id']}/summary").json()
    assert round(summary["log_likelihood"], 3) == -11371.838


def test_correcting_a_mapping_editing_a_menu_and_adding_a_wave(page, live_site, tmp_path):
    for layout in ("menu-codes", "menu-tasks"):
        for name, data in template_files(layout).items():
            (tmp_path / f"{layout}-{name}").write_bytes(data)
    truth = demo_study(40)

    page.goto("/imports/new")
    check_files(page, responses=tmp_path / "menu-codes-responses.csv", menu=tmp_path / "menu-codes-menu.csv")
    expect(page.locator("#guesses")).to_contain_text("1 is taken as chosen")
    page.get_by_label("“2”").select_option("As usual")
    expect(page.locator("#problems tbody tr").first).to_contain_text("'2' is not 0 or 1")
    expect(page.get_by_role("button", name="Create study")).to_be_hidden()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the full list").click()
    assert len(download.value.path().read_text("utf-8").splitlines()) - 1 == (~truth.tasks.chosen).sum()
    page.get_by_label("“2”").select_option("Not chosen")
    settled(page)
    page.get_by_text("Holdouts, weights and unfinished").click()
    edit(page, "Holdout tasks", "11 | 12")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as a file").click()
    assert json.loads(download.value.path().read_text("utf-8"))["holdout_tasks"] == ["11", "12"]
    study = finish(page, live_site)
    for name in ("prices", "chosen", "holdout"):
        np.testing.assert_array_equal(getattr(study.tasks, name), getattr(truth.tasks, name))

    page.get_by_role("link", name="Add a wave").click()
    check_files(page, responses=tmp_path / "menu-codes-responses.csv")
    page.get_by_label("Add them, as they are different people").check()
    assert len(finish(page, live_site, "Add the wave").respondents) == 80

    page.get_by_role("link", name="Cleaning").click()
    page.get_by_label("Tasks to hold out from each respondent").fill("1")
    expect(page.locator("#outcome")).to_contain_text("720 tasks of 80 respondents")
    page.get_by_role("link", name="Counts").click()
    expect(page.locator("#coverage canvas, #coverage svg").first).to_be_visible()

    page.goto("/imports/new")
    check_files(page, responses=tmp_path / "menu-tasks-responses.csv")
    edit(page, "Prices", "cost_{item}")
    for kind in ("Pick-one", "Menu"):
        page.get_by_label("Kind of study").select_option(kind)
        settled(page)
    expect(page.get_by_label("Prices", exact=True)).to_have_value("price_{item}")
    edit(page, "Section of Latte", 'Hot, "milky"')
    edit(page, "Base price of Latte", "3,95")
    edit(page, "Requirement of Large latte", "Latte")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download", exact=True).click()
    assert read_menu(download.value.path()).items[3].base_price == 3.95
    latte, large = finish(page, live_site).menu.items[3:5]
    assert (latte.section, latte.base_price, large.requires, large.base_price) == ('Hot, "milky"', 3.95, "Latte", 0.6)


def test_files_are_sent_once_and_edits_outlast_another_check(page, live_site, tmp_path):
    data, sent = template_files("menu-tasks")["responses.csv"], []
    (path := tmp_path / "responses.csv").write_bytes(data)
    page.on("request", lambda request: request.url.endswith("/drafts") and sent.append(request))
    page.goto("/imports/new")
    check_files(page, responses=path)
    expect(page.locator("#ledger")).to_contain_text("Every column and row is used")
    page.get_by_text("Holdouts, weights and unfinished").click()
    edit(page, "Seconds", "")
    edit(page, "Base price of Latte", "3.95")
    check_files(page)
    settled(page)
    expect(page.get_by_label("Base price of Latte", exact=True)).to_have_value("3.95")
    assert len(sent) == 1

    path.write_bytes(b"".join(data.splitlines(keepends=True)[:-12]))
    os.utime(path, (0, 1e9))
    check_files(page)
    expect(page.locator("#files")).to_contain_text("has changed on disk")
    check_files(page, responses=path)
    expect(page.locator("#guesses")).to_contain_text("were kept")
    # The server has dropped its copy, as it does after an hour.
    draft = live_site.admin.get("/api/v1/imports").json()["items"][0]["id"]
    live_site.admin.delete(f"/api/v1/imports/{draft}/originals").raise_for_status()
    edit(page, "Cost of Latte", "1")
    study = finish(page, live_site)
    latte = study.menu.items[3]
    assert (len(study.respondents), latte.base_price, latte.cost, len(sent)) == (39, 3.95, 1, 3)
    assert np.isnan(study.tasks.seconds).all()
    assert live_site.admin.get("/api/v1/imports").json()["total"] == 1


def test_a_large_zip_in_a_code_page_on_a_phone(open_page, live_site, tmp_path):
    header, *rows = Writer(demo_study(40)).tasks()
    rows = [[*row, f"ul. Długa {row[0]}", "Łódź" if int(row[0]) % 2 else "Gdańsk", "x" * 2500] for row in rows]
    text = text_file([[*header, "Ulica", "Miasto", "Uwagi"], *rows]).data.decode("utf-8-sig")
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w") as archive:
        archive.writestr("survey.csv", text.encode("cp1250"))
    upload(live_site, study_files(), name="A study whose saved mapping has a long name")
    page = open_page(live_site.url, live_site, viewport={"width": 360, "height": 740})
    page.goto("/imports/new")
    check_files(page, responses=path)
    expect(page.locator("#ledger")).to_contain_text("Ulica")
    assert [job["kind"] for job in live_site.admin.get("/api/v1/jobs").json()["items"]] == ["check"]
    page.get_by_label("Encoding").select_option("Cyrillic")
    expect(page.locator("#preview")).to_contain_text("Gdaсsk")  # noqa: RUF001
    page.get_by_label("Encoding").select_option("Central European")
    expect(page.locator("#preview")).to_contain_text("Gdańsk")
    page.get_by_text("Columns that describe respondents").click()
    page.get_by_label("Ulica").check()
    expect(page.locator("#preview")).to_contain_text("ul. Długa")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert finish(page, live_site).respondents.variables["Ulica"][0] == "ul. Długa 1001"
