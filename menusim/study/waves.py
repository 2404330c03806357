"""Adds a later wave of answers to a study, or takes one out."""

import re
from dataclasses import dataclass, fields, replace
from itertools import count
from typing import Generic, Literal

import numpy as np
from pydantic import BaseModel, Field

from menusim.core.errors import InputError, refusal
from menusim.core.names import name_key, quoted, respelled
from menusim.core.pseudonyms import matched_ids
from menusim.core.wording import counted, listed
from menusim.study.joining import differences, on_common_offers, without_offers_of
from menusim.study.study import Respondents, StudyOfKind, Tasks

Repeats = Literal["keep-earlier", "keep-later", "different-people"]
WAVE = "wave"
FIRST_WAVE = "1"
EXAMPLES = 5
# Mean weights that are further apart than this factor are on different scales.
WEIGHT_MISMATCH = 20


class WaveOverview(BaseModel):
    earlier_respondents: int
    repeated: int = Field(description="Respondents whose id the study already has")
    identical: int = Field(description="Those of them who also made the same choices")
    examples: list[str]
    differences: list[str] = Field([], description="How the wave differs from the study")


@dataclass(frozen=True, eq=False)
class Waves(Generic[StudyOfKind]):
    """A study and its next wave, with the same offers, spellings and scale of weights. See `side_by_side`."""

    earlier: StudyOfKind
    later: StudyOfKind
    number: str  # of the later wave
    differences: list[str]

    def overview(self) -> WaveOverview:
        before, after = _choices(self.earlier), _choices(self.later)
        repeated = [name for name in after if name in before]
        return WaveOverview(
            earlier_respondents=len(before),
            repeated=len(repeated),
            identical=sum(before[name] == after[name] for name in repeated),
            examples=repeated[:EXAMPLES],
            differences=self.differences,
        )

    def joined(self, repeats: Repeats | None = None) -> StudyOfKind:
        earlier, later = self.earlier, self.later
        repeated = set(earlier.respondents.ids) & set(later.respondents.ids)
        if repeated and repeats is None:
            raise repeats_error(self.overview())
        if repeats == "different-people":
            ending = f" (wave {self.number})"
            ids = tuple(name + ending if name in repeated else name for name in later.respondents.ids)
            if len({*earlier.respondents.ids, *ids}) < len(earlier.respondents) + len(ids):
                raise InputError(f"Some ids already end in '{ending.strip()}'. Give the file's respondents new ids.")
            later = later.with_answers(replace(later.respondents, ids=ids), later.tasks)
        elif repeats == "keep-later":
            earlier = without_respondents(earlier, repeated)
        else:
            later = without_respondents(later, repeated)
        if not len(later.tasks):
            raise InputError("The study already has every respondent of this file, so there is nothing to add.")
        first = earlier.tasks
        second = replace(later.tasks, respondent=later.tasks.respondent + len(earlier.respondents))
        arrays = {name: np.concatenate([getattr(first, name), getattr(second, name)]) for name in _arrays(first)}
        tasks = replace(first, ids=first.ids + second.ids, **arrays)
        return earlier.with_answers(_joined(earlier.respondents, later.respondents), tasks)


def side_by_side(earlier: StudyOfKind, later: StudyOfKind, secret: str | None = None) -> Waves[StudyOfKind]:
    """Unless a file has the variable 'wave', each respondent gets its number. `secret` is that of hashed ids."""
    earlier, later = on_common_offers(earlier, later)
    later = later.with_answers(_respelled(later.respondents, earlier.respondents, secret), later.tasks)
    taken = set(waves_of(earlier.respondents))
    number = next(str(each) for each in count(len(taken) + 1) if str(each) not in taken)
    found = differences(earlier, later, ignored_variable=WAVE)
    first, second = _on_one_scale(_in_wave(earlier.respondents, FIRST_WAVE), _in_wave(later.respondents, number))
    return Waves(earlier.with_answers(first, earlier.tasks), later.with_answers(second, later.tasks), number, found)


def waves_of(people: Respondents, default: str = FIRST_WAVE) -> tuple[str, ...]:
    """[respondent]: the name of their wave."""
    return tuple(wave or default for wave in people.variables.get(WAVE, ("",) * len(people)))


def without_wave(study: StudyOfKind, wave: str) -> StudyOfKind:
    """Also without the items, levels, variables and weights that only this wave brought."""
    is_in_wave = np.array([each == wave for each in waves_of(study.respondents)])[study.tasks.respondent]
    if is_in_wave.all():
        raise InputError(f"Wave {quoted(wave)} is all of the study. Delete the study instead.")
    rest = without_offers_of(study.keep_tasks(is_in_wave), study.keep_tasks(~is_in_wave))
    people = rest.respondents
    variables = {
        name: values
        for name, values in people.variables.items()
        if any(values) and (name, set(values)) != (WAVE, {FIRST_WAVE})
    }
    weights = people.weights if np.ptp(people.weights) else np.ones(len(people))
    return rest.with_answers(replace(people, variables=variables, weights=weights), rest.tasks)


def id_in_file(label: str) -> str:
    """Without the ending that tells it from the same id in an earlier wave."""
    return re.sub(r" \(wave \d+\)$", "", label)


def without_respondents(study: StudyOfKind, ids: set[str]) -> StudyOfKind:
    return study.keep_tasks(np.array([name not in ids for name in study.respondents.ids])[study.tasks.respondent])


def repeats_error(overview: WaveOverview) -> InputError:
    who = f"{counted(overview.repeated, 'respondent')} of the file, such as {listed(overview.examples)}"
    message = f"The study already has {who}. Set 'repeats' to keep-earlier, keep-later or different-people."
    return refusal(message, "repeats")


def _choices(study: StudyOfKind) -> dict[str, bytes]:
    starts = np.flatnonzero(np.diff(study.tasks.respondent)) + 1
    return dict(zip(study.respondents.ids, map(np.ndarray.tobytes, np.split(study.tasks.chosen, starts)), strict=True))


def _respelled(people: Respondents, known: Respondents, secret: str | None) -> Respondents:
    """With ids, variables and answers as the earlier wave has them."""
    names = respelled(list(people.variables), list(known.variables), name_key)
    variables = {
        name: _respelled_answers(answers, known.variables.get(name, ()))
        for name, answers in zip(names, people.variables.values(), strict=True)
    }
    return replace(people, ids=matched_ids(people.ids, known.ids, secret), variables=variables)


def _respelled_answers(answers: tuple[str, ...], known: tuple[str, ...]) -> tuple[str, ...]:
    distinct = list(set(answers))
    spelling = dict(zip(distinct, respelled(distinct, list(set(known))), strict=True))
    return tuple(spelling[answer] for answer in answers)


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


def _arrays(tasks: Tasks) -> list[str]:
    return [field.name for field in fields(tasks) if field.name != "ids" and getattr(tasks, field.name) is not None]


def _in_wave(people: Respondents, wave: str) -> Respondents:
    return replace(people, variables=people.variables | {WAVE: waves_of(people, wave)})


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
