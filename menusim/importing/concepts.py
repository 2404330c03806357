"""The concepts and choices of a pick-one study's export, as columns of the canonical table."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from menusim.core.arrays import Bools, Ints
from menusim.core.names import id_key, name_key, quoted
from menusim.core.numbers import BLANKS
from menusim.design.designs import HIDDEN_MARK
from menusim.importing.answers import CHOSEN, FLAGS, NOT_CHOSEN, TickReader
from menusim.importing.columns import (
    NO_ROW,
    Column,
    counting_column,
    first_of_groups,
    interleaved,
    listed_column,
    places_in_groups,
)
from menusim.importing.designs import Design
from menusim.importing.frame import Frame
from menusim.importing.mapping import mapping_error
from menusim.importing.patterns import found_in
from menusim.study.pick_one.study import MAX_ATTRIBUTES, MAX_CONCEPTS
from menusim.tables.cells import flag_of
from menusim.tables.table import Table

NONE = "none"
NUMBER = r"\d+"


@dataclass(frozen=True, eq=False)
class Concepts:
    """Each field has an entry for each concept shown."""

    rows: Ints  # of the frame
    names: Column
    attributes: dict[str, Column]

    def take(self, at: Ints) -> "Concepts":
        return Concepts(
            self.rows[at], self.names.take(at), {name: each.take(at) for name, each in self.attributes.items()}
        )


def concepts_of(frame: Frame) -> Concepts:
    mapping = frame.mapping
    attributes = mapping.attributes or {}
    if frame.tables.design is not None:
        return _from_design(frame, frame.tables.design)
    if mapping.rows == "option":
        names = (
            counting_column(places_in_groups(frame.task_of_row), frame.beside)
            if mapping.option is None
            else frame.column(mapping.option, "option")
        )
        return Concepts(
            np.arange(len(frame)), names, {name: frame.column(each, "attributes") for name, each in attributes.items()}
        )
    is_scripted = bool(mapping.attribute_name and mapping.attribute_level)
    field = "attribute_level" if is_scripted else "attributes"
    patterns = [mapping.attribute_level or ""] if is_scripted else attributes.values()
    names_in_tasks = [name for each in patterns for name in frame.names(each, field)]
    numbers = _concept_names(frame, names_in_tasks, field)
    if not 0 < len(numbers) <= MAX_CONCEPTS:
        raise mapping_error("Name each attribute's columns, with {concept} for its number, or add the design.", field)
    if is_scripted:
        columns = _scripted(frame, numbers)
    else:
        columns = {
            name: interleaved([frame.column(each, field, optional=True, concept=number) for number in numbers])
            for name, each in attributes.items()
        }
    rows, places = np.divmod(np.arange(len(frame) * len(numbers)), len(numbers))
    concepts = Concepts(rows, listed_column(numbers, places, frame.beside.take(rows)), columns)
    # Tasks need not have equally many concepts.
    shown = np.zeros(len(rows), dtype=bool)
    for column in columns.values():
        shown |= ~column.blank
    return concepts.take(np.flatnonzero(shown))


def _concept_names(frame: Frame, patterns: list[str], field: str) -> list[str]:
    """Numbers or else words, such as A and B. A word must be in most patterns, unlike that of `brand_awareness`."""
    header = frame.table.header
    if numbers := found_in(header, patterns, "concept", field, NUMBER):
        return sorted(numbers, key=lambda text: (len(text), text))
    words = Counter(word for pattern in patterns for word in found_in(header, [pattern], "concept", field))
    return [word for word, count in words.items() if 2 * count > len(patterns)]


def _from_design(frame: Frame, table: Table) -> Concepts:
    mapping, design = frame.mapping, Design(frame, table)
    if mapping.option is None:
        option = frame.read(table, mapping.design_task or "")
        option = counting_column(places_in_groups(design.screen_of_row), option)
    else:
        option = frame.read(table, mapping.option)
    screens = design.rows_by_option(option)
    rest = {name: name for at, name in enumerate(table.header) if name and (table, at) not in frame.used}
    attributes = mapping.attributes or rest
    frame.make_room(len(frame) * screens.shape[1] * (len(attributes) + 1))
    shown = screens[design.screen_of_task]
    rows, places = np.nonzero(shown != NO_ROW)
    columns = {}
    for name, column in attributes.items():
        if not isinstance(column, str):
            raise mapping_error("With a design file, name one of its columns for each attribute.", "attributes")
        levels = frame.read(table, column).convert(lambda text: "" if text == HIDDEN_MARK else None)
        columns[name] = levels.take(shown[rows, places])
    return Concepts(rows, option.take(shown[rows, places]), columns)


def _scripted(frame: Frame, numbers: list[str]) -> dict[str, Column]:
    """Attributes whose order on the screen varies: one column names the attribute in a place, and others its levels."""
    name_pattern, level_pattern = frame.mapping.attribute_name or "", frame.mapping.attribute_level or ""
    patterns = frame.names(name_pattern, "attribute_name")
    places = found_in(frame.table.header, patterns, "attribute", "attribute_name", NUMBER)
    if not places:
        raise mapping_error(f"No column is named like {quoted(name_pattern)}.", "attribute_name")
    names = interleaved([frame.column(name_pattern, "attribute_name", attribute=place) for place in places])
    levels = interleaved(
        [
            frame.column(level_pattern, "attribute_level", optional=True, attribute=place, concept=number)
            for number in numbers
            for place in places
        ]
    )
    positions, attributes = names.numbered()
    if len(attributes) > MAX_ATTRIBUTES:
        raise mapping_error(f"These columns name over {MAX_ATTRIBUTES} attributes. Check them.", "attribute_name")
    frame.make_room(len(attributes) * len(frame) * len(numbers))
    starts = np.arange(len(frame) * len(numbers)) * len(places)
    columns = {}
    for at, attribute in sorted(enumerate(attributes), key=lambda each: each[1]):
        here = (positions == at).reshape(len(frame), len(places))
        if attribute:
            twice = names.take(np.arange(len(frame)) * len(places) + here.argmax(axis=1))
            frame.report(twice, here.sum(axis=1) > 1, lambda text, _: f"The task has {quoted(text)} twice.")
            place, has = (np.repeat(each, len(numbers)) for each in (here.argmax(axis=1), here.any(axis=1)))
            columns[attribute] = levels.take(np.where(has, starts + place, NO_ROW))
    return columns


class Choices:
    """Which of the concepts were chosen, with the none option that the mapping adds."""

    def __init__(self, frame: Frame, concepts: Concepts, answers: bool) -> None:
        self._frame, self._concepts, mapping = frame, concepts, frame.mapping
        self._task = frame.task_of_row[concepts.rows]
        if isinstance(mapping.none, str):
            self._has_none = frame.in_task(frame.column(mapping.none, "none").lookup(flag_of) == 1)
        else:
            self._has_none = np.full(len(frame), mapping.none)
        self.answered = np.ones(len(frame), dtype=bool)
        self._flags: Column | None = None
        if not answers:
            self.answered = frame.in_task(np.bincount(concepts.rows, minlength=len(frame)) > 0)
        elif mapping.choice is not None:
            self._flags = self._by_name(frame.column(mapping.choice, "choice", self._is_known))
        elif isinstance(mapping.chosen, str) and mapping.rows == "option":
            ticks = TickReader(frame)
            self._flags = ticks.read(mapping.chosen).flags
            self.answered = frame.in_task(ticks.filled) | (self._has_none & ticks.blank_is_no)
        else:
            raise mapping_error("Name the columns that say which concept was chosen.", "choice")

    def _is_known(self, label: str) -> bool:
        return name_key(label) in map(name_key, self._frame.mapping.choices)

    def _by_name(self, choice: Column) -> Column:
        frame, rows, task = self._frame, self._concepts.rows, self._frame.task_of_row
        concepts, keys = self._concepts.names.numbered(id_key)
        labels = {name_key(label): concept for label, concept in frame.mapping.choices.items()}

        def meaning(text: str) -> str:
            key = id_key(labels.get(name_key(text), text))
            return key if key in keys or key not in ("0", *BLANKS) else ""

        choices, meanings = choice.numbered(meaning)
        given = np.array([bool(each) for each in meanings])[choices]
        first = first_of_groups(task, given)[task]
        self.answered = first != NO_ROW
        of_task = choices[first]
        frame.report(choice, given & (choices != of_task), lambda *_: "An earlier row of the task has another choice.")
        concept_of_choice = np.array([keys.index(each) if each in keys else NO_ROW for each in meanings])
        chosen = (concept_of_choice[of_task][rows] == concepts) & self.answered[rows]
        counts, hits = (np.bincount(self._task, each, int(task.max()) + 1)[task] for each in (None, chosen))
        number = np.array([int(each) if each.isdecimal() and len(each) < 5 else 0 for each in meanings])[choices]
        is_none = (number == counts + 1) | np.array([each == NONE for each in meanings])[choices]
        unknown = given & (hits == 0) & ~(is_none & self._has_none)
        frame.report(
            choice,
            unknown & (counts == 0) & (frame.tables.design is None),
            lambda *_: "The task has a choice, but no concepts.",
        )
        frame.report(
            choice,
            unknown & (counts > 0),
            lambda text, row: (
                f"{quoted(text)} is not one of the task's {int(counts[row])} concepts. Map it to one, or to none."
            ),
        )
        return Column(np.where(chosen, CHOSEN, NOT_CHOSEN).astype(np.int8), FLAGS, choice.take(rows).origin)

    def of_kept(self, kept: Bools) -> tuple[Concepts, Column | None]:
        """The concepts of the frame's kept rows, each task's none option last, and their flags."""
        concepts, at = self._concepts, np.flatnonzero(kept[self._concepts.rows])
        firsts = first_of_groups(self._task, (kept & self._has_none)[concepts.rows])
        beside = firsts[firsts != NO_ROW]
        if not len(beside):
            return concepts.take(at), self._flags and self._flags.take(at)
        at, is_none = np.concatenate([at, beside]), np.arange(len(at) + len(beside)) >= len(at)
        both = concepts.take(at)
        names = replace(
            both.names,
            codes=np.where(is_none, len(both.names.values), both.names.codes),
            values=[*both.names.values, NONE],
        )
        both = Concepts(both.rows, names, {name: each.emptied(is_none) for name, each in both.attributes.items()})
        if self._flags is None:
            return both, None
        declined = np.bincount(self._task, self._flags.codes == CHOSEN)[self._task[at]] == 0
        flags = self._flags.take(at)
        return both, replace(flags, codes=np.where(is_none, np.where(declined, CHOSEN, NOT_CHOSEN), flags.codes))


def would_buy(frame: Frame) -> Column | None:
    if frame.mapping.would_buy is None:
        return None
    column = frame.column(frame.mapping.would_buy, "would_buy", lambda text: flag_of(text) >= 0)
    return column.convert(lambda text: "0" if id_key(text) == "2" else None)
