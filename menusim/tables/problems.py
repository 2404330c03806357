"""An input's problems as a sheet."""

from collections.abc import Sequence

from menusim.core.errors import Problem
from menusim.tables.sheets import Sheet


def problem_sheet(problems: Sequence[Problem]) -> Sheet:
    rows = [(each.file, each.row, each.column, each.value, each.message) for each in problems]
    return Sheet("Problems", ("file", "row", "column", "value", "problem"), rows)
