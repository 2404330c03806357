"""The file formats. Each module turns a file into sheets."""

from menusim.tables.formats import cho, spss, text, workbooks
from menusim.tables.sources import File, Sheet


def sheets_of(file: File) -> list[Sheet]:
    if file.data.startswith(workbooks.SIGNATURES):
        return workbooks.sheets(file)
    if file.data.startswith(spss.SIGNATURES):
        return [spss.sheet(file)]
    return [cho.sheet(file)] if file.name.lower().endswith(".cho") else text.sheets(file)
