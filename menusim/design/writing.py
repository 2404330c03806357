"""A design as tables, in menusim's layout and in those of survey tools."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, Literal

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import refusal
from menusim.core.names import quoted
from menusim.core.numbers import readings
from menusim.design.designs import HIDDEN_MARK, Design, MenuDesign, ProfileDesign, Questionnaire
from menusim.design.findings import Evaluation
from menusim.design.menus.features import feature_column, value_text
from menusim.study.attributes import ABSENT
from menusim.study.menu import Feature
from menusim.tables.sheets import DECIMAL, Sheet, spreadsheet_text
from menusim.tables.sources import cell_text

FileLayout = Literal["standard", "sawtooth", "qualtrics", "codes"]
LAYOUTS: dict[str, tuple[FileLayout, ...]] = {
    "profiles": ("standard", "sawtooth", "qualtrics"),
    "menu": ("standard", "codes"),
}
PRICE_PREFIX, CODE_PREFIX = "price_", "level_"
LEVEL_COLUMNS = ("name", "code", "level")


def layouts_of(design: Design) -> list[FileLayout]:
    """Those that can hold this design. A Qualtrics design has a level of every attribute in every profile."""
    if isinstance(design, MenuDesign):
        return list(LAYOUTS["menu"])
    hides = (design.levels[design.shown] == ABSENT).any()
    return [each for each in LAYOUTS["profiles"] if not (hides and each == "qualtrics")]


def check_layout(kind: str, layout: FileLayout) -> None:
    if layout not in LAYOUTS[kind]:
        raise refusal(f"This kind of design has the layouts {', '.join(LAYOUTS[kind])}.", "layout")


def design_sheets(design: Design, layout: FileLayout = "standard", evaluation: Evaluation | None = None) -> list[Sheet]:
    """The design, and then what only a workbook has room for: the level codes and the evaluation."""
    check_layout("menu" if isinstance(design, MenuDesign) else "profiles", layout)
    levels = _levels(design)
    if isinstance(design, MenuDesign):
        first = _menu_sheet(design, [levels[name] for name in design.menu.names] if layout == "codes" else None)
    else:
        first = _profile_sheet(design, layout)
    codes = [(name, code, level) for name, own in levels.items() for code, level in enumerate(own, 1)]
    return [
        first,
        Sheet("Levels", LEVEL_COLUMNS, codes),
        *(_evaluation_sheets(evaluation) if evaluation else ()),
    ]


def labels_sheet(design: Design) -> Sheet:
    """What the codes stand for: a column for each attribute or item, in code order. An import takes it as labels."""
    levels = _levels(design)
    return Sheet("Labels", list(levels), zip_longest(*levels.values()))


def _levels(design: Design) -> dict[str, list[Any]]:
    if isinstance(design, ProfileDesign):
        return {each.name: list(each.levels) for each in design.coding.attributes}
    prices = zip(design.menu.names, design.prices.T, strict=True)
    levels = {name: np.unique(column[~np.isnan(column)]).tolist() for name, column in prices}
    return levels | {name: list(each.levels) for name, (each, _) in _feature_columns(design).items() if each.levels}


def _feature_columns(design: MenuDesign) -> dict[str, tuple[Feature, Floats]]:
    """For each item that has a feature: its code in each task, which is NaN where the item is not shown."""
    if design.features is None:
        return {}
    menu, codes = design.menu, np.where(np.isnan(design.prices[:, None]), np.nan, design.features)
    pairs = np.argwhere(~np.isnan(menu.base_features)).tolist()
    return {feature_column(menu, at, item): (menu.features[at], codes[:, at, item]) for at, item in pairs}


def formula_texts(design: Design, layout: FileLayout = "standard") -> list[str]:
    """The names and levels that a spreadsheet would run, and that a CSV file therefore marks with an apostrophe."""
    levels = [_as_cell(level) for own in _levels(design).values() for level in own if isinstance(level, str)]
    cells = [*design_sheets(design, layout)[0].header, *(levels if layout == "standard" else ())]
    return [cell for cell in cells if isinstance(cell, str) and spreadsheet_text(cell) != cell]


def check_csv(design: Design, layout: FileLayout) -> None:
    """A survey tool needs the exact text."""
    if layout != "standard" and (texts := formula_texts(design, layout)):
        message = f"A spreadsheet would run {quoted(texts[0])} as a formula. Rename it, or write a workbook."
        raise refusal(message, "layout")


def _task_columns(questionnaire: Questionnaire) -> tuple[dict[str, Ints], dict[str, Ints]]:
    """The columns that name a task, and the one that marks holdouts. Those that would say nothing are left out."""
    version = {"version": questionnaire.versions} if questionnaire.version_count > 1 else {}
    holdout = {"holdout_task": questionnaire.holdout.astype(int)} if questionnaire.holdout.any() else {}
    return version | {"task": questionnaire.numbers}, holdout


def _as_cell(level: str) -> str | float:
    """A plain number stays one, so that a minus sign is not guarded as the start of a formula."""
    number = readings(level).point
    if number is None or cell_text(number) != level or "e" in level:
        return level
    return int(number) if number.is_integer() else number


def _profile_sheet(design: ProfileDesign, layout: FileLayout) -> Sheet:
    questionnaire, attributes = design.questionnaire, design.coding.attributes
    names = [each.name for each in attributes]
    cells: list[list[Any]] = [
        [*map(_as_cell, each.levels), HIDDEN_MARK] if layout == "standard" else [*range(1, len(each.levels) + 1), 0]
        for each in attributes
    ]
    tasks: Ints = np.arange(len(design.levels))
    concept = "concept"
    before, after = _task_columns(questionnaire)
    if layout == "qualtrics":
        if layout not in layouts_of(design):
            message = "A Qualtrics design has a level of every attribute in every profile, and this one hides some."
            raise refusal(f"{message} Show the constant attributes, or choose another layout.", "layout")
        before, after, concept = (
            {"question_set": questionnaire.versions, "question": questionnaire.numbers},
            {},
            "choice",
        )
    elif layout == "sawtooth":
        names = [f"Att {number} - {name}" for number, name in enumerate(names, 1)]
        tasks, versions = _with_version_zero(design)
        numbers = Questionnaire(versions, questionnaire.holdout[tasks]).numbers
        before, after, concept = {"Version": versions, "Task": numbers}, {}, "Concept"

    def rows() -> Iterator[list[Any]]:
        for place, task in enumerate(tasks):
            start, end = ([int(column[place]) for column in part.values()] for part in (before, after))
            for number, profile in enumerate(design.levels[task, design.shown[task]].tolist(), 1):
                yield [*start, number, *end, *(own[level] for own, level in zip(cells, profile, strict=True))]

    return Sheet("Design", [*before, concept, *after, *names], rows())


def _with_version_zero(design: ProfileDesign) -> tuple[Ints, Ints]:
    """The tasks to write and their versions. Holdouts that all versions share are written once, as version 0."""
    versions, holdout = design.questionnaire.versions, design.questionnaire.holdout
    first = np.flatnonzero(holdout & (versions == 1))
    if not np.array_equal(design.levels[holdout], np.tile(design.levels[first], (versions[-1], 1, 1))):
        return np.arange(len(versions)), versions
    return np.r_[first, np.flatnonzero(~holdout)], np.r_[0 * first, versions[~holdout]]


def _menu_sheet(design: MenuDesign, coded_levels: list[list[Any]] | None) -> Sheet:
    before, after = _task_columns(design.questionnaire)
    values, prefix = design.prices, PRICE_PREFIX
    if coded_levels is not None:
        codes = [np.searchsorted(levels, column) + 1 for levels, column in zip(coded_levels, values.T, strict=True)]
        values, prefix = np.where(np.isnan(values), 0, np.transpose(codes)), CODE_PREFIX
    starts = np.column_stack(list((before | after).values()))
    features = _feature_columns(design)
    ends = [_feature_cells(feature, codes, coded_levels is not None) for feature, codes in features.values()]
    rows = ([*start.tolist(), *row.tolist(), *end] for start, row, *end in zip(starts, values, *ends, strict=True))
    return Sheet("Design", [*before, *after, *(prefix + name for name in design.menu.names), *features], rows)


def _feature_cells(feature: Feature, codes: Floats, is_coded: bool) -> list[Any]:
    """A number needs no code."""
    if is_coded and feature.levels:
        return list(np.nan_to_num(codes + 1).astype(int).tolist())
    return [None if np.isnan(code) else _as_cell(value_text(feature, code)) for code in codes]


def _evaluation_sheets(evaluation: Evaluation) -> list[Sheet]:
    summary = [*evaluation.headlines, *(("Note", None, note) for note in evaluation.notes)]
    counts = [(each.name, *pair) for each in evaluation.balance for pair in zip(each.levels, each.counts, strict=True)]
    precision = evaluation.precision()
    error = f"standard error with {precision.respondents} respondents"
    errors = [(each.name, each.standard_error) for each in precision.effects]
    return [
        Sheet("Summary", ("measure", "value", "meaning"), summary),
        Sheet("Balance", ("name", "level", "times shown"), counts),
        Sheet("Standard errors", ("effect", error), errors, {error: DECIMAL}),
    ]
