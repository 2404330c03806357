"""The counting analysis as sheets."""

from collections.abc import Sequence

from pydantic import BaseModel

from menusim.study.order_counts import (
    BasketCount,
    Counts,
    FeatureCount,
    LevelCount,
    PriceTest,
    SectionCount,
    SizeCount,
    SpendCount,
)
from menusim.study.pick_one.counts import PickOneCounts
from menusim.tables.sheets import DECIMAL, MONEY, PERCENT, Sheet

FORMATS = {
    **dict.fromkeys(("share", "share_of_choices", "share_of_orders", "cumulative_share"), PERCENT),
    **dict.fromkeys(("price", "lowest", "highest", "below"), MONEY),
    **dict.fromkeys(("chi_square", "p_value"), DECIMAL),
}


def sheet_of(name: str, kind: type[BaseModel], records: Sequence[BaseModel]) -> Sheet:
    """A column for each field."""
    return Sheet(name, list(kind.model_fields), [[value for _, value in record] for record in records], FORMATS)


def count_sheets(counts: Counts | PickOneCounts) -> list[Sheet]:
    if isinstance(counts, PickOneCounts):
        return [_level_sheet(counts)]
    items = [(item.item, item.section, item.shown, item.chosen, item.share, item.units) for item in counts.items]
    has_quantities = any(item.units > item.chosen for item in counts.items)
    columns = ("item", "section", "shown", "chosen", "share", *["units"] * has_quantities)
    levels = [(item.item, *dict(level).values()) for item in counts.items for level in item.levels]
    baskets = [(basket_name(each.items), each.orders, each.share, each.cumulative_share) for each in counts.top_baskets]
    return [
        Sheet("Items", columns, [row[: len(columns)] for row in items], FORMATS),
        Sheet("Price levels", ("item", *LevelCount.model_fields), levels, FORMATS),
        sheet_of("Sections", SectionCount, counts.sections),
        Sheet("Top baskets", list(BasketCount.model_fields), baskets, FORMATS),
        sheet_of("Basket size", SizeCount, counts.sizes),
        sheet_of("Spend", SpendCount, counts.spend),
        sheet_of("Own prices", PriceTest, [item.own_price for item in counts.items]),
        sheet_of("Cross prices", PriceTest, counts.cross_prices),
        *([sheet_of("Features", FeatureCount, counts.features)] if counts.features else []),
    ]


def basket_name(items: Sequence[str]) -> str:
    return " + ".join(items) or "(nothing)"


def _level_sheet(counts: PickOneCounts) -> Sheet:
    rows = [
        (" × ".join(table.attributes), " × ".join(each.levels), each.shown, each.chosen, each.share, table.p_value)
        for table in (*counts.tables, counts.positions, *([counts.joint] if counts.joint else []))
        for each in table.counts
    ]
    return Sheet("Counts", ("attribute", "level", "shown", "chosen", "share", "p_value"), rows, {"share": PERCENT})
