"""Finds the concepts that a pick-one study's tasks showed, with their attributes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Bools, Ints
from menusim.core.errors import InputError
from menusim.core.names import bare_key, id_key, name_key, quoted, suggestion
from menusim.core.wording import counted, listed
from menusim.design.designs import HIDDEN_MARK
from menusim.importing.answers import is_flag, on_offer
from menusim.importing.columns import (
    NO_ROW,
    Column,
    counting_column,
    first_of_groups,
    interleaved,
    listed_column,
    places_in_groups,
)
from menusim.importing.designs import Screens, screens_of
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame
from menusim.importing.mapping import Columns, mapping_error
from menusim.importing.patterns import NUMBER, filled, found_in
from menusim.importing.pick_one.attribute_columns import is_none_name
from menusim.importing.spellings import is_slip
from menusim.study.pick_one.study import MAX_ATTRIBUTES, MAX_CONCEPTS
from menusim.tables.cells import flag_of
from menusim.tables.table import Table

# As an attribute's column, it stands for the concept's own name.
OWN_NAME = "{concept}"
# A design whose screens are this rarely short has lost rows.
RARE_IN_SCREENS = 0.02


@dataclass(frozen=True, eq=False)
class Concepts:
    """Each field has an entry for each concept."""

    rows: Ints  # of the frame
    names: Column
    attributes: dict[str, Column]
    available: Bools

    def take(self, at: Ints) -> "Concepts":
        attributes = {name: each.take(at) for name, each in self.attributes.items()}
        return Concepts(self.rows[at], self.names.take(at), attributes, self.available[at])


def concepts_of(frame: Frame, findings: Findings) -> Concepts:
    """Where a row is a concept and the mapping lists no attributes, there are none yet."""
    if frame.tables.design is not None:
        concepts = _from_design(frame, findings, frame.tables.design)
    else:
        concepts = (_long if frame.mapping.rows == "option" else _wide)(frame, findings)
    for column in (concepts.names, *concepts.attributes.values()):
        findings.use(column)
    return concepts


def _long(frame: Frame, findings: Findings) -> Concepts:
    mapping, available = frame.mapping, np.ones(len(frame), dtype=bool)
    if mapping.option is None:
        names = counting_column(places_in_groups(frame.task_of_row), frame.beside)
    else:
        names = frame.column(mapping.option, "option")
    attributes = {
        name: names if each == OWN_NAME else frame.column(each, "attributes")
        for name, each in (mapping.attributes or {}).items()
    }
    if (shown := _shown_columns(frame)) is not None:
        column = frame.column(shown, "shown", is_flag)
        available = on_offer(findings, column) | (column.blank & names.lookup(is_none_name, bool))
    return Concepts(np.arange(len(frame)), names, attributes, available)


def _shown_columns(frame: Frame) -> Columns | None:
    if isinstance(frame.mapping.shown, dict):
        raise mapping_error("Name the columns of all concepts at once, with {concept} for each.", "shown")
    return frame.mapping.shown


def _wide(frame: Frame, findings: Findings) -> Concepts:
    mapping = frame.mapping
    patterns = {name: each for name, each in (mapping.attributes or {}).items() if each != OWN_NAME}
    is_scripted = bool(mapping.attribute_name and mapping.attribute_level)
    field = "attribute_level" if is_scripted else "attributes"
    named = [mapping.attribute_level or ""] if is_scripted else patterns.values()
    numbers = _concept_names(frame, [name for each in named for name in frame.names(each, field)], field)
    if not 0 < len(numbers) <= MAX_CONCEPTS:
        raise mapping_error("Name each attribute's columns, with {concept} for its number, or add the design.", field)
    frame.check_room(len(numbers) * (len(patterns) + 1))
    if is_scripted:
        columns = _scripted(frame, findings, numbers)
    else:
        columns = {
            name: findings.use(interleaved([frame.column(each, field, optional=True, concept=at) for at in numbers]))
            for name, each in patterns.items()
        }
        _refuse_gaps(frame, findings, patterns, numbers)
    rows, places = np.divmod(np.arange(len(frame) * len(numbers)), len(numbers))
    names = listed_column(numbers, places, frame.beside.take(rows))
    # Tasks need not have equally many concepts.
    exists = np.logical_or.reduce([np.zeros(len(rows), dtype=bool), *(~column.blank for column in columns.values())])
    attributes = {name: columns.get(name, names) for name in (columns if is_scripted else mapping.attributes or ())}
    concepts = Concepts(rows, names, attributes, _available(frame, findings, numbers).ravel())
    return concepts.take(np.flatnonzero(exists))


def _available(frame: Frame, findings: Findings, numbers: Sequence[str]) -> Bools:
    """[row, concept]. A concept with no column of its own was always on offer."""
    available = np.ones((len(frame), len(numbers)), dtype=bool)
    if (shown := _shown_columns(frame)) is None:
        return available
    named = found_in(frame.table.header, frame.names(shown, "shown"), "concept", "shown")
    limited = [at for at, number in enumerate(numbers) if name_key(number) in map(name_key, named)]
    if not limited:
        raise InputError(frame.table.missing(frame.names(shown, "shown", concept=numbers[0])[0]))
    for at in limited:
        available[:, at] = on_offer(findings, frame.column(shown, "shown", is_flag, concept=numbers[at]))
    if always := [quoted(number) for at, number in enumerate(numbers) if at not in limited]:
        findings.notes.append(f"No column says when concept {listed(always)} was on offer, so it always was.")
    return available


def _concept_names(frame: Frame, patterns: list[str], field: str) -> list[str]:
    """Numbers or else words, such as A and B. A word must be chosen or in most patterns, unlike `brand_awareness`."""
    header, choice = frame.table.header, frame.mapping.choice
    if numbers := found_in(header, patterns, "concept", field, NUMBER):
        return sorted(numbers, key=lambda text: (len(text), text))
    words = Counter(word for pattern in patterns for word in found_in(header, [pattern], "concept", field))
    chosen = frame.column(choice, "choice", optional=True).distinct() if choice else []
    keys = set(map(name_key, (*chosen, *frame.mapping.choices.values())))
    names = [word for word, count in words.items() if 2 * count > len(patterns) or name_key(word) in keys]
    return sorted(names) if all(len(name) == 1 for name in names) else names


def _refuse_gaps(frame: Frame, findings: Findings, patterns: dict[str, Columns], numbers: list[str]) -> None:
    """An attribute may be only of some concepts, and a task may lack a concept or an attribute. No lone cell lacks."""
    table, tasks = frame.table, frame.task_names or ("1",)
    # [attribute, concept, task]
    names = np.array([[frame.names(each, "attributes", concept=at) for at in numbers] for each in patterns.values()])
    has = np.vectorize(lambda name: table.find(name) is not None)(names)
    free = [name for at, name in enumerate(table.header) if not findings.has_fate((table, at))]
    lost = ~has & has.any(axis=0, keepdims=True) & has.any(axis=1, keepdims=True) & has.any(axis=2, keepdims=True)
    lost[~has] |= np.array([_is_misspelt(name, free) for name in names[~has].tolist()], dtype=bool)
    messages = [
        f"The column {quoted(name)} is missing. Add it, or correct its header.{suggestion(name, free)}"
        for name in names[lost].tolist()
    ] + [
        f"Task {tasks[at]} has no attributes. Add columns such as {quoted(names[0, 0, at])}, "
        "or take it off the mapping's 'tasks'."
        for at in np.flatnonzero(~has.any(axis=(0, 1)))
    ]
    messages += [
        f"No column is named like {quoted(names[at, 0, 0])}. Correct the mapping's 'attributes'."
        for at in np.flatnonzero(~has.any(axis=(1, 2)))
    ]
    if messages:
        raise InputError([table.header_problem(message) for message in messages])
    if lacking := [quoted(name) for name in names[~has].tolist()]:
        findings.notes.append(f"There is no column {listed(lacking)}. That is read as not shown: add it if it was.")


def _is_misspelt(name: str, header: Sequence[str]) -> bool:
    key = bare_key(name)
    return any(each == key or is_slip(each, key) for each in map(bare_key, header) if each[-1:] == key[-1:])


def _from_design(frame: Frame, findings: Findings, table: Table) -> Concepts:
    mapping, screens = frame.mapping, screens_of(frame, findings, table)
    if mapping.option is None:
        option = counting_column(places_in_groups(screens.of_row), screens.task)
    else:
        option = findings.use(frame.read(table, mapping.option, "option"))
    rows_of_screens = screens.rows_by_option(frame, option)
    _refuse_short_screens(screens, option)
    available = np.ones(len(table), dtype=bool)
    if (shown := _shown_columns(frame)) is not None:
        available = findings.use(frame.read(table, str(shown), "shown", is_flag)).lookup(flag_of) == 1
    rest = {name: name for at, name in enumerate(table.header) if name and not findings.has_fate((table, at))}
    attributes = mapping.attributes or rest
    frame.check_room(rows_of_screens.shape[1] * (len(attributes) + 1))
    shown_rows = rows_of_screens[screens.of_task]
    rows, places = np.nonzero(shown_rows != NO_ROW)
    at, columns = shown_rows[rows, places], {}
    for name, column in attributes.items():
        if not isinstance(column, str):
            raise mapping_error("With a design file, name one of its columns for each attribute.", "attributes")
        levels = option if column == OWN_NAME else frame.read(table, column, "attributes")
        columns[name] = levels.convert(lambda text: "" if text == HIDDEN_MARK else None).take(at)
    return Concepts(rows, option.take(at), columns, available[at])


def _refuse_short_screens(screens: Screens, option: Column) -> None:
    """One of few that have fewer concepts than the same task of other versions, or that skip a concept's number."""
    sizes, firsts = np.bincount(screens.of_row), first_of_groups(screens.of_row)
    usual = int(np.bincount(sizes).argmax())
    short, tasks = np.flatnonzero(sizes < usual), screens.task.numbered(id_key)[0][firsts]
    if len(short) > max(1, RARE_IN_SCREENS * len(sizes)) or len(sizes) < 2 * usual:
        return
    numbers = option.lookup(lambda text: int(key) if (key := id_key(text)).isdecimal() and len(key) < 5 else 0)
    highest = np.zeros(len(sizes), np.intp)
    np.maximum.at(highest, screens.of_row, numbers)
    lacking = [at for at in short if highest[at] == usual or np.count_nonzero(tasks == tasks[at]) > 1]
    if problems := screens.task.problems(
        np.isin(np.arange(len(option)), firsts[lacking]),
        lambda _, row: (
            f"{screens.describe(row)} has {counted(sizes[screens.of_row[row]], 'concept')}, and the others have "
            f"{usual}. Add the row that is missing."
        ),
    ):
        raise InputError(problems)


def _scripted(frame: Frame, findings: Findings, numbers: list[str]) -> dict[str, Column]:
    """Attributes whose order on the screen varies: one column names the attribute in a place, and others its levels."""
    name_pattern, level_pattern = frame.mapping.attribute_name or "", frame.mapping.attribute_level or ""
    patterns = frame.names(name_pattern, "attribute_name")
    places = found_in(frame.table.header, patterns, "attribute", "attribute_name", NUMBER)
    if not places:
        raise mapping_error(f"No column is named like {quoted(name_pattern)}.", "attribute_name")
    frame.check_room(len(places) * len(numbers))
    names = interleaved([frame.column(name_pattern, "attribute_name", attribute=place) for place in places])
    levels = interleaved(
        [
            frame.column(level_pattern, "attribute_level", optional=True, attribute=place, concept=number)
            for number in numbers
            for place in places
        ]
    )
    findings.use(names)
    findings.use(levels)
    by_place = {place: filled(level_pattern, attribute=place) for place in places}
    _refuse_gaps(frame, findings, dict(by_place), numbers)
    positions, attributes = names.numbered()
    if len(attributes) > MAX_ATTRIBUTES:
        raise mapping_error(f"These columns name over {MAX_ATTRIBUTES} attributes. Check them.", "attribute_name")
    frame.check_room(len(attributes) * len(numbers))
    starts = np.arange(len(frame) * len(numbers)) * len(places)
    columns = {}
    for at, attribute in sorted(enumerate(attributes), key=lambda each: each[1]):
        here = (positions == at).reshape(len(frame), len(places))
        if attribute:
            twice = names.take(np.arange(len(frame)) * len(places) + here.argmax(axis=1))
            findings.suspect(twice, here.sum(axis=1) > 1, lambda text, _: f"The task has {quoted(text)} twice.")
            place, has = (np.repeat(each, len(numbers)) for each in (here.argmax(axis=1), here.any(axis=1)))
            columns[attribute] = levels.take(np.where(has, starts + place, NO_ROW))
    return columns
