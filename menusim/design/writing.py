"""A design as tables, in menusim's layout and in those of survey tools."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from menusim.core.arrays import Ints
from menusim.core.errors import InputError, Problem
from menusim.core.numbers import readings
from menusim.design.designs import HIDDEN_MARK, Design, MenuDesign, ProfileDesign, Questionnaire
from menusim.design.findings import Evaluation
from menusim.tables.sheets import DECIMAL, Sheet
from menusim.tables.sources import cell_text

FileLayout = Literal["standard", "sawtooth", "qualtrics", "codes"]
LAYOUTS: dict[str, tuple[FileLayout, ...]] = {
    "profiles": ("standard", "sawtooth", "qualtrics"),
    "menu": ("standard", "codes"),
}
PRICE_PREFIX = "price_"


def check_layout(kind: str, layout: FileLayout) -> None:
    if layout not in LAYOUTS[kind]:
        raise InputError(Problem(f"This kind of design has the layouts {', '.join(LAYOUTS[kind])}.", field="layout"))


def design_sheets(design: Design, layout: FileLayout = "standard", evaluation: Evaluation | None = None) -> list[Sheet]:
    """The design, and then what only a workbook has room for: the level codes and the evaluation."""
    check_layout("menu" if isinstance(design, MenuDesign) else "profiles", layout)
    if isinstance(design, MenuDesign):
        prices = [np.unique(column[~np.isnan(column)]).tolist() for column in design.prices.T]
        first, levels = (
            _menu_sheet(design, prices if layout == "codes" else None),
            zip(design.menu.names, prices, strict=True),
        )
    else:
        attributes = design.coding.attributes
        first, levels = (
            _profile_sheet(design, layout),
            zip([a.name for a in attributes], [list(a.levels) for a in attributes], strict=True),
        )
    codes = [(name, code, level) for name, own in levels for code, level in enumerate(own, 1)]
    return [
        first,
        Sheet("Levels", ("name", "code", "level"), codes),
        *(_evaluation_sheets(evaluation) if evaluation else ()),
    ]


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
    names, hidden = [each.name for each in attributes], HIDDEN_MARK if layout == "standard" else None
    cells: list[list[Any]] = [[*map(_as_cell, each.levels), hidden] for each in attributes]
    tasks: Ints = np.arange(len(design.levels))
    concept = "concept"
    before, after = _task_columns(questionnaire)
    if layout == "qualtrics":
        before, after, concept = (
            {"question_set": questionnaire.versions, "question": questionnaire.numbers},
            {},
            "choice",
        )
    elif layout == "sawtooth":
        names = [f"Att {number} - {name}" for number, name in enumerate(names, 1)]
        cells = [[*range(1, len(each.levels) + 1), 0] for each in attributes]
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
        values, prefix = np.where(np.isnan(values), 0, np.transpose(codes)), "level_"
    starts = np.column_stack(list((before | after).values()))
    rows = ([*start.tolist(), *row.tolist()] for start, row in zip(starts, values, strict=True))
    return Sheet("Design", [*before, *after, *(prefix + name for name in design.menu.names)], rows)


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
