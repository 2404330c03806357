"""Reads a pick-one study's tasks from the columns of its concepts."""

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import InputError
from menusim.core.names import quoted
from menusim.core.numbers import DecimalMark
from menusim.core.wording import listed
from menusim.importing.answers import CHOSEN
from menusim.importing.columns import Column, first_of_groups, places_in_groups
from menusim.importing.findings import Findings
from menusim.importing.interviews import Interviews, tasks_of
from menusim.importing.pick_one.attribute_columns import stray_blanks, values_of
from menusim.importing.pick_one.attributes import AttributeColumns
from menusim.importing.pick_one.choices import ChosenConcepts
from menusim.importing.pick_one.never_chosen import never_chosen_note
from menusim.study.pick_one.study import MAX_CONCEPTS, MAX_VALUES, NO_CONCEPT, NOT_ASKED, PickOneTasks
from menusim.tables.cells import BLANK_FLAG


def pick_one_tasks(
    interviews: Interviews,
    answers: ChosenConcepts,
    attributes: AttributeColumns,
    findings: Findings,
    mark: DecimalMark | None,
) -> PickOneTasks:
    """Raises `InputError` with every problem that has been found."""
    names, is_none, task_of_row = answers.concepts.names, attributes.is_none, interviews.task_of_row
    are_sound = not findings.problems
    of_rows = _values(interviews, attributes, findings, mark)
    _check_concepts(interviews, findings, names, is_none, must_choose=bool(answers.chosen and not answers.would_buy))
    flags = np.zeros(len(names), dtype=bool) if answers.chosen is None else answers.chosen.codes == CHOSEN
    # A choice that could not be read has been reported, and would now look like no choice.
    if answers.chosen is not None and are_sound:
        _check_choices(interviews, findings, answers.chosen, flags)
        notes = (
            never_chosen_note(each.name, column, flags, task_of_row) for each, column in attributes.columns.items()
        )
        findings.notes += filter(None, notes)
    would_buy = _second_answers(interviews, findings, answers.would_buy, is_none)
    tasks = tasks_of(interviews, findings, mark)
    findings.check()

    rows = np.flatnonzero(~is_none)
    places = (task_of_row[rows], places_in_groups(task_of_row[rows]))
    shape = (interviews.task_count, int(places[1].max()) + 1)
    if shape[0] * shape[1] * len(of_rows) > MAX_VALUES:
        message = f"Tasks times concepts times attributes is over {MAX_VALUES:,}. Import fewer respondents."
        raise InputError(names.header_problem(message))
    values = np.full((*shape, len(of_rows)), np.nan)
    for index, each in enumerate(of_rows):
        values[..., index][places] = each[rows]
    concepts, none = np.full(shape, NO_CONCEPT, dtype=np.int32), np.full(shape[0], NO_CONCEPT, dtype=np.int32)
    concepts[places] = names.labels[0][rows]
    none[task_of_row[is_none]] = names.labels[0][is_none]
    chosen = np.zeros(shape, dtype=bool)
    chosen[places] = flags[rows]
    return PickOneTasks(**vars(tasks), values=values, concepts=concepts, none=none, chosen=chosen, would_buy=would_buy)


def _values(
    interviews: Interviews, attributes: AttributeColumns, findings: Findings, mark: DecimalMark | None
) -> list[Floats]:
    found = []
    for attribute, column in attributes.columns.items():
        found.append(values_of(attribute, column, attributes.is_none, findings, mark))
        if len(strays := np.flatnonzero(stray_blanks(found[-1], attributes.is_none, interviews.task_of_row))):
            rows = dict.fromkeys(str(table.row_numbers[row]) for table, row, _ in map(column.origin, strays.tolist()))
            findings.notes.append(
                f"{quoted(attribute.name)} has no value in row {listed(list(rows))}. That is read as not shown: "
                "fill it in if it was."
            )
    return found


def _report_tasks(interviews: Interviews, findings: Findings, column: Column, bad: Bools, message: str) -> None:
    """Once for each bad task, at its first row. `message` completes a sentence about the task."""
    rows = np.zeros(len(column), dtype=bool)
    rows[interviews.first_row_of_task[bad]] = True
    findings.report(column, rows, lambda _, row: f"In {interviews.describe(row)}, {message}")


def _check_concepts(
    interviews: Interviews, findings: Findings, names: Column, is_none: Bools, must_choose: bool
) -> None:
    task, (concept, texts) = interviews.task_of_row, names.labels
    findings.report(names, names.blank, lambda *_: "The cell is empty. Fill it in, or remove the row.")
    pairs = np.unique(task * len(texts) + concept, return_inverse=True)[1]
    earlier = first_of_groups(pairs)[pairs]
    if (repeats := earlier != np.arange(len(task))).any():
        findings.report(
            names, repeats, lambda text, row: interviews.repeat_message(f"concept {quoted(text)}", row, earlier[row])
        )
        findings.check()
    sizes, nones = np.bincount(task), np.bincount(task, is_none)
    for bad, message in (
        (sizes > MAX_CONCEPTS, f"there are more than {MAX_CONCEPTS} concepts. Give each task its own number."),
        (nones > 1, "more than one concept has no attributes. Keep one as the none option."),
        ((sizes == nones) | (must_choose & (sizes < 2)), "there is nothing to choose between. Add its other concepts."),
    ):
        _report_tasks(interviews, findings, names, bad, message)


def _check_choices(interviews: Interviews, findings: Findings, column: Column, chosen: Bools) -> None:
    counts = np.bincount(interviews.task_of_row, chosen)
    remedy = "Mark one with 1, or remove the task. If 'none of these' was an answer, add a concept named none."
    _report_tasks(interviews, findings, column, counts == 0, f"no concept is chosen. {remedy}")
    message = "more than one concept is chosen. Keep one, or remove the task."
    _report_tasks(interviews, findings, column, counts > 1, message)


def _second_answers(interviews: Interviews, findings: Findings, column: Column | None, is_none: Bools) -> Ints:
    """A yes on any row of a task counts, so the column may repeat the answer or mark the chosen concept."""
    if column is None:
        return np.full(interviews.task_count, NOT_ASKED, np.int8)
    with findings.cells([column]) as cells:
        flags, task = cells.flags([0])[:, 0], interviews.task_of_row
    asked, yes, has_none = (np.bincount(task, each) > 0 for each in (flags != BLANK_FLAG, flags == 1, is_none))
    for bad, message in (
        (asked & has_none, "there is both a none option and a second question. Remove one of them."),
        (~asked & (np.bincount(task) < 2), "there is nothing to choose between. Remove it."),
    ):
        _report_tasks(interviews, findings, column, bad, message)
    return np.where(asked, yes, NOT_ASKED).astype(np.int8)
