"""Gives each attribute the effect that a specification asks for."""

import re
from collections.abc import Sequence

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.errors import InputError, refusal
from menusim.core.names import name_key, position_of, quoted
from menusim.core.numbers import number_text, parse_number
from menusim.models.pick_one.effects import Effect, part_worths, slopes
from menusim.models.spec import Spec
from menusim.study.attributes import Coded
from menusim.study.pick_one.study import MAX_LEVELS, Attribute, PickOneStudy, amounts_of, attribute_named

SUGGESTED_SEGMENTS = 3
# In order of preference, as a study may have both a price and a running cost.
_PRICE_NAMES = [
    re.compile(each)
    for each in (
        r"^price$",
        r"pri[cx]e?(?![a-z])|^pre[iç]|^precio|^prezzo|^prijs|^cena",
        r"^cost$|(?<![a-z])(fee|fare|rent)$",
    )
]


def _only_numbered(attribute: Attribute) -> bool:
    """Levels such as 'Price 1', 'Price 2' and 'Price 3' are no amounts of money."""
    counts_up = sorted(amounts_of(attribute)) == list(range(1, len(attribute.levels) + 1))
    return (
        not attribute.numeric
        and counts_up
        and all(level[-1].isdigit() and level[0].isalnum() for level in attribute.levels)
    )


def price_column(attributes: Sequence[Attribute], spec: Spec) -> int | None:
    ignored = {attribute_named(name, attributes, "ignore") for name in spec.ignore}
    usable = [at for at, each in enumerate(attributes) if at not in ignored and (each.numeric or amounts_of(each))]
    if spec.price_attribute is None:
        priced = [at for at in usable if not _only_numbered(attributes[at])]
        named = (at for names in _PRICE_NAMES for at in priced if names.search(name_key(attributes[at].name)))
        return next(named, None)
    if (column := attribute_named(spec.price_attribute, attributes, "price_attribute")) not in usable:
        raise refusal(f"{quoted(attributes[column].name)} is left out, or does not hold amounts.", "price_attribute")
    return column


def choose_effects(study: PickOneStudy, spec: Spec) -> list[Effect]:
    """For each attribute that is not ignored."""
    shapes = _requests(study, spec, ("linear", "categorical", "piecewise"))
    constraints = _requests(study, spec, ("increasing", "decreasing", "order"))
    ignored, price = _requests(study, spec, ("ignore",)), price_column(study.attributes, spec)
    if len(ignored) == len(study.attributes):
        raise refusal("Every attribute is left out. Keep at least one.", "ignore")
    shown = study.tasks.shown
    return [
        _effect(
            attribute,
            column,
            study.tasks.values[..., column][shown],
            shapes.get(column, ("", ())),
            constraints.get(column, ("", ())),
            is_price=column == price,
            standard=spec.prior_units == "standard",
        )
        for column, attribute in enumerate(study.attributes)
        if column not in ignored
    ]


# An option of the specification, and what follows the attribute's name in it.
Request = tuple[str, Sequence[str]]


def _requests(study: PickOneStudy, spec: Spec, fields: Sequence[str]) -> dict[int, Request]:
    requests: dict[int, Request] = {}
    for field in fields:
        for entry in getattr(spec, field):
            name, *rest = (entry,) if isinstance(entry, str) else entry
            earlier = requests.setdefault(attribute_named(name, study.attributes, field), (field, rest))
            if earlier != (field, rest):
                raise refusal(f"{quoted(name)} is already in {earlier[0]}. Name it once.", field)
    return requests


def _effect(
    attribute: Attribute,
    column: int,
    values: Floats,
    shape: Request,
    constraint: Request,
    is_price: bool,
    standard: bool,
) -> Effect:
    name, (coding, cuts), (rule, ranked) = quoted(attribute.name), shape, constraint
    sign = {"increasing": 1, "decreasing": -1}.get(rule, 0)
    base = Coded(name=attribute.name, column=column, levels=attribute.levels, table=((),))
    values = values[~np.isnan(values)]
    if not attribute.numeric:
        counts = np.bincount(values.astype(np.intp), minlength=len(attribute.levels))
        if not counts.any():
            raise refusal(f"No fitted task shows {name}. Leave it out with 'ignore'.", "ignore")
        order = [position_of(level, attribute.levels, f"a level of {name}", "order") for level in ranked]
        if rule == "order" and not 1 < len(set(order)) == len(order):
            raise refusal(f"List two or more levels of {name}, each once, from worst to best.", "order")
        sloped = coding in ("linear", "piecewise")
        if not (sloped or sign or is_price):
            unseen = tuple(np.flatnonzero(counts == 0).tolist())
            return part_worths(base.model_copy(update={"unseen": unseen}), attribute.levels, order)
        if not (amounts := amounts_of(attribute)):
            remedy = "" if sloped else " Rank its levels with 'order'."
            raise refusal(f"The levels of {name} are not all different amounts.{remedy}", coding if sloped else rule)
        base, values = base.model_copy(update={"amounts": amounts}), np.array(amounts)[values.astype(np.intp)]
        coding, ranked = coding or "categorical", [number_text(amounts[level]) for level in order]
    if not len(values) or values.min() == values.max():
        raise refusal(f"{name} never varies in the fitted tasks. Leave it out with 'ignore'.", "ignore")
    if coding == "categorical":
        return _by_value(base, np.unique(values), sign, ranked)
    if rule == "order":
        raise refusal(f"{name} has a slope. Use 'increasing' or 'decreasing', or make it categorical.", "order")
    return slopes(base, values, _cut_points(name, values, cuts) if coding == "piecewise" else (), sign, standard)


def _by_value(base: Coded, knots: Floats, sign: int, ranked: Sequence[str]) -> Effect:
    if len(knots) > MAX_LEVELS:
        message = f"{quoted(base.name)} has {len(knots):,} values, and the limit is {MAX_LEVELS}. Make it piecewise."
        raise refusal(message, "categorical")
    labels = [number_text(knot) for knot in knots]
    if len(set(labels)) < len(labels):
        labels = [repr(knot) for knot in knots.tolist()]
    order = [position_of(each, labels, f"a value of {quoted(base.name)}", "order") for each in ranked]
    if base.amounts:
        labels = [base.levels[base.amounts.index(knot)] for knot in knots.tolist()]
    base = base.model_copy(update={"knots": tuple(knots.tolist())})
    return part_worths(base, labels, range(len(knots))[::sign] if sign else list(dict.fromkeys(order)))


def _cut_points(name: str, values: Floats, given: Sequence[str]) -> list[float]:
    low, high = values.min(), values.max()
    if not given:
        suggested = np.quantile(values, np.arange(1, SUGGESTED_SEGMENTS) / SUGGESTED_SEGMENTS, method="lower")
        return [cut for cut in np.unique(suggested).tolist() if low < cut < high]
    try:
        cuts = sorted({parse_number(text, ".") for text in given})
    except InputError as error:
        raise refusal(str(error), "piecewise") from error
    if cuts[0] <= low or cuts[-1] >= high:
        raise refusal(f"The cut points of {name} must lie between {low:g} and {high:g}, its tested range.", "piecewise")
    return cuts
