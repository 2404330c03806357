"""A mapping while it is being proposed."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from menusim.core.errors import InputError
from menusim.core.names import id_key, name_key, quoted
from menusim.importing import vocabulary
from menusim.importing.columns import Place, column_of, differs_in_groups
from menusim.importing.files import Tables
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame
from menusim.importing.mapping import MAX_TASKS, Mapping
from menusim.importing.origins import decisions_in
from menusim.importing.patterns import answer_patterns, numbered_tasks
from menusim.importing.pick_one.attribute_columns import attributes_among, is_blank
from menusim.importing.pick_one.choices import ChosenConcepts, chosen_concepts
from menusim.importing.pick_one.concepts import Concepts, concepts_of
from menusim.importing.proposing.families import Family
from menusim.study.menu import Menu
from menusim.tables.cells import flag_of
from menusim.tables.table import Table

SEEN_BUT_UNANSWERED = "-99"
# So few missing numbers in a count from 1 are lost columns, and not a survey's own numbering.
MOST_GAPS = 2


class _TrialFrame(Frame):
    """Nothing that a proposal reads is kept, so its ids need no pseudonyms."""

    has_personal_ids = False


class Draft:
    """With `preferred_ticks`, that pattern is taken among a menu study's rival blocks of ticks."""

    def __init__(self, tables: Tables, given: Mapping, menu: Menu | None, preferred_ticks: str | None = None) -> None:
        self.tables, self.table, self.menu, self.preferred_ticks = tables, tables.responses, menu, preferred_ticks
        self.saved, self.mapping = given, decisions_in(given)
        self.given = self.mapping.model_fields_set
        self.source: str | None = None
        self.doubts: list[str] = []
        self.guessed: set[str] = set()  # fields
        self.answer_values: list[str] = []
        self.feature_offers: dict[str, str] = {}
        self.rival_ticks: list[str] = []
        self.claimed: set[str] = set()  # columns of the responses that have a use
        self._texts = cache(lambda table, name: column_of(table, table.header.index(name)).distinct())
        self._frame = _TrialFrame(tables, Mapping(), None)

    def set(self, doubt: str | None = None, **fields: Any) -> None:
        """Leaves the given fields alone. The doubt is about the first field, and goes if that one is given."""
        if doubt and (field := next(iter(fields))) not in self.given:
            self.doubts.append(doubt)
            self.guessed.add(field)
        self.mapping = self.mapping.model_copy(update={k: v for k, v in fields.items() if k not in self.given})

    def frame(self) -> Frame:
        if self._frame.mapping != self.mapping:
            self._frame = _TrialFrame(self.tables, self.mapping, None)
        return self._frame

    def concepts(self) -> Concepts | None:
        """A pick-one study's, if the draft can read them yet."""
        with suppress(InputError):
            return self._concepts(self.frame(), Findings())
        return None

    def places(self) -> list[Place]:
        """The columns that the concepts are read from."""
        findings = Findings()
        with suppress(InputError):
            self._concepts(self.frame(), findings)
        return list(findings.uses)

    def choices(self, **changes: Any) -> ChosenConcepts | None:
        """With these changes to the draft, if it can read them."""
        with suppress(InputError):
            frame, findings = _TrialFrame(self.tables, self.mapping.model_copy(update=changes), None), Findings()
            is_answered = frame.mapping.choice is not None or frame.mapping.chosen is not None
            return chosen_concepts(frame, findings, self._concepts(frame, findings), is_answered)
        return None

    def _concepts(self, frame: Frame, findings: Findings) -> Concepts:
        concepts = concepts_of(frame, findings)
        if not len(concepts.rows):
            raise InputError("No task shows a concept.")
        if frame.mapping.rows != "option" or frame.mapping.attributes is not None:
            return concepts
        names = self.differing(self.answers())
        return replace(concepts, attributes={name: findings.use(frame.column(name, "attributes")) for name in names})

    def differing(self, names: Iterable[str]) -> list[str]:
        """Where a row is an option, those of the columns that describe options."""
        frame = self.frame()
        columns = {name: frame.column(name, "attributes") for name in names if name and self.has(name)}
        options = frame.beside if frame.mapping.option is None else frame.column(frame.mapping.option, "option")
        return attributes_among(columns, options, frame.task_of_row, frame.respondent.numbered()[0])

    def is_about_tasks(self, name: str) -> bool:
        """Whether some respondent has two values there."""
        if (who := self.find([self.mapping.respondent or ""])) is None:
            return False
        people, column = (column_of(self.table, self.table.header.index(each)) for each in (who, name))
        return bool(differs_in_groups(column.codes, ~column.lookup(is_blank, bool), people.codes).any())

    def may_be_about_tasks(self, name: str) -> bool:
        """With one row for each respondent, nothing speaks against it."""
        return not self.has_repeated_ids or self.is_about_tasks(name)

    @property
    def has_repeated_ids(self) -> bool:
        who = self.mapping.respondent
        return self.mapping.rows == "option" or (who is not None and len(self.texts(who)) < len(self.table))

    def screens(self) -> Counter[tuple[str, str]]:
        """The number of the design's rows, by version and task."""
        design, mapping = self.tables.design, self.mapping
        if design is None or mapping.design_task is None:
            return Counter()
        versions, tasks = (
            column_of(design, *design.require(name)).lookup(id_key, object) if name else np.full(len(design), "")
            for name in (mapping.design_version, mapping.design_task)
        )
        return Counter(zip(versions.tolist(), tasks.tolist(), strict=True))

    def complete_tasks(self) -> None:
        """From the given columns of choices, where the proposal found no tasks of its own."""
        if self.mapping.rows == "respondent" and not self.mapping.tasks:
            patterns = answer_patterns(self.mapping)
            count = max((len(each) for each in patterns if not isinstance(each, str)), default=0)
            numbers = numbered_tasks(self.table.header, patterns).values()
            self.set(tasks=without_gaps(numbers) or tuple(str(at + 1) for at in range(count)))

    def has(self, name: str) -> bool:
        return self.table.find(name) is not None

    def anywhere(self, name: str) -> str | None:
        return self.find([name]) or self.find([name], self.tables.demographics)

    def claim(self, names: Iterable[str]) -> None:
        self.claimed |= {found for name in names if (found := self.find([name]))}

    @property
    def spare(self) -> list[str]:
        """The columns that could describe respondents."""
        return [*self.unclaimed(), *(self.tables.demographics.header if self.tables.demographics else ())]

    def answers(self) -> list[str]:
        """The columns without a use, other than a survey tool's bookkeeping."""
        return [name for name in self.unclaimed() if not vocabulary.SYSTEM.fullmatch(name_key(name))]

    def is_missing(self, name: str, text: str, table: Table | None = None) -> bool:
        return text in self.mapping.missing or text in (table or self.table).user_missing.get(name, ())

    def find(self, names: Iterable[str], table: Table | None = None) -> str | None:
        """The first of the names that the table has, in its own spelling."""
        table = table or self.table
        return next((table.header[at] for name in names if (at := table.find(name)) is not None), None)

    def only(self, test: Callable[[str], object], table: Table | None = None) -> str | None:
        """The one column without a use that passes the test."""
        found = [name for name in (table.header if table else self.unclaimed()) if name and test(name)]
        return found[0] if len(found) == 1 else None

    def holds_flags(self, name: str) -> bool:
        texts = self.texts(name)
        return bool(texts) and all(flag_of(text) >= 0 for text in texts)

    def note_order(self, family: Family) -> None:
        if family.is_reordered and self.given.isdisjoint({"chosen", "choice", "picks"}):
            self.doubts.append(f"The columns {quoted(family.pattern)} are taken in the file's order, not by number.")
            self.guessed |= {"chosen", "choice", "picks"}

    def unclaimed(self) -> list[str]:
        mapping = self.mapping
        named = (mapping.respondent, mapping.task, mapping.version, mapping.finished, mapping.sample, mapping.weight)
        others = (mapping.holdout_task, mapping.seconds, None if self.tables.design else mapping.option)
        taken = {self.find([name]) for name in (*named, *others) if isinstance(name, str)} | self.claimed
        taken |= {self.find([name]) for name in mapping.leave_out}
        return [name for name in self.table.header if name and name not in taken]

    def texts(self, name: str, table: Table | None = None) -> list[str]:
        """The distinct values of a column that are not empty."""
        table = table or self.table
        found = self.find([name], table)
        texts: list[str] = [] if found is None else self._texts(table, found)
        return [text for text in texts if text != SEEN_BUT_UNANSWERED and not self.is_missing(found or "", text, table)]

    def codes(self, name: str, table: Table | None = None) -> list[str]:
        """As `texts`, with SPSS labels replaced by their codes."""
        labels = (table or self.table).label_codes.get(name, {})
        return [id_key(labels.get(text, text)) for text in self.texts(name, table)]

    def note_missing(self, names: Sequence[str]) -> None:
        found = [name for each in names if (name := self.find([each]))]
        if any(SEEN_BUT_UNANSWERED in self._texts(self.table, name) for name in found):
            self.set("-99 is taken as an empty cell.", missing=(SEEN_BUT_UNANSWERED,))


def are_whole(texts: Iterable[str], lowest: int, highest: int) -> bool:
    return all(key.isdecimal() and len(key) < 9 and lowest <= int(key) <= highest for key in map(id_key, texts))


def without_gaps(numbers: Iterable[str]) -> tuple[str, ...]:
    """In order, and with those put back that a count from 1 has lost."""
    found = sorted(set(numbers), key=int)[:MAX_TASKS]
    whole = [str(number + 1) for number in range(min(int(found[-1]), len(found) + MOST_GAPS) if found else 0)]
    return tuple(whole if {*found} <= {*whole} and 2 * len(found) > len(whole) else found)
