"""Decides which interviews and tasks go into the study, and counts the others."""

from collections.abc import Mapping, Sequence

import numpy as np

from menusim.core.arrays import Bools
from menusim.core.errors import InputError
from menusim.core.names import name_key, quoted
from menusim.core.wording import counted
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame
from menusim.tables.cells import flag_of


def finished_rows(frame: Frame, findings: Findings) -> Bools:
    if frame.mapping.finished is None:
        return np.ones(len(frame), dtype=bool)
    return _has_one_of(frame, findings, frame.mapping.finished, "finished", frame.mapping.finished_values)


def kept_rows(frame: Frame, findings: Findings, unusable: Mapping[str, Bools]) -> Bools:
    """[row]. `unusable` has the rows of tasks that tell nothing, by a word for them such as "unanswered"."""
    wanted = _wanted_interviews(frame, findings)
    kept, table, people = wanted.copy(), frame.table, frame.respondent.numbered()[0]

    for kind, rows in unusable.items():
        if (skipped := kept & rows).any():
            kept &= ~rows
            gone = len(np.setdiff1d(people[skipped], people[kept]))
            ending = f", and with them {counted(gone, 'respondent')} who had no other" if gone else ""
            findings.notes.append(
                f"Left out {counted(len(np.unique(frame.task_of_row[skipped])), f'{kind} task')}{ending}."
            )
            findings.count_rows(
                table, frame.source_rows[skipped], f"{kind} tasks", unit="task" if frame.repeats > 1 else "row"
            )
    findings.confirm(kept)
    if not kept.any():
        why = "No task has an answer" if wanted.any() else "Every interview is unfinished or left out"
        raise InputError(table.problem(f"{why}. Check the columns that the mapping names."))
    return kept


def _wanted_interviews(frame: Frame, findings: Findings) -> Bools:
    wanted = np.ones(len(frame), dtype=bool)
    reasons = [(~(finished_rows(frame, findings) | frame.mapping.keep_unfinished), "unfinished interview", "")]
    for name, values in frame.mapping.leave_out.items():
        texts = (values,) if isinstance(values, str) else values
        whose = f" whose {quoted(name)} is {' or '.join(map(quoted, texts)) or 'yes'}"
        reasons.append((_has_one_of(frame, findings, name, "leave_out", texts), "interview", whose))
    for marked, noun, whose in reasons:
        rows = np.flatnonzero(wanted & marked)
        if len(rows):
            findings.notes.append(f"Left out {counted(len(frame.respondent.take(rows).numbered()[1]), noun)}{whose}.")
            findings.count_rows(frame.table, np.unique(frame.source_rows[rows]), f"{noun}s{whose}")
            wanted &= ~marked
        elif whose:
            findings.notes.append(f"There is no further interview{whose} to leave out.")
    return wanted


def _has_one_of(frame: Frame, findings: Findings, name: str, field: str, values: Sequence[str]) -> Bools:
    """[row]: whether the respondent has one of the values on any row. With none given, a yes counts."""
    keys = set(map(name_key, values))

    def matches(text: str) -> bool:
        return name_key(text) in keys if keys else flag_of(text) == 1

    people = frame.respondent.numbered()[0]
    found = findings.use(frame.about_respondent(name, field, matches)).lookup(matches, bool)
    return np.asarray((np.bincount(people, found) > 0)[people])
