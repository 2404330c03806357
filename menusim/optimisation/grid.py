"""The prices that each item may take."""

from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.errors import InputError, Problem, refusal
from menusim.core.names import quoted
from menusim.forecast.prices import check_items, highest_price
from menusim.forecast.terms import features_of
from menusim.models.fit import Fit
from menusim.optimisation.goal import Bounds, PriceGoal
from menusim.study.menu import Menu

MAX_PRICES_OF_ITEM = 20_000
DECIMALS = 6
SLACK = 1e-9
# An item that the menu's endings leave with fewer prices than this takes finer ones.
FEWEST_PRICES = 3


@dataclass(frozen=True, eq=False)
class Grid:
    # Ascending, for each item. An item that is off the menu has the one price 0.
    prices: tuple[Floats, ...]
    # Items with no allowed ending in their tested range. They keep their price.
    unmoved: tuple[str, ...]

    @property
    def lowest(self) -> Floats:
        return np.array([prices[0] for prices in self.prices])

    @property
    def highest(self) -> Floats:
        return np.array([prices[-1] for prices in self.prices])


def smallest_coin(fit: Fit) -> float:
    """A hundredth, except in currencies such as the yen, where prices are large whole numbers."""
    prices = fit.tested_prices
    return 1.0 if (prices == prices.round()).all() and np.median(prices) >= 100 else 0.01


def price_grid(
    fit: Fit, start: Floats, goal: PriceGoal, features: Floats | None = None, menu_endings: bool = True
) -> Grid:
    """With `menu_endings`, prices end as the menu's own do, unless the goal has endings or a step.

    Prices that the design prohibited for an item with these `features`, by default its base ones, are left out.
    """
    features = fit.menu.base_features if features is None else features
    check_items(fit.menu, goal.bounds, "bounds", keyed=True)
    check_items(fit.menu, goal.locked, "locked")
    if goal.endings and goal.step:
        raise InputError(Problem("Give price endings or a step, not both.", field="step"))
    dearest = max([fit.tested_prices.max(), *(each.highest or each.lowest or 0 for each in goal.bounds.values())])
    if beyond := [each for each in goal.endings if each >= 1 and each > dearest]:
        message = f"No price is high enough to end in {beyond[0]:g}. Write cents as a fraction, such as 0.95."
        raise InputError(Problem(message, field="endings"))
    coin, limit = smallest_coin(fit), highest_price(fit)
    grid, unmoved, problems = [], [], []
    for name, price, tested in zip(fit.menu.names, start.tolist(), fit.tested_prices.tolist(), strict=True):
        bounds = goal.bounds.get(name, Bounds())
        allowed, fault = np.nan_to_num([price]), None
        if not fit.menu.ours[fit.menu.position[name]]:
            fault = None if bounds == Bounds() else "is a rival's, so its price is not ours to set. Remove its bounds"
        elif name in goal.locked:
            if price < (bounds.lowest or 0) or (bounds.highest is not None and price > bounds.highest):
                fault = f"is locked at {price:g}, which is outside its bounds"
        elif not np.isnan(price):
            lowest, highest = _range(bounds, *tested)
            if lowest > highest:
                fault = f"has a lowest price of {lowest:g}, which is above its highest of {highest:g}"
            elif highest > limit:
                fault = f"has a bound that is too high: the limit is {limit:,.0f}"
            elif len(within := _prices_within(lowest, highest, price, goal, coin)):
                at = fit.menu.position[name]
                banned = fit.menu.items[at].is_prohibited(features_of(fit.menu, features, at), within)
                within = within if banned.all() else within[~banned]
                by_default = menu_endings and not goal.endings and not goal.step
                allowed = _ending_alike(within, price, fit.base_prices, coin) if by_default else within
            elif bounds == Bounds() and lowest <= price <= highest:
                unmoved.append(name)
            else:
                fault = f"has no allowed price from {lowest:g} to {highest:g}. Widen its bounds, or allow more endings"
        if fault:
            problems.append(Problem(f"{quoted(name)} {fault}.", field=f"bounds.{name}"))
        grid.append(allowed)
    if problems:
        raise InputError(problems)
    _move_together(grid, fit.menu, start, goal)
    return Grid(tuple(grid), tuple(unmoved))


def _move_together(grid: list[Floats], menu: Menu, start: Floats, goal: PriceGoal) -> None:
    """Leaves each of a list's items the same changes of price: those of the first that all the others can follow."""
    named: set[str] = set()
    for index, names in enumerate(goal.together):
        field = f"together.{index}"
        check_items(menu, names, field)
        items = [menu.position[name] for name in names]
        if len({*named, *names}) < len(named) + len(names):
            raise refusal("An item is named twice. Put all that move as one in a single list.", field)
        if np.isnan(start[items]).any() or not menu.ours[items].all():
            raise refusal("This rule names an item that is off the menu, or a rival's.", field)
        named |= set(names)
        changes = (grid[items[0]] - start[items[0]]).round(DECIMALS)
        for item in items[1:]:
            own = (grid[item] - start[item]).round(DECIMALS)
            is_ruled = goal.endings or goal.step
            changes = changes[np.isin(changes, own) if is_ruled else (changes >= own[0]) & (changes <= own[-1])]
        if not len(changes):
            raise refusal("No change of price suits all of these. Loosen their bounds, locks or endings.", field)
        for item in items:
            grid[item] = np.where(changes == 0, start[item], (start[item] + changes).round(DECIMALS))


def _ending_alike(prices: Floats, current: float, menu_prices: Floats, coin: float) -> Floats:
    """The prices whose last two digits are on the menu or, if those are too few, whose last digit is."""
    for modulus in (100, 10):
        endings, usual = (np.round(each / coin) % modulus for each in (prices, menu_prices))
        alike = prices[np.isin(endings, usual) | (prices == current)]
        if len(alike) >= FEWEST_PRICES:
            return np.asarray(alike)
    return prices


def _range(bounds: Bounds, lowest_tested: float, highest_tested: float) -> tuple[float, float]:
    """A bound that is given beyond the far end of the tested range takes that end with it."""
    lowest, highest = bounds.lowest, bounds.highest
    if lowest is None:
        lowest = lowest_tested if highest is None else min(lowest_tested, highest)
    return lowest, max(highest_tested, lowest) if highest is None else highest


def _prices_within(lowest: float, highest: float, current: float, goal: PriceGoal, coin: float) -> Floats:
    # An ending recurs at the next power of ten: 0.95 at every 1, and 80 at every 100.
    series = [(10.0 ** len(str(int(each))) if each >= 1 else 1.0, each) for each in goal.endings]
    series = series or [(goal.step or coin, 0.0)]
    runs = []
    for step, ending in series:
        while (highest - lowest) / step * len(series) > MAX_PRICES_OF_ITEM:
            step *= 10
        runs.append(step * np.arange(np.floor(lowest / step), np.ceil(highest / step) + 1) + ending)
    prices = np.concatenate(runs).round(DECIMALS)
    if not goal.endings and not goal.step:
        prices = np.append(prices, [current, lowest] if lowest == highest else current)
    return np.unique(prices[(prices >= lowest - SLACK) & (prices <= highest + SLACK)])
