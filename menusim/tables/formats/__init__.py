"""The file formats. Each module turns a file into sheets."""

from dataclasses import replace

from menusim.tables.formats import cho, spss, text, workbooks, zips
from menusim.tables.sources import File, Sheet


def sheets_of(file: File) -> list[Sheet]:
    """The files in a zip are told apart by name, as a workbook's sheets are."""
    if file.data.startswith(zips.SIGNATURE) and (members := zips.loose_files(file)):
        return [replace(sheet, name=sheet.name or member.name) for member in members for sheet in _sheets_of(member)]
    return _sheets_of(file)


def _sheets_of(file: File) -> list[Sheet]:
    if file.data.startswith(workbooks.SIGNATURES):
        return workbooks.sheets(file)
    if file.data.startswith(spss.SIGNATURES):
        return [spss.sheet(file)]
    return [cho.sheet(file)] if file.name.lower().endswith(".cho") else text.sheets(file)
