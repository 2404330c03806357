"""What each level of a feature is worth in money: the rise in price that takes back the sales that it wins."""

from dataclasses import dataclass, replace

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import refusal
from menusim.forecast.figures import SMALLEST_SHARE
from menusim.forecast.market import Uncertain
from menusim.forecast.offering import offering
from menusim.forecast.prices import Prices, check_items
from menusim.forecast.simulator import Simulator, Source
from menusim.models.fit import Fit
from menusim.models.scenario import Scenario

WORK, FORECASTS_OF_LEVEL, MOST_STEPS = 2e9, 4, 8
TOLERANCE = 2e-4  # in the logarithm of sales
PRICE_STEP = 0.02
# Beyond this many times its price, the survey says nothing of what people would pay for an item.
DEAREST = 3


@dataclass(frozen=True)
class LevelWorth:
    """For one unit, with a 90% interval. It is None where no change of price makes up for the level."""

    level: float | str
    worth: float | None
    lower: float | None
    upper: float | None


@dataclass(frozen=True)
class FeatureWorth:
    feature: str
    items: tuple[str, ...]  # those that are given each level, and whose prices change
    reference: float | str  # the level that most of them have, and that the others are measured against
    levels: tuple[LevelWorth, ...]


@dataclass(frozen=True)
class Worths:
    features: tuple[FeatureWorth, ...]
    source: Source


def feature_worths(subject: Fit | Simulator, prices: Prices | None = None, *, item: str | None = None) -> Worths:
    """For one item, or for all of ours that have a feature. A number is valued at the ends of its tested range."""
    simulator = offering(subject, prices=prices)
    menu, scenario = simulator.menu, simulator.scenario(prices)
    if not menu.features:
        raise refusal("This menu has no features besides price.", "item")
    check_items(menu, [] if item is None else [item], "item")
    among = scenario.available & (menu.ours if item is None else np.array(menu.names) == item)
    simulator = simulator.within(WORK, FORECASTS_OF_LEVEL * sum(len(each.levels) or 3 for each in menu.features))
    having = among & ~np.isnan(menu.base_features)
    found = (_feature_worth(simulator, scenario, at, items) for at, items in enumerate(having) if items.any())
    return Worths(tuple(found), simulator.source)


def _feature_worth(simulator: Simulator, scenario: Scenario, index: int, items: Bools) -> FeatureWorth:
    feature, prices = simulator.menu.features[index], scenario.prices[items]
    values, counts = np.unique(scenario.attributes[index, items], return_counts=True)
    reference = float(values[counts.argmax()])

    def log_sales(code: float, rise: float) -> Uncertain:
        features = scenario.attributes.copy()
        features[index, items] = code
        sales = simulator.sales(replace(scenario, attributes=features, prices=scenario.prices + rise * items))
        return sales.by_offer().map(lambda units: np.log(np.maximum(units @ items, SMALLEST_SHARE)))

    step, usual = PRICE_STEP * (float(prices.mean()) or 1.0), log_sales(reference, 0.0)
    slopes = (log_sales(reference, step) - usual).map(lambda change: np.minimum(change / step, -SMALLEST_SHARE))

    def worth_of(code: float) -> LevelWorth:
        rise, slope, gap = 0.0, float(slopes.value), log_sales(code, 0.0) - usual
        for _ in range(MOST_STEPS):
            if abs(gap.value) < TOLERANCE:
                # Each replicate's own answer is one step away, along a slope that differs as it does at the reference.
                replicates = rise - gap.replicates * float(slopes.value) / (slope * slopes.replicates)
                lower, upper = Uncertain(np.array(rise), replicates).interval()
                return LevelWorth(feature.level(code), rise, float(lower), float(upper))
            further = float(np.clip(rise - gap.value / slope, -prices.min(), (DEAREST - 1) * prices.max()))
            if further == rise:
                break
            before, gap = gap, log_sales(code, further) - usual
            slope, rise = min(float(gap.value - before.value) / (further - rise), -SMALLEST_SHARE), further
        return LevelWorth(feature.level(code), None, None, None)

    codes: Floats = (
        np.arange(len(feature.levels), dtype=float) if feature.levels else np.unique([*(feature.span or ()), reference])
    )
    names = tuple(simulator.menu.names[item] for item in np.flatnonzero(items))
    return FeatureWorth(feature.name, names, feature.level(reference), tuple(map(worth_of, codes.tolist())))
