"""Zip files: those that deliver an export, and those that are workbooks."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from menusim.tables.sources import MAX_UNPACKED_BYTES, File, check_size

SIGNATURE = b"PK\x03\x04"
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".cho", ".sav", ".zsav", ".xlsx", ".xlsm", ".xls", ".ods"}
MOST_TABLES = 20


@contextmanager
def opened(file: File) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise file.error(f"Unpacked, the file is over {MAX_UNPACKED_BYTES // 2**20} MB. Remove unused columns.")
            yield archive
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        message = "This is not a readable workbook or zip file. Remove any password, and save it again."
        raise file.error(message) from error


def loose_files(file: File) -> list[File]:
    """The tables in a zip file, or none if it is a workbook."""
    with opened(file) as archive:
        if WORKBOOK_PARTS & set(archive.namelist()):
            return []
        members = [member for member in archive.infolist() if member.file_size and _is_table(member.filename)]
        if not 0 < len(members) <= MOST_TABLES:
            raise file.error(f"The zip file holds {len(members)} tables. Unpack it, and choose the one to read.")
        check_size(file.name, sum(member.file_size for member in members))
        return [File(member.filename, archive.read(member), file.encoding) for member in members]


def _is_table(name: str) -> bool:
    path = PurePosixPath(name)
    # Macs and Excel leave hidden companions beside the real files.
    return path.suffix.lower() in TABLE_SUFFIXES and not path.name.startswith((".", "~$"))
