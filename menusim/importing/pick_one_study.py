"""Reads a pick-one study in menusim's own layout."""

from typing import Any, cast

from menusim.importing.files import Tables
from menusim.importing.mapping import Mapping
from menusim.importing.own_layout import own_mapping
from menusim.importing.reading import Export, Files, open_files, read_mapped, read_tasks
from menusim.study.pick_one.study import PickOneStudy
from menusim.tables.sources import Source


def read_profiles(source: Source) -> Export:
    tables = open_files(source, None, {}).tables
    return read_mapped(tables, own_mapping(tables, "pick-one"), None)


REQUIRED_COLUMNS = ("respondent", "task", "concept", "chosen")


def profiles_like(source: Any, attributes: Any, none_option: bool, decimal_mark: Any = None) -> PickOneStudy:
    """Superseded by `read_tasks`."""
    files = source if isinstance(source, Files) else Files(Tables(source), Mapping(decimal_mark=decimal_mark), None)
    return cast(PickOneStudy, read_tasks(files, attributes, none_option))
