"""Gives level codes their labels."""

from itertools import product

import numpy as np

from menusim.core.errors import InputError
from menusim.core.names import id_key, level_key, name_key, quoted
from menusim.core.numbers import MAX_PRICE, DecimalMark, readings
from menusim.design.writing import LEVEL_COLUMNS
from menusim.importing.columns import Column
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame
from menusim.importing.mapping import mapping_error
from menusim.tables.table import Table

Labels = dict[str, list[str]]  # by attribute, in code order
CODE_NAMES, LABEL_NAMES = ("code", "level_code", "value", "level"), ("label", "level_label", "level_name", "level")


def labels_in(table: Table | None) -> Labels:
    """From a column for each attribute, or from a row for each level."""
    if table is None:
        return {}
    # A design's workbook lists the levels of attributes, items and features under 'name'.
    attribute = 0 if table.header == LEVEL_COLUMNS else table.find("attribute")
    label = next((at for name in LABEL_NAMES if (at := table.find(name)) is not None), None)
    if attribute is None or label is None:
        # A column that says the same in every row is a remark.
        named = [at for at, name in enumerate(table.header) if name and (len(table) == 1 or np.ptp(table.codes[:, at]))]
        return {table.header[at]: _labels(table, list(range(len(table))), at) for at in named}
    code = next((at for name in CODE_NAMES if (at := table.find(name)) not in (None, label)), None)
    rows: dict[str, list[int]] = {}
    name = ""
    for row in range(len(table)):
        name = table.cell(row, attribute) or name
        rows.setdefault(name, []).append(row)
        if code is not None and id_key(table.cell(row, code)) != str(len(rows[name])):
            raise InputError(table.problem("List each attribute's levels in order, with codes from 1.", row, code))
    return {name: _labels(table, each, label) for name, each in rows.items()}


def _labels(table: Table, rows: list[int], column: int) -> list[str]:
    labels = [table.cell(row, column) for row in rows]
    while labels and not labels[-1]:
        labels.pop()
    seen = {""}
    for row, key in zip(rows, map(name_key, labels), strict=False):
        if key in seen:
            raise InputError(table.problem("Each level needs a label of its own. Enter one.", row, column))
        seen.add(key)
    return labels


def with_levels(frame: Frame, findings: Findings, attributes: dict[str, Column]) -> tuple[dict[str, Column], Labels]:
    """Codes become their labels. Also gives the order of each attribute's levels, where a file states it."""
    columns, orders, coded = dict(attributes), {}, frame.mapping.level_codes
    listed = () if isinstance(coded, bool) else coded
    if unknown := [name for name in listed if name not in attributes]:
        raise mapping_error(f"{quoted(unknown[0])} is not one of the attributes.", "level_codes")
    for (name, column), labels in zip(
        attributes.items(), _labels_of(frame.tables.labels, findings, list(attributes)), strict=True
    ):
        if holds_codes(column) and (coded is True or name in listed):
            columns[name], orders[name] = labelled(name, column, labels)
        elif labels:
            shown = set(map(level_key, column.distinct()))
            orders[name] = [label for label in labels if level_key(label) in shown]
            if not orders[name]:
                findings.notes.append(
                    f"The values of {quoted(name)} are neither codes nor its labels, and stay as they are."
                )
    return columns, orders


def holds_codes(column: Column) -> bool:
    return all(key.isdecimal() and len(key) < 5 for key in map(id_key, column.distinct()))


def labels_named(table: Table | None, findings: Findings, *names: str) -> list[str]:
    """Those of the first of these names that the file of labels has."""
    named = {name_key(name): labels for name, labels in labels_in(table).items()}
    if table is None or (name := next((name for name in names if name_key(name) in named), None)) is None:
        return []
    at = table.find(name)
    findings.uses |= {(table, each): "labels" for each in (range(len(table.header)) if at is None else [at])}
    return named[name_key(name)]


def labelled_prices(table: Table | None, item: str, mark: DecimalMark | None) -> tuple[float, ...]:
    """An item's prices in code order, if the file of labels has them."""
    prices = []
    for label in labels_named(table, Findings(), item):
        price = readings(label).under(mark or ".")
        if price is None or not 0 <= price <= MAX_PRICE:
            assert table is not None
            columns = range(len(table.header)) if (at := table.find(item)) is None else [at]
            cell = next(cell for cell in product(range(len(table)), columns) if table.cell(*cell) == label)
            raise InputError(
                table.problem(f"{quoted(label)} is not a price of {quoted(item)}. Write it like 4.50.", *cell)
            )
        prices.append(price)
    return tuple(prices)


def _labels_of(table: Table | None, findings: Findings, attributes: list[str]) -> list[list[str]]:
    """By name or, if no name matches, by position."""
    named = labels_in(table)
    labels = {name_key(name): each for name, each in named.items()}
    found = [labels.get(name_key(name), []) for name in attributes]
    if table is None:
        return found
    findings.uses |= {
        (table, at): "labels"
        for at, name in enumerate(table.header)
        if name in named or not named.keys() & {*table.header}
    }
    if not any(found) and len(labels) == len(attributes):
        return list(labels.values())
    if unused := [name for name in named if name_key(name) not in map(name_key, attributes)]:
        if not all(found):
            name = attributes[found.index([])]
            message = (
                f"No attribute is called {quoted(unused[0])}, and {quoted(name)} has no labels. Use the same names."
            )
            raise InputError(table.header_problem(message))
        findings.notes.append(f"Not used from {table.file}: the labels of {', '.join(map(quoted, unused))}.")
        findings.leave_out(
            [(table, at) for at, name in enumerate(table.header) if name in unused], "no attribute has this name"
        )
    return found


def labelled(name: str, column: Column, labels: list[str]) -> tuple[Column, list[str]]:
    numbers = column.lookup(lambda text: int(id_key(text) or 0))
    message = f"{quoted(name)} has only {len(labels)} labels, and this code is higher. Add the others."
    if labels and (problems := column.problems(numbers > len(labels), lambda *_: message)):
        raise InputError(problems)
    texts = {str(code): labels[code - 1] if labels else str(code) for code in np.unique(numbers).tolist() if code}
    return column.convert(lambda text: texts.get(id_key(text), "")), list(texts.values())
