"""Later waves through the API."""

from dataclasses import replace

import numpy as np
import pytest

from app.imports.rows import ImportRow
from menusim.importing.writing import menu_sheet
from menusim.study.demo import demo_study
from menusim.study.menu import Item, Menu
from menusim.tables.sheets import csv_bytes
from tests.support.furnished import LOGIT, logit_fit, study_files
from tests.support.layouts import Writer, assert_same_study, text_file
from tests.support.site import small_study
from tests.support.uploads import IMPORTS, confirm, erase, responses_of, rows_in, stored, study_of, template, upload


def people(first, seed=1):
    return study_of(*map(str, range(first, first + 20)), seed=seed)


@pytest.mark.parametrize(
    ("repeats", "respondents"), [("keep-earlier", 70), ("keep-later", 70), ("different-people", 80)]
)
def test_a_later_wave(site, repeats, respondents):
    study_id, other = site.add_study(), demo_study(70, seed=1)
    fit_id, later = site.add_fit(study_id, logit_fit()), other.keep_tasks(other.tasks.respondent >= 50)
    made = site.admin.post(
        IMPORTS, files={"responses": study_files(later)["responses"]}, data={"study_id": study_id}
    ).json()
    assert (made["preview"]["wave"]["repeated"], made["preview"]["wave"]["identical"]) == (10, 0)
    assert (
        site.admin.post(f"{IMPORTS}/{made['id']}/confirm", json={}).json()["error"]["problems"][0]["field"] == "repeats"
    )
    assert not site.admin.get(f"/api/v1/fits/{fit_id}").json()["out_of_date"]
    assert confirm(site, made, repeats=repeats) == study_id

    joined = stored(site, study_id)
    people, source = joined.respondents, other if repeats == "keep-later" else small_study()
    assert len(people) == site.admin.get(f"/api/v1/studies/{study_id}/overview").json()["respondents"] == respondents
    own = joined.tasks.respondent == people.ids.index("1056")
    np.testing.assert_array_equal(joined.tasks.chosen[own], source.tasks.chosen[source.tasks.respondent == 55])
    assert (people.variables["wave"][0], people.variables["wave"][-1]) == ("1", "2")
    assert site.admin.get(f"/api/v1/fits/{fit_id}").json()["out_of_date"]
    assert site.admin.post(f"/api/v1/fits/{fit_id}/simulate", json={"prices": {"Latte": 4}}).status_code == 200
    assert "Out of date" in site.admin.get(f"/studies/{study_id}/fits").text


def test_a_later_wave_of_a_pick_one_study(sqlite_site):
    admin = sqlite_site.admin
    study_id = admin.post("/api/v1/studies", files=template("pick-one-concepts")).json()["id"]
    files, data = template("pick-one-concepts"), {"study_id": study_id}
    refusal = admin.post("/api/v1/studies", files=files, data=data | {"repeats": "keep-earlier"})
    assert "nothing to add" in refusal.json()["error"]["message"]
    admin.post("/api/v1/studies", files=files, data=data | {"repeats": "different-people"}).raise_for_status()
    study = stored(sqlite_site, study_id)
    assert study.respondents.ids[39:41] == ("40", "1 (wave 2)")
    np.testing.assert_array_equal(*np.split(study.tasks.values, 2))


def test_a_wave_of_codes_takes_the_labels_of_the_study_also_after_an_erasure(sqlite_site):
    files = template("pick-one-design")
    study_id = confirm(sqlite_site, sqlite_site.admin.post(IMPORTS, files=files).json())
    before = stored(sqlite_site, study_id)
    erase(sqlite_site, study_id, before.respondents.ids[0]).raise_for_status()
    del files["labels"]
    assert upload(sqlite_site, files, study_id=study_id, repeats="keep-later")["wave"]["differences"] == []
    after = stored(sqlite_site, study_id)
    assert after.attributes == before.attributes
    np.testing.assert_array_equal(after.tasks.values, before.tasks.values)


def test_a_wave_of_codes_is_refused_if_the_study_has_no_labels_for_them(sqlite_site):
    study_id, files = upload(sqlite_site, template("pick-one-concepts"))["id"], template("pick-one-design")
    del files["labels"]
    answer = sqlite_site.admin.post(IMPORTS, files=files, data={"study_id": study_id})
    assert (answer.status_code, "labels file" in answer.text) == (422, True)


def test_level_codes_take_the_prices_of_the_waves_own_menu(sqlite_site):
    files = template("menu-codes")
    study_id = confirm(sqlite_site, sqlite_site.admin.post(IMPORTS, files=files).json())
    menu = stored(sqlite_site, study_id).menu
    dearer = [replace(item, price_levels=tuple(level + 1 for level in item.price_levels)) for item in menu.items]
    files["menu"] = ("dearer.csv", csv_bytes(menu_sheet(replace(menu, items=tuple(dearer)))))
    answer = upload(sqlite_site, files, study_id=study_id, repeats="different-people")
    assert "prices outside the study's" in answer["wave"]["differences"][0]
    joined = stored(sqlite_site, study_id)
    earlier, later = np.split(joined.tasks.prices, 2)
    np.testing.assert_allclose(later, earlier + 1)
    assert joined.menu == menu


def test_a_wave_keeps_what_only_it_has_and_says_so(sqlite_site):
    first, second = people(100, 0), people(200)
    first = first.keep_tasks(first.tasks.turn < 10)
    first = first.with_answers(replace(first.respondents, weights=np.ones(20), variables={}), first.tasks)
    second = second.with_answers(replace(second.respondents, weights=np.linspace(0.5, 1.5, 20)), second.tasks)
    made = sqlite_site.admin.post(IMPORTS, files=study_files(first)).json()
    study_id, mapping = confirm(sqlite_site, made), sqlite_site.admin.get(f"{IMPORTS}/{made['id']}/mapping.json").text
    said = " ".join(
        upload(sqlite_site, responses_of(second), study_id=study_id, mapping=mapping)["wave"]["differences"]
    )
    assert "12 tasks in this wave, and 10 in the study" in said
    assert "Only this wave has weights" in said
    joined = stored(sqlite_site, study_id)
    assert len(joined.tasks) == 20 * (10 + 12)
    np.testing.assert_allclose(joined.respondents.weights[20:], second.respondents.weights, atol=1e-5)


def test_a_wave_may_drop_an_item(sqlite_site):
    study_id, later = upload(sqlite_site, study_files(people(100, 0)))["id"], people(200)
    gone, rows = later.menu.names[-1], Writer(later).tasks()
    kept = [at for at, name in enumerate(rows[0]) if not name.endswith(f"_{gone}")]
    file = text_file([[row[at] for at in kept] for row in rows])
    answer = upload(sqlite_site, {"responses": ("less.csv", file.data)}, study_id=study_id, rule_breaks="drop-tasks")
    assert f"Only the study shows '{gone}'." in answer["wave"]["differences"]
    prices = stored(sqlite_site, study_id).tasks.prices[-len(later.tasks) :]
    assert np.isnan(prices[:, -1]).all()
    np.testing.assert_array_equal(prices[:, :-1], later.tasks.prices[:, :-1])


def with_soup(study):
    """The new item comes first, so that no column keeps its place."""
    generator, tasks = np.random.default_rng(0), study.tasks
    prices = np.column_stack([generator.choice([3.0, 4.0], len(tasks)), tasks.prices])
    chosen = np.column_stack([generator.random(len(tasks)) < 0.3, tasks.chosen])
    menu = Menu((Item("Soup", "Soups", 3.5), *study.menu.items), study.menu.limits)
    return replace(study, menu=menu, tasks=replace(tasks, prices=prices, chosen=chosen))


def test_a_wave_adds_an_item_and_its_removal_gives_the_study_back(site):
    first, later = people(100, 0), with_soup(people(200))
    study_id = upload(site, study_files(first))["id"]
    url, original = f"/api/v1/studies/{study_id}", stored(site, study_id)
    fits = [site.admin.post(f"{url}/fits", json={"spec": LOGIT}).json()["id"]]
    site.run_jobs()
    assert "Only this wave shows 'Soup'." in upload(site, study_files(later), study_id=study_id)["wave"]["differences"]
    joined, count = stored(site, study_id), len(first.tasks)
    assert joined.menu.names == (*first.menu.names, "Soup")
    assert np.isnan(joined.tasks.prices[:count, -1]).all()
    np.testing.assert_array_equal(joined.tasks.prices[count:], np.roll(later.tasks.prices, -1, axis=1))
    np.testing.assert_array_equal(joined.tasks.chosen[count:], np.roll(later.tasks.chosen, -1, axis=1))
    assert site.admin.get(f"{url}/waves").json() == [{"name": name, "respondents": 20} for name in "12"]
    fits.append(site.admin.post(f"{url}/fits", json={"spec": LOGIT}).json()["id"])
    site.run_jobs()
    assert site.admin.get(f"/studies/{study_id}/simulator?fit={fits[0]}").status_code == 200

    assert site.analyst.delete(f"{url}/waves?name=2").status_code == 403
    assert [site.admin.delete(f"{url}/waves?name={name}").status_code for name in "221"] == [204, 404, 422]
    assert_same_study(stored(site, study_id), original)
    assert stored(site, study_id).menu == original.menu
    assert rows_in(site, ImportRow) == 1
    for fit in fits:
        assert site.admin.get(f"/api/v1/fits/{fit}").json()["out_of_date"]
        assert site.admin.get(f"/studies/{study_id}/simulator?fit={fit}").status_code == 200
        assert site.admin.post(f"/api/v1/fits/{fit}/simulate", json={}).status_code == 200
    # The second fit still holds the respondents of the removed wave.
    erase(site, study_id, "205").raise_for_status()
    assert site.admin.get(f"/api/v1/fits/{fits[1]}").status_code == 404


def test_removing_a_wave_of_a_pick_one_study_removes_its_new_level(sqlite_site):
    files = template("pick-one-concepts")
    study_id = upload(sqlite_site, files)["id"]
    before, (name, data) = stored(sqlite_site, study_id), files["responses"]
    renamed = {"responses": (name, data.replace(b"Birch", b"Dogwood"))}
    answer = upload(sqlite_site, renamed, study_id=study_id, repeats="different-people")
    assert [("Dogwood" in each, "Birch" in each) for each in answer["wave"]["differences"]] == [(1, 0), (0, 1)]
    sqlite_site.admin.delete(f"/api/v1/studies/{study_id}/waves?name=2").raise_for_status()
    after = stored(sqlite_site, study_id)
    assert (after.attributes, after.respondents.variables) == (before.attributes, before.respondents.variables)
    np.testing.assert_array_equal(after.tasks.values, before.tasks.values)


def test_a_wave_of_a_menus_codes_takes_the_labels_of_the_study(sqlite_site):
    def responses(who):
        rows = "".join(f"{who},{task},{task % 2},1\n" for task in range(1, 5))
        return "answers.csv", f"respondent,task,chosen_Tea,chosen_Bun\n{rows}".encode()

    menu = "menu.csv", b"item,section,base_price,size\nTea,All,2,Small\nBun,All,3,\n"
    design = "design.csv", b"task,level_Tea,level_Bun,size_Tea\n1,1,2,1\n2,1,1,2\n3,2,2,2\n4,2,1,1\n"
    labels = "labels.csv", b"Tea;Bun;size_Tea\n1,5;3;Small\n2;3,5;Large\n"
    study_id = upload(sqlite_site, {"responses": responses("a"), "menu": menu, "design": design, "labels": labels})[
        "id"
    ]
    files = {"responses": responses("b"), "design": design}
    made = sqlite_site.admin.post(IMPORTS, files=files, data={"study_id": study_id}).raise_for_status().json()
    study = stored(sqlite_site, confirm(sqlite_site, made))
    assert study.tasks.prices.tolist() == [[1.5, 3.5], [1.5, 3], [2, 3.5], [2, 3]] * 2
    sizes = map(study.menu.features[0].level, study.tasks.features[:, 0, 0])
    assert list(sizes) == ["Small", "Large", "Large", "Small"] * 2
