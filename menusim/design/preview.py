"""A version's tasks as a respondent would meet them."""

import math

import numpy as np
from pydantic import BaseModel, Field

from menusim.core.errors import InputError, Problem
from menusim.design.designs import Design, MenuDesign
from menusim.study.attributes import ABSENT


class ShownItem(BaseModel):
    item: str
    section: str
    price: float
    requires: str | None


class DesignTask(BaseModel):
    task: int
    holdout: bool
    attributes: list[str] = Field([], description="Those that the task shows")
    profiles: list[list[str | None]] = Field([], description="Each profile's level of those attributes")
    none_option: bool = False
    offers: list[ShownItem] = Field([], description="The items that a menu task shows")


def tasks_of_version(design: Design, version: int) -> list[DesignTask]:
    questionnaire = design.questionnaire
    if not 1 <= version <= questionnaire.version_count:
        raise InputError(Problem(f"Choose a version from 1 to {questionnaire.version_count}.", field="version"))
    views = []
    for number, task in enumerate(np.flatnonzero(questionnaire.versions == version), 1):
        views.append(view := DesignTask(task=number, holdout=bool(questionnaire.holdout[task])))
        if isinstance(design, MenuDesign):
            view.offers = [
                ShownItem(item=item.name, section=item.section, price=price, requires=item.requires)
                for item, price in zip(design.menu.items, design.prices[task].tolist(), strict=True)
                if not math.isnan(price)
            ]
            continue
        levels = design.levels[task, design.shown[task]]
        shown = {at: each for at, each in enumerate(design.coding.attributes) if (levels[:, at] != ABSENT).any()}
        view.attributes, view.none_option = [each.name for each in shown.values()], design.coding.none_option
        view.profiles = [[(*each.levels, None)[profile[at]] for at, each in shown.items()] for profile in levels]
    return views
