"""Groups rows by respondent and task, and reads what both kinds of study know of those."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import InputError
from menusim.core.names import header_key, quoted
from menusim.core.numbers import BLANKS, DecimalMark
from menusim.importing.columns import Column, differs_in_groups, first_of_groups
from menusim.importing.findings import Findings
from menusim.importing.interview_columns import InterviewColumns
from menusim.study.study import Respondents, Tasks
from menusim.tables.cells import BLANK_FLAG

MAX_RESPONDENTS = 200_000
MAX_ID_LENGTH = 200
ESTIMATION_SAMPLES = frozenset({"", "estimation", "train", "training", "main"})


@dataclass(frozen=True, eq=False)
class Interviews:
    """Respondents and their tasks keep their order of first appearance."""

    columns: InterviewColumns
    respondent_of_row: Ints
    task_of_row: Ints
    first_row_of_task: Ints

    @property
    def task_count(self) -> int:
        return len(self.first_row_of_task)

    @property
    def row_numbers(self) -> Ints:
        """Each task's first row in the responses file."""
        return self.columns.row_numbers[self.first_row_of_task]

    def describe(self, row: int) -> str:
        return f"task {quoted(self.columns.task.text(row))} of respondent {quoted(self.columns.respondent.text(row))}"

    def repeat_message(self, what: str, row: int, earlier: int) -> str:
        """`what` is empty if the task itself is repeated."""
        repeated = f"{what} in {self.describe(row)}" if what else self.describe(row)
        remedy = "give each task its own number" if self.columns.task.sources else "add a column 'task'"
        return f"This repeats {repeated}, from row {self.columns.row_numbers[earlier]}. Remove one row, or {remedy}."


def interviews_in(columns: InterviewColumns, findings: Findings) -> Interviews:
    for ids in (columns.respondent, columns.task):
        if ids.blank.all():
            raise InputError(ids.header_problem("The column is empty. Fill it in, or remove it."))
        findings.report(ids, ids.blank, lambda *_: "The cell is empty. Fill it in, or remove the row.")
        too_long = ids.lookup(lambda text: len(text) > MAX_ID_LENGTH, bool)
        findings.report(ids, too_long, lambda *_: f"The id is over {MAX_ID_LENGTH} characters. Shorten it.")
    (people, names), (labels, task_names) = columns.respondent.labels, columns.task.labels
    if len(names) > MAX_RESPONDENTS:
        message = f"There are more than {MAX_RESPONDENTS:,} respondents. Import a sample of them."
        raise InputError(columns.respondent.header_problem(message))
    people = people.astype(np.intp)
    _, first_rows, pair_of_row = np.unique(people * len(task_names) + labels, return_index=True, return_inverse=True)
    order = np.lexsort((first_rows, people[first_rows]))
    return Interviews(columns, people, np.argsort(order)[pair_of_row], first_rows[order])


def tasks_of(interviews: Interviews, findings: Findings, mark: DecimalMark | None) -> Tasks:
    columns, firsts = interviews.columns, interviews.first_row_of_task
    holdout, seconds = np.zeros(len(firsts), dtype=bool), np.full(len(firsts), np.nan)
    if columns.holdout_task is not None:
        with findings.cells([columns.holdout_task]) as cells:
            flags = cells.flags([0])[:, 0]
        values = np.where(flags == BLANK_FLAG, np.nan, flags)
        holdout = _one_each(interviews, findings, "task", columns.holdout_task, values) == 1
    if columns.seconds is not None:
        with findings.cells([columns.seconds], mark) as cells:
            seconds = _one_each(interviews, findings, "task", columns.seconds, cells.numbers([0])[:, 0])
    labels, names = columns.task.labels
    return Tasks(
        interviews.respondent_of_row[firsts], tuple(names[at] for at in labels[firsts].tolist()), holdout, seconds
    )


def respondents_of(
    interviews: Interviews, findings: Findings, variables: dict[str, Column], mark: DecimalMark | None
) -> Respondents:
    return Respondents(
        tuple(interviews.columns.respondent.labels[1]),
        _holdouts(interviews, findings),
        _weights(interviews, findings, mark),
        _variables(interviews, findings, variables),
    )


def _holdouts(interviews: Interviews, findings: Findings) -> Bools:
    if (column := interviews.columns.sample) is None:
        return np.zeros(interviews.respondent_of_row.max() + 1, dtype=bool)
    if others := [label for label in column.distinct() if header_key(label) not in {"holdout", *ESTIMATION_SAMPLES}]:
        findings.notes.append(
            f"Respondents whose 'sample' is {', '.join(map(quoted, others[:5]))} will be fitted. "
            "Only 'holdout' keeps a respondent out of the fit."
        )
    flags = column.lookup(lambda label: header_key(label) == "holdout" if header_key(label) else np.nan, float)
    return np.asarray(_one_each(interviews, findings, "respondent", column, flags) == 1)


def _weights(interviews: Interviews, findings: Findings, mark: DecimalMark | None) -> Floats:
    column, people = interviews.columns.weight, interviews.respondent_of_row
    if column is None or column.blank.all():
        findings.leave_out(column.sources if column else (), "empty")
        return np.ones(people.max() + 1)
    with findings.cells([column], mark) as cells:
        weights = _one_each(interviews, findings, "respondent", column, cells.numbers([0])[:, 0])
    first_rows = np.diff(np.maximum.accumulate(people), prepend=-1) > 0
    findings.report(
        column,
        first_rows & np.isnan(weights)[people],
        lambda *_: "The respondent has no weight. Enter one: 1 is an average weight.",
    )
    if not weights.any():
        findings.problems.append(column.header_problem("Every weight is 0. Remove the column."))
    return weights


def _variables(interviews: Interviews, findings: Findings, columns: dict[str, Column]) -> dict[str, tuple[str, ...]]:
    variables, varying, people = {}, [], interviews.respondent_of_row
    for name, column in columns.items():
        positions, labels = column.labels
        if labels == [""]:
            continue
        spellings: dict[str, int] = {}
        values = np.array([spellings.setdefault(each.casefold(), at) for at, each in enumerate(labels)])[positions]
        # NA is an answer only where the respondent has no other.
        given = np.array([label.casefold() not in BLANKS for label in labels])[positions]
        given |= ~column.blank & (np.bincount(people, given) == 0)[people]
        if differs_in_groups(values, given, people).any():
            varying.append(quoted(name))
            findings.leave_out(column.sources.keys() - findings.uses.keys(), "a respondent has more than one value")
        else:
            firsts = first_of_groups(people, given).tolist()
            variables[name] = tuple("" if row < 0 else labels[values[row]] for row in firsts)
            findings.use(column)
    if varying:
        findings.notes.append(
            f"Left out, because a respondent has more than one value there: column {', '.join(varying)}. "
            "If it describes what a task showed, name it in the mapping's 'features', 'attributes' or 'shown'."
        )
    return variables


def _one_each(
    interviews: Interviews, findings: Findings, unit: Literal["task", "respondent"], column: Column, values: Floats
) -> Floats:
    """The value of each task or respondent. It may be written on any of their rows, but they must agree."""
    groups, given = interviews.task_of_row if unit == "task" else interviews.respondent_of_row, ~np.isnan(values)
    findings.report(
        column,
        differs_in_groups(values, given, groups),
        lambda text, _: f"{quoted(text)} differs from an earlier row of the same {unit}. Give a {unit} one value.",
    )
    return np.asarray(np.append(values, np.nan)[first_of_groups(groups, given)])
