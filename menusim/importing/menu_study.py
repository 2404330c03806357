"""Reads a menu study in menusim's own layout."""

from typing import NamedTuple, cast

from menusim.core.numbers import DecimalMark
from menusim.importing.own_layout import own_mapping
from menusim.importing.reading import Files, open_files, read_mapped, read_tasks
from menusim.study.menu import Menu
from menusim.study.study import MenuStudy
from menusim.tables.sources import Source


def read_study(responses: Source, menu: Source | Menu) -> MenuStudy:
    files = open_files(responses, menu, {})
    study = read_mapped(files.tables, own_mapping(files.tables, "menu"), files.menu).study
    assert isinstance(study, MenuStudy)
    return study


class _Read(NamedTuple):
    study: MenuStudy


def study_from(files: Files, menu: Menu, decimal_mark: DecimalMark | None, answers: bool) -> "_Read":
    """Superseded by `read_tasks`."""
    return _Read(cast(MenuStudy, read_tasks(files)))


def read_files(responses: Source, menu: Menu, decimal_mark: DecimalMark | None, answers: bool) -> "_Read":
    """Superseded by `read_tasks`."""
    return study_from(open_files(responses, menu, {}, None, decimal_mark), menu, decimal_mark, answers)
