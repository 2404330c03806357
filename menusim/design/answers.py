"""Answers to a design's tasks: the check of one, and the study that many make."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StrictInt

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import refusal
from menusim.core.names import quoted
from menusim.design.designs import Design, MenuDesign, ProfileDesign
from menusim.study.menu import MAX_ITEMS
from menusim.study.pick_one.study import NO_CONCEPT, NOT_ASKED, Attribute, PickOneStudy, PickOneTasks
from menusim.study.rules import rule_breaks
from menusim.study.study import MenuStudy, MenuTasks, Respondents, Tasks

NONE = "none"


class Answer(BaseModel):
    """A menu task takes `order`, and a pick-one task `concept`."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    order: dict[str, Annotated[StrictInt, Field(ge=1)]] | None = Field(
        None, max_length=MAX_ITEMS, description="How many of each item. Empty: nothing"
    )
    concept: StrictInt | Literal["none"] | None = Field(None, description="Counted from 1")
    seconds: float | None = Field(None, ge=0)


@dataclass(frozen=True)
class Interview:
    respondent: str
    version: int
    answers: Sequence[Answer]  # to the version's tasks, in order
    variables: dict[str, str] = field(default_factory=dict)


def check_answer(design: Design, row: int, answer: Answer) -> None:
    """Refuses what the task in this row of the design did not allow."""
    if isinstance(design, ProfileDesign):
        allowed = [*range(1, int(design.shown[row].sum()) + 1), *[NONE] * design.spec.none_option]
        if answer.order is not None or answer.concept not in allowed:
            raise refusal(f"Choose one concept: {', '.join(map(str, allowed))}.", "concept")
        return
    if answer.order is None or answer.concept is not None:
        raise refusal("Give an order, which may be empty, and no concept.", "order")
    for name, quantity in answer.order.items():
        if name not in design.menu.position:
            raise refusal(f"{quoted(name)} is not on the menu.", "order")
        if quantity > (most := design.menu.items[design.menu.position[name]].max_quantity):
            raise refusal(f"An order holds at most {most} of {quoted(name)}.", "order")
    for broken in rule_breaks(_menu_study(design, [Interview("", 0, [answer])], np.array([row])))[:1]:
        raise refusal(f"{broken.description}.", "order")


def study_of(design: Design, interviews: Sequence[Interview]) -> MenuStudy | PickOneStudy:
    """The study has the design's menu, or its attributes, prohibitions and interactions."""
    rows = np.concatenate([design.questionnaire.rows_of(each.version)[: len(each.answers)] for each in interviews])
    if isinstance(design, MenuDesign):
        return _menu_study(design, interviews, rows)
    return _pick_one_study(design, interviews, rows)


def _menu_study(design: MenuDesign, interviews: Sequence[Interview], rows: Ints) -> MenuStudy:
    chosen = np.zeros((len(rows), len(design.menu)), dtype=np.uint8 if design.menu.has_quantities else bool)
    for task, answer in enumerate(_answers(interviews)):
        for name, quantity in (answer.order or {}).items():
            chosen[task, design.menu.position[name]] = quantity
    prices, features = design.prices[rows], None if design.features is None else design.features[rows]
    tasks = MenuTasks(**vars(_tasks(design, interviews, rows)), prices=prices, chosen=chosen, features=features)
    return MenuStudy(design.menu, _respondents(interviews), tasks)


def _pick_one_study(design: ProfileDesign, interviews: Sequence[Interview], rows: Ints) -> PickOneStudy:
    shown, has_none = design.shown[rows], design.spec.none_option
    places = np.arange(shown.shape[1])
    picked = np.array([each.concept if isinstance(each.concept, int) else 0 for each in _answers(interviews)])
    tasks = PickOneTasks(
        **vars(_tasks(design, interviews, rows)),
        values=np.where(shown[..., None], _values(design, rows), np.nan),
        concepts=np.where(shown, places, NO_CONCEPT).astype(np.int32),
        none=np.full(len(rows), len(places) if has_none else NO_CONCEPT, dtype=np.int32),
        chosen=picked[:, None] == places + 1,
        would_buy=np.full(len(rows), NOT_ASKED, dtype=np.int8),
    )
    attributes = tuple(Attribute(each.name, () if each.amounts else each.levels) for each in design.coding.attributes)
    names = (*map(str, places + 1), *[NONE] * has_none)
    return PickOneStudy(attributes, names, _respondents(interviews), tasks, design.rules)


def _values(design: ProfileDesign, rows: Ints) -> Floats:
    """[task, concept, attribute]: a number or a level's position. An absent level reads the NaN at the end."""
    tables = [np.array([*(each.amounts or range(len(each.levels))), np.nan]) for each in design.coding.attributes]
    return np.stack([table[design.levels[rows, :, at]] for at, table in enumerate(tables)], axis=-1)


def _answers(interviews: Sequence[Interview]) -> list[Answer]:
    return [answer for each in interviews for answer in each.answers]


def _tasks(design: Design, interviews: Sequence[Interview], rows: Ints) -> Tasks:
    return Tasks(
        respondent=np.repeat(np.arange(len(interviews)), [len(each.answers) for each in interviews]),
        ids=tuple(map(str, design.questionnaire.numbers[rows].tolist())),
        holdout=design.questionnaire.holdout[rows],
        seconds=np.array([each.seconds for each in _answers(interviews)], dtype=float),
    )


def _respondents(interviews: Sequence[Interview]) -> Respondents:
    names = dict.fromkeys(name for each in interviews for name in each.variables)
    variables = {name: tuple(each.variables.get(name, "") for each in interviews) for name in names}
    ids = tuple(each.respondent for each in interviews)
    return Respondents(ids, np.zeros(len(ids), dtype=bool), np.ones(len(ids)), variables)
