"""Menus, responses and scenarios in the layouts that need no mapping."""

from functools import partial

import numpy as np
import pytest

from menusim.core.errors import InputError
from menusim.forecast.scenario_file import read_price_lists
from menusim.study.demo import demo_study
from menusim.study.menu import Item, Menu, PickLimit
from menusim.study.menu_file import read_menu
from menusim.study.notes import study_notes
from tests.support.layouts import assert_same_study, lines_file, read_study
from tests.support.study_files import write_study

MENU = Menu((Item("Tea", "Drinks", 2.0), Item("Café crème", "Drinks", 3.0), Item("None", "Food", 4.0)))
WIDE = "respondent,task,price_Tea,price_Café crème,price_None,chosen_Tea,chosen_Café crème,chosen_None\n"
LONG = "respondent,task,item,price,chosen\n"


def test_a_menu_with_every_column():
    menu = read_menu(
        lines_file(
            """Item;Section;Base price;Price levels;Requires;Cost;Bundle of;Min picks;Max picks
            Tea;Drinks;€ 2,00;2,50|1,50|2;;0,4;;;1
            Large;drinks ;0,5;;TEA;;;;
            Bun;Food;1.234,50;;;;;1;
            Deal;Food;4;;;;tea|bun;;"""
        )
    )
    assert menu == Menu(
        (
            Item("Tea", "Drinks", 2, (1.5, 2, 2.5), 0.4),
            Item("Large", "Drinks", 0.5, requires="Tea"),
            Item("Bun", "Food", 1234.5),
            Item("Deal", "Food", 4, bundle_of=("Tea", "Bun")),
        ),
        (PickLimit("Drinks", 0, 1), PickLimit("Food", 1)),
    )


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Tea,A,2,,,\ntea,A,3,,,", "row 3, column 'item': 'Tea' is already in row 2"),
        ("Tea,A,-2,,,", "row 2, column 'base_price': '-2' is negative"),
        ("Tea,A,,,,", "row 2, column 'base_price': The price is missing"),
        ("Tea,A,2,Bun,,", "row 2, column 'requires': 'Bun' is not on the menu"),
        ("Tea,A,2,Bun,,\nBun,A,2,Tea,,", "go in a circle"),
        ("Tea,A,2,,,\nDeal,A,2,Tea,Tea,", "Nobody can order 'Deal'"),
        ("Tea,A,2,,,2", "needs at least 2 picks but offers 1"),
    ],
)
def test_a_faulty_menu_is_reported_with_its_place(rows, message):
    with pytest.raises(InputError, match=message):
        read_menu(lines_file(f"item,section,base_price,requires,bundle_of,min_picks\n{rows}"))


@pytest.mark.parametrize("long", [False, True])
def test_a_written_study_is_read_back(long, tmp_path):
    study = demo_study(10)
    again = read_study(*write_study(study, tmp_path, long))
    assert_same_study(again, study)
    np.testing.assert_array_equal(again.tasks.seconds, study.tasks.seconds)


def test_ids_stay_as_they_are_and_rows_may_come_in_any_order():
    study = read_study(lines_file(LONG + "007,9,Tea,2,1\n7,1,None,4,0\n007,3,tea,2.5,0\n007,9,CAFÉ  CRÈME,3,1"), MENU)
    assert (study.respondents.ids, study.tasks.ids) == (("007", "7"), ("9", "3", "1"))
    np.testing.assert_array_equal(study.tasks.prices, [[2, 3, np.nan], [2.5, np.nan, np.nan], [np.nan, np.nan, 4]])
    assert study.tasks.chosen.tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("respondent,task,item,price\n1,1,Tea,2", "row 1: The column 'chosen' is missing"),
        ("respondent,item,price,chosen\n1,Tea,2,1\n1,Tea,3,0", "(The column|add a column) 'task'"),
        (WIDE.replace("price_None,", "") + "1,1,2,3,1,0,0", "row 1: .*'price_None' is missing"),
        (WIDE.replace("Tea", "Tee") + "1,1,2,3,4,1,0,0", "column 'price_Tee': 'Tee' is not on the menu"),
        (LONG + "1,1,Tea,2,1\n1,1,Cafe creme,3,0", "row 3, column 'item': .* Did you mean 'Café crème'"),
        (
            WIDE + "1,1,2,3,4,1,0,0\n1,1,2,3,4,1,0,0",
            "row 3, column 'task': This repeats task '1' of respondent '1', from row 2",
        ),
        (LONG + "1,1,Tea,2,1\n1,1,Tea,2,0", "row 3, column 'item': This repeats 'Tea'"),
        (WIDE + "1,1,2,-3,4,1,0,0", "row 2, column 'price_Café crème': '-3' is negative"),
        (WIDE + "1,1,2,3,inf,1,0,0", "row 2, column 'price_None': 'inf' is not a number"),
        (WIDE + "1,1,2,3,4,1,2,0", "row 2, column 'chosen_Café crème': '2' is not 0 or 1"),
        (WIDE + "1,1,2,3,4,1,maybe,0", "row 2, column 'chosen_Café crème': 'maybe' is not 0 or 1"),
        (WIDE + ",1,2,3,4,1,0,0\n1,1,2,3,4,1,0,0", "row 2, column 'respondent': The cell is empty"),
        (WIDE + ",1,2,3,4,1,0,0", "row 1, column 'respondent': The column is empty"),
        (WIDE + "1,1,200,300,400,1,0,0", "another unit"),
        (WIDE + "1,1,1,1,1,1,0,0\n1,2,2,2,2,1,0,0", "look like level codes"),
        (LONG.replace(",", ";") + "1;1;Tea;2.250;1", "row 2, column 'price': '2.250' could mean 2.25 or 2250"),
        ("weight," + LONG + "1,1,1,Tea,2,1\n2,1,2,Tea,2,1", "row 3, column 'weight': '2' differs from an earlier row"),
    ],
)
def test_faulty_responses_are_reported_with_their_place(text, message):
    with pytest.raises(InputError, match=f"responses.csv.*{message}"):
        read_study(lines_file(text), MENU)


def test_problems_are_listed_together():
    with pytest.raises(InputError) as caught:
        read_study(lines_file(WIDE + "1,1,x,3,4,1,0,0\n1,2,2,3,-4,1,0,perhaps\n1,2,2,3,4,1,0,0"), MENU)
    places = [(each.row, each.column, each.value) for each in caught.value.problems if each.row]
    assert sorted(places) == [
        (2, "price_Tea", "x"),
        (3, "chosen_None", "perhaps"),
        (3, "price_None", "-4"),
        (4, "task", "2"),
    ]


def test_what_the_answers_cannot_measure_is_noted():
    notes = " ".join(study_notes(read_study(lines_file(WIDE + "1,1,2,3,4,1,0,0\n1,2,2.5,3.5,4,1,0,1"), MENU)))
    assert "Everybody who could chose 'Tea'" in notes
    assert "Nobody chose 'Café crème'" in notes
    assert "The price never varies for 'None'" in notes


def test_a_price_that_separates_the_choices_is_noted():
    rows = "\n".join(f"1,{task},{2 + task % 2},{3 + task % 3},4,{1 - task % 2},{task % 2},0" for task in range(12))
    assert "The price alone decides who chose 'Tea', so" in " ".join(
        study_notes(read_study(lines_file(WIDE + rows), MENU))
    )


def test_full_width_digits_are_the_same_id():
    assert read_study(lines_file(LONG + "12,1,Tea,2,1\n\uff11\uff12,2,Tea,2,0"), MENU).respondents.ids == ("12",)


def test_scenarios(basket_fit):
    read = partial(read_price_lists, fit=basket_fit)
    scenarios = read(lines_file("Scenario,Item,Price,share\ndear,latte,$4.50,0.1\noff,Cookie,,\ndear,Brownie,5,"))
    base = {item.name: item.base_price for item in basket_fit.menu.items}
    assert {name: base | prices for name, prices in scenarios.items()} == {
        "dear": base | {"Latte": 4.5, "Brownie": 5},
        "off": base | {"Cookie": None},
    }
    with pytest.raises(InputError, match="row 3, column 'item': 'Latte' has another price in row 2"):
        read(lines_file("scenario,item,price\na,Latte,2\na,Latte,3"))
    with pytest.raises(InputError, match=r"'Tee' is not on the menu. Use the name of an item that was surveyed.$"):
        read(lines_file("scenario,item,price\na,Tee,2"))
