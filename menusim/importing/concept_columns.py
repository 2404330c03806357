"""Works out which columns of a pick-one table are attributes, of what kind, and which rows are the none option."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import InputError
from menusim.core.names import header_key, name_key, quoted, suggestion
from menusim.core.numbers import BLANKS, readings
from menusim.core.wording import listed
from menusim.importing.respondents import Interviews
from menusim.study.menu import MAX_NAME_LENGTH
from menusim.study.pick_one.study import MAX_ATTRIBUTES, MAX_LEVELS, MAX_NUMBER, Attribute
from menusim.tables.cells import Cells
from menusim.tables.table import EMPTY

NONE_NAMES = frozenset({"none", "noneofthese", "noneoption", "nochoice", "optout"})
# Text in fewer of a column's cells than this, among numbers, is a slip and not a level.
RARE_TEXT = 0.01
# So is something that happens in fewer of the tasks than this.
RARE_IN_TASKS = 0.02


def is_blank(text: str) -> bool:
    return text.casefold() in BLANKS


def is_number(text: str) -> bool:
    return readings(text) != (None, None)


def _is_nothing(text: str) -> bool:
    return is_blank(text) or header_key(text) in NONE_NAMES or readings(text).under(".") == 0


def natural_key(text: str) -> list[tuple[float, str]]:
    """Sorts '8 GB' before '16 GB'."""
    parts = re.findall(r"([0-9]{1,15}(?:\.[0-9]+)?)|([^0-9]+)", name_key(text))
    return [(float(number), "") if number else (np.inf, words) for number, words in parts]


class ConceptColumns:
    """Call `discover` or `expect` once, and then read the fields."""

    def __init__(self, cells: Cells, interviews: Interviews) -> None:
        self.cells, self._table, self._interviews = cells, cells.table, interviews
        (self.concept_column,) = cells.table.require("concept")
        self.concept_of_row, self.concept_names = cells.labels(self.concept_column, required=True)
        self.candidates: list[int] = []
        self.attributes: list[Attribute] = []
        self.values: list[Floats] = []  # [attribute][row]
        self.variables: list[int] = []
        self.is_none = np.array([header_key(name) in NONE_NAMES for name in self.concept_names])[self.concept_of_row]
        self.notes: list[str] = []
        self._labelled: dict[int, tuple[Ints, list[str]]] = {}

    def discover(self, levels: Mapping[str, Sequence[str]], variables: Sequence[str] | None) -> None:
        table = self._table
        orders = dict(zip(table.require(*levels), levels.values(), strict=True))
        described = table.require(*variables or ())
        self._take_none_column()
        named = [column for column in self.candidates if table.header[column] and column not in described]
        named = [column for column in named if not self._is_variable_with_slips(column)]
        if len(varying := [column for column in named if self._tasks_where_differing(column).any()]) > MAX_ATTRIBUTES:
            raise InputError(table.header_problem(f"There are more than {MAX_ATTRIBUTES} attributes. Remove some."))
        partly_shown = [column for column in named if column not in varying and self._is_partly_shown(column)]
        self._find_none(varying + partly_shown, zeros_count=True)
        columns = sorted(varying + partly_shown)
        if not columns or self.is_none.all():
            message = "No column differs between the concepts of a task. Add a column for each attribute."
            raise InputError(table.header_problem(message))
        for column in columns:
            table.find(table.header[column])  # refuses a repeated name
            self._add(column, self._attribute(column, orders.get(column)))
            self._note_stray_blanks(column, self.values[-1])
        others = [column for column in self.candidates if column not in columns]
        self.variables = others if variables is None else described
        if unused := [quoted(table.header[column]) for column in others if column not in self.variables]:
            self.notes.append(f"Left out, because it never differs within a task: column {listed(unused)}.")

    def expect(self, attributes: Sequence[Attribute], none_option: bool) -> None:
        columns = self._table.require(*(each.name for each in attributes))
        self._take_none_column()
        self._find_none(columns, zeros_count=none_option)
        if not none_option:
            message = "This is a none option, and the fitted study had none. Remove the row."
            self.cells.report(self.is_none, [self.concept_column], lambda *_: message)
        for column, attribute in zip(columns, attributes, strict=True):
            self._add(column, attribute)
        self.variables = [column for column in self.candidates if column not in columns]

    def differs_in_most_tasks(self, column: int) -> bool:
        return bool(self._tasks_where_differing(column).mean() > 0.2)

    def _labels(self, column: int) -> tuple[Ints, list[str]]:
        if column not in self._labelled:
            positions, texts = self.cells.labels(column)
            self._labelled[column] = positions.astype(np.int32), texts
        return self._labelled[column]

    def _where(self, column: int, test: Callable[[str], bool]) -> Bools:
        positions, texts = self._labels(column)
        return np.asarray(np.array([test(text) for text in texts])[positions])

    def _tasks_where_differing(self, column: int) -> Bools:
        """[task]: whether the cells that are not empty disagree."""
        positions, texts = self._labels(column)
        keys: dict[str, int] = {}
        meanings = np.array([keys.setdefault(name_key(text), len(keys)) for text in texts])[positions]
        given, task = self._table.codes[:, column] != EMPTY, self._interviews.task_of_row
        one_of_task = np.zeros(len(self._interviews.task_ids), dtype=meanings.dtype)
        one_of_task[task[given]] = meanings[given]
        return np.asarray(np.bincount(task, given & (meanings != one_of_task[task])) > 0)

    def _is_variable_with_slips(self, column: int) -> bool:
        """Respondents differ, and nearly all keep one value. A rare feature is the same for most respondents."""
        if not 0 < self._tasks_where_differing(column).mean() < RARE_IN_TASKS:
            return False
        person, positions = self._interviews.respondent_of_row, self._labels(column)[0]
        given = self._table.codes[:, column] != EMPTY
        own = np.zeros(len(self._interviews.respondent_ids), dtype=positions.dtype)
        own[person[given]] = positions[given]
        steady = np.bincount(person, given & (positions != own[person])) == 0
        return bool(steady.mean() > 0.8 and np.ptp(own[steady]) > 0)

    def _note_stray_blanks(self, column: int, values: Floats) -> None:
        task, blank = self._interviews.task_of_row, np.isnan(values) & ~self.is_none
        uneven = (np.bincount(task, blank) > 0) & (np.bincount(task, ~blank & ~self.is_none) > 0)
        if 0 < uneven.mean() < RARE_IN_TASKS:
            rows = [str(row) for row in self._table.row_numbers[blank & uneven[task]]]
            self.notes.append(
                f"{quoted(self._table.header[column])} has no value in row {listed(rows)}. That is read as not shown: "
                "fill it in if it was."
            )

    def _is_partly_shown(self, column: int) -> bool:
        """Whether it belongs to some concepts only, as opposed to being a fact that is written once."""
        interviews, given = self._interviews, self._table.codes[:, column] != EMPTY
        if given.all() or not given.any():
            return False
        task, person = interviews.task_of_row, interviews.respondent_of_row
        positions = self._labels(column)[0]
        one_of_person = np.zeros(len(interviews.respondent_ids), dtype=positions.dtype)
        one_of_person[person[given]] = positions[given]
        counts, sizes = np.bincount(task, given), np.bincount(task)
        if (positions != one_of_person[person])[given].any():
            return bool(((counts > 0) & (counts < sizes)).any())
        # A tick: one text, on any of a task's rows.
        on_first_rows = given[interviews.first_row_of_task].sum() == given.sum()
        return len(self._labels(column)[1]) == 2 and not on_first_rows and np.ptp(counts - sizes) > 0

    def _take_none_column(self) -> None:
        for column in [each for each in self.candidates if header_key(self._table.header[each]) in NONE_NAMES]:
            self.is_none |= self.cells.flags([column])[:, 0] == 1
            self.candidates.remove(column)

    def _find_none(self, columns: Sequence[int], zeros_count: bool) -> None:
        """A concept with no attributes is the none option. So is one of zeros, if it is a fixture of the tasks."""
        if self.is_none.any():
            return
        task, concept = self._interviews.task_of_row, self.concept_of_row
        blank, nothing = np.ones((2, len(task)), dtype=bool)
        for column in columns:
            blank &= self._where(column, is_blank)
            nothing &= self._where(column, _is_nothing)
        in_task, uses = np.bincount(task, nothing), np.bincount(concept)
        fixture = (np.bincount(concept, nothing) == uses) & (2 * uses >= len(in_task))
        if zeros_count and (fixture.sum() == 1 or (in_task == 1).all()):
            self.is_none = fixture[concept] if fixture.sum() == 1 else nothing
        elif np.bincount(task, blank).max() == 1:
            self.is_none = blank
        if self.is_none.any():
            names = listed([quoted(self.concept_names[each]) for each in np.unique(concept[self.is_none])], 3)
            self.notes.append(f"Concept {names} has no attributes, or only zeros, and is read as the none option.")

    def _attribute(self, column: int, order: Sequence[str] | None) -> Attribute:
        name, (positions, texts) = self._table.header[column], self._labels(column)
        counts = np.bincount(positions[~self.is_none], minlength=len(texts))
        used = {text: count for text, count in zip(texts, counts.tolist(), strict=True) if count and text}
        numbers = {text for text in used if is_number(text)}
        words = {text: count for text, count in used.items() if text not in numbers and not is_blank(text)}
        mostly_numbers = len(numbers) > MAX_LEVELS or sum(words.values()) < RARE_TEXT * sum(used.values())
        if order is None and len(numbers) > 1 and mostly_numbers:
            return Attribute(name)
        spellings: dict[str, str] = {}
        for text in [*(order or ()), *sorted(used, key=used.__getitem__, reverse=True)]:
            spellings.setdefault(name_key(text), text)
        if len(spellings) > MAX_LEVELS or any(len(text) > 5 * MAX_NAME_LENGTH for text in (name, *used)):
            message = f"An attribute has at most {MAX_LEVELS} levels of {5 * MAX_NAME_LENGTH:,} characters each."
            raise InputError(self._table.header_problem(f"{message} Remove the column, or merge levels.", column))
        if not spellings:
            raise InputError(self._table.header_problem("Only the none option has this. Remove the column.", column))
        listed_first = len({name_key(text) for text in order or ()})
        levels = list(spellings.values())
        return Attribute(name, (*levels[:listed_first], *sorted(levels[listed_first:], key=natural_key)))

    def _add(self, column: int, attribute: Attribute) -> None:
        self.attributes.append(attribute)
        if attribute.numeric:
            self.values.append(self.cells.numbers([column], MAX_NUMBER, signed=True, skip=self.is_none)[:, 0])
            return
        positions, texts = self._labels(column)
        known = {name_key(level): float(position) for position, level in enumerate(attribute.levels)} | {"": np.nan}
        values = np.array([known.get(name_key(text), -1.0) for text in texts])[positions]
        self.cells.report(
            (values < 0) & ~self.is_none,
            [column],
            lambda text, _: f"{quoted(text)} is not a level of the fitted study.{suggestion(text, attribute.levels)}",
        )
        self.values.append(values)
