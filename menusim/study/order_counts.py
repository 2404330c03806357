"""The counts of a menu study: by item, price, section and whole order."""

import numpy as np
from pydantic import BaseModel, Field

from menusim.core.arrays import Bools, Floats
from menusim.study.baskets import count_baskets
from menusim.study.price_tests import item_price_tests, price_levels
from menusim.study.study import MenuStudy

COVERAGE_POINTS = 120
SPEND_BINS = 30


class LevelCount(BaseModel):
    price: float = Field(description="The price or, where many prices are grouped into a band, their mean")
    lowest: float
    highest: float
    shown: int
    chosen: int
    share: float


class PriceTest(BaseModel):
    item: str
    price_of: str
    chi_square: float
    degrees_of_freedom: int
    p_value: float
    direction: int = Field(description="1 if the item is chosen more often at higher prices, -1 if less often")


class ItemCount(BaseModel):
    item: str
    section: str
    shown: int
    chosen: int
    share: float = Field(description="Of the tasks that offered the item")
    units: int
    levels: list[LevelCount]
    own_price: PriceTest


class FeatureCount(BaseModel):
    feature: str
    level: str = Field(description="For a number, its value or the mean of a band")
    shown: int = Field(description="How often an item was on offer with it")
    chosen: int
    share: float


class SectionCount(BaseModel):
    section: str
    chosen: int
    share_of_choices: float
    share_of_orders: float = Field(description="Orders with at least one item from the section")


class BasketCount(BaseModel):
    items: list[str]
    orders: int
    share: float
    cumulative_share: float


class Coverage(BaseModel):
    baskets: int
    share: float


class SizeCount(BaseModel):
    items: int
    orders: int
    share: float


class SpendCount(BaseModel):
    lowest: float
    below: float | None = Field(description="Empty for the last band, which has no upper end")
    orders: int
    share: float


class Counts(BaseModel):
    respondents: int
    tasks: int
    items_per_order: float
    mean_spend: float
    empty_share: float
    distinct_baskets: int
    items: list[ItemCount]
    features: list[FeatureCount]
    sections: list[SectionCount]
    top_baskets: list[BasketCount]
    coverage: list[Coverage] = Field(description="The share of orders in the most frequent baskets")
    sizes: list[SizeCount]
    spend: list[SpendCount]
    cross_prices_tested: int
    cross_prices: list[PriceTest] = Field(description="The cross-price tests that pass, the strongest first")


def count_orders(study: MenuStudy, estimation: MenuStudy, top: int, significance: float) -> Counts:
    """The chi-square tests always use the estimation tasks, as fixed holdout tasks move many prices together."""
    own_prices, cross_prices, tested = _price_tests(estimation, significance)
    menu, tasks, orders = study.menu, study.tasks, len(study.tasks)
    offered, sizes = menu.on_offer(tasks.prices), tasks.chosen.sum(axis=1, dtype=int)
    spend = menu.order_prices(tasks.prices, tasks.chosen)
    baskets = count_baskets(tasks.ordered)
    covered = np.cumsum(baskets.counts) / orders
    return Counts(
        respondents=len(study.respondents),
        tasks=orders,
        items_per_order=sizes.mean(),
        mean_spend=spend.mean(),
        empty_share=np.mean(sizes == 0),
        distinct_baskets=len(covered),
        items=[_item_count(study, index, offered[:, index], test) for index, test in enumerate(own_prices)],
        features=[count for at in range(len(menu.features)) for count in _feature_counts(study, at, offered)],
        sections=[_section_count(study, index, int(sizes.sum())) for index in range(len(menu.sections))],
        top_baskets=[
            BasketCount(
                items=[menu.names[item] for item in np.flatnonzero(basket)],
                orders=count,
                share=count / orders,
                cumulative_share=share,
            )
            for basket, count, share in zip(baskets.baskets[:top], baskets.counts.tolist(), covered, strict=False)
        ],
        coverage=[
            Coverage(baskets=rank, share=covered[rank - 1])
            for rank in np.unique(np.geomspace(1, len(covered), COVERAGE_POINTS).round().astype(int)).tolist()
        ],
        sizes=[SizeCount(items=size, orders=n, share=n / orders) for size, n in enumerate(np.bincount(sizes).tolist())],
        spend=_spend_counts(spend),
        cross_prices_tested=tested,
        cross_prices=cross_prices,
    )


def _price_tests(study: MenuStudy, significance: float) -> tuple[list[PriceTest], list[PriceTest], int]:
    tests, names = item_price_tests(study), study.menu.names

    def test(item: int, price: int) -> PriceTest:
        return PriceTest(
            item=names[item],
            price_of=names[price],
            chi_square=tests.statistic[item, price],
            degrees_of_freedom=int(tests.degrees_of_freedom[item, price]),
            p_value=tests.p_value[item, price],
            direction=int(tests.direction[item, price]),
        )

    tested = (tests.degrees_of_freedom > 0) & ~np.eye(len(names), dtype=bool)
    passed = [test(item, price) for item, price in np.argwhere(tested & (tests.p_value <= significance))]
    own = [test(item, item) for item in range(len(names))]
    return own, sorted(passed, key=lambda each: each.p_value), int(tested.sum())


def _item_count(study: MenuStudy, index: int, offered: Bools, own_price: PriceTest) -> ItemCount:
    levels, ranges = price_levels(study.tasks.prices[offered, index])
    units = study.tasks.chosen[offered, index]
    chosen = units > 0
    offers, choices = (np.bincount(each, minlength=len(ranges)).tolist() for each in (levels, levels[chosen]))
    return ItemCount(
        item=study.menu.names[index],
        section=study.menu.items[index].section,
        shown=sum(offers),
        chosen=sum(choices),
        share=sum(choices) / max(sum(offers), 1),
        units=int(units.sum()),
        levels=[
            LevelCount(price=round(mean, 10), lowest=low, highest=high, shown=shown, chosen=count, share=count / shown)
            for (low, mean, high), shown, count in zip(ranges.tolist(), offers, choices, strict=True)
        ],
        own_price=own_price,
    )


def _feature_counts(study: MenuStudy, index: int, offered: Bools) -> list[FeatureCount]:
    assert study.tasks.features is not None
    feature, values = study.menu.features[index], study.tasks.features[:, index]
    cells = offered & ~np.isnan(values)
    if feature.levels:
        levels, names = values[cells].astype(int), list(feature.levels)
    else:
        levels, ranges = price_levels(values[cells])
        names = [f"{mean:.6g}" for _, mean, _ in ranges.tolist()]
    offers, choices = (np.bincount(each, minlength=len(names)) for each in (levels, levels[study.tasks.ordered[cells]]))
    return [
        FeatureCount(feature=feature.name, level=name, shown=shown, chosen=chosen, share=chosen / max(shown, 1))
        for name, shown, chosen in zip(names, offers.tolist(), choices.tolist(), strict=True)
    ]


def _section_count(study: MenuStudy, index: int, all_choices: int) -> SectionCount:
    taken = study.tasks.chosen[:, study.menu.section_index == index].sum(axis=1)
    return SectionCount(
        section=study.menu.sections[index],
        chosen=int(taken.sum()),
        share_of_choices=taken.sum() / max(all_choices, 1),
        share_of_orders=np.mean(taken > 0),
    )


def _spend_counts(spend: Floats) -> list[SpendCount]:
    """Bands of a round width. The last one takes the few very large orders."""
    reach = float(np.quantile(spend, 0.99)) or 1.0
    unit = 10.0 ** np.floor(np.log10(reach / SPEND_BINS))
    width = next(step * unit for step in (1, 2, 5, 10) if step * unit * SPEND_BINS >= reach * (1 - 1e-9))
    # Rounded, so that a sum such as 2.9999999999999996 counts as 3.
    bands = np.minimum(np.floor(np.round(spend / width, 6)), reach // width + 1).astype(int)
    counts = np.bincount(bands).tolist()
    return [
        SpendCount(
            lowest=round(band * width, 10),
            below=round((band + 1) * width, 10) if band + 1 < len(counts) else None,
            orders=count,
            share=count / len(spend),
        )
        for band, count in enumerate(counts)
    ]
