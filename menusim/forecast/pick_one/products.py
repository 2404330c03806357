"""Competing products as people describe them, checked against a fit and turned into numbers."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StrictFloat, StringConstraints

from menusim.core.arrays import Floats
from menusim.core.errors import InputError, Problem
from menusim.core.names import name_key, position_of, quoted
from menusim.core.numbers import DecimalMark, number_text, parse_number
from menusim.design.rules import prohibited
from menusim.models.pick_one.coding import Factor, ProductCoding
from menusim.models.pick_one.factors import options_of
from menusim.models.scenario import Scenario
from menusim.study.attributes import Coded
from menusim.study.menu import MAX_NAME_LENGTH
from menusim.study.pick_one.study import MAX_ATTRIBUTES, MAX_LEVELS, MAX_NUMBER, Attribute, attribute_named
from menusim.tables.cells import NO, YES

MAX_PRODUCTS = 100
NONE_PRODUCT = "None"
# In widths of the tested range. Further out, a number is a slip or is in another unit.
FURTHEST = 20

Text = Annotated[str, StringConstraints(max_length=5 * MAX_NAME_LENGTH, pattern=r"^[^\x00]*$")]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH, pattern=r"^[^\x00-\x1f]*$")
]
# Strict, or `true` would be the number 1.
Cost = Annotated[float, Field(strict=True, ge=0, le=MAX_NUMBER)]
Value = Text | StrictFloat | None


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Product(Strict):
    name: Name
    attributes: dict[Text, Value] = Field(
        max_length=MAX_ATTRIBUTES, description="A level or a number for each attribute. One of 0 or 1 defaults to 0"
    )
    cost: Cost | None = Field(
        None, description="Of one unit, before the costs of its levels. Without it there is no profit"
    )
    ours: bool = Field(True, description="Whether it counts in the totals, and is not a rival's")
    available: bool = True


class Lineup(Strict):
    """What is on the market."""

    products: tuple[Product, ...] = Field(min_length=1, max_length=MAX_PRODUCTS)
    level_costs: dict[Text, Annotated[dict[Text, Cost], Field(max_length=MAX_LEVELS)]] = Field(
        {}, max_length=MAX_ATTRIBUTES, description="For an attribute, what each level adds to the cost of a unit"
    )
    none: bool = Field(True, description="Whether people may buy nothing, if the study asked about that")

    def without_costs(self) -> Self:
        products = tuple(product.model_copy(update={"cost": None}) for product in self.products)
        return self.model_copy(update={"products": products, "level_costs": {}})


def prices_of(coding: ProductCoding, values: Floats) -> Floats:
    """[product], from [attribute, product]. NaN if the study has no price, and 0 where a product shows none."""
    return np.full(values.shape[1], np.nan) if coding.price is None else np.nan_to_num(values[coding.price])


def costs_of_levels(coding: ProductCoding, values: Floats, lineup: Lineup, field: str = "") -> Floats:
    """[product]: what its levels add to a unit's cost. A number between two tested ones costs in between too."""
    costs = np.zeros(values.shape[1])
    for index, of_options in _level_costs(coding, lineup.level_costs, f"{field}level_costs").items():
        factor = coding.factors[index]
        option = options_of(factor, values)
        tested = ~np.isnan(factor.values[:, 0])
        between = np.interp(values[factor.attributes[0]], factor.values[tested, 0], of_options[tested])
        costs += np.where(option >= 0, of_options[option], between if factor.continuous else 0.0)
    return costs


def product_scenario(
    coding: ProductCoding, lineup: Lineup, field: str = "", decimal_mark: DecimalMark | None = None
) -> Scenario:
    """Raises `InputError` with every problem. `field` is where a request holds the lineup, with its dot."""
    problems: list[Problem] = []
    values = np.zeros((len(coding.attributes), len(lineup.products)))
    taken = {name_key(NONE_PRODUCT)} if coding.none_option else set()
    for index, product in enumerate(lineup.products):
        place = f"{field}products.{index}"
        if name_key(product.name) in taken:
            problems.append(Problem(f"The name {quoted(product.name)} is taken. Use another.", field=f"{place}.name"))
        taken.add(name_key(product.name))
        values[:, index] = _values(coding, product, f"{place}.attributes", decimal_mark, problems)
    if not any(product.available for product in lineup.products):
        problems.append(Problem("Every product is off the market. Switch one on.", field=f"{field}products"))
    if problems:
        raise InputError(problems)
    own_costs = np.array([product.cost for product in lineup.products], dtype=float)
    return Scenario(
        names=tuple(product.name for product in lineup.products),
        attributes=values,
        prices=prices_of(coding, values),
        costs=own_costs + costs_of_levels(coding, values, lineup, field),
        ours=np.array([product.ours for product in lineup.products]),
        available=np.array([product.available for product in lineup.products]),
        none=lineup.none and coding.none_option,
    )


def check_names(lineup: Lineup, attributes: Sequence[Attribute]) -> None:
    """What can be checked of a lineup without a fit."""
    for index, product in enumerate(lineup.products):
        for name in product.attributes:
            attribute_named(name, attributes, f"products.{index}.attributes.{name}")


def _values(
    coding: ProductCoding, product: Product, field: str, mark: DecimalMark | None, problems: list[Problem]
) -> Floats:
    given: dict[int, Value] = {}
    for name, value in product.attributes.items():
        try:
            # Attributes that the fit left out are no fault: the same scenario may serve another fit.
            given[attribute_named(name, coding.study_attributes, f"{field}.{name}")] = value
        except InputError as error:
            problems += error.problems
    values = np.zeros(len(coding.attributes))
    for factor in coding.factors:
        for index in factor.attributes:
            attribute = coding.attributes[index]
            try:
                values[index] = _value(attribute, factor, given.get(attribute.column), index == coding.price, mark)
            except InputError as error:
                problems.append(Problem(f"{product.name}: {error}", field=f"{field}.{attribute.name}"))
        if factor.flags and np.nansum(values[list(factor.attributes)]) > 1:
            message = f"{product.name}: no concept had more than one of {quoted(factor.name)}. Choose one."
            problems.append(Problem(message, field=f"{field}.{coding.attributes[factor.attributes[0]].name}"))
    return values


def _value(attribute: Coded, factor: Factor, given: Value, is_price: bool, mark: DecimalMark | None) -> float:
    name = quoted(attribute.name)
    text = number_text(given) if isinstance(given, float) else (given or "").strip()
    if not text:
        if factor.options[-1] == (None,):
            return np.nan
        if factor.flags:
            return 0.0
        raise InputError(f"Enter {name}.")
    if not attribute.knots:
        level = position_of(text, attribute.levels, f"a level of {name}", "")
        if level in attribute.unseen:
            raise InputError(f"No fitted task showed {quoted(text)}, so its utility is unknown. Choose another {name}.")
        return level
    words = dict(zip(map(name_key, attribute.levels), attribute.amounts, strict=False))
    words |= dict.fromkeys(YES, 1.0) | dict.fromkeys(NO, 0.0) if factor.flags else {}
    if isinstance(given, float):
        number = given
    else:
        number = words[name_key(text)] if name_key(text) in words else parse_number(text, mark)
    low, high = attribute.knots[0], attribute.knots[-1]
    if factor.flags and number not in (0, 1):
        raise InputError(f"{name} is 0 or 1.")
    lowest, highest = allowed_range(attribute, is_price)
    if is_price and number < 0 == lowest:
        raise InputError(f"{name} cannot be negative.")
    if not lowest <= number <= highest:
        tested = f"{number_text(low)} to {number_text(high)}"
        raise InputError(f"{text} is too far from the tested values of {name}, {tested}. Check its unit.")
    return number


def allowed_range(attribute: Coded, is_price: bool) -> tuple[float, float]:
    """The numbers that a product may have."""
    low, high = attribute.knots[0], attribute.knots[-1]
    reach = FURTHEST * (high - low)
    return max(low - reach, 0.0) if is_price and low >= 0 else low - reach, high + reach


def _level_costs(coding: ProductCoding, given: Mapping[str, Mapping[str, float]], field: str) -> dict[int, Floats]:
    costs: dict[int, Floats] = {}
    fitted = {name_key(factor.name) for factor in coding.factors}
    ignored = {name_key(each.name) for each in coding.study_attributes} - {name_key(a.name) for a in coding.attributes}
    for name, of_levels in given.items():
        if of_levels and name_key(name) not in ignored - fitted:
            index = position_of(name, (factor.name for factor in coding.factors), "an attribute", f"{field}.{name}")
            labels = coding.factors[index].labels
            costs[index] = np.zeros(len(labels))
            for label, cost in of_levels.items():
                costs[index][position_of(label, labels, f"a level of {quoted(name)}", f"{field}.{name}.{label}")] = cost
    return costs


def described(coding: ProductCoding, values: Floats) -> dict[str, Value]:
    """One product's [attribute] as a `Product` holds them."""
    return {
        each.name: None if value != value else value if each.knots else each.levels[int(value)]
        for each, value in zip(coding.attributes, values.tolist(), strict=True)
    }


def cautions(coding: ProductCoding, values: Floats) -> list[list[str]]:
    """For each product of [attribute, product], the ways in which it goes beyond what respondents saw."""
    found: list[list[str]] = [[] for _ in values.T]
    for attribute, numbers in zip(coding.attributes, values, strict=True):
        if attribute.knots:
            low, high = attribute.knots[0], attribute.knots[-1]
            for product in np.flatnonzero((numbers < low) | (numbers > high)):
                tested = f"{number_text(low)} to {number_text(high)}"
                found[product].append(f"{quoted(attribute.name)} is outside the tested range, {tested}.")
    options = [options_of(factor, values) for factor in coding.factors]
    for factor, option in zip(coding.factors, options, strict=True):
        for product in np.flatnonzero(option < 0) if factor.flags else ():
            found[product].append(f"Every concept had one of {quoted(factor.name)}.")
    for rule in coding.prohibitions:
        for product in np.flatnonzero(prohibited(np.column_stack(options), [rule])):
            names = [quoted(option_name(coding.factors[factor], options[factor][product])) for factor in rule]
            found[product].append(f"No concept {'combined' if names[1:] else 'had'} {' with '.join(names)}.")
    return found


def option_name(factor: Factor, option: int) -> str:
    is_member = len(factor.attributes) > 1 and 1 in factor.options[option]
    return factor.labels[option] if is_member else f"{factor.name}: {factor.labels[option]}"


def example_lineup(coding: ProductCoding) -> Lineup:
    """A market to start from, in which the first product is ours."""
    products = [
        Product(
            name=f"Product {chr(ord('A') + at)}", attributes=described(coding, np.array(values, float)), ours=not at
        )
        for at, values in enumerate(coding.example)
    ]
    return Lineup(products=tuple(products))
