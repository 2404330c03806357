"""Reads tasks for a fit to predict."""

from menusim.evaluation.pick_one_prediction import tasks_for
from menusim.importing.menu_study import study_from
from menusim.importing.reading import Files, unanswered_table
from menusim.models.fit import Fit
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.study import MenuStudy


def tasks_in(fit: Fit, files: Files) -> MenuStudy | PickOneStudy:
    table, mark = unanswered_table(files), files.given.decimal_mark
    return study_from(table, fit.menu, mark, answers=False).study if fit.menu else tasks_for(fit, table, mark)
