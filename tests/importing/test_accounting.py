"""Every column, row and field is accounted for, and a saved mapping hides nothing of later files."""

import json

import numpy as np
import pandas
import pyreadstat
import pytest

from menusim.core.errors import InputError
from menusim.importing.mapping import Mapping
from menusim.importing.origins import LATER_FIELDS
from menusim.importing.proposing import propose_mapping, with_origins
from menusim.importing.reading import open_files, read_export, read_mapped
from menusim.importing.templates import LAYOUTS, template_files
from menusim.tables.sources import File
from tests.support.choices import Trips, columns_file, through_mapping
from tests.support.layouts import lines_file, text_file

PEOPLE, ITEMS = 60, ("Soup", "Wrap", "Pie")
BASE = np.array([4, 6, 5])
RANDOM = np.random.default_rng(0)
CODES = RANDOM.integers(1, 4, (PEOPLE, 6, 3))
PRICES = BASE + (CODES - 2) / 2
TICKS = (RANDOM.logistic(size=CODES.shape) > CODES - 1.5).astype(int)
IDS = {"id": np.arange(PEOPLE) + 1}


def menu_file(items=ITEMS, factor=1):
    rows = [
        [name, "Lunch", factor * base, "|".join(str(factor * (base + step)) for step in (-0.5, 0, 0.5))]
        for name, base in zip(ITEMS, BASE, strict=True)
        if name in items
    ]
    return text_file([["item", "section", "base_price", "price_levels"], *rows], "menu.csv")


MENU = menu_file()


def grid(pattern, values, tasks=4):
    return {pattern.format(task=t + 1, number=i + 1, item=ITEMS[i]): values[:, t, i] for t, i in np.ndindex(tasks, 3)}


def interviews(tasks=4, prices=PRICES, drop=(), **others):
    columns = IDS | grid("price_{item}_{task}", prices, tasks) | grid("chosen_{item}_{task}", TICKS, tasks) | others
    return columns_file({name: values for name, values in columns.items() if name not in drop})


def by_version(columns, drop=()):
    columns = IDS | {"version": IDS["id"]} | columns
    return columns_file({name: values for name, values in columns.items() if name not in drop})


DESIGN = text_file(
    [
        ["version", "task", *(f"price_{item}" for item in ITEMS)],
        *([person + 1, task + 1, *PRICES[person, task]] for person, task in np.ndindex(PEOPLE, 4)),
    ],
    "design.csv",
)
BOXES = grid("Q{task}r{number}", TICKS)


def problems_of(*files, **others):
    with pytest.raises(InputError) as caught:
        through_mapping(*files, **others)
    return [str(each) for each in caught.value.problems]


def saved(responses, menu=MENU, **edits):
    files = open_files(responses, menu, {})
    mapping = propose_mapping(files.tables, files.given, files.menu).mapping
    return json.loads(mapping.model_dump_json()) | edits


def as_file(mapping):
    return File("mapping.json", json.dumps(mapping).encode("utf-16"))


def test_the_ledger_has_every_column_and_row():
    about = {
        "finished": [0, *[1] * (PEOPLE - 1)],
        "email": [f"{at}@example.com" for at in range(PEOPLE)],
        "region": ["North", "South"] * (PEOPLE // 2),
        "country": ["PL"] * PEOPLE,
        "remark": [""] * PEOPLE,
    }
    boxes = {
        name: ["" if name.startswith("Q2") and at == 5 else tick for at, tick in enumerate(each)]
        for name, each in BOXES.items()
    }
    ledger = through_mapping(by_version(about | boxes), MENU, design=DESIGN)[0].ledger
    assert {each.fate: (each.used, each.columns) for each in ledger.columns if each.file == "responses.csv"} == {
        "the respondent's id": (True, ["id"]),
        "the design's version": (True, ["version"]),
        "whether the interview was finished": (True, ["finished"]),
        "respondent variables": (True, ["region"]),
        "choices": (True, list(BOXES)),
        "personal: its name or question says that it is personal": (False, ["email"]),
        "has only one value": (False, ["country"]),
        "empty": (False, ["remark"]),
    }
    assert [
        (each.fate, each.count, each.unit, each.first_rows) for each in ledger.rows if each.file == "responses.csv"
    ] == [
        ("answers", (PEOPLE - 1) * 4 - 1, "task", []),
        ("unfinished interviews", 1, "row", [2]),
        ("unanswered tasks", 1, "task", [7]),
    ]
    origins = {each.field: each.origin for each in ledger.fields}
    assert (origins["chosen"], origins["price"]) == ("guessed", "proposed")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_template_is_used_whole_and_its_kind_is_known_without_a_menu(layout):
    files = {name.partition(".")[0]: File(name, data) for name, data in template_files(layout).items()}
    ledger = read_export(**files).ledger
    assert [each for each in (*ledger.columns, *ledger.rows) if not each.used] == []
    others = {role: files.get(role) for role in ("design", "demographics", "labels")}
    opened = open_files(files["responses"], None, others)
    mapping = propose_mapping(opened.tables, opened.given, None).mapping
    assert layout.startswith(mapping.kind)
    assert len(read_mapped(opened.tables, mapping, None).study.respondents) == 40


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"would_buy": "id"}, "'would_buy' in a menu study"),
        ({"version": "id"}, "'version' without a design file"),
        ({"keep_unfinished": True}, "'keep_unfinished' without 'finished'"),
        ({"price_levels": {"Soup": [1, 2]}}, "'price_levels' unless 'prices' is 'codes'"),
        ({"holdout_tasks": ["9"]}, "No task is called '9'"),
        ({"holdout_tasks": ["1", "9"]}, "No task is called '9'"),
        ({"fixed_prices": ["Pie"]}, "The files have prices for 'Pie'"),
        ({"shown": {"Pye": "id"}}, "'Pye' is not on the menu"),
    ],
)
def test_a_field_with_no_effect_is_an_error(fields, message):
    (problem,) = problems_of(interviews(), MENU, Mapping(**fields))
    assert message in problem
    assert f"field is '{next(iter(fields))}'" in problem


def test_a_menus_field_is_an_error_in_a_pick_one_study():
    (problem,) = problems_of(Trips().long({}), mapping=Mapping(not_shown_prices=("0",)))
    assert "'not_shown_prices' in a pick-one study" in problem


@pytest.mark.parametrize(
    ("responses", "design", "message"),
    [
        (by_version(BOXES, ["Q3r2"]), DESIGN, "'Q3r2' is missing, although task 3 showed 'Wrap'"),
        (by_version({name.replace("Q3r2", "Q3rr2"): each for name, each in BOXES.items()}), DESIGN, "mean 'Q3rr2'?"),
        (by_version(BOXES, ["Q2r1", "Q2r2", "Q2r3"]), DESIGN, "Task 2 has prices and no choices"),
        (by_version(BOXES, [f"Q{task}r2" for task in "1234"]), DESIGN, "'Q1r2' is missing"),
        (interviews(drop=["price_Pie_2"]), None, "'price_Pie_2' is missing, although task 2 has choices of 'Pie'"),
        (interviews(drop=[f"price_{item}_1" for item in ITEMS]), None, "Task 1 has choices and no prices"),
        (interviews(drop=[f"price_{item}_4" for item in ITEMS]), None, "Task 4 has choices and no prices"),
        (interviews(drop=[f"chosen_{item}_4" for item in ITEMS]), None, "Task 4 has prices and no choices"),
        (by_version({f"order{task}": ["Soup,Pie"] * PEOPLE for task in "124"}), DESIGN, "'order3' is missing"),
        (by_version(BOXES), None, "column 'version': This column refers to a design"),
    ],
)
def test_a_gap_gets_one_message_that_names_it(responses, design, message):
    (problem,) = problems_of(responses, MENU, design=design)
    assert message in problem


def test_a_task_may_lack_an_item_altogether():
    export = read_export(interviews(drop=["price_Pie_2", "chosen_Pie_2"]), MENU)
    assert np.isnan(export.study.tasks.prices).sum(axis=0).tolist() == [0, 0, PEOPLE]
    assert export.notes == ("'Pie' has no price column in task 2: not shown there.",)


@pytest.mark.parametrize(
    ("responses", "design", "place"),
    [
        (by_version(BOXES), DESIGN, "design.csv, row 1, column 'price_Wrap'"),
        (
            by_version({f"Q{task}": ["1,2"] * PEOPLE for task in "1234"}),
            DESIGN,
            "design.csv, row 1, column 'price_Wrap'",
        ),
        (interviews(), None, "responses.csv, row 1, column 'price_Wrap_1'"),
    ],
)
def test_a_menu_that_lacks_an_item_is_told_so(responses, design, place):
    (problem,) = problems_of(responses, menu_file(["Soup", "Pie"]), design=design)
    assert problem.startswith(f"{place}: 'Wrap' is not on the menu. Add it")


def test_a_later_wave_may_lack_an_item():
    files = open_files(
        interviews(drop=[f"{kind}_Pie_{task}" for kind in ("price", "chosen") for task in "1234"]), MENU, {}
    )
    mapping = propose_mapping(files.tables, files.given, files.menu).mapping
    assert np.isnan(read_mapped(files.tables, mapping, files.menu, is_wave=True).study.tasks.prices[:, 2]).all()
    with pytest.raises(InputError, match="'price_Pie_1' is missing"):
        read_mapped(files.tables, mapping, files.menu)


@pytest.mark.parametrize("rival", [RANDOM.integers(1, 6, CODES.shape), RANDOM.integers(0, 2, CODES.shape)])
def test_the_ticks_are_the_block_that_depends_on_the_prices(rival):
    export, doubts = through_mapping(by_version(grid("A{task}r{number}", rival) | BOXES), MENU, design=DESIGN)
    assert export.study.tasks.chosen.tolist() == TICKS[:, :4].reshape(-1, 3).tolist()
    assert "It could also be 'A{task}r{item}'" in doubts


def test_a_box_for_none_of_these_is_left_out_with_a_note():
    nones = {f"Q{task + 1}r4": 1 - TICKS[:, task].max(axis=1) for task in range(4)}
    export, _ = through_mapping(by_version(BOXES | nones), MENU, design=DESIGN)
    assert export.study.tasks.chosen.tolist() == TICKS[:, :4].reshape(-1, 3).tolist()
    assert (export.study.respondents.variables, export.notes[0][:15]) == ({}, "Left out 'Q1r4'")


def test_numbered_ticks_take_the_designs_items_where_there_is_no_menu():
    files = open_files(by_version(BOXES), None, {"design": DESIGN})
    study = read_mapped(files.tables, propose_mapping(files.tables, files.given, None).mapping, None).study
    assert (study.menu.names, study.tasks.chosen.tolist()) == (ITEMS, TICKS[:, :4].reshape(-1, 3).tolist())


def test_one_order_for_each_person_with_or_without_prices():
    ticks = {item: TICKS[:, 0, at] for at, item in enumerate(ITEMS)}
    priced = grid("price_{item}", PRICES, 1) | grid("chosen_{item}", TICKS, 1)
    for columns, prices in ((priced, PRICES[:, 0]), (IDS | priced, PRICES[:, 0]), (IDS | ticks, [BASE] * PEOPLE)):
        tasks = through_mapping(columns_file(columns), MENU)[0].study.tasks
        np.testing.assert_array_equal(tasks.prices, prices)
        np.testing.assert_array_equal(tasks.chosen, TICKS[:, 0])


def test_a_user_missing_none_is_an_empty_order_and_a_refusal_is_no_answer(tmp_path):
    columns = {"respondent": [1, 1, 1], "task": [1, 2, 3], "order": [2, 8, 9]} | {
        f"price_{item}": [5.0] * 3 for item in ITEMS
    }
    labels = dict(enumerate(ITEMS, 1)) | {8: "None of these", 9: "Refused"}
    pyreadstat.write_sav(
        pandas.DataFrame(columns),
        tmp_path / "survey.sav",
        variable_value_labels={"order": labels},
        missing_ranges={"order": [8, 9]},
    )
    export = read_export(tmp_path / "survey.sav", MENU)
    assert (export.study.tasks.chosen.tolist(), export.notes) == (
        [[0, 1, 0], [0, 0, 0]],
        ("Left out 1 unanswered task.",),
    )


LATER = {
    "Status": ["Survey Preview", *["IP Address"] * (PEOPLE - 1)],
    "StartDate": ["2024-05-01"] * PEOPLE,
    "Finished": [1] * PEOPLE,
    "weight": [0.5, 1.5] * (PEOPLE // 2),
    "sample": ["estimation", "holdout"] * (PEOPLE // 2),
    "diet": ["any", "vegan"] * (PEOPLE // 2),
    "region": ["North", "South"] * (PEOPLE // 2),
}


def test_a_saved_mapping_takes_in_all_that_a_later_file_adds():
    export = read_export(interviews(6, **LATER), MENU, mapping=as_file(saved(interviews())))
    people = export.study.respondents
    assert (len(people), len(export.study.tasks), people.holdout.sum()) == (PEOPLE - 1, (PEOPLE - 1) * 6, PEOPLE // 2)
    assert (people.weights[:2].tolist(), list(people.variables)) == ([1.5, 0.5], ["diet", "region"])
    assert """The mapping's 'tasks' gains ["5", "6"].""" in export.notes


def test_a_saved_mapping_keeps_what_a_person_changed():
    first = interviews(weight=LATER["weight"], diet=LATER["diet"], gone=LATER["diet"])
    mapping = saved(first, weight=None, variables=["gone"], tasks=["1", "2", "3"])
    export = read_export(interviews(**LATER), MENU, mapping=as_file(mapping))
    people = export.study.respondents
    assert (set(people.weights), len(export.study.tasks)) == ({1}, (PEOPLE - 1) * 3)
    assert list(people.variables) == ["weight (respondent)", "region"]
    assert "also has columns for task 4" in " ".join(export.notes)


def test_a_list_of_variables_that_is_added_to_a_saved_mapping_stays_as_it_is():
    columns = IDS | {"task": [1] * PEOPLE} | grid("price_{item}", PRICES, 1) | grid("chosen_{item}", TICKS, 1)
    responses = columns_file({"respondent": IDS["id"], "diet": LATER["diet"], "region": LATER["region"]} | columns)
    export = read_export(responses, MENU, mapping=as_file(saved(responses, variables=["diet"])))
    assert list(export.study.respondents.variables) == ["diet"]


def test_level_codes_never_take_another_studys_prices():
    responses = interviews(prices=CODES)
    whole = {name: value for name, value in saved(responses).items() if name not in {"proposed", *LATER_FIELDS}}
    for mapping in (saved(responses), whole):
        prices = read_export(responses, menu_file(factor=2), mapping=as_file(mapping)).study.tasks.prices
        assert prices.tolist() == (2 * PRICES[:, :4]).reshape(-1, 3).tolist()


def test_codes_keep_their_order_in_a_wave_that_has_no_menu_file():
    menu = lines_file(MENU.data.decode().replace("3.5|4|4.5", "4.5|4|3.5"), "menu.csv")
    first = through_mapping(interviews(prices=CODES), menu)[0]
    second = read_export(interviews(prices=CODES), first.study.menu, mapping=first.mapping)
    np.testing.assert_array_equal(second.study.tasks.prices, first.study.tasks.prices)


def test_a_mapping_with_no_record_of_origins_is_read_as_it_stands_until_they_are_worked_out():
    whole = {name: value for name, value in saved(interviews()).items() if name not in {"proposed", *LATER_FIELDS}}
    later = interviews(6, **LATER)
    export = read_export(later, MENU, mapping=as_file(whole))
    assert len(export.study.tasks) == PEOPLE * 4
    assert all(
        each in " ".join(export.notes) for each in ("columns for task 5, 6", "not used as the mapping's 'weight'")
    )
    first = open_files(interviews(), MENU, {}, as_file(whole))
    mapping = with_origins(first.given, first.tables, first.menu)
    assert len(read_export(later, MENU, mapping=mapping).study.tasks) == (PEOPLE - 1) * 6


def test_the_encoding_is_told_and_can_be_set():
    responses = text_file([["respondent", "task", "item", "price", "chosen"], [1, 1, "Żurek", 2, 1]], encoding="cp1250")
    menu = text_file([["item", "section", "base_price"], ["Żurek", "Zupy", 2]], "menu.csv")
    export = read_export(responses, menu, encoding="cp1250")
    assert (export.mapping.encoding, export.notes[0][:45]) == (
        "windows-1250",
        "'responses.csv' was read as windows-1250 text",
    )
    with pytest.raises(InputError, match="not a known encoding"):
        read_export(responses, menu, encoding="klingon")
