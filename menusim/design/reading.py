"""Reads a design file in the standard, Sawtooth or Qualtrics layout, with or without a spec."""

import re
from functools import partial
from typing import Any

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import InputError
from menusim.core.names import header_key, name_key, quoted, suggestion
from menusim.core.numbers import BLANKS, readings
from menusim.design.designs import HIDDEN_MARK, Design, MenuDesign, ProfileDesign, Questionnaire
from menusim.design.feasibility import check_size
from menusim.design.menus.features import FeaturePlan, feature_column
from menusim.design.menus.plan import make_menu_plan
from menusim.design.plan import RESERVED_NAMES, make_plan
from menusim.design.spec import MAX_CONCEPTS, MAX_LEVELS, MAX_PRICE_LEVELS, MAX_TASKS, MenuSpec, ProfileSpec
from menusim.design.spec_files import parse_spec, spec_data
from menusim.design.writing import PRICE_PREFIX
from menusim.study.attributes import ABSENT, Coded
from menusim.study.menu import Feature
from menusim.tables.cells import Cells
from menusim.tables.sources import Source, open_source
from menusim.tables.table import Table, read_table

# Each column's name here, and then in the layouts of other tools. The first that a file has is used.
COLUMNS = {
    "version": ("version", "question_set", "Version (0 = Fixed Task)"),
    "task": ("task", "question"),
    "concept": ("concept", "choice", "alternative"),
    "holdout_task": ("holdout_task",),
}
MAX_PRICES_OF_ITEM = 100
_CODED_HEADER = re.compile(r"att[ _]*\d+[ _]*[-–][ _]*(.+)", re.I)
_PRICE_HEADER = re.compile(rf"{PRICE_PREFIX[:-1]}[ _-]+(.+)", re.I)

SpecData = dict[str, Any]


def design_from(source: Source, spec: SpecData | None = None, spec_file: str | None = None) -> Design:
    """Its spec takes the file's sizes. Without a spec, levels are categorical and the prior is neutral."""
    table = read_table(source, [name for names in COLUMNS.values() for name in names])
    cells = Cells(table)
    found = {
        role: next((column for column in map(table.find, names) if column is not None), None)
        for role, names in COLUMNS.items()
    }
    structure = {*found.values(), *map(table.find, RESERVED_NAMES)}
    others = [column for column, name in enumerate(table.header) if name and column not in structure]
    prices = {column: match[1] for column in others if (match := _PRICE_HEADER.fullmatch(table.header[column]))}
    data = spec or {}
    is_menu = "items" in data or ("attributes" not in data and found["concept"] is None and bool(prices))
    needed = ["task"] if is_menu else ["task", "concept"]
    if missing := [table.missing(name) for name in needed if found[name] is None]:
        raise InputError(missing)
    questionnaire, rows = _tasks(cells, found, is_menu)
    sizes = {"tasks": max(round(questionnaire.tasks_per_version), 1), "versions": questionnaire.version_count}
    if is_menu:
        return _menu_design(cells, prices, questionnaire, rows[:, 0], data | sizes, spec_file)
    sizes["concepts"] = rows.shape[1]
    return _profile_design(cells, others, questionnaire, rows, data | sizes, spec_file)


def read_design(
    design: Source, spec: Source | None = None, menu: Source | None = None, discounts: Source | None = None
) -> Design:
    """A design file, with the files that say what it was made for."""
    return design_from(design, spec_data(spec, menu, discounts), open_source(spec).name if spec else None)


def _ranks(cells: Cells, column: int | None) -> tuple[Ints, list[float | None]]:
    """Each row's place among the column's values, by size if all are numbers. And those numbers."""
    if column is None:
        return np.zeros(len(cells.table), dtype=np.intp), [None]
    positions, labels = cells.labels(column, required=True)
    numbers = [readings(label).under(".") for label in labels]
    if None in numbers:
        return positions, [None] * len(labels)
    distinct, places = np.unique(np.array(numbers), return_inverse=True)
    return places[positions], distinct.tolist()


def _tasks(cells: Cells, found: dict[str, int | None], is_menu: bool) -> tuple[Questionnaire, Ints]:
    """The tasks in order, and their rows as [task, concept], padded with -1. Version 0 ends every other version."""
    table, holdout_column = cells.table, found["holdout_task"]
    (version, labels), task = _ranks(cells, found["version"]), _ranks(cells, found["task"])[0]
    concept = _ranks(cells, None if is_menu else found["concept"])[0]
    marked = np.zeros(len(table), dtype=bool) if holdout_column is None else cells.flags([holdout_column])[:, 0] == 1
    cells.check()
    order = np.lexsort((concept, task, version))
    starts: Bools = np.r_[True, (np.diff(version[order]) != 0) | (np.diff(task[order]) != 0)]
    first, owner = order[starts], np.cumsum(starts) - 1
    place, sizes = np.arange(len(order)) - np.flatnonzero(starts)[owner], np.bincount(owner)
    faults = {
        "An earlier row has the same numbers. Renumber this one, or add a 'version' column.": ~starts
        & (np.diff(concept[order], prepend=-1) == 0),
        f"The task has more than {MAX_CONCEPTS} profiles. Check the task numbers.": place == MAX_CONCEPTS,
        "The task has one profile only. Add its others, or remove it.": (sizes[owner] == 1) & (not is_menu),
        "Only some rows of this task are marked as held out. Mark all or none.": marked[order] != marked[first][owner],
    }
    for message, bad in faults.items():
        if bad.any():
            raise InputError(table.problem(message, int(order[bad].min()), found["task"]))
    shared = (version[first] == 0) & (labels[0] == 0) & (len(labels) > 1)
    own, count = np.flatnonzero(~shared), len(labels) - int(shared.any())
    if len(own) + count * shared.sum() > MAX_TASKS:
        raise InputError(table.problem(f"A design can have at most {MAX_TASKS:,} tasks. Use fewer versions."))
    tasks = np.r_[own, np.tile(np.flatnonzero(shared), count)]
    versions = np.r_[version[first[own]] + 1 - shared.any(), np.repeat(np.arange(1, count + 1), shared.sum())]
    tasks = tasks[np.argsort(versions, kind="stable")]
    holdout = (marked[first] | shared)[tasks]
    if holdout.all():
        raise InputError(
            table.problem("Every task is held out, which leaves none to estimate from.", None, holdout_column)
        )
    rows = np.full((len(first), sizes.max()), -1)
    rows[owner, place] = order
    return Questionnaire(np.sort(versions), holdout), rows[tasks]


def _columns_for(table: Table, names: list[str], headers: dict[int, str], prefix: str = "") -> list[int]:
    matches = [[column for column, header in headers.items() if name_key(header) == name_key(name)] for name in names]
    matches = [
        own or [at for at in headers if header_key(headers[at]) == header_key(name)]
        for name, own in zip(names, matches, strict=True)
    ]
    if missing := [table.missing(prefix + name) for name, own in zip(names, matches, strict=True) if not own]:
        raise InputError(missing)
    for own in (own for own in matches if len(own) > 1):
        raise InputError(table.header_problem("Two columns have this name. Remove or rename one.", own[1]))
    return [own[0] for own in matches]


def _profile_design(
    cells: Cells, columns: list[int], questionnaire: Questionnaire, rows: Ints, data: SpecData, spec_file: str | None
) -> Design:
    table = cells.table
    coded = {column: match[1] for column in columns if (match := _CODED_HEADER.fullmatch(table.header[column]))}
    headers = {column: coded.get(column, table.header[column]) for column in columns}
    if "attributes" not in data:
        data = data | {
            "attributes": [{"name": name, "levels": _levels_in(cells, at, at in coded)} for at, name in headers.items()]
        }
    spec = parse_spec(data | {"fixed_tasks": ()}, spec_file or table.file)
    assert isinstance(spec, ProfileSpec)
    plan = make_plan(spec)
    check_size(plan)
    attributes = plan.coding.attributes
    found = _columns_for(table, [each.name for each in attributes], headers)
    if table.find("question_set") is not None and all(map(partial(_holds_codes, cells), found, attributes)):
        coded = headers
    levels = [_level_positions(cells, at, each, at in coded) for at, each in zip(found, attributes, strict=True)]
    cells.check()
    padded = np.vstack([np.column_stack(levels), np.full(len(attributes), ABSENT)])
    return ProfileDesign(spec, plan.coding, questionnaire, padded[rows], rows >= 0)


def _holds_codes(cells: Cells, column: int, attribute: Coded) -> bool:
    return set(_numbers(cells, cells.labels(column)[1])) <= set(range(1, len(attribute.levels) + 1))


def _levels_in(cells: Cells, column: int, is_coded: bool) -> list[str]:
    """In order of size if all are numbers, and otherwise of first appearance."""
    labels = [
        each for each in cells.labels(column)[1] if each not in ("", HIDDEN_MARK) and (each, is_coded) != ("0", True)
    ]
    filled = [label for label in labels if label.casefold() not in BLANKS]
    numbers = _numbers(cells, filled)
    if None in numbers:
        levels = list({name_key(label): label for label in reversed(labels)}.values())[::-1]
    else:
        levels = [label for _, label in sorted(dict(zip(numbers, filled, strict=True)).items())]
    if not 2 <= len(levels) <= MAX_LEVELS:
        message = f"An attribute has 2 to {MAX_LEVELS} levels, and this column has {len(levels):,}."
        raise InputError(cells.table.header_problem(f"{message} Remove it, or give a spec.", column))
    return levels


def _numbers(cells: Cells, labels: list[str]) -> list[float | None]:
    found = [readings(label) for label in labels]
    mark = cells.mark_for(found) or "."
    return [each.under(mark) for each in found]


def _level_positions(cells: Cells, column: int, attribute: Coded, is_coded: bool) -> Ints:
    """Cells hold the levels' names. If the header says so, or none of them does, they hold codes from 1."""
    positions, labels = cells.labels(column)
    known: dict[str | float | None, int] = {readings(each).under("."): at for at, each in enumerate(attribute.levels)}
    known.pop(None, None)
    known |= {name_key(level): at for at, level in enumerate(attribute.levels)}
    keys = [(name_key(label), number) for label, number in zip(labels, _numbers(cells, labels), strict=True)]
    if is_coded or not any(key in known for pair in keys for key in pair):
        known = {code: code - 1 for code in range(len(attribute.levels) + 1)}
    blank = [label == HIDDEN_MARK or label.casefold() in BLANKS for label in labels]
    lookup = np.array([known.get(name, known.get(number, ABSENT - 1)) for name, number in keys])
    lookup[(lookup < ABSENT) & blank] = ABSENT

    def unknown(text: str, _: int) -> str:
        hint = suggestion(text, attribute.levels)
        return f"{quoted(text)} is not a level of {quoted(attribute.name)}. Correct it, or add it to the spec.{hint}"

    cells.report(lookup[positions] < ABSENT, [column], unknown)
    return np.asarray(lookup[positions])


def _menu_design(
    cells: Cells,
    headers: dict[int, str],
    questionnaire: Questionnaire,
    rows: Ints,
    data: SpecData,
    spec_file: str | None,
) -> Design:
    table = cells.table
    prices = cells.prices(list(headers))[rows]
    cells.check()
    items = []
    for (column, name), own in zip(headers.items(), prices.T, strict=True):
        levels = np.unique(own[~np.isnan(own)]).tolist()
        if not 1 <= len(levels) <= MAX_PRICES_OF_ITEM:
            message = f"An item has 1 to {MAX_PRICES_OF_ITEM} different prices, and this one has {len(levels):,}."
            raise InputError(table.header_problem(message, column))
        tested = levels if len(levels) <= MAX_PRICE_LEVELS else [levels[0], levels[-1]]
        items.append({"item": name, "section": "Menu", "base_price": levels[len(levels) // 2], "price_levels": tested})
    spec = parse_spec({"items": items} | data, spec_file or table.file)
    assert isinstance(spec, MenuSpec)
    menu = (plan := make_menu_plan(spec)).menu
    found = _columns_for(table, list(menu.names), headers, PRICE_PREFIX)
    prices = prices[:, np.searchsorted(list(headers), found)]
    return MenuDesign(spec, menu, questionnaire, prices, _features(cells, plan.features, rows, prices))


def _features(cells: Cells, plan: FeaturePlan, rows: Ints, prices: Floats) -> Floats | None:
    """[task, feature, item]. Only a feature that the spec varies in an item needs a column for it."""
    menu, table = plan.menu, cells.table
    codes = np.tile(menu.base_features, (len(rows), 1, 1))
    names = [feature_column(menu, *pair) for pair in plan.varied]
    for (at, item), column in zip(plan.varied, _columns_for(table, names, dict(enumerate(table.header))), strict=True):
        shown, is_needed = ~np.isnan(prices[:, item]), np.zeros(len(table), dtype=bool)
        is_needed[rows[shown]] = True
        codes[shown, at, item] = _feature_codes(cells, column, menu.features[at], is_needed)[rows[shown]]
    cells.check()
    return codes if menu.features else None


def _feature_codes(cells: Cells, column: int, feature: Feature, is_needed: Bools) -> Floats:
    positions, labels = cells.labels(column)
    known = {name_key(level): at for at, level in enumerate(feature.levels)}
    found = [known.get(name_key(label)) for label in labels] if known else _numbers(cells, labels)
    codes = np.array(found, dtype=float)[positions]

    def unknown(text: str, _: int) -> str:
        hint = suggestion(text, feature.levels)
        return f"{quoted(text)} is not a value of {quoted(feature.name)}. Correct it, or add it to the spec.{hint}"

    cells.report(np.isnan(codes) & is_needed, [column], unknown)
    return np.asarray(codes)
