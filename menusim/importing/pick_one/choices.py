"""Finds which concept was chosen in each task of a pick-one study's export."""

from dataclasses import dataclass, replace

import numpy as np

from menusim.core.arrays import Bools, Ints
from menusim.core.errors import InputError
from menusim.core.names import id_key, name_key, quoted
from menusim.core.numbers import BLANKS
from menusim.core.wording import counted
from menusim.importing.answers import CHOSEN, FLAGS, NOT_CHOSEN, is_flag, ticks_in
from menusim.importing.columns import NO_ROW, Column, first_of_groups
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame
from menusim.importing.kept_rows import kept_rows
from menusim.importing.mapping import mapping_error
from menusim.importing.pick_one.concepts import Concepts
from menusim.importing.spellings import in_one_spelling
from menusim.tables.cells import flag_of

NONE = "none"


@dataclass(frozen=True, eq=False)
class ChosenConcepts:
    """The concepts that go into the study, with the none options that the mapping adds last."""

    concepts: Concepts
    chosen: Column | None  # of FLAGS
    would_buy: Column | None


def chosen_concepts(frame: Frame, findings: Findings, concepts: Concepts, answers: bool) -> ChosenConcepts:
    """Without `answers`, the choices are not read and need not be there."""
    mapping, task = frame.mapping, frame.task_of_row[concepts.rows]
    if isinstance(mapping.none, str):
        has_none = frame.in_task(findings.use(frame.column(mapping.none, "none", is_flag)).lookup(flag_of) == 1)
    else:
        has_none = np.full(len(frame), mapping.none)
    flags, answered = _choices(frame, findings, concepts, has_none) if answers else (None, np.ones(len(frame), bool))
    would_buy = _would_buy(frame, findings) if answers else None

    def in_task(counts: Bools | None) -> Ints:
        return np.bincount(task, counts, int(frame.task_of_row.max()) + 1)[frame.task_of_row].astype(np.intp)

    # A design's missing screen is a fault of its own.
    unusable = {"unanswered": ~answered, "blank": (in_task(None) == 0) & (frame.tables.design is None)}
    forced = (in_task(concepts.available) + has_none < 2) & (in_task(~concepts.available) > 0)
    if flags is not None and would_buy is None:
        unusable["single-option"] = forced & (in_task(~concepts.available & (flags.codes == CHOSEN)) == 0)
    kept = kept_rows(frame, findings, unusable)
    if (hidden := kept[concepts.rows] & ~concepts.available).any():
        findings.notes.append(f"Left {counted(hidden.sum(), 'concept')} out of tasks, as not on offer.")
        if mapping.rows == "option":
            findings.count_rows(frame.table, concepts.rows[hidden], "concepts that were not on offer")
        if flags is not None:
            message = "This concept was chosen, but is marked as not on offer. Correct one of the two."
            findings.report(flags, hidden & (flags.codes == CHOSEN), lambda *_: message)
    at = np.flatnonzero(kept[concepts.rows] & concepts.available)
    if not len(at):
        findings.check()
        raise InputError(frame.table.problem("No task shows a concept. Check the columns that the mapping names."))
    concepts = replace(concepts, names=in_one_spelling(concepts.names, findings))
    concepts, flags = _with_none_options(concepts.take(at), flags and flags.take(at), task[at], has_none)
    return ChosenConcepts(concepts, flags, would_buy and would_buy.take(concepts.rows))


def _choices(frame: Frame, findings: Findings, concepts: Concepts, has_none: Bools) -> tuple[Column, Bools]:
    """Each concept's flag, and the frame's rows whose task was answered."""
    mapping = frame.mapping
    if mapping.choice is not None:
        known = set(map(name_key, mapping.choices))
        choice = findings.use(frame.column(mapping.choice, "choice", lambda label: name_key(label) in known))
        return _by_name(frame, findings, concepts, choice, has_none)
    if not isinstance(mapping.chosen, str) or mapping.rows != "option":
        raise mapping_error("Name the columns that say which concept was chosen.", "choice")
    ticks = ticks_in(frame, findings, mapping.chosen)
    return ticks.flags, frame.in_task(ticks.filled) | (has_none & (not ticks.has_noes))


def _by_name(
    frame: Frame, findings: Findings, concepts: Concepts, choice: Column, has_none: Bools
) -> tuple[Column, Bools]:
    rows, task = concepts.rows, frame.task_of_row
    positions, keys = concepts.names.numbered(id_key)
    labels = {name_key(label): concept for label, concept in frame.mapping.choices.items()}

    def meaning(text: str) -> str:
        key = id_key(labels.get(name_key(text), text))
        return key if key in keys or key not in ("0", *BLANKS) else ""

    choices, meanings = choice.numbered(meaning)
    given = np.array([bool(each) for each in meanings])[choices]
    first = first_of_groups(task, given)[task]
    answered, of_task = first != NO_ROW, choices[first]
    findings.suspect(choice, given & (choices != of_task), lambda *_: "An earlier row of the task has another choice.")
    concept_of_choice = np.array([keys.index(each) if each in keys else NO_ROW for each in meanings])
    chosen = (concept_of_choice[of_task][rows] == positions) & answered[rows]
    counts, hits = (np.bincount(task[rows], each, int(task.max()) + 1)[task] for each in (None, chosen))
    number = np.array([int(each) if each.isdecimal() and len(each) < 5 else 0 for each in meanings])[choices]
    is_after_last = (number == counts + 1) | (number == counts.max() + 1)
    is_none = is_after_last | np.array([each == NONE for each in meanings])[choices]

    def message(text: str, row: int) -> str:
        start = f"{quoted(text)} is not one of the task's {int(counts[row])} concepts"
        if is_none[row]:
            return f"{start}, and the tasks had no none option. Correct it or empty it, or set the mapping's 'none'."
        return f"{start}. Correct it or empty it, or say in the mapping's 'choices' what it means."

    findings.suspect(choice, given & (hits == 0) & (counts > 0) & ~(is_none & has_none), message)
    return Column(np.where(chosen, CHOSEN, NOT_CHOSEN).astype(np.int8), FLAGS, choice.take(rows).origin), answered


def _with_none_options(
    concepts: Concepts, flags: Column | None, task: Ints, has_none: Bools
) -> tuple[Concepts, Column | None]:
    firsts = first_of_groups(task, has_none[concepts.rows])
    beside = firsts[firsts != NO_ROW]
    if not len(beside):
        return concepts, flags
    at = np.concatenate([np.arange(len(task)), beside])
    both, is_none = concepts.take(at), np.arange(len(at)) >= len(task)
    names = both.names.with_text(NONE, is_none)
    both = replace(
        both, names=names, attributes={name: each.emptied(is_none) for name, each in both.attributes.items()}
    )
    if flags is None:
        return both, None
    declined = np.bincount(task, flags.codes == CHOSEN)[task[at]] == 0
    flags = flags.take(at)
    return both, replace(flags, codes=np.where(is_none, np.where(declined, CHOSEN, NOT_CHOSEN), flags.codes))


def _would_buy(frame: Frame, findings: Findings) -> Column | None:
    """With 1 and 0 in place of the codes 1 and 2."""
    mapping = frame.mapping
    if mapping.would_buy is None:
        return None
    column = findings.use(frame.column(mapping.would_buy, "would_buy", is_flag))
    if "2" not in map(id_key, column.distinct()) and mapping.would_buy_yes == "1":
        return column
    yes, no = ("1", "2") if mapping.would_buy_yes == "1" else ("2", "1")
    findings.notes.append(f"In the second question, {yes} is read as would buy and {no} as would not.")
    return column.convert(lambda text: {yes: "1", no: "0"}.get(id_key(text)))
