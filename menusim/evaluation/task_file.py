"""Reads tasks for a fit to predict."""

from menusim.importing.reading import Files, read_tasks
from menusim.models.fit import Fit
from menusim.models.pick_one.predictor import pick_one_predictor
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.study import MenuStudy


def tasks_in(fit: Fit, files: Files) -> MenuStudy | PickOneStudy:
    """`files` have the fit's menu, if it has one."""
    if fit.menu_if_any:
        return read_tasks(files)
    coding = pick_one_predictor(fit).coding
    return read_tasks(files, coding.study_attributes, coding.none_option)
