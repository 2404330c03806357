"""Reads tasks for a fit to predict."""

from menusim.exports.reading import Files, unanswered_table
from menusim.fits.fit import Fit
from menusim.profiles.prediction import tasks_for
from menusim.profiles.study import ProfileStudy
from menusim.reading.studies import study_from
from menusim.studies.study import Study


def tasks_in(fit: Fit, files: Files) -> Study | ProfileStudy:
    table, mark = unanswered_table(files), files.given.decimal_mark
    return study_from(table, fit.menu, mark, answers=False).study if fit.menu else tasks_for(fit, table, mark)
