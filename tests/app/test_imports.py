"""Importing through the API, on SQLite and PostgreSQL."""

import csv
import io
import json
import zipfile
from dataclasses import replace

import numpy as np

from app.imports.rows import ImportRow, UploadChunk
from menusim.study.demo import demo_study
from tests.support.furnished import study_files
from tests.support.layouts import Writer, assert_same_study, text_file
from tests.support.site import small_study
from tests.support.uploads import IMPORTS, confirm, rows_in, stored, stored_bytes, template, upload


def test_upload_preview_and_confirm(site):
    made = site.admin.post(IMPORTS, files=study_files()).raise_for_status().json()
    assert (made["preview"]["overview"]["respondents"], made["outline"]["doubts"]) == (60, [])
    assert site.admin.get("/api/v1/studies").json()["total"] == 0
    study_id = confirm(site, made, name="Café <b>", currency="eur")
    assert_same_study(stored(site, study_id), small_study())
    assert site.admin.get(f"/api/v1/studies/{study_id}").json()["currency"] == "EUR"
    assert site.admin.post(f"{IMPORTS}/{made['id']}/confirm", json={}).status_code == 409
    assert site.admin.delete(f"{IMPORTS}/{made['id']}").status_code == 409
    assert site.admin.delete(f"/api/v1/studies/{study_id}").status_code == 204
    assert rows_in(site, UploadChunk) == 0


def test_two_confirmations_make_one_study(sqlite_site):
    made = sqlite_site.admin.post(IMPORTS, files=study_files()).json()
    sqlite_site.admin.post(f"{IMPORTS}/{made['id']}/confirm", json={})
    sqlite_site.admin.post(f"{IMPORTS}/{made['id']}/confirm", json={})
    sqlite_site.run_jobs()
    assert [each["name"] for each in sqlite_site.admin.get("/api/v1/studies").json()["items"]] == ["responses"]


def test_only_admins_import(sqlite_site):
    for path in (IMPORTS, f"{IMPORTS}/outline", f"{IMPORTS}/problems.csv", "/api/v1/studies"):
        assert sqlite_site.analyst.post(path, files=study_files()).status_code == 403


def test_files_with_problems_are_not_stored_and_every_problem_can_be_downloaded(site):
    rows = Writer(small_study()).tasks(price=lambda value, item: "=1+1" if item == 0 else value)
    files = study_files() | {"responses": ("bad.csv", text_file(rows).data)}
    answer = site.admin.post(IMPORTS, files=files)
    first = answer.json()["error"]["problems"][0]
    assert (answer.status_code, first["row"], first["column"], first["value"]) == (422, 2, "price_Espresso", "=1+1")
    listed = list(csv.DictReader(io.StringIO(site.admin.post(f"{IMPORTS}/problems.csv", files=files).text)))
    assert (len(listed), listed[-1]["row"], listed[-1]["value"]) == (720, "721", "'=1+1")
    assert site.admin.post(f"{IMPORTS}/outline", files=files).json()["mapping"]["price"] == "price_{item}"
    assert rows_in(site, ImportRow) == 0


def test_a_guessed_layout_is_previewed_and_its_saved_mapping_imports_in_one_request(sqlite_site):
    admin, files = sqlite_site.admin, template("menu-codes")
    assert "would have to be guessed" in admin.post("/api/v1/studies", files=files).json()["error"]["message"]
    made = admin.post(IMPORTS, files=files).json()
    assert len(made["outline"]["doubts"]) == 3
    mapping = admin.get(f"{IMPORTS}/{made['id']}/mapping.json").content
    for request in (
        {"files": files | {"mapping": ("m.json", mapping)}},
        {"files": files, "data": {"mapping": mapping.decode()}},
    ):
        study = stored(sqlite_site, admin.post("/api/v1/studies", **request).raise_for_status().json()["id"])
        np.testing.assert_array_equal(study.tasks.prices, demo_study(40).tasks.prices)
    wrong = admin.post(IMPORTS, files=files, data={"mapping": json.dumps({"rowz": 1, "price": 3})})
    assert (wrong.status_code, len(wrong.json()["error"]["problems"])) == (422, 2)


def test_a_template_can_be_downloaded_and_imported(sqlite_site):
    archive = zipfile.ZipFile(io.BytesIO(sqlite_site.admin.get(f"{IMPORTS}/templates/pick-one-design.zip").content))
    files = {name.partition(".")[0]: (name, archive.read(name)) for name in archive.namelist()}
    made = sqlite_site.admin.post(IMPORTS, files=files).raise_for_status().json()
    assert "Birch" in sqlite_site.admin.get(f"/imports/{made['id']}/preview").text
    assert stored(sqlite_site, confirm(sqlite_site, made)).attributes[0].levels == ("Aster", "Birch", "Cedar")


def test_rule_breaks_need_a_choice_and_every_answer_is_stored(sqlite_site):
    study = small_study()
    chosen = study.tasks.chosen.copy()
    chosen[0, :2] = True
    broken = study.with_answers(study.respondents, replace(study.tasks, chosen=chosen))
    made = sqlite_site.admin.post(IMPORTS, files=study_files(broken)).json()
    assert made["preview"]["overview"]["broken_rules"][0]["examples"][0]["row"] == 2
    refusal = sqlite_site.admin.post(f"{IMPORTS}/{made['id']}/confirm", json={}).json()
    assert refusal["error"]["problems"][0]["field"] == "rule_breaks"
    study_id = confirm(sqlite_site, made, rule_breaks="drop-tasks")
    assert_same_study(stored(sqlite_site, study_id), broken)
    assert sqlite_site.admin.get(f"/api/v1/studies/{study_id}/counts").json()["tasks"] == len(study.tasks) - 1


def left_out(ledger):
    return {name for entry in ledger["columns"] if not entry["used"] for name in entry["columns"]}


def test_the_answer_to_an_upload_accounts_for_every_column(sqlite_site):
    header, *rows = Writer(demo_study(30)).tasks()
    rows = [[*row, f"Lindenweg {row[0]}"] for row in rows]
    answer = upload(sqlite_site, study_files() | {"responses": ("a.csv", text_file([[*header, "Ulica"], *rows]).data)})
    entries = [entry for entry in answer["ledger"]["columns"] if entry["file"] == "a.csv"]
    assert sorted(name for entry in entries for name in entry["columns"]) == sorted([*header, "Ulica"])
    assert left_out(answer["ledger"]) == {"Ulica"}
    assert b"Lindenweg" not in stored_bytes(sqlite_site)


def test_personal_data_is_stored_nowhere(site):
    header, *rows = Writer(demo_study(6)).tasks()
    personal = {
        "IPAddress": "203.0.113.9",
        "Last name": "Quillfeather",
        "LocationLatitude": "48.137154",
        "Q9": "ask zed@example.org",
        "Komórka": "+48 601 234 567",
    }
    rows = [[f"p{row[0]}@example.com", *row[1:], *personal.values()] for row in rows]
    files = study_files() | {"responses": ("wave.csv", text_file([[*header, *personal], *rows]).data)}
    made = site.admin.post(IMPORTS, files=files).raise_for_status()
    pending = stored_bytes(site)
    study_id = confirm(site, made.json())
    file = site.admin.get(f"/api/v1/studies/{study_id}/uploads").json()["items"][0]
    copy = site.admin.get(f"/api/v1/studies/{study_id}/uploads/{file['id']}").text
    for text in (made.content, pending, stored_bytes(site), copy.encode()):
        assert not [value for value in (*personal.values(), "p1001@example.com") if value.encode() in text]
    assert copy.splitlines()[0].lstrip("\ufeff") == ",".join(header)
    assert left_out(made.json()["preview"]["ledger"]) == set(personal)
    again = site.admin.post(IMPORTS, files={"responses": files["responses"]}, data={"study_id": study_id}).json()
    assert again["preview"]["wave"]["identical"] == 6
    asked = site.admin.post(IMPORTS, files=files, data={"mapping": json.dumps({"variables": ["Last name"]})}).json()
    assert asked["preview"]["overview"]["variables"][0]["examples"] == ["Quillfeather"]
