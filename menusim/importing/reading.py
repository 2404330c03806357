"""Reads a study from a survey's files, in any layout."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

from menusim.core.arrays import Ints
from menusim.core.errors import InputError, Problem
from menusim.core.numbers import DecimalMark
from menusim.importing.accounting import file_notes, ledger_of, without_personal_data
from menusim.importing.effects import refuse_idle_fields
from menusim.importing.files import Role, Tables, read_tables
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame
from menusim.importing.from_design import with_design_spec
from menusim.importing.labels import labelled_prices, labels_in
from menusim.importing.ledger import Ledger
from menusim.importing.mapping import FileFields, Mapping, mapping_error, read_mapping, updated
from menusim.importing.menu.items import ItemNames
from menusim.importing.origins import origins_of
from menusim.importing.own_layout import own_mapping
from menusim.importing.pick_one.attributes import Fitted
from menusim.importing.proposing import Proposal, propose_mapping
from menusim.importing.studies import read_menu_study, read_pick_one_study
from menusim.study.menu import Menu
from menusim.study.menu_file import menu_from
from menusim.study.pick_one.study import Attribute, PickOneStudy
from menusim.study.study import MenuStudy
from menusim.tables.sources import Source

Result = TypeVar("Result")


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
    secret: str | None = None  # for the pseudonyms of personal ids. By default, this computer's
    is_wave: bool = False  # whether it may lack some of the menu's items


def read_export(
    responses: Source,
    menu: Source | Menu | None = None,
    *,
    mapping: Source | Mapping | None = None,
    design: Source | None = None,
    design_spec: Source | None = None,
    demographics: Source | None = None,
    labels: Source | None = None,
    discounts: Source | None = None,
    decimal_mark: DecimalMark | None = None,
    encoding: str | None = None,
) -> Export:
    """Raises `InputError` with every problem found, or if the layout could only be guessed."""
    others: dict[Role, Source | None] = {"design": design, "demographics": demographics, "labels": labels}
    others["discounts"] = discounts
    files = open_files(responses, menu, others, mapping, decimal_mark, encoding=encoding, design_spec=design_spec)
    return read_unattended(files)


def open_files(
    responses: Source,
    menu: Source | Menu | None,
    others: dict[Role, Source | None],
    mapping: Source | Mapping | None = None,
    decimal_mark: DecimalMark | None = None,
    *,
    encoding: str | None = None,
    design_spec: Source | None = None,
    secret: str | None = None,
    is_wave: bool = False,
) -> Files:
    given = mapping if isinstance(mapping, Mapping) else Mapping() if mapping is None else read_mapping(mapping)
    given = updated(given, decimal_mark=decimal_mark, encoding=encoding)
    if design_spec is not None:
        others, given = with_design_spec(others, given, design_spec)
    known_menu, menu_file = (menu, None) if isinstance(menu, Menu) else (None, menu)
    tables = read_tables({"responses": responses, "menu": menu_file, **others}, given)
    return Files(tables, given, known_menu or menu_in(tables, given), secret, is_wave)


def menu_in(tables: Tables, mapping: Mapping) -> Menu | None:
    return None if tables.menu is None else menu_from(tables.menu, mapping.decimal_mark)


def read_unattended(files: Files, proposes_menu: bool = False) -> Export:
    """If it `proposes_menu`, a menu study needs no menu file."""

    def read(mapping: Mapping) -> Export:
        if mapping.kind == "menu" and files.menu is None and not proposes_menu:
            message = "These look like answers to a menu. Give the menu file too: 'menusim convert' proposes one."
            raise InputError(Problem(message, files.tables.responses.file, field="menu"))
        return read_mapped(files.tables, mapping, files.menu, files.secret, files.is_wave)

    proposal = propose_mapping(files.tables, files.given, files.menu)
    export = _without_guessing(files, proposal, read)
    return replace(export, notes=(*proposal.changes, *export.notes))


def read_tasks(
    files: Files, attributes: Sequence[Attribute] = (), none_option: bool = False
) -> MenuStudy | PickOneStudy:
    """Tasks to predict, with the menu of `files` or else a fit's `attributes`. Their choices need not be there."""

    def read(mapping: Mapping) -> MenuStudy | PickOneStudy:
        with _reading(files.tables, mapping, files.menu, files.secret) as (frame, findings):
            if files.menu is None:
                return read_pick_one_study(frame, findings, Fitted(attributes, none_option)).study
            return read_menu_study(frame, findings, ItemNames(mapping, files.menu), answers=False).study

    if (table := files.tables.discounts) is not None:
        raise InputError(table.problem("A prediction uses the fit's own discounts. Leave out this file."))
    given = updated(files.given, kind="menu" if files.menu else "pick-one")
    proposal = propose_mapping(files.tables, given, files.menu)
    return _without_guessing(files, proposal, lambda mapping: read(mapping.without(["holdout_tasks"])))


def _without_guessing(files: Files, proposal: Proposal, read: Callable[[Mapping], Result]) -> Result:
    """With nobody to check a preview, a guess is never used."""
    table = files.tables.responses
    if not proposal.doubts:
        return read(proposal.mapping)
    remedy = "Check the mapping that 'menusim mapping' or the import page proposes, and pass it."
    unsure = Problem(f"The layout would have to be guessed. {' '.join(proposal.doubts)} {remedy}", table.file)
    is_nearly_own = table.find("respondent") is not None or table.find("chosen") is not None
    is_mapped = files.given.model_fields_set - {*FileFields.model_fields} or files.tables.design
    origins = origins_of(proposal.mapping)
    if is_mapped or not is_nearly_own or "guessed" in (origins["would_buy_yes"], origins["shown"]):
        raise InputError(unsure)
    # The file may be in the product's own layout, with a slip that only looks like another tool's coding.
    kept = {name: getattr(proposal.mapping, name) for name in ("decimal_mark", "demographics_id", "shown", "features")}
    try:
        return read(updated(own_mapping(files.tables, proposal.mapping.kind), **kept))
    except InputError as error:
        problems = [each for each in error.problems if each.field is None]
        raise InputError([*problems[:1], unsure, *problems[1:]]) from error


def read_mapped(
    tables: Tables, mapping: Mapping, menu: Menu | None, secret: str | None = None, is_wave: bool = False
) -> Export:
    """A menu study without a menu gets one from its responses."""
    with _reading(tables, mapping, menu, secret) as (frame, findings):
        if mapping.kind == "menu":
            reading = read_menu_study(frame, findings, ItemNames(mapping, menu, is_wave))
        else:
            reading = read_pick_one_study(frame, findings)
    notes = tuple(dict.fromkeys([*findings.notes, *file_notes(frame, findings)]))
    kept = without_personal_data(frame, findings)
    return Export(reading.study, mapping, notes, reading.rows, kept, ledger_of(frame, findings, mapping))


@contextmanager
def _reading(
    tables: Tables, mapping: Mapping, menu: Menu | None, secret: str | None
) -> Iterator[tuple[Frame, Findings]]:
    """Starts a reading, and places the problems of the mapping in the responses."""
    try:
        if mapping.kind == "pick-one" and (menu is not None or tables.discounts is not None):
            raise mapping_error("A pick-one study has no menu. Leave out the menu file, or change the kind.", "kind")
        labels_in(tables.labels)  # Its faults come first, as they may be why the mapping has gaps.
        for item in menu.names if menu and tables.labels else ():
            labelled_prices(tables.labels, item, mapping.decimal_mark)
        refuse_idle_fields(mapping, tables)
        _refuse_unknown_columns(mapping, tables)
        yield Frame(tables, mapping, secret), Findings()
    except InputError as error:
        raise InputError([_placed(each, tables) for each in error.problems]) from error


def _refuse_unknown_columns(mapping: Mapping, tables: Tables) -> None:
    """A slip in a name that someone typed comes before all that could not be proposed because of it."""
    origins, files = origins_of(mapping), [each for each in (tables.responses, tables.demographics) if each is not None]
    for field in ("respondent", "version", "finished", "sample", "weight"):
        name = getattr(mapping, field)
        if name and mapping.proposed and origins[field] == "given" and all(each.find(name) is None for each in files):
            raise InputError(replace(tables.responses.missing(name), field=f"mapping.{field}"))


def _placed(problem: Problem, tables: Tables) -> Problem:
    table = tables.menu if problem.field == "menu" and tables.menu is not None else tables.responses
    return problem if problem.file else replace(problem, file=table.file)
