"""The decisions that make up a product, and the options for each that a study tested."""

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.core.numbers import number_text, parse_number
from menusim.models.pick_one.coding import Factor, ProductCoding
from menusim.study.attributes import Coded
from menusim.study.baskets import distinct_rows
from menusim.study.pick_one.study import PickOneStudy, PickOneTasks, attribute_named

MOST_OPTIONS = 12
GRID = 7
CONCEPTS_LOOKED_AT = 20_000
# Two options that chance alone would have combined this often, and that never met, were kept apart on purpose.
EXPECTED_MEETINGS = 12
NOT_SHOWN, NO_MEMBER = "(not shown)", "(none of these)"


def with_factors(coding: ProductCoding, study: PickOneStudy) -> ProductCoding:
    """A study that knows its design has that design's prohibitions. Those of others are read off their tasks."""
    tasks = study.tasks
    rows = _distinct_tasks(tasks)
    concepts = np.array(coding.products_in(tasks.values[rows][tasks.shown[rows]]))
    optional = {term.attributes[0] for term in coding.terms if term.not_shown}
    singles = [_single(at, each, concepts[at], at in optional) for at, each in enumerate(coding.attributes)]
    if study.design_rules is not None:
        stated = (_options_named(coding, singles, concepts, each) for each in study.design_rules.prohibitions)
        prohibitions = tuple(each for each in stated if each and all(each.values()))
        return coding.model_copy(update={"factors": tuple(singles), "prohibitions": prohibitions})
    groups: list[list[Factor]] = []
    for factor in singles:
        if groups and _excludes([*groups[-1], factor], concepts):
            groups[-1].append(factor)
        else:
            groups.append([factor])
    factors = tuple(_merged(group, concepts) if group[1:] else group[0] for group in groups)
    return coding.model_copy(update={"factors": factors, "prohibitions": _never_together(factors, concepts)})


def _options_named(
    coding: ProductCoding, factors: list[Factor], concepts: Floats, prohibition: dict[str, tuple[str, ...]]
) -> dict[int, list[int]]:
    """Empty if it names an attribute that the fit leaves out, as some level of that may allow the product."""
    fitted, options = {each.column: at for at, each in enumerate(coding.attributes)}, {}
    for name, levels in prohibition.items():
        if (at := fitted.get(attribute_named(name, coding.study_attributes, "design_rules"))) is None:
            return {}
        attribute, values = coding.attributes[at], factors[at].values[:, 0]
        if attribute.levels:
            places = [attribute.level(level, "design_rules") for level in levels]
            banned = [attribute.amounts[place] if attribute.amounts else place for place in places]
        else:
            # An option between the tested numbers goes with the nearest of them.
            tested, banned = np.unique(concepts[at][~np.isnan(concepts[at])]), list(map(parse_number, levels))
            values = np.where(np.isnan(values), np.nan, tested[np.abs(values[:, None] - tested).argmin(axis=1)])
        options[at] = np.flatnonzero(np.isin(values, banned)).tolist()
    return options


def _distinct_tasks(tasks: PickOneTasks) -> Ints:
    """A sample of the tasks, each once. That many respondents saw one task says no more about the design."""
    rows = np.random.default_rng(0).permutation(len(tasks))[: CONCEPTS_LOOKED_AT // tasks.chosen.shape[1] + 1]
    concepts = np.nan_to_num(tasks.values[rows], nan=np.inf).reshape(-1, tasks.values.shape[2])
    in_any_order = np.sort(distinct_rows(concepts)[1].reshape(len(rows), -1))
    return rows[distinct_rows(in_any_order)[0]]


def _single(index: int, attribute: Coded, values: Floats, optional: bool) -> Factor:
    options: dict[str, float | None]
    continuous = bool(attribute.knots)
    if not attribute.knots:
        options = {level: at for at, level in enumerate(attribute.levels) if at not in attribute.unseen}
    elif attribute.amounts:
        levels = sorted(zip(attribute.amounts, attribute.levels, strict=True))
        options = {level: amount for amount, level in levels if attribute.knots[0] <= amount <= attribute.knots[-1]}
    else:
        numbers = np.union1d(values[~np.isnan(values)], attribute.knots)
        if len(numbers) > max(MOST_OPTIONS, len(attribute.knots)):
            grid = np.linspace(numbers[0], numbers[-1], GRID)
            numbers = np.union1d(np.round(grid[1:-1], 1 - int(np.floor(np.log10(grid[1] - grid[0])))), attribute.knots)
        continuous = numbers.tolist() != [0, 1]
        options = {number_text(each): each for each in numbers.tolist()} if continuous else {"No": 0, "Yes": 1}
    if optional:
        options[NOT_SHOWN] = None
    return Factor(
        name=attribute.name,
        attributes=(index,),
        labels=tuple(options),
        options=tuple((value,) for value in options.values()),
        continuous=continuous,
        flags=bool(attribute.knots) and not continuous,
    )


def _excludes(members: list[Factor], concepts: Floats) -> bool:
    """Whether the last 0/1 attribute is never on together with an earlier one."""
    if not all(each.flags and len(each.options) == 2 for each in members):
        return False
    *earlier, last = (concepts[each.attributes[0]] == 1 for each in members)
    others = np.any(earlier, axis=0)
    return bool(not (others & last).any() and others.mean() * last.sum() >= EXPECTED_MEETINGS)


def _merged(members: list[Factor], concepts: Floats) -> Factor:
    attributes, names = tuple(each.attributes[0] for each in members), tuple(each.name for each in members)
    optional = bool((concepts[list(attributes)] == 0).all(axis=0).any())
    options = np.eye(len(members) + optional, len(members), -optional)
    return Factor(
        name=" / ".join(names),
        attributes=attributes,
        labels=(NO_MEMBER,) * optional + names,
        options=tuple(map(tuple, options.tolist())),
        continuous=False,
        flags=True,
    )


def options_of(factor: Factor, products: Floats) -> Ints:
    """[product]: which of the options each has, or -1. `products` is [attribute, product]."""
    values, options = products[list(factor.attributes)], factor.values[..., None]
    matches = ((values == options) | (np.isnan(values) & np.isnan(options))).all(axis=1)
    return np.where(matches.any(axis=0), matches.argmax(axis=0), -1)


def _never_together(factors: tuple[Factor, ...], concepts: Floats) -> tuple[dict[int, list[int]], ...]:
    places = [(at, option) for at, factor in enumerate(factors) for option in range(len(factor.options))]
    has = np.vstack([options_of(each, concepts) == np.arange(len(each.options))[:, None] for each in factors])
    meetings = has.astype(np.float32) @ has.T.astype(np.float32)
    owners = np.array([factor for factor, _ in places])
    belongs = (owners[:, None] == np.arange(len(factors))).astype(float)
    # Counted among the concepts that show both factors, as partial profiles may keep whole attributes apart.
    with_factor = meetings @ belongs
    both = (belongs.T @ with_factor)[np.ix_(owners, owners)]
    expected = with_factor[:, owners] * with_factor[:, owners].T / np.maximum(both, 1)
    apart = (meetings == 0) & (expected >= EXPECTED_MEETINGS) & (owners[:, None] < owners)
    return tuple({places[at][0]: [places[at][1]] for at in pair} for pair in np.argwhere(apart))
