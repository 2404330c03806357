"""Keeps a slip in one cell from becoming a level of its own."""

from collections.abc import Sequence
from itertools import takewhile
from statistics import median

import numpy as np

from menusim.core.names import level_key, name_key, quoted
from menusim.core.numbers import BLANKS
from menusim.core.wording import listed
from menusim.importing.columns import Column
from menusim.importing.findings import Findings
from menusim.study.pick_one.study import MAX_LEVELS

# A text is rare beside one that is this many times as common.
RARE = 10
# Shorter words, such as car and cab, are alike by chance.
SHORTEST_WORD = 4


def in_one_spelling(column: Column, findings: Findings, known: Sequence[str] = ()) -> Column:
    """Texts that differ only in punctuation become the `known` or else the commonest one, with a note."""
    counts, stated = _counts(column), set(map(name_key, known))
    if len(counts) > 2 * MAX_LEVELS or not (known or any(map(str.isalpha, "".join(counts)))):
        return column
    usual: dict[str, str] = {}
    for text in (*known, *sorted(counts, key=lambda text: (-counts[text], len(text)))):
        usual.setdefault(level_key(text), text)
    meant = {text: usual[level_key(text)] for text in counts if name_key(text) not in stated}
    changes = {text: level for text, level in meant.items() if name_key(text) != name_key(level)}
    findings.notes += [
        f"{_placed(column, text)} is read as {quoted(level)}. If it is a level of its own, rename it."
        for text, level in changes.items()
    ]
    return column.convert(changes.get) if changes else column


def check_rare_levels(column: Column, findings: Findings, known: Sequence[str] = ()) -> None:
    """Refuses a rare level that is one keystroke from a common one, and points out any other that is not `known`."""
    counts, stated = _counts(column), set(map(name_key, known))
    totals = dict.fromkeys(map(name_key, counts), 0)
    for text, count in counts.items():
        totals[name_key(text)] += count
    spellings = {name_key(text): text for text in sorted(counts, key=counts.__getitem__)}
    others = []
    for key in (key for key in totals if key not in stated and len(totals) > 1):
        alike = [other for other in totals if RARE * totals[key] <= totals[other] and is_slip(key, other)]
        if alike:
            _report_slip(column, findings, key, spellings[max(alike, key=totals.__getitem__)])
        elif RARE * totals[key] <= median(count for other, count in totals.items() if other != key):
            others.append(_placed(column, spellings[key]))
    if others:
        findings.notes.append(f"Far rarer than the other levels: {listed(others, 3)}. Correct any that is a slip.")


def _report_slip(column: Column, findings: Findings, key: str, level: str) -> None:
    rows = np.flatnonzero(column.lookup(lambda text: name_key(text) == key, bool))
    # One cell of a design is in the tasks of many respondents.
    one_for_each_cell = list({column.origin(row): row for row in rows.tolist()}.values())
    message = f"looks like a slip for {quoted(level)}. Correct it or, if it is a level of its own, rename it."
    bad = np.bincount(one_for_each_cell, minlength=len(column)) > 0
    findings.report(column, bad, lambda text, _: f"{quoted(text)} {message}")


def _counts(column: Column) -> dict[str, int]:
    positions, texts = column.labels
    pairs = zip(texts, np.bincount(positions).tolist(), strict=True)
    return {text: count for text, count in pairs if text.casefold() not in BLANKS}


def _placed(column: Column, text: str) -> str:
    positions, texts = column.labels
    table, row, at = column.origin(int(np.argmax(positions == texts.index(text))))
    in_column = "" if at is None else f", column {quoted(table.header[at])}"
    return f"{quoted(text)} ({table.file}, row {table.row_numbers[row]}{in_column})"


def _same_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def is_slip(text: str, level: str) -> bool:
    """Whether one character is added, lost or changed, or two are swapped. Plan B and 4G+ are no slips."""
    start = _same_start(text, level)
    end = _same_start(text[start:][::-1], level[start:][::-1])
    typed, meant = (each[start : len(each) - end] for each in (text, level))
    if not any(map(str.isalpha, level)) or (any(map(str.isdecimal, level)) and not (typed + meant).isalpha()):
        return False
    if len(typed) == 2 and typed == meant[::-1]:
        return True
    word = text[:start].rpartition("_")[2] + max(typed, meant, key=len) + text[len(text) - end :].partition("_")[0]
    return len(typed) <= 1 and len(meant) <= 1 and len(word) >= SHORTEST_WORD and typed != "+"
