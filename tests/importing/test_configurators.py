"""Quantities, rivals, rules, discounts and features, from files to a study and back."""

import numpy as np
import pytest

from menusim.core.errors import InputError
from menusim.importing.mapping import Mapping
from menusim.importing.proposing import propose_mapping
from menusim.importing.reading import open_files, read_export
from menusim.study.counts import count_study
from menusim.study.demo_configurator import configurator_study
from menusim.study.menu import Discount, Item, Menu
from menusim.study.menu_file import read_menu
from menusim.study.overview import task_answers
from menusim.study.rules import keeps_rules, rule_breaks
from menusim.study.waves import side_by_side
from menusim.tables.sources import File
from tests.support.study_files import write_study

STUDY = configurator_study(20)
MENU = "item,section,base_price,max_quantity,size\nTea,Drinks,2,3,small\nBun,Food,3,,"
ROWS = "respondent,task,price_Tea,price_Bun,chosen_Tea,chosen_Bun,size_Tea\n1,1,2,3,{},{},small\n1,2,2,4,0,1,{}"


def file(text, name="file.csv"):
    return File(name, text.encode())


def answers(study):
    return [task_answers(study, row) for row in range(len(study.tasks))]


@pytest.mark.parametrize("long", [False, True])
def test_a_configurator_is_read_as_it_was_written(tmp_path, long):
    export = read_export(*write_study(STUDY, tmp_path, long), discounts=tmp_path / "discounts.csv")
    assert answers(export.study) == answers(STUDY)
    assert (export.study.menu.items, export.study.menu.discounts) == (STUDY.menu.items, STUDY.menu.discounts)
    assert not export.notes
    assert not rule_breaks(export.study)
    assert all(entry.used or entry.fate == "empty" for entry in export.ledger.columns)


def test_an_order_is_priced_and_checked():
    items = (
        Item("Tea", "Drinks", 2, max_quantity=3),
        Item("Bun", "Food", 4, requires="Drinks"),
        Item("Their", "Drinks", 1, ours=False, excludes=("Tea",)),
    )
    menu = Menu(
        items, discounts=(Discount("Two", ("Tea",), 2, percent=50), Discount("Bun", ("Food",), amount=9, off=("Bun",)))
    )
    orders = np.array([[1, 0, 0], [3, 0, 1], [2, 1, 0], [0, 1, 1], [0, 1, 0], [4, 0, 0]])
    assert menu.order_prices(menu.base_prices, orders).tolist() == [2, 4, 2, 1, 0, 4]
    assert keeps_rules(menu, menu.base_prices, orders).tolist() == [True, False, True, True, False, False]
    assert menu.on_offer(np.array([[np.nan, 4, 1], [np.nan, 4, np.nan]]))[:, 1].tolist() == [True, False]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ((-1, 0, "large"), "row 2, column 'chosen_Tea': '-1' is not a number of units"),
        ((1.5, 0, "large"), "'1.5' is not a number of units"),
        ((4, 0, "large"), "over the most that an order can hold, 3"),
        (
            (2, 2, "large"),
            "column 'chosen_Bun': '2' is not 0 or 1. If it is the number ordered, give the item a 'max_q",
        ),
    ],
)
def test_a_bad_quantity_is_refused_at_its_cell(cells, message):
    with pytest.raises(InputError, match=message):
        read_export(file(ROWS.format(*cells)), file(MENU))


def test_an_undeclared_count_is_proposed_and_never_assumed():
    responses, menu = file(ROWS.format(3, 0, "large")), file(MENU.replace(",3,small", ",,small"))
    with pytest.raises(InputError, match="max_quantity"):
        read_export(responses, menu)
    files = open_files(responses, menu, {})
    study = read_export(responses, menu, mapping=propose_mapping(files.tables, files.given, files.menu).mapping).study
    assert (study.menu.max_quantities.tolist(), study.tasks.chosen.tolist()) == ([3, 1], [[3, 0], [0, 1]])
    assert [(item.chosen, item.units) for item in count_study(study).items] == [(1, 3), (1, 1)]


def test_a_column_that_varies_is_offered_as_a_feature():
    responses, menu = file(ROWS.format(1, 0, "large")), file("item,section,base_price\nTea,Drinks,2\nBun,Food,3")
    files = open_files(responses, menu, {})
    offers = propose_mapping(files.tables, files.given, files.menu).feature_offers
    assert offers == {"size": "size_{item}"}
    study = read_export(responses, menu, mapping=Mapping(features=offers)).study
    assert [each.features for each in answers(study)] == [{"Tea": {"size": size}} for size in ("small", "large")]


def test_features_come_from_a_design_and_a_blank_badge_is_a_level():
    responses = file("respondent,task,version,chosen_Tea,chosen_Bun\n1,1,1,1,0\n1,2,1,0,1")
    design = file("version,task,item,price,badge\n1,1,Tea,2,Top\n1,1,Bun,3,\n1,2,Tea,2,\n1,2,Bun,3,", "design.csv")
    menu = file("item,section,base_price,badge\nTea,Drinks,2,plain\nBun,Food,3,")
    study = read_export(responses, menu, design=design).study
    assert [each.features for each in answers(study)] == [{"Tea": {"badge": badge}} for badge in ("Top", "plain")]


def test_features_and_quantities_come_from_a_row_for_each_respondent():
    header = ",".join(
        f"T{task}_{part}"
        for task in (1, 2)
        for part in ("price_Tea", "price_Bun", "chosen_Tea", "chosen_Bun", "size_Tea")
    )
    rows = "\n1,2,3,2,0,small,2,4,0,1,large\n2,2.5,3,1,1,large,2.5,3,0,0,small"
    study = read_export(file(f"respondent,{header}{rows}"), file(MENU)).study
    assert [each.features["Tea"]["size"] for each in answers(study)] == ["small", "large", "large", "small"]
    assert (study.tasks.chosen[:, 0].tolist(), study.respondents.variables) == ([2, 0, 1, 0], {})


def test_a_feature_that_cannot_be_measured_is_left_out_with_a_note():
    export = read_export(file(ROWS.format(1, 0, "small")), file(MENU))
    assert not export.study.menu.features
    assert "never varies" in export.notes[0]
    rows = "".join(f"\n1,{n},{2 + n % 2},3,1,0,{['small', 'large'][n % 2]}" for n in range(10))
    assert "only together with the price" in read_export(file(ROWS.split("\n")[0] + rows), file(MENU)).notes[0]
    with pytest.raises(InputError, match=r"menu\.csv, column 'size': Nobody saw 'huge'"):
        read_export(file(ROWS.format(1, 0, "large")), file(MENU.replace("small", "huge"), "menu.csv"))


def test_a_bundle_beside_its_part_is_an_ordinary_order_unless_it_is_excluded():
    responses = file("respondent,task,price_Meal,price_Bun,chosen_Meal,chosen_Bun\n1,1,5,3,1,1")
    menu = "item,section,base_price,bundle_of,excludes\nMeal,Meals,5,Bun,{}\nBun,Food,3,,"
    assert not rule_breaks(read_export(responses, file(menu.format(""))).study)
    assert [each.kind for each in rule_breaks(read_export(responses, file(menu.format("Bun"))).study)] == ["excludes"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("A,S,1,B|Z,,\nB,S,1,,,", "row 2, column 'requires': 'Z' is not on the menu"),
        ("A,S,1,,Tt,\nB,T,1,,,", "column 'excludes': 'Tt' is not on the menu"),
        ("A,S,1,B|C,T,\nB,T,1,,,\nC,T,1,,,", "row 2, column 'excludes': Nobody can order 'A'"),
        ("A,S,1,,B,1\nB,T,1,,,1", "The rules allow no order"),
        ("A,S,1,T,,\nB,T,1,S,,\nC,T,1,,,", "go in a circle"),
    ],
)
def test_faulty_rules_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        read_menu(file(f"item,section,base_price,requires,excludes,min_picks\n{rows}"))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Big,Tea,2,110%,,", "row 2, column 'percent': A discount cannot be 110%"),
        ("Big,Tee,2,10,,", "column 'items': 'Tee' is not on the menu"),
        ("Big,Drinks,4,10,,", "from 1 to 3"),
        ("Big,Tea,2,10,1,", "both a percent and an amount"),
        ("Big,Tea,2,,,", "has no size"),
        ("Big,Tea,2,0.1,,", "For 10%, enter 10"),
    ],
)
def test_faulty_discounts_are_refused(row, message):
    with pytest.raises(InputError, match=message):
        read_menu(file(MENU), discounts=file(f"discount,items,at_least,percent,amount,off\n{row}"))


def test_a_wave_brings_a_new_level_and_quantities():
    first = read_export(file(ROWS.format(1, 0, "large")), file(MENU.replace(",3,small", ",,small"))).study
    second = read_export(file(ROWS.format(2, 0, "giant").replace("\n1,", "\n2,")), file(MENU)).study
    assert answers(side_by_side(first, second).joined()) == answers(first) + answers(second)


def test_a_required_section_means_our_items_where_no_rival_ever_stood_in(tmp_path):
    responses, menu = write_study(STUDY, tmp_path)
    menu.write_text(menu.read_text("utf-8").replace("Basic 50|Fast 250|Gigabit", "Plans"), "utf-8")
    export = read_export(responses, menu)
    assert export.study.menu.required == STUDY.menu.required
    assert "taken to require one of ours" in export.notes[0]


def test_the_pizza_survey_is_read(reference_data):
    study = read_export(reference_data / "pizza/responses.csv", reference_data / "pizza/menu.csv").study
    assert (study.tasks.features.shape, study.tasks.chosen.max()) == ((170 * 12, 5, 6), 12)
