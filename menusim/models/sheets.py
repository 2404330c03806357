"""A fit's coefficients and its respondents' utilities, for CSV and Excel."""

from dataclasses import astuple, replace
from itertools import chain, repeat

from menusim.models.families import family
from menusim.models.fit import Fit
from menusim.tables.sheets import Sheet


def with_warnings(sheet: Sheet, fit: Fit) -> Sheet:
    """A fit that has warnings gives them in a last column. They stand in the first row alone, as rows can be many."""
    if not fit.warnings:
        return sheet
    notes = chain([" ".join(fit.warnings)], repeat(""))
    rows = ((*row, note) for row, note in zip(sheet.rows, notes, strict=False))
    return replace(sheet, header=(*sheet.header, "warnings"), rows=rows)


def coefficient_sheet(fit: Fit) -> Sheet:
    header = ("coefficient", "mean", "standard_error", "deviation", "unclustered_error")
    return with_warnings(Sheet("Coefficients", header, [astuple(each) for each in fit.summary.coefficients]), fit)


def utility_sheet(fit: Fit) -> Sheet:
    utilities = family(fit.spec).utilities(fit)
    # Stored draws hold three or four digits, so more would only be noise in a larger file.
    rows = [
        (respondent, *(float(f"{value:.5g}") for value in values))
        for respondent, values in zip(fit.respondents.ids, utilities.values.tolist(), strict=True)
    ]
    return Sheet("Utilities", ("respondent", *utilities.names), rows)
