"""Works out which columns of a pick-one study are attributes, of what kind, and which rows are the none option."""

import re
from collections.abc import Iterable, Sequence
from statistics import median

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import InputError
from menusim.core.names import header_key, name_key, quoted, suggestion
from menusim.core.numbers import BLANKS, DecimalMark, readings
from menusim.importing.columns import Column, differs_in_groups, first_of_groups
from menusim.importing.findings import Findings
from menusim.importing.spellings import RARE
from menusim.study.menu import MAX_NAME_LENGTH
from menusim.study.pick_one.study import MAX_LEVELS, MAX_NUMBER, Attribute

NONE_NAMES = frozenset({"none", "noneofthese", "noneoption", "nochoice", "optout"})
# Text in fewer of a column's cells than this, among numbers, is a slip and not a level.
RARE_TEXT = 0.01
# So is something that happens in fewer of the tasks than this.
RARE_IN_TASKS = 0.02
# A column that this share of respondents never change describes them, whatever slips the others have.
STEADY = 0.8


def is_blank(text: str) -> bool:
    return text.casefold() in BLANKS


def is_number(text: str) -> bool:
    return readings(text) != (None, None)


def is_none_name(text: str) -> bool:
    return header_key(text) in NONE_NAMES


def _is_nothing(text: str) -> bool:
    return is_blank(text) or is_none_name(text) or readings(text).under(".") == 0


def natural_key(text: str) -> list[tuple[float, str]]:
    """Sorts '8 GB' before '16 GB'."""
    parts = re.findall(r"([0-9]{1,15}(?:\.[0-9]+)?)|([^0-9]+)", name_key(text))
    return [(float(number), "") if number else (np.inf, words) for number, words in parts]


def share_differing(column: Column, task: Ints) -> float:
    """The share of tasks whose filled cells disagree."""
    return float((np.bincount(task, differs_in_groups(column.numbered(name_key)[0], ~column.blank, task)) > 0).mean())


def attributes_among(columns: dict[str, Column], names: Column, task: Ints, person: Ints) -> list[str]:
    """Those that describe concepts, not respondents or tasks. `names` are the concepts' own."""
    differing = {name: share_differing(column, task) for name, column in columns.items()}
    is_none = none_options(names, [columns[name] for name in columns if differing[name] > 0.5], task, True)

    def describes_concepts(name: str) -> bool:
        column = columns[name]
        values, given = column.numbered(name_key)[0], ~column.lookup(is_blank, bool)
        if not given.any():
            return False
        if np.ptp(values[given]) == 0:
            return _is_tick(column, given[~is_none], task[~is_none], person[~is_none])
        firsts = first_of_groups(person, given)
        steady = (np.bincount(person, differs_in_groups(values, given, person)) == 0)[firsts >= 0]
        # A rare feature is steady for most respondents too, but they all have the same value.
        has_slips = differing[name] < RARE_IN_TASKS and steady.mean() > STEADY
        if steady.all() or (has_slips and np.ptp(values[firsts[firsts >= 0][steady]]) > 0):
            return False
        return bool(differing[name] > 0 or _is_uneven(given[~is_none], task[~is_none]).any())

    return list(filter(describes_concepts, columns))


def _is_uneven(given: Bools, task: Ints) -> Bools:
    """[task]: whether some of its concepts have a value, and some have none."""
    return np.asarray((np.bincount(task, given) > 0) & (np.bincount(task, ~given) > 0))


def _is_tick(column: Column, given: Bools, task: Ints, person: Ints) -> bool:
    """Whether a column's one text marks some concepts, and is not a fact that is written once or with blanks."""
    firsts = first_of_groups(task)
    on_first_rows = given[firsts[firsts >= 0]].sum() == given.sum()
    if not _is_uneven(given, task).any() or (on_first_rows and len(column.distinct()) == 1):
        return False
    return bool(given[(np.bincount(person, given) > 0)[person]].mean() < STEADY)


def none_options(names: Column, attributes: Iterable[Column], task: Ints, zeros_count: bool) -> Bools:
    """[row]: those named so, or else with no attributes. So is one of zeros, if it is a fixture of the tasks."""
    named, columns = names.lookup(is_none_name, bool), list(attributes)
    if named.any() or not columns:
        return named
    concept = names.labels[0]
    blank, nothing = (
        np.logical_and.reduce([column.lookup(test, bool) for column in columns]) for test in (is_blank, _is_nothing)
    )
    in_task, uses = np.bincount(task, nothing), np.bincount(concept)
    fixture = (np.bincount(concept, nothing) == uses) & (2 * uses >= len(in_task))
    if zeros_count and (fixture.sum() == 1 or (in_task == 1).all()):
        return np.asarray(fixture[concept] if fixture.sum() == 1 else nothing)
    return np.asarray(blank) if np.bincount(task, blank).max() == 1 else named


def attribute_in(name: str, column: Column, is_none: Bools, order: Sequence[str] | None) -> Attribute:
    """With an `order` it is categorical even if it holds numbers, and its levels start in that order."""
    positions, texts = column.labels
    counts = np.bincount(positions[~is_none], minlength=len(texts))
    used = {text: count for text, count in zip(texts, counts.tolist(), strict=True) if count and text}
    numbers = {text for text in used if is_number(text)}
    words = {text: count for text, count in used.items() if text not in numbers and not is_blank(text)}
    if order is None and len(numbers) > 1 and _are_slips(sum(words.values()), [used[text] for text in numbers]):
        return Attribute(name)
    spellings: dict[str, str] = {}
    for text in [*(order or ()), *sorted(used, key=used.__getitem__, reverse=True)]:
        spellings.setdefault(name_key(text), text)
    if len(spellings) > MAX_LEVELS or any(len(text) > 5 * MAX_NAME_LENGTH for text in (name, *used)):
        message = f"An attribute has at most {MAX_LEVELS} levels of {5 * MAX_NAME_LENGTH:,} characters each."
        raise InputError(column.header_problem(f"{message} Remove the column, or merge levels."))
    if not spellings:
        raise InputError(column.header_problem("Only the none option has this. Remove the column."))
    listed_first = len({name_key(text) for text in order or ()})
    levels = list(spellings.values())
    return Attribute(name, (*levels[:listed_first], *sorted(levels[listed_first:], key=natural_key)))


def _are_slips(words: int, numbers: Sequence[int]) -> bool:
    """Whether so many cells of text are too few to be a level, beside numbers that each fill so many cells."""
    total = words + sum(numbers)
    is_rare = RARE * words <= min(total, max(RARE, median(numbers)))
    return len(numbers) > MAX_LEVELS or words < RARE_TEXT * total or is_rare


def values_of(
    attribute: Attribute, column: Column, is_none: Bools, findings: Findings, mark: DecimalMark | None
) -> Floats:
    """[row]: a number or a level's position, and NaN where the attribute was not shown."""
    if attribute.numeric:
        with findings.cells([column], mark) as cells:
            return cells.numbers([0], MAX_NUMBER, signed=True, skip=is_none)[:, 0]
    known = {name_key(level): float(position) for position, level in enumerate(attribute.levels)} | {"": np.nan}
    values = column.lookup(lambda text: known.get(name_key(text), -1.0), float)
    findings.report(
        column,
        (values < 0) & ~is_none,
        lambda text, _: f"{quoted(text)} is not a level of the fitted study.{suggestion(text, attribute.levels)}",
    )
    return values


def stray_blanks(values: Floats, is_none: Bools, task: Ints) -> Bools:
    """[row]: blanks beside filled cells, if few tasks have any."""
    uneven = np.zeros(task.max() + 1, dtype=bool)
    uneven[np.flatnonzero(_is_uneven(~np.isnan(values[~is_none]), task[~is_none]))] = True
    return np.asarray(np.isnan(values) & ~is_none & uneven[task] & (uneven.mean() < RARE_IN_TASKS))


def fixed_by_name(names: Column, attributes: dict[str, Column]) -> str | None:
    """An attribute that has one level for each concept's name, so that the two cannot be told apart."""
    concept, is_real = names.numbered(name_key)[0], ~names.blank & ~names.lookup(is_none_name, bool)

    def is_fixed(name: str) -> bool:
        levels = attributes[name].numbered(name_key)[0]
        return bool(np.ptp(levels[is_real])) and not differs_in_groups(levels, is_real, concept).any()

    return next(filter(is_fixed, attributes), None) if is_real.any() else None
