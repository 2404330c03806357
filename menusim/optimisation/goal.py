"""What the optimiser is asked for. The page, the API and the command line all use these values."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from menusim.core.numbers import MAX_PRICE
from menusim.forecast.figures import Objective
from menusim.study.menu import MAX_ITEMS

MAX_RULES = 200
MAX_ENDINGS = 20
MAX_CHOSEN = 20
MAX_PROPOSED = 10

Money = Annotated[float, Field(ge=0, le=MAX_PRICE)]
Names = Annotated[tuple[str, ...], Field(max_length=MAX_ITEMS)]


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Bounds(_Value):
    lowest: Money | None = None
    highest: Money | None = None


class Bundle(_Value):
    """An item that must cost less than its parts together."""

    item: str
    parts: Annotated[Names, Field(min_length=1)]


class PriceGoal(_Value):
    """In ladders and bundles, an upgrade's price counts together with that of the item it requires."""

    objective: Objective = "revenue"
    bounds: dict[str, Bounds] = Field({}, description="By item. The default is the tested range")
    locked: Names = Field((), description="Items that keep their starting price, as rivals' always do")
    endings: tuple[Annotated[float, Field(ge=0, lt=1_000_000)], ...] = Field(
        (), max_length=MAX_ENDINGS, description="What prices may end in, such as 0.49 and 0.95, or 80 for 580 and 1,280"
    )
    step: Money | None = Field(
        None,
        ge=0.0001,
        description="Without endings, prices are multiples of this. By default they end as the menu's do",
    )
    ladders: tuple[Annotated[Names, Field(min_length=2)], ...] = Field(
        (), max_length=MAX_RULES, description="Lists of items, each dearer than the one before"
    )
    bundles: tuple[Bundle, ...] = Field(
        (), max_length=MAX_RULES, description="Besides the menu's own bundles, which keep a discount if they have one"
    )
    together: tuple[Annotated[Names, Field(min_length=2)], ...] = Field(
        (), max_length=MAX_RULES, description="Lists of items whose prices move as one, by the same amount"
    )
    max_average_rise: float | None = Field(
        None, gt=-1, le=100, description="0.03: what customers order at the starting prices may cost 3% more"
    )
    min_orders: float | None = Field(
        None, gt=0, le=100, description="0.99: keep at least 99% of the orders at the starting prices"
    )
    caution: float = Field(1.0, ge=0, le=100, description="How much an unsure gain is marked down. 0 is not at all")


class DropGoal(_Value):
    count: int = Field(ge=1, le=MAX_CHOSEN, description="How many items to drop")
    objective: Objective = "revenue"
    keep: Names = Field((), description="Items that must stay")


class BundleGoal(_Value):
    count: int = Field(3, ge=1, le=MAX_PROPOSED, description="How many new bundles to propose")
    objective: Objective = "revenue"


class ReachGoal(_Value):
    count: int = Field(ge=1, le=MAX_CHOSEN, description="How many items to choose")
    section: str | None = Field(None, description="Choose from this section alone")
