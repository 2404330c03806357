"""Reads a study from a survey's files, in any layout."""

from collections.abc import Callable
from dataclasses import dataclass

from menusim.core.arrays import Ints
from menusim.core.errors import InputError, Problem
from menusim.core.numbers import DecimalMark
from menusim.importing.canonical import Result, canonical_table
from menusim.importing.files import Role, Tables, read_tables
from menusim.importing.ledger import Ledger
from menusim.importing.mapping import Mapping, mapping_error, read_mapping
from menusim.importing.menu_proposal import menu_from_responses, proposal_notes
from menusim.importing.menu_study import Reading, study_from
from menusim.importing.pick_one_study import ProfileReading, profiles_from
from menusim.importing.proposing import propose_mapping
from menusim.importing.proposing.respondents import ITEM_COLUMN
from menusim.study.menu import Menu
from menusim.study.menu_file import menu_from, unused_menu_columns
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.study import MenuStudy
from menusim.tables.sources import Source
from menusim.tables.table import Table


@dataclass(frozen=True, eq=False)
class Export:
    study: MenuStudy | PickOneStudy
    mapping: Mapping
    notes: tuple[str, ...]  # what in the files was left out or assumed
    rows: Ints  # each task's first row in the responses file
    kept_files: Tables  # without personal data
    ledger: Ledger


@dataclass(frozen=True, eq=False)
class Files:
    """An export's tables, with as much of a mapping as was given."""

    tables: Tables
    given: Mapping
    menu: Menu | None


def read_export(
    responses: Source,
    menu: Source | Menu | None = None,
    *,
    mapping: Source | Mapping | None = None,
    design: Source | None = None,
    demographics: Source | None = None,
    labels: Source | None = None,
    decimal_mark: DecimalMark | None = None,
) -> Export:
    """Raises `InputError` with every problem found, or if the layout could only be guessed."""
    others: dict[Role, Source | None] = {"design": design, "demographics": demographics, "labels": labels}
    return read_unattended(open_files(responses, menu, others, mapping, decimal_mark))


def open_files(
    responses: Source,
    menu: Source | Menu | None,
    others: dict[Role, Source | None],
    mapping: Source | Mapping | None = None,
    decimal_mark: DecimalMark | None = None,
) -> Files:
    given = mapping if isinstance(mapping, Mapping) else Mapping() if mapping is None else read_mapping(mapping)
    if decimal_mark:
        given = given.model_copy(update={"decimal_mark": decimal_mark})
    known_menu, menu_file = (menu, None) if isinstance(menu, Menu) else (None, menu)
    tables = read_tables({"responses": responses, "menu": menu_file, **others}, given)
    return Files(tables, given, known_menu or menu_in(tables, given))


def menu_in(tables: Tables, mapping: Mapping) -> Menu | None:
    return None if tables.menu is None else menu_from(tables.menu, mapping.decimal_mark)


def read_unattended(files: Files) -> Export:
    def read(mapping: Mapping) -> Export:
        if mapping.kind == "menu" and files.menu is None:
            message = "These look like answers to a menu. Give the menu file too: 'menusim convert' proposes one."
            raise InputError(Problem(message, files.tables.responses.file, field="menu"))
        return read_mapped(files.tables, mapping, files.menu)

    return without_guessing(files, read)


def unanswered_table(files: Files) -> Table:
    """The canonical table of what was shown. The choices are not read, and need not be there."""
    return without_guessing(
        files, lambda mapping: canonical_table(files.tables, mapping, files.menu, False).read(lambda table: table)
    )


def without_guessing(files: Files, read: Callable[[Mapping], Result]) -> Result:
    """With nobody to check a preview, a guess is never used."""
    table, proposal = files.tables.responses, propose_mapping(files.tables, files.given, files.menu)
    if not proposal.doubts:
        return read(proposal.mapping)
    remedy = "Check the mapping that 'menusim mapping' or the import page proposes, and pass it."
    unsure = Problem(f"The layout would have to be guessed. {' '.join(proposal.doubts)} {remedy}", table.file)
    is_nearly_own = table.find("respondent") is not None or table.find("chosen") is not None
    if files.given.model_fields_set - {"decimal_mark", "sheet"} or files.tables.design or not is_nearly_own:
        raise InputError(unsure)
    # The file may be in the product's own layout, with a slip that only looks like another tool's coding.
    try:
        return read(_own_layout(table, proposal.mapping))
    except InputError as error:
        problems = [each for each in error.problems if each.field is None]
        raise InputError([*problems[:1], unsure, *problems[1:]]) from error


def _own_layout(table: Table, proposed: Mapping) -> Mapping:
    kept = {"kind", "sheet", "decimal_mark", "sample", "weight", "holdout_task", "demographics_id", "shown"}
    fields = proposed.model_dump(include=kept) | {name: name for name in ("respondent", "task", "chosen")}
    fields |= {"rows": "option", "seconds": None if table.find("seconds") is None else "seconds"}
    if proposed.kind == "pick-one":
        fields |= {"option": "concept", "would_buy": None if table.find("would_buy") is None else "would_buy"}
    elif table.find("item") is None and any(map(ITEM_COLUMN.fullmatch, table.header)):
        fields |= {"rows": "task", "price": "price_{item}", "chosen": "chosen_{item}"}
    else:
        fields |= {"option": "item", "price": "price"}
    return Mapping(**fields)


def read_mapped(tables: Tables, mapping: Mapping, menu: Menu | None) -> Export:
    """A menu study without a menu gets one from its responses."""
    if mapping.kind == "pick-one" and menu is not None:
        raise mapping_error("A pick-one study has no menu. Leave out the menu file, or change the kind.", "kind")
    canonical, mark = canonical_table(tables, mapping, menu), mapping.decimal_mark

    def read(table: Table) -> Reading | ProfileReading:
        if mapping.kind == "pick-one":
            return profiles_from(table, mark, levels=canonical.levels, variables=canonical.variables)
        return study_from(table, menu or menu_from_responses(table, mark), mark)

    reading = canonical.read(read)
    notes = [*canonical.notes, *reading.notes, *(unused_menu_columns(tables.menu) if tables.menu else ())]
    if menu is None and isinstance(reading.study, MenuStudy):
        notes += proposal_notes(reading.study.menu)
    return Export(reading.study, mapping, tuple(notes), reading.rows, canonical.kept_files, Ledger())
