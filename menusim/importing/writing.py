"""A study as the files that the reader takes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from menusim.importing.interview_columns import SHARED_COLUMNS
from menusim.importing.pick_one_writing import profile_sheet
from menusim.study.discount_file import DISCOUNT_COLUMNS
from menusim.study.menu import JOINER, Menu, PickLimit
from menusim.study.menu_file import OPTIONAL_COLUMNS, REQUIRED_COLUMNS
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.study import MenuStudy
from menusim.tables.sheets import Sheet


def menu_sheet(menu: Menu) -> Sheet:
    limits = {limit.section: limit for limit in menu.limits}
    further: dict[str, list[Any]] = {
        "max_quantity": menu.max_quantities.tolist() * menu.has_quantities,
        "ours": menu.ours.astype(int).tolist() * menu.has_rivals,
        "excludes": [JOINER.join(item.excludes) for item in menu.items],
        **{each.name: [item.features.get(each.name) for item in menu.items] for each in menu.features},
    }
    further = {name: cells for name, cells in further.items() if any(cell not in (None, "") for cell in cells)}
    rows = []
    for at, item in enumerate(menu.items):
        limit = limits.pop(item.section, PickLimit(item.section))
        levels, parts = JOINER.join(map(str, item.price_levels)), JOINER.join(item.bundle_of)
        rules = (parts, limit.minimum or None, limit.maximum, *(cells[at] for cells in further.values()))
        rows.append((item.name, item.section, item.base_price, levels, item.requires, item.cost, *rules))
    return Sheet("Menu", (*REQUIRED_COLUMNS, *OPTIONAL_COLUMNS, *further), rows)


def discount_sheet(menu: Menu) -> Sheet:
    rows = [
        (
            each.name,
            JOINER.join(each.items),
            each.at_least,
            None if each.amount else each.percent,
            each.amount or None,
            JOINER.join(each.off),
        )
        for each in menu.discounts
    ]
    return Sheet("Discounts", DISCOUNT_COLUMNS, rows)


def responses_sheet(study: MenuStudy, long: bool = False) -> Sheet:
    """With a row for each task or, if `long`, for each item shown."""
    people, tasks, names, features = study.respondents, study.tasks, study.menu.names, study.menu.features

    def rows() -> Iterator[tuple[Any, ...]]:
        for task, person in enumerate(tasks.respondent.tolist()):
            sample = "holdout" if people.holdout[person] else "estimation"
            shared = (people.ids[person], tasks.ids[task], sample, tasks.holdout[task], people.weights[person])
            start = (*shared, tasks.seconds[task], *(values[person] for values in people.variables.values()))
            prices, chosen = tasks.prices[task], tasks.chosen[task]
            coded = () if tasks.features is None else tasks.features[task].tolist()
            shown = [[*map(feature.value, codes)] for feature, codes in zip(features, coded, strict=True)]
            if long:
                for item in np.flatnonzero(~np.isnan(prices) | (chosen > 0)).tolist() or [0]:
                    yield (*start, names[item], prices[item], chosen[item].item(), *(values[item] for values in shown))
            else:
                yield (*start, *prices.tolist(), *chosen.tolist(), *(shown[at][item] for at, item in featured))

    featured = np.argwhere(~np.isnan(study.menu.base_features)).tolist()
    wide = [f"{kind}_{name}" for kind in ("price", "chosen") for name in names]
    wide += [f"{features[at].name}_{names[item]}" for at, item in featured]
    of_items = ("item", "price", "chosen", *(feature.name for feature in features)) if long else wide
    return Sheet("Responses", [*SHARED_COLUMNS, *people.variables, *of_items], rows())


def study_sheets(study: MenuStudy | PickOneStudy) -> dict[str, Sheet]:
    """By file name: the study in the layout that needs no mapping."""
    if isinstance(study, PickOneStudy):
        return {"responses.csv": profile_sheet(study)}
    sheets = {"responses.csv": responses_sheet(study), "menu.csv": menu_sheet(study.menu)}
    return sheets | ({"discounts.csv": discount_sheet(study.menu)} if study.menu.discounts else {})
