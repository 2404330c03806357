"""How sales answer to price: curves for an item or a section, and the matrix of elasticities."""

from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import InputError, Problem
from menusim.core.names import quoted, suggestion
from menusim.forecast.figures import SMALLEST_SHARE, Figure, Sales, Totals, figures, totals
from menusim.forecast.market import Uncertain
from menusim.forecast.offering import offering
from menusim.forecast.prices import Prices, check_items, untested
from menusim.forecast.simulator import Simulator, Source
from menusim.forecast.what_if import CUSTOMERS, check_customers
from menusim.models.fit import Fit

CURVE_POINTS = 13
# A curve runs past each end of the tested range by this part of it, and is at least this wide relative to the price.
OVERHANG = 0.5
LEAST_SPAN = 0.1
PRICE_RISE = 0.01


@dataclass(frozen=True)
class CurvePoint:
    """Changes are from the scenario that the curve runs through."""

    price: float | None  # of the item, and None for a section
    price_change: float | None  # relative, and None for an item that is now free
    extrapolated: bool
    units: Figure  # of the item or section
    totals: Totals  # of the whole menu


@dataclass(frozen=True)
class Curve:
    item: str | None
    section: str | None
    # The prices that respondents saw. For a section, the relative changes that keep every item within them, if any.
    tested_range: tuple[float, float] | None
    points: tuple[CurvePoint, ...]
    source: Source


@dataclass(frozen=True)
class Elasticities:
    """`values[i][j]` is the percentage change in the units of `items[j]` when the price of `priced[i]` rises 1%."""

    priced: tuple[str, ...]
    items: tuple[str, ...]
    values: list[list[float]]
    lower: list[list[float]]
    upper: list[list[float]]
    source: Source


def price_curve(
    subject: Fit | Simulator,
    prices: Prices | None = None,
    *,
    item: str | None = None,
    section: str | None = None,
    customers: float = CUSTOMERS,
) -> Curve:
    """Moves one item's price, or all of a section's by the same percentage, while the others stay."""
    simulator = offering(subject, prices=prices)
    fit = simulator.fit
    check_customers(customers)
    if (item is None) == (section is None):
        raise InputError(Problem("Name either an item or a section.", field="item"))
    scenario = simulator.scenario(prices)
    start = scenario.prices
    moved = moved_items(fit, start, item, section)
    if item is None:
        tested, changes = _section_steps(fit, start, moved)
        scenarios = [np.where(moved, start * (1 + change), start) for change in changes]
        labels: list[tuple[float | None, float | None]] = [(None, change) for change in changes]
    else:
        own, (lowest, highest) = float(start[moved][0]), fit.tested_prices[moved][0].tolist()
        tested, steps = (lowest, highest), _steps(lowest, highest, own, scale=own or 1.0, floor=0.0)
        scenarios = [np.where(moved, price, start) for price in steps]
        labels = [(price, price / own - 1 if own else None) for price in steps]
    current = simulator.sales(scenario)

    def summarise(sales: Sales) -> tuple[bool, Figure, Totals]:
        units = (each.by_offer(customers).map(lambda sold: sold @ moved) for each in (sales, current))
        return bool(untested(fit, sales.scenario)[moved].any()), figures(*units)[0], totals(sales, current, customers)

    results = zip(labels, simulator.map(summarise, [*map(scenario.at, scenarios)]), strict=True)
    points = tuple(CurvePoint(price, change, *rest) for (price, change), rest in results)
    return Curve(item, section, tested, points, simulator.source)


def moved_items(fit: Fit, prices: Floats, item: str | None, section: str | None, rivals: bool = False) -> Bools:
    """Those on offer of the item, the section or, with neither, the menu. Beside ours, `rivals` only if asked for."""
    moved = ~np.isnan(prices)
    if item is not None:
        check_items(fit.menu, [item], "item")
        moved &= np.arange(len(prices)) == fit.menu.position[item]
    if section is not None:
        if section not in fit.menu.sections:
            hint = suggestion(section, fit.menu.sections)
            raise InputError(Problem(f"The menu has no section {quoted(section)}.{hint}", field="section"))
        moved &= fit.menu.section_index == fit.menu.sections.index(section)
    if item is None and not rivals and (moved & fit.menu.ours).any():
        moved &= fit.menu.ours
    if not moved.any():
        message = f"{quoted(item or section or '')} is off the menu. Put it back to see how its price matters."
        raise InputError(Problem(message, field="item" if item else "section"))
    return np.asarray(moved)


def _section_steps(fit: Fit, prices: Floats, moved: Bools) -> tuple[tuple[float, float] | None, list[float]]:
    paid = moved & (prices > 0)
    lowest, highest = (fit.tested_prices[paid] / prices[paid, None] - 1).T if paid.any() else np.zeros((2, 1))
    tested = float(lowest.max()), float(highest.min())
    steps = _steps(float(np.median(lowest)), min(float(np.median(highest)), 1.0), 0.0, scale=1.0, floor=-1.0)
    return tested if tested[0] <= tested[1] else None, steps


def _steps(lowest: float, highest: float, current: float, scale: float, floor: float) -> list[float]:
    """Evenly spaced, except that the nearest step moves to the current value."""
    overhang = OVERHANG * max(highest - lowest, LEAST_SPAN * scale)
    steps = np.linspace(max(floor, min(lowest - overhang, current)), max(highest + overhang, current), CURVE_POINTS)
    steps[np.abs(steps - current).argmin()] = current
    return [float(step) for step in steps]


def elasticities(subject: Fit | Simulator, prices: Prices | None = None, *, section: str | None = None) -> Elasticities:
    """For the prices of one section, or of the whole menu. Items that are off the menu are left out."""
    simulator = offering(subject, prices=prices)
    scenario = simulator.scenario(prices)
    start = scenario.prices
    offered, priced = (
        np.flatnonzero(~np.isnan(start)),
        np.flatnonzero(moved_items(simulator.fit, start, None, section, rivals=True)),
    )
    current = simulator.sales(scenario).shares

    def relative(shares: Floats, before: Floats) -> Floats:
        return (shares - before)[..., offered] / np.maximum(before[..., offered], SMALLEST_SHARE) / PRICE_RISE

    def summarise(sales: Sales) -> Floats:
        shares = sales.shares
        change = Uncertain(relative(shares.value, current.value), relative(shares.replicates, current.replicates))
        return np.array([change.value, *change.interval()])

    raised = start * (1 + PRICE_RISE * np.eye(len(start))[priced])
    values, lower, upper = np.round(np.stack(simulator.map(summarise, [*map(scenario.at, raised)]), axis=1), 5).tolist()
    priced_names, names = (tuple(simulator.menu.names[index] for index in each) for each in (priced, offered))
    return Elasticities(priced_names, names, values, lower, upper, simulator.source)
