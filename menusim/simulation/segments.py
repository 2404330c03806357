"""Groups of respondents, by the variables that describe them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from menusim.arrays import Bools, Floats
from menusim.errors import InputError, Problem
from menusim.reading.names import quoted, suggestion
from menusim.reading.numbers import readings
from menusim.studies.study import Respondents

# For each variable, the groups to keep. A respondent must be in one group of every variable.
Segment = Mapping[str, Sequence[str]]

MAX_GROUPS = 30
MAX_NUMBERS_UNBANDED = 10
BANDS = 4
SMALL_BASE = 50
NO_ANSWER = "(no answer)"
OTHER = "(other)"


@dataclass(frozen=True)
class BaseSize:
    respondents: int
    # How many equally weighted respondents would be as precise (Kish).
    effective_respondents: float
    weighted_share: float
    small: bool


def base_size(weights: Floats, members: Bools) -> BaseSize:
    kept = weights[members]
    effective = round(float(kept.sum() ** 2 / (kept**2).sum()), 1) if kept.any() else 0.0
    return BaseSize(len(kept), effective, float(kept.sum() / weights.sum()), effective < SMALL_BASE)


def groups(respondents: Respondents, variable: str, field: str = "variable") -> dict[str, Bools]:
    """Who is in each group. Many numbers form quartile bands, and of many texts the rarest are pooled."""
    if variable not in respondents.variables:
        hint = suggestion(variable, respondents.variables)
        raise InputError(Problem(f"The respondents have no variable {quoted(variable)}.{hint}", field=field))
    answers = respondents.variables[variable]
    counts = Counter(answer for answer in answers if answer)
    numbers = {answer: number for answer in counts if (number := readings(answer).under(".")) is not None}
    if len(numbers) < len(counts):
        labels = _pooled(counts)
    elif len(numbers) > MAX_NUMBERS_UNBANDED:
        labels = _bands(numbers, np.array([numbers[answer] for answer in answers if answer]))
    else:
        labels = {answer: answer for answer in sorted(numbers, key=numbers.__getitem__)}
    labels[""] = NO_ANSWER
    order = {label: index for index, label in enumerate(dict.fromkeys(labels.values()))}
    codes = np.array([order[labels[answer]] for answer in answers])
    return {label: members for label, index in order.items() if (members := codes == index).any()}


def group_sizes(respondents: Respondents) -> dict[str, dict[str, int]]:
    """Variables with one group cannot split anyone, and are left out."""
    found = {variable: groups(respondents, variable) for variable in respondents.variables}
    return {
        name: {label: int(who.sum()) for label, who in each.items()} for name, each in found.items() if len(each) > 1
    }


def _pooled(counts: Counter[str]) -> dict[str, str]:
    kept = set(counts)
    if len(counts) > MAX_GROUPS:
        # An answer that one person gave, such as a name or a comment, is no group.
        kept = {answer for answer, count in counts.most_common(MAX_GROUPS - 1) if count > 1}
    ordered = sorted(counts, key=lambda answer: (answer not in kept, answer.casefold()))
    return {answer: answer if answer in kept else OTHER for answer in ordered}


def _bands(numbers: Mapping[str, float], values: Floats) -> dict[str, str]:
    tops = np.quantile(values, np.arange(1, BANDS) / BANDS, method="lower")
    bands: dict[int, list[str]] = {}
    for answer in sorted(numbers, key=numbers.__getitem__):
        bands.setdefault(int(np.searchsorted(tops, numbers[answer])), []).append(answer)
    return {answer: f"{band[0]} to {band[-1]}" if band[1:] else answer for band in bands.values() for answer in band}


def segment_members(respondents: Respondents, segment: Segment) -> Bools:
    members = np.ones(len(respondents), dtype=bool)
    for variable, chosen in segment.items():
        field = f"segment.{variable}"
        known = groups(respondents, variable, field)
        labels = [chosen] if isinstance(chosen, str) else chosen
        if unknown := [label for label in labels if label not in known]:
            listed = ", ".join(map(quoted, known))
            message = f"{quoted(variable)} has no group {quoted(str(unknown[0]))}. Its groups are {listed}."
            raise InputError(Problem(message, field=field))
        members &= np.any([known[label] for label in labels], axis=0)
    if not respondents.weights[members].any():
        raise InputError(Problem("No respondent is in this segment. Remove a filter.", field="segment"))
    return members
