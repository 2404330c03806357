"""What is stored of uploaded files: their tables, a draft's originals, and the secret behind hashed ids."""

from io import BytesIO

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from app.blobs import read_blob, scratch_file, write_blob
from app.imports.rows import IdSecret, ImportRow, OriginalChunk, OriginalRow, UploadChunk, UploadRow
from menusim.core.errors import InputError
from menusim.core.pseudonyms import new_secret
from menusim.importing.columns import column_of
from menusim.importing.files import Tables
from menusim.tables.packing import pack_table, unpack_table
from menusim.tables.sources import File
from menusim.tables.table import Table

# The mapping's field that names the column of respondents' ids, in each file that has one.
ID_FIELDS = {"responses": "respondent", "demographics": "demographics_id"}


def store_tables(session: Session, import_id: int, tables: Tables) -> None:
    for role, table in tables:
        row = UploadRow(import_id=import_id, role=role, name=table.file, rows=len(table), columns=len(table.header))
        session.add(row)
        session.flush()
        replace_table(session, row, table)


def replace_table(session: Session, upload: UploadRow, table: Table) -> None:
    upload.columns = len(table.header)
    session.execute(delete(UploadChunk).filter_by(owner_id=upload.id))
    with scratch_file() as file:
        pack_table(table, file)
        write_blob(session, UploadChunk, upload.id, file)


def load_table(session: Session, upload: UploadRow) -> Table:
    with read_blob(session, UploadChunk, upload.id) as file:
        return unpack_table(file)


def load_tables(session: Session, row: ImportRow) -> Tables:
    tables = {upload.role: load_table(session, upload) for upload in row.uploads}
    if "responses" not in tables:
        raise InputError("The files of this import have been deleted. Upload them again.")
    return Tables(**tables)


def uploads_of(study_id: int) -> Select[UploadRow]:
    return select(UploadRow).join(ImportRow).filter_by(study_id=study_id, confirmed=True).order_by(UploadRow.id)


def ids_in(session: Session, row: ImportRow) -> list[str]:
    """Of everyone in the import's files, also those whom it left out. Without a column of ids, rows are numbered."""
    ids: list[str] = []
    for upload in (each for each in row.uploads if each.role in ID_FIELDS):
        table, name = load_table(session, upload), row.mapping.get(ID_FIELDS[upload.role])
        column = table.find(name) if name else None
        ids += map(str, range(1, len(table) + 1)) if column is None else column_of(table, column).distinct()
    return list(dict.fromkeys(ids))


def store_original(session: Session, import_id: int, role: str, file: File) -> None:
    session.add(row := OriginalRow(import_id=import_id, role=role, name=file.name))
    session.flush()
    write_blob(session, OriginalChunk, row.id, BytesIO(file.data))


def load_original(session: Session, row: OriginalRow) -> File:
    with read_blob(session, OriginalChunk, row.id) as file:
        return File(row.name, file.read())


def id_secret(session: Session, study_id: int | None) -> str:
    """The study's own, or a new one that `keep_id_secret` makes its own."""
    return session.scalar(select(IdSecret.secret).filter_by(study_id=study_id)) or new_secret()


def keep_id_secret(session: Session, study_id: int, secret: str | None) -> None:
    if secret and session.get(IdSecret, study_id) is None:
        session.add(IdSecret(study_id=study_id, secret=secret))
