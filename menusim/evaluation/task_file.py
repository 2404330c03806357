"""Reads tasks for a fit to predict."""

from menusim.importing.menu_study import study_from
from menusim.importing.pick_one_study import profiles_like
from menusim.importing.reading import Files, unanswered_table
from menusim.models.fit import Fit
from menusim.models.pick_one.predictor import pick_one_predictor
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.study import MenuStudy


def tasks_in(fit: Fit, files: Files) -> MenuStudy | PickOneStudy:
    table, mark = unanswered_table(files), files.given.decimal_mark
    if menu := fit.menu_if_any:
        return study_from(table, menu, mark, answers=False).study
    coding = pick_one_predictor(fit).coding
    return profiles_like(table, coding.study_attributes, coding.none_option, mark)
