"""Closes the books of a reading: the ledger, and the copies of the files that may be kept."""

from dataclasses import replace

from menusim.core.names import header_key, name_key, quoted
from menusim.core.wording import listed
from menusim.importing import vocabulary
from menusim.importing.columns import column_of
from menusim.importing.files import Role, Tables
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame
from menusim.importing.ledger import ColumnEntry, FieldEntry, Ledger, RowEntry
from menusim.importing.mapping import Mapping
from menusim.importing.origins import origins_of
from menusim.importing.personal import scrubbed
from menusim.study.discount_file import DISCOUNT_COLUMNS
from menusim.study.menu_file import is_menu_column
from menusim.tables.table import Table

# By the field of the mapping that names a column.
USES = {
    "respondent": "the respondent's id",
    "task": "the task",
    "option": "the item or concept",
    "version": "the design's version",
    "design_version": "the version",
    "design_task": "the task",
    "price": "prices",
    "features": "features",
    "shown": "what was on offer",
    "chosen": "choices",
    "picks": "choices",
    "choice": "choices",
    "none": "whether there was a none option",
    "would_buy": "the second answer of a dual response",
    "attributes": "attributes",
    "attribute_name": "the names of attributes",
    "attribute_level": "attributes",
    "finished": "whether the interview was finished",
    "leave_out": "which interviews to leave out",
    "sample": "holdout respondents",
    "holdout_task": "holdout tasks",
    "weight": "weights",
    "seconds": "answer times",
    "demographics_id": "the respondent's id",
    "variables": "respondent variables",
    "labels": "the labels of levels",
    "section": "the sections of the proposed menu",
}
# Columns that a mapping saved for other files would leave unused, to the study's loss.
WORTH_A_NOTE = ("weight", "sample", "holdout_task")


def ledger_of(frame: Frame, findings: Findings, mapping: Mapping) -> Ledger:
    columns, rows = [], []
    for role, table in frame.tables:
        fates: dict[tuple[bool, str], list[str]] = {}
        for at, name in enumerate(table.header):
            fates.setdefault(_fate(frame, findings, role, table, at), []).append(name or f"column {at + 1}")
        columns += [
            ColumnEntry(file=table.file, columns=names, used=used, fate=fate)
            for (used, fate), names in sorted(fates.items(), key=lambda each: not each[0][0])
        ]
        rows += _plain_rows(role, table)
    origins = origins_of(mapping)
    fields = [
        FieldEntry(field=name, origin=origins[name], fate=Mapping.model_fields[name].description or "")
        for name in mapping.stated
    ]
    files = [table.file for _, table in frame.tables]
    rows = sorted([*findings.rows, *rows], key=lambda each: (files.index(each.file), not each.used))
    return Ledger(columns=columns, rows=rows, fields=fields)


def _is_of_menu(frame: Frame, column: str) -> bool:
    return is_menu_column(column) or header_key(column) in map(header_key, frame.mapping.features)


def _fate(frame: Frame, findings: Findings, role: Role, table: Table, at: int) -> tuple[bool, str]:
    name = table.header[at]
    if role == "menu" and _is_of_menu(frame, name):
        return True, "the menu"
    if role == "discounts":
        is_known = header_key(name) in map(header_key, DISCOUNT_COLUMNS)
        return is_known, "the discounts" if is_known else "not a column of discounts"
    if (table, at) in findings.uses:
        return True, USES[findings.uses[table, at]]
    if not table.codes[:, at].any():
        return False, "empty"
    if why := frame.personal.get(table, {}).get(at):
        return False, f"personal: {why}"
    if why := findings.left_out.get((table, at)):
        return False, why
    if not name:
        return False, "has no name"
    if role not in ("responses", "demographics"):
        return False, "not a column of a menu" if role == "menu" else "no field of the mapping names it"
    if vocabulary.SYSTEM.fullmatch(name_key(name)):
        return False, "the survey tool's bookkeeping"
    if len(column_of(table, at).distinct()) == 1:
        return False, "has only one value"
    return False, "not among the mapping's 'variables'"


def _plain_rows(role: Role, table: Table) -> list[RowEntry]:
    entries = []
    if role in ("menu", "labels", "discounts"):
        fate: str = "items" if role == "menu" else role
        entries.append(RowEntry(file=table.file, count=len(table), unit="row", used=True, fate=fate))
    if table.header_row and (others := int(table.row_numbers[-1]) - len(table) - 1):
        fate = "titles, further header rows and empty rows"
        entries.append(RowEntry(file=table.file, count=others, unit="row", used=False, fate=fate))
    return entries


def file_notes(frame: Frame, findings: Findings) -> list[str]:
    """What was left out of the files, or assumed of them, that a reader of the ledger should not miss."""
    notes = []
    for role, table in frame.tables:
        notes += table.notes
        filled = [
            at for at in range(len(table.header)) if (table, at) not in findings.uses and table.codes[:, at].any()
        ]
        names = {at: quoted(table.header[at] or str(at + 1)) for at in filled}
        personal = frame.personal.get(table, {})
        if found := [names[at] for at in filled if at in personal]:
            notes.append(f"Left out of {table.file} as personal data: column {listed(found, 20)}.")
        if role == "menu" and (found := [names[at] for at in filled if not _is_of_menu(frame, table.header[at])]):
            notes.append(f"Not used from the menu file: column {', '.join(found)}.")
        if role in ("design", "labels") and (
            found := [names[at] for at in filled if not findings.has_fate((table, at))]
        ):
            remedy = " If tasks showed it, name it in the mapping's 'features' or 'attributes'." * (role == "design")
            notes.append(f"Not used from {table.file}: column {listed(found)}.{remedy}")
        if role in ("responses", "demographics"):
            notes += [
                f"Column {at + 1} of {table.file} has no name and is left out." for at in filled if not table.header[at]
            ]
        if table in frame.id_columns and frame.has_personal_ids and (at := frame.id_columns[table]) is not None:
            notes.append(f"The ids in {quoted(table.header[at])} are personal, and became pseudonyms.")
    for field in WORTH_A_NOTE:
        at = next((at for at, name in enumerate(frame.table.header) if name_key(name) == field), None)
        if (
            at is not None
            and findings.uses.get((frame.table, at), "variables") == "variables"
            and frame.table.codes[:, at].any()
        ):
            notes.append(f"The column {quoted(frame.table.header[at])} is not used as the mapping's '{field}'.")
    return notes


def without_personal_data(frame: Frame, findings: Findings) -> Tables:
    """The same mapping reads the same study from these."""
    changed = {
        role: scrubbed(
            table,
            sorted(at for at in frame.personal[table] if (table, at) not in findings.uses),
            frame.id_columns[table] if frame.has_personal_ids else None,
            frame.secret,
        )
        for role, table in frame.tables
        if table in frame.personal
    }
    return replace(frame.tables, **changed)
