import pytest

from menusim.core.errors import InputError
from menusim.optimisation.goal import PriceGoal
from menusim.optimisation.grid import price_grid
from menusim.study.menu import Item, Menu
from tests.support.toy_fit import toy_fit

YEN = Menu((Item("Ramen", "Food", 1000), Item("Tea", "Drinks", 500)))


def test_an_ending_of_whole_units_recurs_at_the_next_power_of_ten():
    grid = price_grid(toy_fit(YEN), YEN.base_prices, PriceGoal(endings=(80, 500)))
    assert [each.tolist() for each in grid.prices] == [[780, 880, 980, 1080, 1180, 1280], [380, 480, 500, 580]]


def test_cents_written_as_a_whole_number_are_refused():
    fit = toy_fit()
    with pytest.raises(InputError, match="Write cents as a fraction"):
        price_grid(fit, fit.menu.base_prices, PriceGoal(endings=(95,)))
