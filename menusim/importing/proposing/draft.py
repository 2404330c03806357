"""A mapping while it is being proposed."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from menusim.core.names import id_key, quoted
from menusim.importing.columns import column_of
from menusim.importing.files import Tables
from menusim.importing.mapping import Mapping
from menusim.importing.proposing.families import Family
from menusim.study.menu import Menu
from menusim.tables.cells import flag_of
from menusim.tables.table import Table

SEEN_BUT_UNANSWERED = "-99"


class Draft:
    def __init__(self, tables: Tables, given: Mapping, menu: Menu | None) -> None:
        self.tables, self.table, self.menu = tables, tables.responses, menu
        self.mapping, self.given = given, given.model_fields_set
        self.source: str | None = None
        self.doubts: list[str] = []
        self.answer_values: list[str] = []
        self.claimed: set[str] = set()  # columns of the responses that have a use
        self._texts = cache(lambda table, name: column_of(table, table.header.index(name)).distinct())

    def set(self, doubt: str | None = None, **fields: Any) -> None:
        """Leaves the given fields alone. The doubt is about the first field, and goes if that one is given."""
        if doubt and next(iter(fields)) not in self.given:
            self.doubts.append(doubt)
        self.mapping = self.mapping.model_copy(update={k: v for k, v in fields.items() if k not in self.given})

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
        return [text for text in texts if text != SEEN_BUT_UNANSWERED and text not in self.mapping.missing]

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
