"""The tables that one export consists of."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Literal, cast

from menusim.importing import vocabulary
from menusim.importing.mapping import Mapping
from menusim.study.discount_file import DISCOUNT_COLUMNS
from menusim.study.menu_file import REQUIRED_COLUMNS
from menusim.tables.sources import Source
from menusim.tables.table import Table, read_table

Role = Literal["responses", "menu", "design", "demographics", "labels", "discounts"]


@dataclass(frozen=True, eq=False)
class Tables:
    responses: Table
    menu: Table | None = None
    design: Table | None = None
    demographics: Table | None = None
    labels: Table | None = None  # the names of level codes
    discounts: Table | None = None

    def __iter__(self) -> Iterator[tuple[Role, Table]]:
        for field in fields(self):
            if (table := getattr(self, field.name)) is not None:
                yield cast(Role, field.name), table


def read_tables(files: dict[Role, Source | None], mapping: Mapping) -> Tables:
    named = [name for name in (mapping.respondent, mapping.task, mapping.version) if isinstance(name, str)]
    expected = {
        "responses": (*named, *vocabulary.RESPONDENT, "task", "item", "concept", "chosen"),
        "menu": REQUIRED_COLUMNS,
        "design": (*vocabulary.VERSION, *vocabulary.TASK, *vocabulary.CONCEPT, *vocabulary.ITEM),
        "demographics": (),
        "labels": (),
        "discounts": DISCOUNT_COLUMNS,
    }
    tables: dict[Role, Table] = {}
    for role, source in files.items():
        if source is not None:
            # One workbook may hold several of the tables.
            taken = [table.sheet for other, table in tables.items() if files[other] == source]
            sheet = mapping.sheet if role == "responses" else None
            tables[role] = read_table(source, expected[role], sheet, taken, mapping.encoding)
    return Tables(**tables)
