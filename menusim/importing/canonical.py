"""Turns an export into the canonical table, so that one reader checks every layout."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from menusim.core.arrays import Ints
from menusim.core.errors import InputError, Problem, in_file_order
from menusim.core.names import header_key, name_key, quoted
from menusim.core.numbers import readings
from menusim.core.wording import listed
from menusim.importing.columns import Column, column_of, first_of_groups, table_of
from menusim.importing.concepts import Choices, concepts_of, would_buy
from menusim.importing.files import Tables
from menusim.importing.frame import Frame
from menusim.importing.levels import labels_in, with_levels
from menusim.importing.mapping import Mapping
from menusim.importing.menus import MenuColumns
from menusim.importing.personal import scrubbed
from menusim.importing.respondents import SHARED_COLUMNS
from menusim.study.menu import Menu
from menusim.tables.table import Table

Result = TypeVar("Result")

RESERVED = {header_key(name) for name in (*SHARED_COLUMNS, "item", "price", "chosen", "concept", "would_buy")}
# The pick-one reader tells these from the survey's own by whether they differ within tasks.
ALSO_ATTRIBUTES = {"weight", "seconds", "price", "item"}


@dataclass(frozen=True, eq=False)
class Canonical:
    _table: Table
    _problems: list[Problem]
    notes: list[str]
    # The files without their personal data. They give the same table.
    kept_files: Tables
    # For a pick-one study: the order of levels, and the columns that describe respondents if that is known.
    levels: dict[str, list[str]] = field(default_factory=dict)
    variables: list[str] | None = None

    def read(self, reader: Callable[[Table], Result]) -> Result:
        """Raises the mapping's problems together with the reader's."""
        try:
            result = reader(self._table)
        except InputError as error:
            # A cell that the mapping could not read reaches the reader empty.
            known = {(each.file, each.row, each.column) for each in self._problems}
            others = [each for each in error.problems if (each.file, each.row, each.column) not in known]
            raise InputError(in_file_order([*self._problems, *others])) from error
        if self._problems:
            raise InputError(in_file_order(self._problems))
        return result


def canonical_table(tables: Tables, mapping: Mapping, menu: Menu | None, answers: bool = True) -> Canonical:
    try:
        return _canonical_table(tables, mapping, menu, answers)
    except InputError as error:
        # What the mapping lacks, the header of the responses lacks too.
        file, row = tables.responses.file, tables.responses.header_row
        problems = [each if each.file else replace(each, file=file, row=row) for each in error.problems]
        raise InputError(problems) from error


def _canonical_table(tables: Tables, mapping: Mapping, menu: Menu | None, answers: bool) -> Canonical:
    labels_in(tables.labels)  # Its faults come first, as they may be why the mapping has gaps.
    frame, levels = Frame(tables, mapping), dict[str, list[str]]()
    shared = _shared_columns(frame)
    if mapping.kind == "menu":
        own, answered = MenuColumns(frame, menu, answers).read()
        rows: Ints = np.flatnonzero(frame.kept(answered))
        own = _taken(own, rows, len(frame))
    else:
        choices = Choices(frame, concepts_of(frame), answers)
        if (second_answer := would_buy(frame)) is not None:
            shared["would_buy"] = second_answer
        concepts, flags = choices.of_kept(frame.kept(choices.answered))
        rows, own = concepts.rows, {"concept": concepts.names} | ({"chosen": flags} if flags else {})
        attributes, orders = with_levels(frame, concepts.attributes)
        for name, column in attributes.items():
            is_free = header_key(name) in ALSO_ATTRIBUTES and header_key(name) not in shared
            own[free := name if is_free else _free_name(name, own, "attribute")] = column
            if name in orders:
                levels[free] = orders[name]
    if not len(rows):
        raise InputError(
            in_file_order(frame.problems) or "No task shows a concept. Check the columns that the mapping names."
        )
    # Without a list of attributes, the pick-one reader tells them from the variables.
    undecided = mapping.kind == "pick-one" and mapping.rows == "option" and mapping.attributes is None
    variables: dict[str, Column] = {}
    for name, column in _variables(frame, undecided).items():
        is_free = undecided and header_key(name) not in map(header_key, shared | own)
        variables[name if is_free else _free_name(name, own | variables, "respondent")] = column
    columns = _taken(shared, rows, len(frame)) | own | _taken(variables, rows, len(frame))
    table = table_of(columns, frame.table, frame.table.row_numbers[frame.source_rows[rows]])
    kept_files = _without_personal_data(frame)
    return Canonical(table, frame.problems, frame.notes, kept_files, levels, None if undecided else list(variables))


def _taken(columns: dict[str, Column], rows: Ints, count: int) -> dict[str, Column]:
    if np.array_equal(rows, np.arange(count)):
        return columns
    return {name: column.take(rows) for name, column in columns.items()}


def _free_name(name: str, columns: dict[str, Column], kind: str) -> str:
    is_taken = header_key(name) in RESERVED or name_key(name) in map(name_key, columns)
    return f"{name} ({kind})" if is_taken else name


def _shared_columns(frame: Frame) -> dict[str, Column]:
    mapping = frame.mapping
    columns = {"respondent": frame.respondent, "task": frame.task}
    for name, source in (("sample", mapping.sample), ("weight", mapping.weight)):
        if source is not None:
            columns[name] = frame.about_respondent(source, name)
    if mapping.holdout_task is not None:
        columns["holdout_task"] = frame.column(mapping.holdout_task, "holdout_task")
    elif mapping.holdout_tasks:
        held = set(map(name_key, mapping.holdout_tasks))
        columns["holdout_task"] = frame.task.convert(lambda task: str(int(name_key(task) in held)))
    if mapping.seconds is not None:
        columns["seconds"] = frame.column(mapping.seconds, "seconds")
        if frame.repeats > 1 and len(set(frame.names(mapping.seconds, "seconds"))) == 1:
            columns["seconds"] = columns["seconds"].convert(
                lambda text: (total := readings(text).under(mapping.decimal_mark or ".")) and total / frame.repeats
            )
    return columns


def _variables(frame: Frame, with_attributes: bool) -> dict[str, Column]:
    mapping, demographics = frame.mapping, frame.tables.demographics
    if demographics is not None:
        frame.demographic_rows  # noqa: B018  # A file that matches nobody is an error even if no column of it is used.
    found = {name: frame.about_respondent(name, "variables") for name in mapping.variables or ()}
    for table in filter(None, (frame.table, demographics)):
        for at, name in enumerate(table.header):
            may_be_attribute = with_attributes and table is frame.table
            if (table, at) in frame.used or (mapping.variables is not None and not may_be_attribute):
                continue
            if not name:
                if not column_of(table, at).blank.all():
                    frame.notes.append(f"Column {at + 1} of {table.file} has no name and is left out.")
            elif mapping.variables is None and at not in frame.personal(table):
                found.setdefault(name, frame.about_respondent(name, "variables"))
            elif may_be_attribute and differs_within_tasks(frame, column_of(table, at)):
                found[name] = frame.column(name, "attributes")
    return found


def differs_within_tasks(frame: Frame, column: Column) -> bool:
    first = first_of_groups(frame.task_of_row, ~column.blank)[frame.task_of_row]
    return bool((~column.blank & (column.codes != column.codes[first])).any())


def _without_personal_data(frame: Frame) -> Tables:
    tables, mapping = frame.tables, frame.mapping
    changed = {}
    for role, table, id_name in (
        ("responses", tables.responses, mapping.respondent),
        ("demographics", tables.demographics, mapping.demographics_id),
        ("design", tables.design if mapping.designs_are_personal else None, mapping.design_version),
    ):
        if table is None:
            continue
        personal = frame.personal(table)
        dropped = sorted(at for at in personal if (table, at) not in frame.used)
        id_column = table.find(id_name) if id_name and frame.has_personal_ids else None
        changed[role] = scrubbed(table, dropped, id_column)
        if names := [quoted(table.header[at] or str(at + 1)) for at in dropped if table.codes[:, at].any()]:
            frame.notes.append(f"Left out of {table.file} as personal data: column {listed(names, 20)}.")
        if id_column is not None:
            frame.notes.append(f"The ids in {quoted(table.header[id_column])} are personal, and became pseudonyms.")
    return replace(tables, **changed)
