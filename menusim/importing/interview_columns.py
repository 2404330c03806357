"""Finds the columns that both kinds of study share: who answered, which task, and what describes them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Ints
from menusim.core.errors import InputError
from menusim.core.names import header_key, name_key, quoted
from menusim.core.numbers import DecimalMark, marks_in_use, readings
from menusim.core.wording import counted, listed
from menusim.importing.columns import NO_ROW, Column, first_of_groups
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame
from menusim.importing.mapping import mapping_error
from menusim.importing.patterns import answer_patterns, numbered_tasks

SHARED_COLUMNS = ("respondent", "task", "sample", "holdout_task", "weight", "seconds")
# A study is written out in menusim's own layout, where these names have a meaning.
RESERVED = frozenset(map(header_key, (*SHARED_COLUMNS, "item", "price", "chosen", "concept", "would_buy")))
_DURATIONS = (
    re.compile(
        r"(?=\d)(?:(\d{1,4}) ?d\w*,? ?)?(?:(\d{1,4}) ?h[a-z]*,? ?)?(?:(\d{1,5}) ?m[a-z]*,? ?)?(?:(\d{1,7}) ?s[a-z]*)?",
        re.I,
    ),
    re.compile(r"()(?:(\d{1,4}):)?(\d\d?):(\d\d(?:\.\d+)?)"),
)


@dataclass(frozen=True, eq=False)
class InterviewColumns:
    """Each column has an entry for each row that is kept."""

    respondent: Column
    task: Column
    sample: Column | None
    holdout_task: Column | None
    weight: Column | None
    seconds: Column | None
    row_numbers: Ints


def interview_columns(frame: Frame, findings: Findings, rows: Ints) -> InterviewColumns:
    mapping = frame.mapping
    _leave_out_further_tasks(frame, findings)
    _account_for_demographics(frame, findings, rows)
    _count_used_rows(frame, findings, rows)
    if frame.mapping.rows == "respondent":
        _refuse_repeated_interviews(frame, findings, rows)

    def kept(column: Column) -> Column:
        return findings.use(column).take(rows)

    def about_respondent(name: str | None, field: str) -> Column | None:
        return None if name is None else kept(frame.about_respondent(name, field))

    holdout, seconds = _holdout_column(frame, findings), _seconds_column(frame)
    return InterviewColumns(
        kept(frame.respondent),
        kept(frame.task),
        about_respondent(mapping.sample, "sample"),
        holdout and kept(holdout),
        about_respondent(mapping.weight, "weight"),
        seconds and kept(seconds),
        frame.table.row_numbers[frame.source_rows[rows]],
    )


def _refuse_repeated_interviews(frame: Frame, findings: Findings, rows: Ints) -> None:
    firsts = rows[np.unique(frame.source_rows[rows], return_index=True)[1]]
    ids, numbers = frame.respondent.take(firsts), frame.table.row_numbers[frame.source_rows[firsts]]
    earlier = first_of_groups(ids.labels[0])[ids.labels[0]]
    if problems := ids.problems(
        (earlier != np.arange(len(ids))) & ~ids.blank,
        lambda _, row: f"Row {numbers[earlier[row]]} has this respondent too. Remove one row, or give it its own id.",
    ):
        raise InputError([*findings.problems, *problems])


def _count_used_rows(frame: Frame, findings: Findings, rows: Ints) -> None:
    used = frame.source_rows[np.flatnonzero(np.bincount(rows))]
    findings.count_rows(frame.table, used, "answers", used=True, unit="task" if frame.repeats > 1 else "row")


def _holdout_column(frame: Frame, findings: Findings) -> Column | None:
    mapping = frame.mapping
    flags = None if mapping.holdout_task is None else frame.column(mapping.holdout_task, "holdout_task")
    if not mapping.holdout_tasks:
        return flags
    held = set(map(name_key, mapping.holdout_tasks))
    known = set(map(name_key, frame.task.distinct()))
    if unknown := [quoted(task) for task in mapping.holdout_tasks if name_key(task) not in known]:
        message = f"No task is called {listed(unknown)}. Use the ids of tasks, such as {quoted(frame.task.text(0))}."
        raise mapping_error(message, "holdout_tasks")
    if (design := frame.tables.design) is not None and (at := design.find("holdout_task")) is not None:
        findings.uses[design, at] = "holdout_task"
    is_held = frame.task.lookup(lambda task: name_key(task) in held, bool)
    return (flags or frame.beside).with_text("1", is_held)


def _seconds_column(frame: Frame) -> Column | None:
    mapping = frame.mapping
    if mapping.seconds is None:
        return None
    column = frame.column(mapping.seconds, "seconds").convert(_duration)
    if frame.repeats > 1 and len(set(frame.names(mapping.seconds, "seconds"))) == 1:
        return column.convert(
            lambda text: (total := readings(text).under(mapping.decimal_mark or ".")) and total / frame.repeats
        )
    return column


def _duration(text: str) -> float | None:
    """The seconds in a time such as "0h 12m 5s" or "00:12:05"."""
    match = next(filter(None, (each.fullmatch(text) for each in _DURATIONS)), None)
    return match and sum(
        float(part or 0) * unit for part, unit in zip(match.groups(), (86400, 3600, 60, 1), strict=True)
    )


def _leave_out_further_tasks(frame: Frame, findings: Findings) -> None:
    """Columns that follow the mapping's patterns, for a task that it does not list."""
    mapping, table = frame.mapping, frame.table
    if not frame.task_names:
        return
    free = [name for at, name in enumerate(table.header) if not findings.has_fate((table, at))]
    further = {task for task in numbered_tasks(free, answer_patterns(mapping)).values() if task not in mapping.tasks}
    if not further:
        return
    shown = [mapping.price] if isinstance(mapping.price, str) else list((mapping.attributes or {}).values())
    tasks = numbered_tasks(free, [*answer_patterns(mapping), *shown])
    places = [(table, at) for at, name in enumerate(table.header) if tasks.get(name) in further]
    findings.leave_out(places, "of a task that the mapping's 'tasks' does not list")
    findings.notes.append(
        f"{table.file} also has columns for task {listed(sorted(further, key=int))}, which are left out. "
        "To read them, add them to the mapping's 'tasks'."
    )


def _account_for_demographics(frame: Frame, findings: Findings, rows: Ints) -> None:
    if (table := frame.tables.demographics) is None:
        return
    findings.use(frame.demographic_ids)
    found = frame.demographic_rows[rows]
    findings.count_rows(table, np.unique(found[found != NO_ROW]), "respondents", used=True)
    findings.count_rows(table, np.setdiff1d(np.arange(len(table)), found), "of nobody in the study")
    if absent := frame.respondent.take(rows[found == NO_ROW]).distinct():
        findings.notes.append(
            f"{table.file} has no row for {counted(len(absent), 'respondent')}, such as {quoted(absent[0])}."
        )


def variable_columns(frame: Frame, findings: Findings, rows: Ints, taken: Collection[str] = ()) -> dict[str, Column]:
    """The columns that may describe respondents. Call it once all others have a fate. `taken` are attributes' names."""
    named, demographics = frame.mapping.variables, frame.tables.demographics
    places = [
        (table, at)
        for table in filter(None, (frame.table, demographics))
        for at, name in enumerate(table.header)
        if name and not findings.has_fate((table, at))
    ]
    if named is None:
        places = [(table, at) for table, at in places if at not in frame.personal[table]]
    else:
        # Of two files that have a name, the one whose column has no other use is meant.
        free = {name_key(table.header[at]): (table, at) for table, at in reversed(places)}
        places = [
            free.get(name_key(name)) or next(iter(frame.about_respondent(name, "variables").sources)) for name in named
        ]
    frame.check_room(len(places), len(rows))
    variables: dict[str, Column] = {}
    for table, at in dict.fromkeys(places):
        column = frame.read(table, table.header[at], "variables")
        source_rows = frame.source_rows if table is frame.table else frame.demographic_rows
        variables[free_name(table.header[at], [*taken, *variables], "respondent")] = column.take(source_rows[rows])
    return variables


def free_name(name: str, taken: Iterable[str], kind: str) -> str:
    is_taken = header_key(name) in RESERVED or name_key(name) in map(name_key, taken)
    return f"{name} ({kind})" if is_taken else name


def decimal_mark_of(frame: Frame, amounts: Iterable[Column | None]) -> DecimalMark | None:
    """The stated one, or else the one that the columns of amounts agree on."""
    cells = {cell for column in filter(None, amounts) for cell in column.cells() if isinstance(cell, str)}
    marks = marks_in_use(map(readings, cells))
    return frame.mapping.decimal_mark or (marks.pop() if len(marks) == 1 else None)
