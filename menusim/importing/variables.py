"""Traces a stored study's respondent variables back to the files and mappings that brought them."""

from collections.abc import Collection, Sequence

import numpy as np

from menusim.core.names import name_key
from menusim.importing.columns import column_of, differs_in_groups
from menusim.importing.mapping import Mapping
from menusim.importing.personal import personal_columns, scrubbed
from menusim.importing.pick_one.attribute_columns import is_blank
from menusim.tables.table import Table


def personal_variables(variables: dict[str, list[str]]) -> dict[str, str]:
    """Why an import would leave each out."""
    if not variables:
        return {}
    code_of = {"": 0}
    codes = np.array([[code_of.setdefault(value, len(code_of)) for value in each] for each in variables.values()]).T
    table = Table("", tuple(variables), codes, list(code_of), np.arange(len(codes)), None)
    return {table.header[at]: why for at, why in personal_columns(table, None).items()}


def _column_keys(variables: Collection[str]) -> set[str]:
    """A variable whose name was taken has an ending that its column lacks."""
    return {name_key(each) for name in variables for each in (name, name.removesuffix(" (respondent)"))}


def declining(mapping: Mapping, names: Collection[str], others: Sequence[str]) -> Mapping:
    """The mapping with these variables unticked. It lists the `others` if it took every spare column."""
    listed = [name.removesuffix(" (respondent)") for name in others] if mapping.variables is None else mapping.variables
    keys = _column_keys(names)
    return mapping.model_copy(update={"variables": tuple(name for name in listed if name_key(name) not in keys)})


def without_variable_columns(table: Table, names: Collection[str], id_name: str | None) -> Table:
    """An attribute that shares a variable's name stays, and so do the ids."""
    keys, id_column = _column_keys(names), table.find(id_name) if id_name else None
    own = set(map(name_key, names))

    def is_variable(at: int, key: str) -> bool:
        if at == id_column or key not in keys:
            return False
        if key in own or id_column is None:
            return True
        column = column_of(table, at)
        return not differs_in_groups(column.codes, ~column.lookup(is_blank, bool), table.codes[:, id_column]).any()

    return scrubbed(table, [at for at, name in enumerate(table.header) if is_variable(at, name_key(name))], None)
