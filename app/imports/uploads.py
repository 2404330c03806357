"""The stored copies of uploaded files."""

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.blobs import read_blob, scratch_file, write_blob
from app.imports.rows import ImportRow, UploadChunk, UploadRow
from menusim.core.errors import InputError
from menusim.importing.files import Tables
from menusim.tables.packing import pack_table, unpack_table
from menusim.tables.table import Table


def store_tables(session: Session, import_id: int, tables: Tables) -> None:
    for role, table in tables:
        row = UploadRow(import_id=import_id, role=role, name=table.file, rows=len(table), columns=len(table.header))
        session.add(row)
        session.flush()
        with scratch_file() as file:
            pack_table(table, file)
            write_blob(session, UploadChunk, row.id, file)


def load_table(session: Session, upload: UploadRow) -> Table:
    with read_blob(session, UploadChunk, upload.id) as file:
        return unpack_table(file)


def load_tables(session: Session, import_id: int) -> Tables:
    uploads = session.scalars(select(UploadRow).filter_by(import_id=import_id)).all()
    if not uploads:
        raise InputError("This import has been discarded. Upload the files again.")
    return Tables(**{upload.role: load_table(session, upload) for upload in uploads})


def uploads_of(study_id: int) -> Select[UploadRow]:
    return select(UploadRow).join(ImportRow).filter_by(study_id=study_id, confirmed=True).order_by(UploadRow.id)
