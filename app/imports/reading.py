"""Reads an upload, with what its study or design adds to it. Nothing here changes the database."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.designs.store import get_design, load_design
from app.imports.previews import Outline, Preview, outline_of, preview_of
from app.imports.rows import ImportRow, UploadRow
from app.imports.uploads import load_table, load_tables, uploads_of
from app.imports.waves import waves_with
from app.studies.store import load_menu
from menusim.core.errors import InputError, Problem
from menusim.core.numbers import DecimalMark
from menusim.importing.files import Role
from menusim.importing.from_design import with_design
from menusim.importing.mapping import Mapping
from menusim.importing.proposing import propose_mapping, with_origins
from menusim.importing.reading import Export, Files, menu_in, open_files, read_mapped
from menusim.models.menu_limits import with_limit_notes
from menusim.study.menu import Menu
from menusim.tables.sources import File, Source

Result = TypeVar("Result")


@dataclass(frozen=True)
class Sources:
    """All that an admin says of one import."""

    files: dict[Role, File]
    mapping: Mapping | None
    secret: str | None
    study_id: int | None = None  # of which this is a later wave
    design_id: int | None = None
    decimal_mark: DecimalMark | None = None


@dataclass(frozen=True)
class Understood:
    export: Export
    preview: Preview


@dataclass(frozen=True)
class Check:
    outline: Outline | None  # unless the files could not be opened
    understood: Understood | None = None
    problems: tuple[Problem, ...] = ()


def check_sources(session: Session, sources: Sources) -> Check:
    outlines: list[Outline] = []

    def read(files: Files) -> Export:
        proposal = propose_mapping(files.tables, files.given, files.menu)
        outlines.append(outline_of(files.tables, proposal))
        return read_mapped(files.tables, proposal.mapping, files.menu, files.secret, files.is_wave)

    try:
        understood = understand(session, sources, read)
    except InputError as error:
        return Check(next(iter(outlines), None), problems=error.problems)
    return Check(outlines[-1], understood)


def understand(session: Session, sources: Sources, read: Callable[[Files], Export]) -> Understood:
    export = with_limit_notes(with_files(session, sources, read))
    waves = waves_with(session, sources.study_id, export.study, sources.secret) if sources.study_id else None
    return Understood(export, preview_of(export, waves))


def with_files(session: Session, sources: Sources, use: Callable[[Files], Result]) -> Result:
    """A wave that comes with no mapping starts from the study's last, unless it is laid out differently."""
    last = last_import(session, sources.study_id) if sources.study_id and sources.mapping is None else None
    if last is None:
        return use(_open(session, sources, sources.mapping or Mapping()))
    try:
        return use(_open(session, sources, saved_mapping(session, last)))
    except InputError:
        with suppress(InputError):
            return use(_open(session, sources, Mapping()))
        raise


def _open(session: Session, sources: Sources, mapping: Mapping) -> Files:
    given, study_id = sources.files, sources.study_id
    responses, menu = given["responses"], given.get("menu") or _menu_of(session, study_id)
    others: dict[Role, Source | None] = {
        role: given.get(role) for role in ("design", "demographics", "labels", "discounts")
    }
    if sources.design_id:
        design = get_design(session, sources.design_id)
        others, mapping = with_design(others, mapping, load_design(design))
    files = open_files(
        responses, menu, others, mapping, sources.decimal_mark, secret=sources.secret, is_wave=study_id is not None
    )
    # The prices of a new menu are not those that the earlier labels list.
    if study_id is None or files.tables.labels is not None or "menu" in given:
        return files
    labels = session.scalars(uploads_of(study_id).where(UploadRow.role == "labels")).all()
    return replace(files, tables=replace(files.tables, labels=load_table(session, labels[-1]))) if labels else files


def _menu_of(session: Session, study_id: int | None) -> Menu | None:
    return (load_menu(session, study_id) or None) if study_id else None


def last_import(session: Session, study_id: int) -> ImportRow | None:
    query = select(ImportRow).filter_by(study_id=study_id, confirmed=True).order_by(ImportRow.id.desc())
    return session.scalar(query.limit(1))


def stored_files(session: Session, row: ImportRow) -> Files:
    """They give the study that the import's preview showed."""
    tables = load_tables(session, row)
    mapping = Mapping.model_validate(row.mapping)
    menu = menu_in(tables, mapping) or _menu_of(session, row.study_id)
    return Files(tables, mapping, menu, secret=row.id_secret, is_wave=row.study_id is not None)


def saved_mapping(session: Session, row: ImportRow) -> Mapping:
    """For use with other files. It says which of its fields were only proposed, so that they are proposed afresh."""
    mapping = Mapping.model_validate(row.mapping)
    if mapping.proposed is None:
        with suppress(InputError):
            files = stored_files(session, row)
            # It may list personal columns that were once proposed, and that nobody asked to keep.
            outlines = outline_of(files.tables, propose_mapping(files.tables, mapping, files.menu)).files
            personal = {column.name for file in outlines for column in file.columns if column.personal}
            variables = mapping.variables and tuple(name for name in mapping.variables if name not in personal)
            return with_origins(mapping.model_copy(update={"variables": variables}), files.tables, files.menu)
    return mapping
