"""A study as the files that the reader takes."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from menusim.importing.interview_columns import SHARED_COLUMNS
from menusim.importing.pick_one_writing import profile_sheet
from menusim.study.menu import Menu, PickLimit
from menusim.study.menu_file import JOINER, OPTIONAL_COLUMNS, REQUIRED_COLUMNS
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.study import MenuStudy
from menusim.tables.sheets import Sheet, save_sheets


def menu_sheet(menu: Menu) -> Sheet:
    limits = {limit.section: limit for limit in menu.limits}
    rows = []
    for item in menu.items:
        limit = limits.pop(item.section, PickLimit(item.section))
        levels, parts = JOINER.join(map(str, item.price_levels)), JOINER.join(item.bundle_of)
        rules = (parts, limit.minimum or None, limit.maximum)
        rows.append((item.name, item.section, item.base_price, levels, item.requires, item.cost, *rules))
    return Sheet("Menu", REQUIRED_COLUMNS + OPTIONAL_COLUMNS, rows)


def responses_sheet(study: MenuStudy, long: bool = False) -> Sheet:
    """With a row for each task or, if `long`, for each item shown."""
    people, tasks, names = study.respondents, study.tasks, study.menu.names

    def rows() -> Iterator[tuple[Any, ...]]:
        for task, person in enumerate(tasks.respondent.tolist()):
            sample = "holdout" if people.holdout[person] else "estimation"
            shared = (people.ids[person], tasks.ids[task], sample, tasks.holdout[task], people.weights[person])
            start = (*shared, tasks.seconds[task], *(values[person] for values in people.variables.values()))
            prices, chosen = tasks.prices[task], tasks.chosen[task]
            if long:
                listed = np.flatnonzero(~np.isnan(prices) | chosen).tolist() or [0]
                yield from ((*start, names[item], prices[item], chosen[item]) for item in listed)
            else:
                yield (*start, *prices.tolist(), *chosen.tolist())

    wide = [f"{kind}_{name}" for kind in ("price", "chosen") for name in names]
    return Sheet(
        "Responses", [*SHARED_COLUMNS, *people.variables, *(("item", "price", "chosen") if long else wide)], rows()
    )


def write_study(study: MenuStudy, folder: str | PathLike[str], long: bool = False) -> tuple[Path, Path]:
    """Writes responses.csv and menu.csv, and returns their paths in that order."""
    responses, menu = Path(folder, "responses.csv"), Path(folder, "menu.csv")
    responses.parent.mkdir(parents=True, exist_ok=True)
    save_sheets(responses, [responses_sheet(study, long)])
    save_sheets(menu, [menu_sheet(study.menu)])
    return responses, menu


def study_sheets(study: MenuStudy | PickOneStudy) -> dict[str, Sheet]:
    """By file name: the study in the layout that needs no mapping."""
    if isinstance(study, PickOneStudy):
        return {"responses.csv": profile_sheet(study)}
    return {"responses.csv": responses_sheet(study), "menu.csv": menu_sheet(study.menu)}
