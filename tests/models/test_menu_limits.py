"""A menu that the basket model cannot fit is named when it is first seen."""

import pytest

import menusim
from menusim.tables.sources import File


def file(header, rows):
    return File("file.csv", "\n".join([header, *rows]).encode())


MENU = file("item,section,base_price,price_levels", (f"Item {n},Section {n % 10},2,1.5|2" for n in range(40)))
DISCOUNTS = file("discount,items,at_least,percent", (f"Deal {n},Section {n},3,10" for n in range(10)))


def test_an_import_has_a_note_and_a_design_is_refused():
    responses = file("respondent,task,item,price,chosen", (f"1,1,Item {n},2,{n % 2}" for n in range(40)))
    with pytest.warns(menusim.Note, match=r"cannot fit this menu.*fewer discounts"):
        menusim.read_study(responses, MENU, discounts=DISCOUNTS)
    with pytest.raises(menusim.InputError, match="cannot fit this menu"):
        menusim.generate_design(menu=MENU, discounts=DISCOUNTS, kind="menu", versions=2, tasks=4)
