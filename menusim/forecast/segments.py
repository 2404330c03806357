"""Groups of respondents, by the variables that describe them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import InputError, Problem
from menusim.core.names import quoted, suggestion
from menusim.core.numbers import readings
from menusim.study.study import Respondents

# For each variable, the groups to keep. A respondent must be in one group of every variable.
Segment = Mapping[str, Sequence[str]]

MAX_GROUPS = 30
MAX_NUMBERS_UNBANDED = 10
BANDS = 4
SMALL_BASE = 50
# The answer or the forecast of fewer people could give one of them away.
FEWEST_IN_GROUP = 5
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
    """Who is in each group. Many numbers form bands, rare answers are pooled, and a tiny group is left out."""
    if variable not in respondents.variables:
        hint = suggestion(variable, respondents.variables)
        raise InputError(Problem(f"The respondents have no variable {quoted(variable)}.{hint}", field=field))
    answers = respondents.variables[variable]
    counts = Counter(answer for answer in answers if answer)
    numbers = {answer: number for answer in counts if (number := readings(answer).under(".")) is not None}
    if len(numbers) < len(counts):
        labels = _pooled(counts, sorted(counts, key=str.casefold))
    elif len(numbers) > MAX_NUMBERS_UNBANDED:
        labels = _bands(numbers, np.array([numbers[answer] for answer in answers if answer]))
    else:
        labels = _pooled(counts, sorted(numbers, key=numbers.__getitem__))
    labels[""] = NO_ANSWER
    order = {label: index for index, label in enumerate(dict.fromkeys(labels.values()))}
    codes = np.array([order[labels[answer]] for answer in answers])
    return {label: members for label, index in order.items() if _large_enough(respondents, members := codes == index)}


def group_sizes(
    respondents: Respondents, may_show: Callable[[Bools], bool] = lambda who: True
) -> dict[str, dict[str, int]]:
    """Variables with one group cannot split anyone, and are left out."""
    found = {variable: groups(respondents, variable) for variable in respondents.variables}
    sizes = {
        name: {label: int(who.sum()) for label, who in each.items() if may_show(who)}
        for name, each in found.items()
        if len(each) > 1
    }
    return {name: each for name, each in sizes.items() if each}


def groups_within(
    respondents: Respondents, variable: str, members: Bools, may_show: Callable[[Bools], bool]
) -> dict[str, Bools]:
    """The groups among some respondents, apart from those that are then too small to show."""
    within = {label: who & members for label, who in groups(respondents, variable).items()}
    shown = {label: who for label, who in within.items() if _large_enough(respondents, who) and may_show(who)}
    if not shown:
        raise InputError(
            Problem("No group here has enough respondents to be shown. Remove a filter.", field="variable")
        )
    return shown


def _large_enough(respondents: Respondents, who: Bools) -> bool:
    return bool(np.count_nonzero(respondents.weights[who]) >= FEWEST_IN_GROUP)


def _pooled(counts: Counter[str], ordered: list[str]) -> dict[str, str]:
    kept = {answer for answer, count in counts.most_common(MAX_GROUPS) if count >= FEWEST_IN_GROUP}
    return {answer: answer for answer in ordered if answer in kept} | dict.fromkeys(counts.keys() - kept, OTHER)


def _bands(numbers: Mapping[str, float], values: Floats) -> dict[str, str]:
    """Cut at round numbers near the quartiles, so that no label is one person's answer."""
    quartiles = np.quantile(values, np.arange(1, BANDS) / BANDS)
    step = 10 ** np.floor(np.log10((np.ptp(quartiles) or np.ptp(values) or 1.0) / 2))
    cuts = np.unique(np.round(np.round(quartiles / step) * step, 12))
    texts = [f"{cut:.12g}" for cut in cuts]
    labels = [f"under {texts[0]}", *(f"{low} to under {high}" for low, high in pairwise(texts)), f"{texts[-1]} or more"]
    ordered = sorted(numbers, key=numbers.__getitem__)
    return {answer: labels[np.searchsorted(cuts, numbers[answer], side="right")] for answer in ordered}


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
    if segment and not _large_enough(respondents, members):
        message = f"Fewer than {FEWEST_IN_GROUP} respondents are in this segment. Remove a filter."
        raise InputError(Problem(message, field="segment"))
    return members
