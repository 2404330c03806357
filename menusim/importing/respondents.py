"""The columns that every layout of responses shares: who answered, which task, and what describes them."""

import numpy as np

from menusim.core.arrays import Array, Bools, Floats, Ints
from menusim.core.names import header_key, quoted
from menusim.study.study import Respondents
from menusim.tables.cells import BLANK_FLAG, Cells

SHARED_COLUMNS = ("respondent", "task", "sample", "holdout_task", "weight", "seconds")
MAX_RESPONDENTS = 200_000
MAX_ID_LENGTH = 200
ESTIMATION_SAMPLES = frozenset({"", "estimation", "train", "training", "main"})


class Interviews:
    """Groups a table's rows by respondent and task. Both keep their order of first appearance."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self.table = cells, cells.table
        self.notes: list[str] = []
        respondent_column, self.task_column = self.table.require("respondent", "task")
        self.respondent_of_row, self.respondent_ids = self._ids(respondent_column)
        if len(self.respondent_ids) > MAX_RESPONDENTS:
            message = f"There are more than {MAX_RESPONDENTS:,} respondents. Import a sample of them."
            cells.problems.append(self.table.problem(message, column=respondent_column))
        label_of_row, labels = self._ids(self.task_column)
        pairs = self.respondent_of_row * len(labels) + label_of_row
        _, first_rows, pair_of_row = np.unique(pairs, return_index=True, return_inverse=True)
        order = np.lexsort((first_rows, self.respondent_of_row[first_rows]))
        self.first_row_of_task: Ints = first_rows[order]
        self.task_of_row: Ints = np.argsort(order)[pair_of_row]
        self.respondent_of_task: Ints = self.respondent_of_row[self.first_row_of_task]
        self.task_ids = tuple(labels[label] for label in label_of_row[self.first_row_of_task].tolist())

    def _ids(self, column: int) -> tuple[Ints, list[str]]:
        positions, ids = self.cells.labels(column, required=True)
        too_long = np.array([len(each) > MAX_ID_LENGTH for each in ids])[positions]
        self.cells.report(too_long, [column], lambda *_: f"The id is over {MAX_ID_LENGTH} characters. Shorten it.")
        return positions, ids

    def describe(self, row: int) -> str:
        respondent, task = self.respondent_ids[self.respondent_of_row[row]], self.task_ids[self.task_of_row[row]]
        return f"task {quoted(task)} of respondent {quoted(respondent)}"

    def task_holdouts(self) -> Bools:
        if (column := self.table.find("holdout_task")) is None:
            return np.zeros(len(self.task_ids), dtype=bool)
        flags = self.cells.flags([column])[:, 0]
        return np.asarray(self._one_each("task", column, np.where(flags == BLANK_FLAG, np.nan, flags)) == 1)

    def task_seconds(self) -> Floats:
        if (column := self.table.find("seconds")) is None:
            return np.full(len(self.task_ids), np.nan)
        return self._one_each("task", column, self.cells.numbers([column])[:, 0])

    def respondents(self, variable_columns: list[int]) -> Respondents:
        return Respondents(
            tuple(self.respondent_ids), self._holdouts(), self._weights(), self._variables(variable_columns)
        )

    def _holdouts(self) -> Bools:
        if (column := self.table.find("sample")) is None:
            return np.zeros(len(self.respondent_ids), dtype=bool)
        positions, labels = self.cells.labels(column)
        keys = [header_key(label) for label in labels]
        if others := [
            label for label, key in zip(labels, keys, strict=True) if key not in {"holdout", *ESTIMATION_SAMPLES}
        ]:
            self.notes.append(
                f"Respondents whose 'sample' is {', '.join(map(quoted, others[:5]))} will be fitted. "
                "Only 'holdout' keeps a respondent out of the fit."
            )
        flags = np.array([key == "holdout" if key else np.nan for key in keys], dtype=float)
        return np.asarray(self._one_each("respondent", column, flags[positions]) == 1)

    def _weights(self) -> Floats:
        column = self.table.find("weight")
        if column is None or not self.table.codes[:, column].any():
            return np.ones(len(self.respondent_ids))
        weights = self._one_each("respondent", column, self.cells.numbers([column])[:, 0])
        first_rows = np.diff(np.maximum.accumulate(self.respondent_of_row), prepend=-1) > 0
        self.cells.report(
            first_rows & np.isnan(weights)[self.respondent_of_row],
            [column],
            lambda *_: "The respondent has no weight. Enter one: 1 is an average weight.",
        )
        if not weights.any():
            self.cells.problems.append(self.table.problem("Every weight is 0. Remove the column.", column=column))
        return weights

    def _variables(self, columns: list[int]) -> dict[str, tuple[str, ...]]:
        variables: dict[str, tuple[str, ...]] = {}
        varying = []
        for column in columns:
            name = self.table.header[column]
            positions, labels = self.cells.labels(column)
            if labels == [""]:
                continue
            if not name:
                self.notes.append(f"Column {column + 1} has no name and is left out.")
                continue
            spellings: dict[str, int] = {}
            first_spelling = np.array([spellings.setdefault(each.casefold(), at) for at, each in enumerate(labels)])
            values = np.where(self.table.codes[:, column] == 0, np.nan, first_spelling[positions])
            firsts, differs = _first_of_groups(self.respondent_of_row, values)
            if differs.any():
                varying.append(quoted(name))
            elif name in variables:
                self.cells.problems.append(self.table.header_problem("Two columns have this name. Rename one.", column))
            else:
                variables[name] = tuple("" if first != first else labels[int(first)] for first in firsts.tolist())
        if varying:
            self.notes.append(
                f"Left out, because a respondent has more than one value there: column {', '.join(varying)}."
            )
        return variables

    def _one_each(self, unit: str, column: int, values: Floats) -> Floats:
        """The value of each task or respondent. It may be written on any of their rows, but they must agree."""
        firsts, differs = _first_of_groups(self.task_of_row if unit == "task" else self.respondent_of_row, values)
        self.cells.report(
            differs,
            [column],
            lambda text, _: f"{quoted(text)} differs from an earlier row of the same {unit}. Give a {unit} one value.",
        )
        return firsts


def _first_of_groups(groups: Ints, values: Array) -> tuple[Floats, Bools]:
    """Each group's first value that is not NaN, and which rows have another one."""
    given = ~np.isnan(values)
    first_rows = np.full(groups.max() + 1, len(values))
    np.minimum.at(first_rows, groups[given], np.flatnonzero(given))
    firsts = np.append(values, np.nan)[first_rows]
    return firsts, given & (values != firsts[groups])
