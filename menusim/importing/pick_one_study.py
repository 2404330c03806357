"""Reads a pick-one study in menusim's own layout."""

from menusim.importing.own_layout import own_mapping
from menusim.importing.reading import Export, open_files, read_mapped
from menusim.tables.sources import Source


def read_profiles(source: Source) -> Export:
    tables = open_files(source, None, {}).tables
    return read_mapped(tables, own_mapping(tables, "pick-one"), None)
