"""One study in every shape and spelling gives the same study."""

import io
import json
import re
from dataclasses import replace

import numpy as np
import pytest

from menusim.core.errors import InputError
from menusim.importing.files import Tables
from menusim.importing.mapping import Mapping, Picks
from menusim.importing.proposing import propose_mapping
from menusim.importing.reading import open_files, read_export, read_mapped
from menusim.importing.templates import LAYOUTS, RESPONDENTS, template_files
from menusim.study.demo import demo_study
from menusim.tables.packing import pack_table, unpack_table
from menusim.tables.sources import File
from tests.support.layouts import (
    Writer,
    assert_same_answers,
    assert_same_study,
    assert_stable,
    lines_file,
    read_study,
    text_file,
    workbook_file,
)

PEOPLE = 12
MENU = lines_file(
    """item,section,base_price,price_levels
    Tea,Drinks,2,1.5|2|2.5
    Coffee,Drinks,3,3.5|3|2.5
    "Cake, large",Food,4,3.5|4|4.5""",
    "menu.csv",
)


def proposed(responses, menu, given=None, **others):
    """As the wizard reads it, and again from the stored copies."""
    files = open_files(responses, menu, others, given)
    proposal = propose_mapping(files.tables, files.given, files.menu)
    export = read_mapped(files.tables, proposal.mapping, files.menu)
    assert_stable(files, proposal)
    stored = {}
    for role, table in export.kept_files:
        pack_table(table, file := io.BytesIO())
        file.seek(0)
        stored[role] = unpack_table(file)
    saved = Mapping.model_validate_json(proposal.mapping.model_dump_json())
    assert_same_study(read_mapped(Tables(**stored), saved, files.menu).study, export.study)
    return export, proposal


@pytest.fixture(scope="module", params=["cafe", "restaurant"])
def writer(request):
    if request.param == "cafe":
        study = demo_study(PEOPLE)
        hidden = (np.random.default_rng(0).random(study.tasks.prices.shape) < 0.1) & ~study.tasks.chosen
        tasks = replace(study.tasks, prices=np.where(hidden, np.nan, study.tasks.prices))
        return Writer(study.with_answers(replace(study.respondents, weights=np.ones(PEOPLE)), tasks))
    folder = request.getfixturevalue("reference_data") / "restaurant"
    study = read_study(folder / "mild" / "responses.csv", folder / "menu.csv")
    return Writer(study.keep_tasks(study.tasks.respondent % (len(study.respondents) // PEOPLE) == 0))


def numbered(w):
    return [f"{kind}{number + 1}" for kind in ("Price", "Choice") for number in range(len(w.names))]


def mbc(w):
    rows = w.tasks(w.code, lambda chosen, _: 2 - chosen, numbered(w))
    return text_file([[0 if cell is None else cell for cell in row] for row in rows]), {}


def qualtrics(w):
    rows = w.interviews(
        lambda n: [f"{n}_Q5_{item + 1}" for item in range(len(w.names))],
        lambda task: [1 if chosen else None for chosen in w.chosen[task]],
        "ResponseId",
    )
    questions = [
        f"Your order? - {w.names[int(name.split('_')[2]) - 1]}" if "_Q5_" in name else name for name in rows[0]
    ]
    rows[1:1] = [questions, [f'{{"ImportId":"{name}"}}' for name in rows[0]]]
    return text_file(rows, "export.tsv", "\t", "utf-16"), {"design": text_file(w.design(long=True))}


def multi_select(w, joined):
    return w.interviews(lambda n: [f"Q{n + 10}"], lambda task: [joined(np.flatnonzero(w.chosen[task]).tolist())])


def prices_in_the_row(w):
    rows = w.interviews(
        lambda n: [f"T{n}_{kind}_{name}" for kind in ("price", "chosen") for name in w.names],
        lambda task: [*w.prices[task], *map(int, w.chosen[task])],
    )
    return text_file([row[:1] + row[2:] for row in rows]), {}


def with_demographics(w):
    rows = [row[:3] + row[3 + len(w.about_header) :] for row in w.tasks()]
    about = [[f"00{name}", *cells] for name, cells in zip(w.study.respondents.ids, w.about, strict=True)]
    return text_file(rows), {"demographics": workbook_file({"Panel": [["ID", *w.about_header], *about[::-1]]})}


def by_section(w):
    sections = w.study.menu.sections
    members = [[at for at, item in enumerate(w.study.menu.items) if item.section == name] for name in sections]

    def cells(order):
        return [",".join(str(each.index(item) + 1) for item in order if item in each) or 0 for each in members]

    return text_file(w.with_order_cells(list(sections), cells)), {}


def untidy(w):
    header, *rows = w.tasks()
    header = [
        f" {name.upper().replace('_', ' _ ', 1)} " if "price_" in name or "chosen_" in name else name for name in header
    ]
    return text_file([["Wave 1, final"], [], *([None, *row, None] for row in [header, *rows]), [], [None] * 5]), {}


def hidden_by_code(w, price, flag=None):
    """Items that were not shown keep a price."""
    header, *rows = w.tasks()
    start, count = len(header) - 2 * len(w.names), len(w.names)
    header += [f"{flag}_{name}" for name in w.names] if flag else []
    for row, prices in zip(rows, w.prices, strict=True):
        row[start : start + count] = [price if each is None else each for each in prices]
        row += [int(each is not None) for each in prices] if flag else []
    return plain([header, *rows])


def renamed(rows, **names):
    return [[names.get(name, name) for name in rows[0]], *rows[1:]]


def two_header_rows(w):
    header, *rows = w.tasks(header=w.names * 2)
    titles = [None] * (len(header) - 2 * len(w.names)) + ["Price", *[None] * (len(w.names) - 1), "Chosen"]
    return workbook_file({"Data": [titles, header, *rows]}), {}


def moved_questions(w):
    numbers = [5, 40, 41, *range(8, 17)]
    rows = w.interviews(
        lambda n: [f"Q{numbers[n - 1]}"],
        lambda task: [",".join(f"{w.names[at]} (${w.prices[task][at]:.2f})" for at in np.flatnonzero(w.chosen[task]))],
    )
    design = w.design(price=w.code)
    design[0][2:] = [f"Att {number} - {name}" for number, name in enumerate(w.names, 1)]
    return text_file(renamed(rows, version="MBCVersion")), {"design": text_file(design)}


def one_workbook(w):
    rows = [row[:3] + row[3 + len(w.about_header) :] for row in w.tasks()]
    about = [[name, *cells] for name, cells in zip(w.study.respondents.ids, w.about, strict=True)]
    file = workbook_file({"Data": rows, "Panel": [["respondent", *w.about_header], *about]})
    return file, {"demographics": file}


def plain(rows, **options):
    return text_file(rows, **options), {}


def comma(value, _):
    return f"{value:.2f}".replace(".", ",")


SHAPES = {
    "tasks": lambda w: plain(w.tasks()),
    "items": lambda w: plain(w.items()),
    "items by number": lambda w: plain(w.items(lambda item: item + 1)),
    "items in capitals": lambda w: plain(w.items(lambda item: f" {w.names[item].upper()} ")),
    "yes and no": lambda w: plain(w.tasks(tick=lambda chosen, _: "Yes" if chosen else "no")),
    "ticks and blanks": lambda w: plain(w.tasks(tick=lambda chosen, _: "x" if chosen else None)),
    "labels": lambda w: plain(w.tasks(tick=lambda chosen, item: w.names[item] if chosen else None)),
    "other labels": lambda w: plain(w.tasks(tick=lambda chosen, item: f"I'd take no. {item}" if chosen else None)),
    "level codes and 1/2": mbc,
    "names first": lambda w: plain(
        w.tasks(header=[f"{name} {kind}" for kind in ("price", "chosen") for name in w.names])
    ),
    "multi-select names": lambda w: plain(
        w.with_order_cells(["Order"], lambda order: [",".join(w.names[at] for at in order)])
    ),
    "multi-select codes": lambda w: plain(
        w.with_order_cells(["Q5"], lambda order: [",".join(str(at + 1) for at in order)])
    ),
    "a column for each section": by_section,
    "Qualtrics loops": qualtrics,
    "interviews with names": lambda w: (
        text_file(multi_select(w, lambda order: ";".join(w.names[at] for at in order))),
        {"design": text_file(w.design())},
    ),
    "interviews with codes": lambda w: (
        text_file(multi_select(w, lambda order: ",".join(str(at + 1) for at in order))),
        {"design": workbook_file({"Design": w.design(price=w.code)})},
    ),
    "interviews with prices": prices_in_the_row,
    "demographics": with_demographics,
    "one workbook": one_workbook,
    "two header rows": two_header_rows,
    "moved questions with prices in their labels": moved_questions,
    "columns that say what was shown": lambda w: hidden_by_code(w, 1, "available"),
    "not available": lambda w: hidden_by_code(w, "Not available"),
    "R's names": lambda w: plain(
        w.tasks(header=[re.sub(r"\W", ".", f"{kind}_{name}") for kind in ("price", "chosen") for name in w.names])
    ),
    "another language": lambda w: plain(
        renamed(w.items(), respondent="Teilnehmer", task="Aufgabe", item="Artikel", price="Preis", chosen="Gewählt")
    ),
    "a row's own id": lambda w: plain(
        [[number or "id", *row] for number, row in enumerate(renamed(w.tasks(), respondent="panelist"))]
    ),
    "a JSON list": lambda w: plain(
        w.with_order_cells(["Order"], lambda order: [json.dumps([w.names[at] for at in order], ensure_ascii=False)])
    ),
    "semicolons": lambda w: plain(w.tasks(comma), delimiter=";", newline="\r\n"),
    "euros": lambda w: plain(w.tasks(lambda value, _: f"€ {comma(value, _)}"), delimiter=";", encoding="cp1252"),
    "dollars": lambda w: plain(w.tasks(lambda value, _: f"${value:.2f}"), encoding="utf-8-sig", newline="\r"),
    "UTF-16": lambda w: plain(w.tasks(), delimiter="\t", encoding="utf-16"),
    "untidy": untidy,
    "second sheet": lambda w: (workbook_file({"Notes": [["Fieldwork", "May"]], "Data": [["Wave 1"], *w.tasks()]}), {}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_study(writer, shape):
    responses, others = SHAPES[shape](writer)
    assert_same_study(proposed(responses, writer.study.menu, **others)[0].study, writer.study)


@pytest.mark.parametrize("shape", ["level codes and 1/2", "multi-select codes", "items by number"])
def test_a_guess_is_never_used_without_a_mapping(writer, shape):
    responses, _ = SHAPES[shape](writer)
    with pytest.raises(InputError, match="would have to be guessed"):
        read_export(responses, writer.study.menu)
    mapping = proposed(responses, writer.study.menu)[1].mapping
    saved = File("mapping.json", mapping.model_dump_json().encode())
    assert_same_study(read_export(responses, writer.study.menu, mapping=saved).study, writer.study)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_template_is_read_by_its_mapping(layout):
    files = {name.partition(".")[0]: File(name, data) for name, data in template_files(layout).items()}
    study = read_export(**files).study
    assert len(study.respondents) == RESPONDENTS
    if layout.startswith("menu"):
        assert_same_answers(study, demo_study(RESPONDENTS))
    else:
        assert [len(each.levels) or "number" for each in study.attributes][:2] == [3, 2]
        assert study.tasks.chosen.shape == (RESPONDENTS * 6, 3)


@pytest.mark.parametrize("code", [0, 999])
def test_a_code_for_not_shown_is_never_fitted_as_a_price(code):
    study = demo_study(PEOPLE)
    hidden = (np.random.default_rng(0).random(study.tasks.prices.shape) < 0.2) & ~study.tasks.chosen
    study = study.with_answers(
        study.respondents, replace(study.tasks, prices=np.where(hidden, np.nan, study.tasks.prices))
    )
    responses, _ = hidden_by_code(Writer(study), f"{code}.00")
    with pytest.raises(InputError, match=f"Nothing was ever chosen at a price of {code}") as caught:
        read_export(responses, study.menu)
    assert len(caught.value.problems) == hidden.sum()
    assert_same_answers(read_export(responses, study.menu, mapping=Mapping(not_shown_prices=(str(code),))).study, study)


def test_a_lost_decimal_mark_is_found_and_a_free_item_is_believed():
    rows = "respondent,task,item,price,chosen\n1,1,Tea,2,1\n1,2,Tea,Free,1\n1,1,Coffee,3,0\n1,2,Coffee,"
    assert read_export(lines_file(rows + "3.5,0"), MENU).study.tasks.prices[1, :2].tolist() == [0, 3.5]
    with pytest.raises(InputError, match="row 5, column 'price': This is over 20 times"):
        read_export(lines_file(rows + "350,0"), MENU)


def test_level_codes_follow_the_order_of_the_menu_file():
    responses = lines_file("id,task,item,price,chosen\n1,1,Tea,1,1\n1,1,Coffee,1,0\n1,2,Tea,3,1\n1,2,Coffee,0,0")
    prices = proposed(responses, MENU)[0].study.tasks.prices
    np.testing.assert_array_equal(prices[:, :2], [[1.5, 3.5], [2.5, np.nan]])


def orders(*cells):
    rows = [["respondent", "task", "price_Tea", "price_Coffee", "price_Cake, large", "order"]]
    return text_file(rows + [[1, task, 2, 3, 4, cell] for task, cell in enumerate(cells)])


CODED = Mapping(picks=(Picks(columns="order", items=("Tea", "Coffee", "Cake, large")),))


def test_a_name_in_a_multi_select_cell_may_hold_a_comma():
    chosen = read_export(orders("Tea,Cake, large", "cake, large, Coffee", "", "None of these"), MENU).study.tasks.chosen
    assert chosen.astype(int).tolist() == [[1, 0, 1], [0, 1, 1], [0, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize(("cell", "cause"), [("13", "does not name items"), ("1.3", "took for a number")])
def test_a_multi_select_cell_is_never_read_as_one_number(cell, cause):
    assert read_export(orders("1,3"), MENU, mapping=CODED).study.tasks.chosen.tolist() == [[True, False, True]]
    with pytest.raises(InputError, match=cause) as caught:
        read_export(orders("1,3", cell), MENU, mapping=CODED)
    assert [(each.row, each.column, each.value) for each in caught.value.problems] == [(3, "order", cell)]


DESIGN = lines_file(
    """version,task,price_Tea,price_Coffee,"price_Cake, large"
    1,1,1.5,3,4
    1,2,2.5,3,
    2,1,2,2.5,4.5
    2,2,2,3.5,3.5""",
    "design.csv",
)
INTERVIEWS = """id,version,Finished,order1,order2
    a,2,True,Tea,
    b,1,False,Coffee,
    c,,False,,
    d,1,True,,Coffee"""


def test_unfinished_interviews_are_left_out_unless_asked_for():
    export = read_export(lines_file(INTERVIEWS), MENU, design=DESIGN)
    assert export.study.respondents.ids == ("a", "d")
    assert export.study.tasks.chosen.sum(axis=1).tolist() == [1, 0, 0, 1]
    assert "Left out 2 unfinished interviews." in export.notes
    kept = read_export(lines_file(INTERVIEWS), MENU, design=DESIGN, mapping=Mapping(keep_unfinished=True)).study
    assert [kept.respondents.ids[at] for at in kept.tasks.respondent] == ["a", "a", "b", "d", "d"]


def test_qualtrics_previews_are_left_out():
    rows = [["Status", "ResponseId", "version", "order1", "order2"], ["Response Type", "Response ID", "", "", ""]]
    rows += [["Survey Preview", "a", 1, "Tea", "Tea"], ["IP Address", "b", 2, "Tea", "Coffee"]]
    export = read_export(text_file(rows), MENU, design=DESIGN)
    assert export.study.respondents.ids == ("b",)
    assert export.notes[0] == "Left out 1 interview whose 'Status' is 'Survey Preview'."


def test_a_design_joined_by_email_addresses_keeps_none_of_them():
    design = (
        DESIGN.data.replace(b"version", b"id")
        .replace(b"\n1,", b"\na@example.com,")
        .replace(b"\n2,", b"\nb@example.com,")
    )
    responses = lines_file("id,order1,order2\nb@example.com,Tea,Coffee\na@example.com,Tea,Tea")
    export, _ = proposed(responses, MENU, design=File("design.csv", design))
    assert export.study.tasks.prices[:, 0].tolist() == [2, 2, 1.5, 2.5]
    assert not [value for _, table in export.kept_files for value in table.values if "@" in str(value)]


@pytest.mark.parametrize("is_long", [False, True])
@pytest.mark.parametrize(
    ("column", "values"), [("available", ("0", "1")), ("chosen_store", ("4", "7")), ("location", ("Airport", "Mall 2"))]
)
def test_any_other_column_describes_the_respondent(column, values, is_long):
    prices = {"Tea": 2, "Coffee": 3, "Cake, large": 4}
    if is_long:
        header, answers = ["item", "price", "chosen"], [[item, price, 1] for item, price in prices.items()]
    else:
        header = [f"{kind}_{item}" for kind in ("price", "chosen") for item in prices]
        answers = [[*prices.values(), 1, 1, 1]]
    rows = [[who, task, value, *each] for who, value in enumerate(values) for task in (1, 2) for each in answers]
    study = read_export(text_file([["respondent", "task", column, *header], *rows]), MENU).study
    assert study.respondents.variables == {column: values}
    assert study.tasks.prices.tolist() == [[2, 3, 4]] * 4


@pytest.mark.parametrize("place", ["12 High Street", "48.137 11.575"])
def test_a_location_that_is_an_address_is_left_out(place):
    rows = [[1, task, place, "Tea", 2, 1] for task in (1, 2)]
    export = read_export(text_file([["respondent", "task", "location", "item", "price", "chosen"], *rows]), MENU)
    assert export.study.respondents.variables == {}


def test_problems_are_placed_in_the_file_that_has_them():
    design = File("design.csv", DESIGN.data.replace(b"2,1,2,2.5", b"2,1,two,2.5"))
    with pytest.raises(InputError) as caught:
        read_export(lines_file(INTERVIEWS + "\ne,2,True,Tea,Tea"), MENU, design=design)
    assert [(each.file, each.row, each.column, each.value) for each in caught.value.problems] == [
        ("design.csv", 4, "price_Tea", "two")
    ]
    with pytest.raises(InputError, match="row 6, column 'version': There is no version '9' in design"):
        read_export(lines_file(INTERVIEWS + "\ne,9,True,Tea,Tea"), MENU, design=DESIGN)


def test_a_design_with_other_tasks_than_the_interview_is_refused():
    design = File("design.csv", DESIGN.data + b"\n1,3,2,3,4")
    with pytest.raises(InputError, match=r"design.csv, row 6: Version 1 has 3 tasks, and the responses have 2"):
        read_export(lines_file(INTERVIEWS), MENU, design=design)
    longer = File("design.csv", design.data + b"\n2,3,2,3,4")
    with pytest.raises(InputError, match="The column 'order3' is missing"):
        read_export(lines_file(INTERVIEWS), MENU, design=longer)


def test_among_zeros_and_ones_a_blank_task_is_unanswered_and_a_blank_cell_is_lost():
    header = (
        'respondent,task,price_Tea,price_Coffee,"price_Cake, large",chosen_Tea,chosen_Coffee,"chosen_Cake, large"\n'
    )
    export = read_export(lines_file(header + "1,1,2,3,4,1,0,0\n1,2,2,3,4,,,"), MENU)
    assert (export.study.tasks.ids, export.notes) == (("1",), ("Left out 1 unanswered task.",))
    lost = lines_file(header + "1,1,2,3,4,1,,0")
    with pytest.raises(InputError, match="row 2, column 'chosen_Coffee': The item has a price but no answer"):
        read_export(lost, MENU)
    hidden = read_export(lost, MENU, mapping=Mapping(answers={"": "not shown"})).study.tasks.prices
    np.testing.assert_array_equal(hidden, [[2, np.nan, 4]])


def test_quantities_are_proposed_as_units_and_can_count_once(writer):
    responses = plain(writer.tasks(tick=lambda chosen, item: chosen * (1 + item % 3)))[0]
    menu, chosen = writer.study.menu, writer.study.tasks.chosen
    np.testing.assert_array_equal(
        proposed(responses, menu)[0].study.tasks.chosen, chosen * (1 + np.arange(len(menu)) % 3)
    )
    once = read_export(responses, menu, mapping=Mapping(other_answers="quantities"))
    assert_same_study(once.study, writer.study)
    assert "Quantities count as chosen" in once.notes[0]


@pytest.mark.parametrize("shape", ["tasks", "items", "interviews with prices", "interviews with names"])
def test_a_menu_is_proposed_where_there_is_none(writer, shape):
    responses, others = SHAPES[shape](writer)
    study, truth = proposed(responses, None, Mapping(kind="menu"), **others)[0].study, writer.study
    assert sorted(study.menu.names) == sorted(truth.menu.names)
    order = [study.menu.position[name] for name in truth.menu.names]
    np.testing.assert_array_equal(study.menu.base_prices[order], truth.menu.base_prices)
    np.testing.assert_array_equal(study.tasks.chosen[:, order], truth.tasks.chosen)


def test_a_proposed_menu_takes_the_sections_that_the_responses_have():
    rows = "respondent,task,Category,item,price,chosen\n1,1,Hot,Tea,2,1\n1,1,Cold,Cola,3,0\n1,1,Hot,Soup,4,0"
    assert [item.section for item in proposed(lines_file(rows), None)[0].study.menu.items] == ["Hot", "Cold", "Hot"]


def test_an_interview_without_a_tick_is_pointed_out():
    notes = read_export(lines_file(INTERVIEWS + "\ne,1,True,,"), MENU, design=DESIGN).notes
    assert notes[0].startswith("Nothing at all is ticked in 1 interview")


def test_a_mapping_can_name_each_items_columns():
    responses = lines_file("who,a,b,c,d\nx,2,3,1,0\nx,2.5,3,0,1")
    mapping = Mapping(
        rows="task",
        respondent="who",
        task=None,
        price={"Tea": "a", "Coffee": "b"},
        fixed_prices=("Cake, large",),
        chosen={"Tea": "c", "Coffee": "d", "Cake, large": "c"},
    )
    tasks = read_export(responses, MENU, mapping=mapping).study.tasks
    assert (tasks.prices.tolist(), tasks.chosen.tolist()) == ([[2, 3, 4], [2.5, 3, 4]], [[1, 0, 1], [0, 1, 0]])
