"""Reads a menu study in menusim's own layout."""

from menusim.importing.own_layout import own_mapping
from menusim.importing.reading import open_files, read_mapped
from menusim.study.menu import Menu
from menusim.study.study import MenuStudy
from menusim.tables.sources import Source


def read_study(responses: Source, menu: Source | Menu) -> MenuStudy:
    files = open_files(responses, menu, {})
    study = read_mapped(files.tables, own_mapping(files.tables, "menu"), files.menu).study
    assert isinstance(study, MenuStudy)
    return study
