"""What a caller asks of a menu's simulator."""

from typing import Annotated, Any

from pydantic import Field, StrictFloat, StringConstraints, TypeAdapter, WrapValidator

from app.web.dependencies import Body
from menusim.forecast.calibration import Basis, CalibrationChoice
from menusim.forecast.segments import MAX_GROUPS
from menusim.forecast.what_if import CUSTOMERS, MAX_CUSTOMERS
from menusim.importing.mapping import MAX_FEATURES
from menusim.study.menu import MAX_ITEMS, MAX_NAME_LENGTH

MAX_FILTERS = 20

Label = Annotated[str, StringConstraints(max_length=5 * MAX_NAME_LENGTH)]
# Strict, or `true` would be a price of 1.
Amount = Annotated[float, Field(strict=True, ge=0)]
Parts = Annotated[list[Label], Field(max_length=MAX_ITEMS)]
Terms = Annotated[
    dict[Label, StrictFloat | Label | Parts | None],
    Field(
        max_length=MAX_FEATURES + 1,
        description="An item's `price` and features, a discount's terms, or "
        "a new bundle's `price`, `bundle_of` and `cost`",
    ),
]
_TERMS, _PRICE = TypeAdapter[Any](Terms), TypeAdapter[Any](Amount | None)


def _entry(given: Any, _: Any) -> Any:
    """Tells the two forms apart first, so that a fault is reported once and at its own field."""
    return (_TERMS if isinstance(given, dict) else _PRICE).validate_python(given)


Entry = Annotated[Amount | Terms | None, WrapValidator(_entry)]
PriceList = Annotated[
    dict[Label, Entry],
    Field(
        max_length=2 * MAX_ITEMS, description="By item. Those left out keep the menu's price, and null is off the menu"
    ),
]
Groups = Annotated[list[Label], Field(max_length=MAX_GROUPS + 1)]


class Calibration(Body, CalibrationChoice):
    sales: dict[Label, Amount] = Field({}, max_length=MAX_ITEMS, description="Known sales of some or all items")
    basis: Basis = Field("orders", description="orders: shares of customers, from 0 to 1. mix: units sold")
    prices: PriceList = Field({}, description="The prices that these sales were made at")


class Setting(Body):
    """Whose orders are forecast."""

    customers: float = Field(CUSTOMERS, ge=1, le=MAX_CUSTOMERS, description="People who see the menu")
    segment: dict[Label, Groups] = Field({}, max_length=MAX_FILTERS, description="For a variable, the groups to keep")
    calibration: Calibration | None = None
    costs: dict[Label, Amount] = Field({}, max_length=MAX_ITEMS, description="By item, in place of the study's")


class WhatIf(Setting):
    prices: PriceList = Field({})
    base: PriceList = Field({}, description="The prices that changes are measured from")
    base_name: Label = Field("", description="What reports call the base")

    @property
    def base_label(self) -> str:
        return self.base_name or ("another scenario" if self.base else "the menu’s base prices")
