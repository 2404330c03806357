"""A fit's coefficients and its respondents' utilities, for CSV and Excel."""

from dataclasses import astuple

from menusim.models.families import family
from menusim.models.fit import Fit
from menusim.tables.sheets import Sheet


def coefficient_sheet(fit: Fit) -> Sheet:
    header = ("coefficient", "mean", "standard_error", "deviation", "unclustered_error")
    return Sheet("Coefficients", header, [astuple(each) for each in fit.summary.coefficients])


def utility_sheet(fit: Fit) -> Sheet:
    utilities = family(fit.spec).utilities(fit)
    # Stored draws hold three or four digits, so more would only be noise in a larger file.
    rows = [
        (respondent, *(float(f"{value:.5g}") for value in values))
        for respondent, values in zip(fit.respondents.ids, utilities.values.tolist(), strict=True)
    ]
    return Sheet("Utilities", ("respondent", *utilities.names), rows)
