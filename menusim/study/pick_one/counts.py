"""How often each level was chosen when it was shown. No model is involved."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from pydantic import BaseModel, Field
from scipy.special import chdtrc

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import refusal
from menusim.core.numbers import number_text
from menusim.study.pick_one.study import Attribute, PickOneStudy, attribute_named
from menusim.study.price_tests import price_levels


class LevelCount(BaseModel):
    levels: list[str] = Field(description="One for each of the table's attributes")
    shown: int
    chosen: int
    share: float | None = Field(description="Chosen out of shown")


class CountTable(BaseModel):
    attributes: list[str]
    counts: list[LevelCount]
    chi_square: float
    degrees_of_freedom: int
    p_value: float = Field(description="Of choosing at random among a task's concepts, if all tasks were independent")


class PickOneCounts(BaseModel):
    respondents: int
    tasks: int
    none_share: float | None = Field(description="Of the tasks in which buying nothing was an answer")
    tables: list[CountTable] = Field(description="One for each attribute")
    positions: CountTable = Field(description="By a concept's place in its task")
    joint: CountTable | None = Field(description="For the pair of attributes that was asked for")


def count_profiles(study: PickOneStudy, pair: Sequence[str] = ()) -> PickOneCounts:
    """Numbers with many values are put in bands."""
    tasks = study.tasks
    shown, could_decline = tasks.shown, tasks.could_decline
    task, place = np.nonzero(shown)
    chosen, by_chance = tasks.chosen[shown], (tasks.chosen.any(axis=1) / shown.sum(axis=1))[task]
    coded = [level_codes(each, tasks.values[task, place, at]) for at, each in enumerate(study.attributes)]
    names = [each.name for each in study.attributes]
    joint = None
    if pair:
        if len(both := list(dict.fromkeys(attribute_named(name, study.attributes, "pair") for name in pair))) != 2:
            raise refusal("Name two different attributes.", "pair")
        (first, labels), (second, others) = (coded[at] for at in both)
        cells = np.where((first < 0) | (second < 0), -1, first * len(others) + second)
        joint = _table([names[at] for at in both], list(product(labels, others)), cells, chosen, by_chance)
    return PickOneCounts(
        respondents=len(study.respondents),
        tasks=len(tasks),
        none_share=float(tasks.declined[could_decline].mean()) if could_decline.any() else None,
        tables=[
            _table([name], list(zip(labels, strict=True)), levels, chosen, by_chance)
            for name, (levels, labels) in zip(names, coded, strict=True)
        ],
        positions=_table(
            ["Place in the task"], [[str(at + 1)] for at in range(place.max() + 1)], place, chosen, by_chance
        ),
        joint=joint,
    )


def level_codes(attribute: Attribute, values: Floats) -> tuple[Ints, Sequence[str]]:
    """Each value's level or band, -1 where it is not shown, and their labels."""
    if not attribute.numeric:
        return np.nan_to_num(values, nan=-1).astype(int), attribute.levels
    levels, ranges = price_levels(values)
    labels = [" to ".join(dict.fromkeys(map(number_text, (low, high)))) for low, _, high in ranges.tolist()]
    return levels.astype(int), labels


def _table(
    attributes: list[str], labels: Sequence[Sequence[str]], cells: Ints, chosen: Bools, by_chance: Floats
) -> CountTable:
    shown, picks, expected = (np.bincount(cells + 1, each, len(labels) + 1)[1:] for each in (None, chosen, by_chance))
    tested = expected > 0
    expected = expected[tested] * picks.sum() / max(expected.sum(), 1e-300)
    statistic = float(((picks[tested] - expected) ** 2 / np.maximum(expected, 1e-300)).sum())
    degrees = max(int(tested.sum()) - 1, 0)
    return CountTable(
        attributes=attributes,
        counts=[
            LevelCount(levels=list(label), shown=offers, chosen=choices, share=choices / offers if offers else None)
            for label, offers, choices in zip(labels, shown.tolist(), picks.astype(int).tolist(), strict=True)
        ],
        chi_square=statistic,
        degrees_of_freedom=degrees,
        p_value=float(chdtrc(degrees, statistic)) if degrees else 1.0,
    )
