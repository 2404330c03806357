"""A later wave joins a study however it spells ids and variables, and whatever its weights."""

import pytest

from menusim.core.errors import InputError
from menusim.study.waves import side_by_side
from tests.support.layouts import lines_file, read_study, text_file

MENU = lines_file("item,section,base_price\nTea,Drinks,2\nCoffee,Drinks,3", "menu.csv")


def join_waves(earlier, later, repeats=None):
    return side_by_side(earlier, later).joined(repeats)


def wave_with(column, **values):
    rows = [[name, 1, "Tea", 2, 1, value] for name, value in values.items()]
    return read_study(text_file([["respondent", "task", "item", "price", "chosen", column], *rows]), MENU)


def test_a_wave_finds_ids_that_another_program_rewrote():
    def wave(*ids):
        rows = [[name, 1, "Tea", 2, 1] for name in ids]
        return read_study(text_file([["respondent", "task", "item", "price", "chosen"], *rows]), MENU)

    assert join_waves(wave("007", "008"), wave("7.0", "9"), "keep-earlier").respondents.ids == ("007", "008", "9")
    assert join_waves(wave("007", "7"), wave("07")).respondents.ids == ("007", "7", "07")


def test_waves_are_weighted_on_one_scale():
    weighted, plain = wave_with("weight", a=1000, b=3000), wave_with("age", c=30)
    assert join_waves(weighted, plain).respondents.weights.tolist() == [1000, 3000, 2000]
    assert join_waves(plain, weighted).respondents.weights.tolist() == [2000, 1000, 3000]
    assert join_waves(weighted, wave_with("weight", c=500)).respondents.weights.tolist() == [1000, 3000, 500]
    with pytest.raises(InputError, match="weights average 1 and the study's 2,000"):
        join_waves(weighted, wave_with("weight", c=0.5, d=1.5))


def test_a_wave_joins_variables_that_it_spells_otherwise():
    joined = join_waves(wave_with("age_group", a="Young", b=7), wave_with("Age group", c="young", d="7.0", e="Old"))
    assert joined.respondents.variables == {"age_group": ("Young", "7", "Young", "7", "Old"), "wave": tuple("11222")}
