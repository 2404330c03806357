import io
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import func, select, update

from app.archives.backups import back_up, restore
from app.database import SQLITE_FILE, Database, now
from app.designs.store import get_design, load_design
from app.fieldwork import interviews
from app.fieldwork.rows import AnswerRow, InterviewRow
from app.schema import migrate
from app.studies.store import load_answers
from menusim.importing.from_design import with_design
from menusim.importing.mapping import Mapping
from menusim.importing.reading import read_export
from menusim.importing.writing import responses_sheet
from menusim.study.menu import Prohibition
from menusim.tables.sheets import csv_bytes
from menusim.tables.sources import File
from tests.support import plans
from tests.support.respondents import Respondent
from tests.support.site import Site

ITEMS = [
    {"item": "Tea", "section": "Drinks", "base_price": 2, "max_picks": 1},
    {"item": "Coffee", "section": "Drinks", "base_price": 3},
    {"item": "Cream", "section": "Drinks", "base_price": 0.5, "requires": "Coffee"},
    {"item": "Bun", "section": "Food", "base_price": 3},
]
MENU = {"items": ITEMS, "tasks": 3, "versions": 4, "holdouts": False}
PICK_ONE = {
    "attributes": {"brand": ["Acme", "Bolt", "Core"], "size": ["S", "L"], "price": [10, 20, 30]},
    "prohibitions": [{"brand": "Core", "price": 10}],
    "constant_attributes": 1,
    "holdout_tasks": 1,
    "concepts": 2,
    "tasks": 5,
    "versions": 3,
    "effort": 0.001,
}
AGE = {"name": "age", "text": "Your age?", "choices": ["Under 18", "Adult"], "screen_out": ["Under 18"]}
ADULT = {"age": "Adult"}
REDIRECTS = {
    name: f"https://panel.example/{name}?id={{id}}&t={{token}}" for name in ("complete", "screened_out", "full")
}


class Survey:
    def __init__(self, site, spec=MENU, **setup):
        design = site.admin.post("/api/v1/designs", json={"spec": spec}).raise_for_status().json()["id"]
        site.run_jobs()
        opened = site.admin.post(f"/api/v1/designs/{design}/surveys", json=setup).json()
        self.site, self.url, self.api = site, opened["url"], f"/api/v1/surveys/{opened['id']}"

    def person(self, link=""):
        return Respondent(self.site.anonymous, self.url, link)

    def change(self, **changes):
        return self.site.admin.patch(self.api, json=changes)

    def tally(self):
        return self.site.admin.get(f"{self.api}/tally").json()

    def collect(self):
        study = self.site.admin.post(f"{self.api}/study").json()["id"]
        with self.site.database.begin() as session:
            return load_answers(session, study)


def count(site, table):
    with site.database.begin() as session:
        return session.scalar(select(func.count()).select_from(table))


def go_idle(site):
    with site.database.begin() as session:
        session.execute(update(InterviewRow).values(active_at=now() - timedelta(minutes=21)))


def test_answers_become_a_study_and_later_ones_a_wave(site):
    survey = Survey(site, questions=[AGE], variables=["region"], redirects=REDIRECTS, language="de", currency="EUR")
    assert site.admin.post(f"{survey.api}/study").status_code == 409
    ann = survey.person("?ID=ann%26co&region=North&token=a/b&next=https://elsewhere.example")
    assert ann.resume()["status"] == "new"
    started = ann.start(ADULT)
    assert started["redirect"] is None
    assert ann.start(ADULT) == started
    assert ann.answer(2, order={}).status_code == 409
    assert ann.answer(1, order={"Coffee": 1, "Cream": 1}, seconds=4.5).json()["answered"] == 1
    assert ann.answer(1, order={"Tea": 1}, seconds=9).json()["answered"] == 1
    assert ann.resume() == started | {"answered": 1}
    ann.answer(2, order={}, seconds=1e9)
    ended = ann.answer(3, order={"Bun": 1}, seconds=2).json()
    assert ended["redirect"] == "https://panel.example/complete?id=ann%26co&t=a%2Fb"
    assert ann.resume() == ann.answer(4, order={}).json() == ended

    unfinished = survey.person("id=bob&region=bob@example.com")
    unfinished.start(ADULT)
    study = survey.collect()
    assert study.tasks.chosen.tolist() == [[0, 1, 1, 0], [0, 0, 0, 0], [0, 0, 0, 1]]
    assert study.tasks.prices.tolist() == [[each["price"] for each in task["offers"]] for task in started["tasks"]]
    assert study.tasks.seconds.tolist() == [4.5, 3600, 2]
    assert study.respondents.variables == {"age": ("Adult",), "region": ("North",)}
    assert study.menu.items[2].requires == "Coffee"
    view = site.admin.get("/api/v1/studies/1").json()
    assert (view["currency"], view["locale"]) == ("EUR", "de-DE")

    assert len(survey.collect().respondents) == 1
    unfinished.complete(ADULT)
    variables = survey.collect().respondents.variables
    assert (variables["wave"], variables["region"]) == (("1", "2"), ("North", ""))
    assert len(site.admin.get(f"{survey.api}/answers.csv").text.splitlines()) == 7


def test_quantities_and_features_join_in_waves_and_download_as_they_import(sqlite_site):
    files = {"menu": ("menu.csv", plans.MENU), "discounts": ("discounts.csv", plans.DISCOUNTS)}
    spec = sqlite_site.admin.post("/api/v1/design-specs/read", files=files).json()
    prohibitions = [{"item": "Fast", "contract": "None", "speed": 500}]
    survey = Survey(sqlite_site, spec | {"features": plans.FEATURES, "versions": 4, "prohibitions": prohibitions})
    (person := survey.person()).start()
    wrong = [{}, {"Fast": 1, "SIM card": 5}, {"Rival fibre": 1, "TV": 1}, {"Fast": 1, "TV": 1, "Streaming": 1}]
    assert {person.answer(1, order=order).status_code for order in wrong} == {422}
    for cards in (1, 4):
        survey.person().complete(choose=lambda _, cards=cards: {"order": {"Fast": 1, "SIM card": cards}})
        hosted = survey.collect()
    assert hosted.tasks.chosen[:, -1].tolist() == [1] * 12 + [4] * 12
    assert hosted.menu.items[1].prohibitions == (Prohibition({"contract": ("None",), "speed": (500,)}),)
    answers = File("answers.csv", sqlite_site.admin.get(f"{survey.api}/answers.csv").content)
    imported = read_export(answers, File(*files["menu"])).study
    assert csv_bytes(responses_sheet(imported)).splitlines()[1:] == answers.data.splitlines()[1:]


def test_an_answer_is_checked_against_its_task(sqlite_site):
    survey = Survey(sqlite_site, MENU | {"availability": {"Bun": 0.5}})
    tasks = (person := survey.person()).start()["tasks"]
    for task in tasks:
        wrong = [{"Cream": 1}, {"Tea": 1, "Coffee": 1}, {"Tea": 2}, {"Tea": 0}, {"Tea": 256}, {"Soup": 1}, None]
        wrong += [{"Bun": 1}] * (len(task["offers"]) == 3)
        assert {person.answer(task["task"], order=order).status_code for order in wrong} == {422}
        assert person.answer(task["task"], order={}, concept=1).status_code == 422
        assert person.answer(task["task"], order={}).status_code == 200
    assert {len(task["offers"]) for task in tasks} == {3, 4}
    assert count(sqlite_site, AnswerRow) == 3
    assert person.answer(1, order={"x" * 300_000: 1}).status_code == 413


@pytest.mark.parametrize(("option", "third"), [("none_option", "none"), ("hide_constants", 2)])
def test_a_pick_one_survey_gives_the_study_that_an_import_would(sqlite_site, option, third):
    survey, choices = Survey(sqlite_site, PICK_ONE | {option: True}), [1, 2, third, 2, 1, 1]
    for _ in range(3):
        person = survey.person()
        person.start()
        assert {person.answer(1, concept=each).status_code for each in (0, 3, True, None)} == {422}
        person.complete(choose=lambda task: {"concept": choices[task["task"] - 1]})
    rows = ["respondent,version," + ",".join(f"choice{task}" for task in range(1, 7))]
    rows += [",".join(map(str, [number, number, *choices])) for number in (1, 2, 3)]
    with sqlite_site.database.begin() as session:
        files, mapping = with_design({}, Mapping(), load_design(get_design(session, 1)))
    imported = read_export(File("answers.csv", "\n".join(rows).encode()), mapping=mapping, **files).study
    hosted = survey.collect()
    assert (hosted.attributes, hosted.design_rules) == (imported.attributes, imported.design_rules)
    for name in ("values", "chosen", "holdout", "has_none", "declined"):
        np.testing.assert_array_equal(getattr(hosted.tasks, name), getattr(imported.tasks, name))


def test_one_id_answers_once_and_only_in_its_own_browser(sqlite_site):
    survey = Survey(sqlite_site, questions=[AGE], redirects=REDIRECTS, id_parameter="pid", requires_id=True)
    assert "Under 18" in (page := sqlite_site.anonymous.get(survey.url).text)
    assert "panel.example" not in page
    assert "screen_out" not in page
    assert {survey.person(link).start(ADULT)["status"] for link in ("", "pid=", f"pid=anon-{'0' * 20}")} == {"no_id"}
    assert survey.person("pid=no").start(consents=False)["redirect"] == "https://panel.example/screened_out?id=no&t="
    assert survey.person("pid=odd").start({"age": "Old"})["error"]["status"] == 422
    assert count(sqlite_site, InterviewRow) == 0

    child = survey.person("pid=kid")
    assert [child.start(each)["status"] for each in ({"age": "Under 18"}, ADULT)] == ["screened_out"] * 2
    (own := survey.person("pid=ann")).start(ADULT)
    own.answer(1, order={})
    other, shut = survey.person("pid=ann"), {"status": "elsewhere", "answered": 0, "tasks": None, "redirect": None}
    assert other.resume() == other.start(ADULT) == other.answer(2, order={}).json() == shut
    assert count(sqlite_site, AnswerRow) == 1


def test_versions_the_cap_and_the_tally(site):
    survey = Survey(site, cap=6, redirects=REDIRECTS)
    people = [survey.person(f"id={number}") for number in range(9)]
    with ThreadPoolExecutor(9) as pool:
        statuses = [each["status"] for each in pool.map(Respondent.start, people)]
    assert Counter(statuses) == {"started": 6, "full": 3}
    quitter, *others = (person for person, status in zip(people, statuses, strict=True) if status == "started")
    with ThreadPoolExecutor(4) as pool:
        assert {each.json()["answered"] for each in pool.map(lambda _: quitter.answer(1, order={}), range(4))} == {1}
    for person in others:
        person.complete()
    go_idle(site)
    tally = survey.tally()
    assert [tally[name] for name in ("starts", "completes", "dropped_out", "median_seconds")] == [6, 5, 1, 6]
    assert [(each["reached"], each["dropped_out"]) for each in tally["tasks"]] == [(6, 0), (6, 1), (5, 0)]
    survey.person("id=late").complete()
    assert sorted(survey.tally()["completes_by_version"]) == [1, 1, 2, 2]
    assert quitter.complete()["redirect"].startswith("https://panel.example/full?")
    assert len(survey.collect().respondents) == 6


def test_pause_close_and_the_rate_of_starts(sqlite_site, monkeypatch):
    survey = Survey(sqlite_site)
    (person := survey.person()).start()
    survey.change(state="paused")
    assert (survey.person().start()["status"], person.answer(1, order={}).json()["answered"]) == ("paused", 1)
    survey.change(state="closed")
    assert (survey.person().start()["status"], person.answer(2, order={}).json()["status"]) == ("closed", "closed")
    survey.change(state="open")
    monkeypatch.setattr(interviews, "MAX_STARTS_IN_MINUTE", 1)
    assert survey.person().start()["error"]["status"] == 429
    assert person.complete()["status"] == "complete"


@pytest.mark.parametrize(
    "changes",
    [
        *(
            {"redirects": {"full": each}}
            for each in ("javascript:alert(1)", "https://{id}/", "https://a.example{id}", "//a")
        ),
        {"questions": [AGE | {"name": "Weight"}]},
        {"questions": [AGE | {"screen_out": AGE["choices"]}]},
        {"questions": [AGE], "variables": ["age"]},
        {"variables": ["ID"]},
        {"captions": {"item: Soup": {"label": "Suppe"}}},
        {"language": "not a tag"},
    ],
)
def test_a_faulty_setup_is_refused(sqlite_site, changes):
    survey = Survey(sqlite_site)
    before = sqlite_site.admin.get(f"{survey.api}/setup").json()
    assert survey.change(**changes).status_code == 422
    assert sqlite_site.admin.get(f"{survey.api}/setup").json() == before


def test_a_picture_keeps_only_its_pixels(sqlite_site):
    survey, exif = Survey(sqlite_site), Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "a private note"  # turned a quarter, with a description
    Image.new("RGB", (2000, 1000), "red").save(photo := io.BytesIO(), "JPEG", exif=exif)
    Image.new("1", (9000, 9000)).save(huge := io.BytesIO(), "PNG")

    def upload(data, subject="item: Bun"):
        return sqlite_site.admin.put(f"{survey.api}/pictures", params={"subject": subject}, files={"picture": data})

    served = sqlite_site.anonymous.get(upload(photo.getvalue() + b"<script>").json()["picture"]).content
    assert (Image.open(io.BytesIO(served)).format, Image.open(io.BytesIO(served)).size) == ("WEBP", (320, 640))
    assert b"private" not in served
    assert b"script" not in served
    faulty = (b"<svg xmlns='http://www.w3.org/2000/svg'/>", photo.getvalue()[:900], huge.getvalue(), b"")
    assert {upload(data).status_code for data in faulty} | {upload(photo.getvalue(), "item: Soup").status_code} == {422}


def test_erasure_archives_and_backups_cover_interviews(sqlite_site, tmp_path):
    site, survey = sqlite_site, Survey(sqlite_site, variables=["mark"])
    for name in ("ann", "bob", "cy", "di"):
        survey.person(f"id={name}@example.com&mark=mark-of-{name}").complete()
    survey.collect()
    for name in ("ed", "flo", "gus"):
        survey.person(f"id={name}@example.com&mark=mark-of-{name}").start()

    def erase(path, *names):
        return site.admin.post(f"{path}/erasures", json={"respondents": [f"{each}@example.com" for each in names]})

    assert erase(survey.api, "gus", "nobody").status_code == 422
    assert erase("/api/v1/studies/1", "ann", "ed").status_code == erase(survey.api, "bob", "flo").status_code == 200
    stored = b"".join(path.read_bytes() for path in site.settings.data_dir.glob(f"{SQLITE_FILE}*"))
    assert [name for name in ("ann", "bob", "cy", "ed", "flo", "gus") if f"mark-of-{name}".encode() in stored] == [
        "cy",
        "gus",
    ]
    assert b"cy@example.com" not in stored
    assert b"testclient" not in stored  # the client's address

    archive = site.admin.get("/api/v1/studies/1/archive").content
    assert survey.url.rpartition("/")[2].encode() not in archive
    site.admin.post("/api/v1/archives", files={"archive": ("study.menusim", archive)})
    copy = site.admin.get("/api/v1/surveys/2").json()
    assert (copy["state"], copy["study_id"]) == ("closed", 2)
    assert site.admin.get("/api/v1/surveys/2/answers.csv").text == site.admin.get(f"{survey.api}/answers.csv").text
    assert erase("/api/v1/studies/2", "gus").status_code == 200

    back_up(site.database, backup := tmp_path / "backup")
    settings = site.settings.model_copy(update={"data_dir": tmp_path / "restored"})
    migrate(database := Database(settings))
    restore(database, backup)
    assert Site(settings, site.app).admin.get(f"{survey.api}/tally").json() == survey.tally()

    def forget_marks():
        return site.admin.post("/api/v1/studies/1/variables/erasures", json={"variables": ["mark"]}).status_code

    assert (forget_marks(), site.admin.delete("/api/v1/studies/1").status_code) == (422, 409)
    survey.change(state="closed")
    assert forget_marks() == 204
    assert "mark" not in site.admin.get(f"{survey.api}/answers.csv").text
    assert (
        site.admin.delete("/api/v1/studies/1").status_code == site.admin.delete("/api/v1/surveys/2").status_code == 204
    )
    assert count(site, InterviewRow) == count(site, AnswerRow) == 0


def test_the_commands(sqlite_site, tmp_path, menusim):
    survey, data = Survey(sqlite_site), ("--data-dir", sqlite_site.settings.data_dir)
    (setup := tmp_path / "setup.toml").write_text('cap = 1\n[words]\ntitle = "Karte"')
    path = menusim("open-survey", 1, "--setup", setup, *data).out.strip()
    assert "<title>Karte</title>" in sqlite_site.anonymous.get(path).text
    assert "Nobody has completed" in menusim("collect", 2, *data, status=2).err
    Respondent(sqlite_site.anonymous, path).complete()
    assert menusim("collect", 2, *data).out.strip() == "1"
    assert survey.tally()["starts"] == 0
