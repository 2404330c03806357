"""Adds a later wave of answers to a study."""

from dataclasses import fields, replace
from itertools import count
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from menusim.core.errors import InputError, Problem
from menusim.core.names import name_key, respelled
from menusim.core.wording import counted, listed
from menusim.study.study import Respondents, StudyOfKind, Tasks

Repeats = Literal["keep-earlier", "keep-later", "different-people"]
WAVE = "wave"
EXAMPLES = 5
# Mean weights that are further apart than this factor are on different scales.
WEIGHT_MISMATCH = 20


class WaveOverview(BaseModel):
    earlier_respondents: int
    repeated: int = Field(description="Respondents whose id the study already has")
    identical: int = Field(description="Those of them who also made the same choices")
    examples: list[str]


def wave_overview(earlier: StudyOfKind, later: StudyOfKind) -> WaveOverview:
    earlier, later = _aligned(earlier, later)
    before, after = _choices(earlier), _choices(later)
    repeated = [name for name in later.respondents.ids if name in before]
    return WaveOverview(
        earlier_respondents=len(before),
        repeated=len(repeated),
        identical=sum(before[name] == after[name] for name in repeated),
        examples=repeated[:EXAMPLES],
    )


def _choices(study: StudyOfKind) -> dict[str, bytes]:
    starts = np.flatnonzero(np.diff(study.tasks.respondent)) + 1
    return dict(zip(study.respondents.ids, map(np.ndarray.tobytes, np.split(study.tasks.chosen, starts)), strict=True))


def repeats_error(overview: WaveOverview) -> InputError:
    who = f"{counted(overview.repeated, 'respondent')} of the file, such as {listed(overview.examples)}"
    message = f"The study already has {who}. Set 'repeats' to keep-earlier, keep-later or different-people."
    return InputError(Problem(message, field="repeats"))


def join_waves(earlier: StudyOfKind, later: StudyOfKind, repeats: Repeats | None = None) -> StudyOfKind:
    """Both have the same menu or attributes. Unless a file has the variable 'wave', each respondent gets its number."""
    earlier, later = _aligned(earlier, later)
    repeated = set(earlier.respondents.ids) & set(later.respondents.ids)
    if repeated and repeats is None:
        raise repeats_error(wave_overview(earlier, later))
    waves = earlier.respondents.variables.get(WAVE) or ("1",) * len(earlier.respondents)
    wave = next(str(number) for number in count(len(set(waves)) + 1) if str(number) not in waves)
    earlier, later = _in_wave(earlier, "1"), _in_wave(later, wave)
    if repeats == "different-people":
        ids = tuple(f"{name} (wave {wave})" if name in repeated else name for name in later.respondents.ids)
        if len({*earlier.respondents.ids, *ids}) < len(earlier.respondents) + len(ids):
            raise InputError(f"Some ids already end in '(wave {wave})'. Give the file's respondents new ids.")
        later = _with_ids(later, ids)
    elif repeats == "keep-later":
        earlier = _without(earlier, repeated)
    else:
        later = _without(later, repeated)
    if not len(later.tasks):
        raise InputError("The study already has every respondent of this file, so there is nothing to add.")
    first, second = earlier.tasks, replace(later.tasks, respondent=later.tasks.respondent + len(earlier.respondents))
    arrays = {name: np.concatenate([getattr(first, name), getattr(second, name)]) for name in _arrays(first)}
    tasks = replace(first, ids=first.ids + second.ids, **arrays)
    return earlier.with_answers(_joined(earlier.respondents, later.respondents), tasks)


def _aligned(earlier: StudyOfKind, later: StudyOfKind) -> tuple[StudyOfKind, StudyOfKind]:
    """With weights on one scale, and with the later wave's ids and variables as the earlier one spells them."""
    first, second = _on_one_scale(earlier.respondents, later.respondents)
    names = respelled(list(second.variables), list(first.variables), name_key)
    variables = {
        name: _respelled_answers(answers, first.variables.get(name, ()))
        for name, answers in zip(names, second.variables.values(), strict=True)
    }
    second = replace(second, ids=respelled(second.ids, first.ids), variables=variables)
    return earlier.with_answers(first, earlier.tasks), later.with_answers(second, later.tasks)


def _on_one_scale(first: Respondents, second: Respondents) -> tuple[Respondents, Respondents]:
    """In a wave without weights, everyone gets the other wave's mean weight."""
    before, after = float(first.weights.mean()), float(second.weights.mean())
    if (second.weights == 1).all():
        return first, replace(second, weights=second.weights * before)
    if (first.weights == 1).all():
        return replace(first, weights=first.weights * after), second
    if max(before, after) > WEIGHT_MISMATCH * min(before, after):
        raise InputError(
            f"The file's weights average {after:,.6g} and the study's {before:,.6g}, so one wave would hardly count. "
            "Put the file's weights on the study's scale."
        )
    return first, second


def _respelled_answers(answers: tuple[str, ...], known: tuple[str, ...]) -> tuple[str, ...]:
    distinct = list(set(answers))
    spelling = dict(zip(distinct, respelled(distinct, list(set(known))), strict=True))
    return tuple(spelling[answer] for answer in answers)


def _with_ids(study: StudyOfKind, ids: tuple[str, ...]) -> StudyOfKind:
    return study.with_answers(replace(study.respondents, ids=ids), study.tasks)


def _arrays(tasks: Tasks) -> list[str]:
    return [field.name for field in fields(tasks) if field.name != "ids"]


def _in_wave(study: StudyOfKind, wave: str) -> StudyOfKind:
    people = study.respondents
    variables = people.variables | {WAVE: people.variables.get(WAVE) or (wave,) * len(people)}
    return study.with_answers(replace(people, variables=variables), study.tasks)


def _without(study: StudyOfKind, ids: set[str]) -> StudyOfKind:
    return study.keep_tasks(np.array([name not in ids for name in study.respondents.ids])[study.tasks.respondent])


def _joined(first: Respondents, second: Respondents) -> Respondents:
    return Respondents(
        first.ids + second.ids,
        np.concatenate([first.holdout, second.holdout]),
        np.concatenate([first.weights, second.weights]),
        {
            name: first.variables.get(name, ("",) * len(first)) + second.variables.get(name, ("",) * len(second))
            for name in first.variables | second.variables
        },
    )
