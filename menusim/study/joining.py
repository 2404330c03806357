"""Puts two waves on the same offers, which are a menu's items or the levels of attributes, and says how they differ."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol, cast

import numpy as np

from menusim.core.errors import InputError
from menusim.core.names import quoted
from menusim.core.wording import listed
from menusim.study import menu_joining
from menusim.study.pick_one import joining as pick_one_joining
from menusim.study.study import Kind, Study, StudyOfKind


class Joining(Protocol):
    """The functions of the module that joins one kind of study."""

    def aligned(self, earlier: Any, later: Any) -> tuple[Any, Any]: ...

    def without_offers_of(self, gone: Any, rest: Any) -> Any: ...

    def offers_shown(self, study: Any) -> list[str]: ...

    def differences(self, earlier: Any, later: Any) -> Iterator[str]: ...


JOINING: dict[Kind, Joining] = {"menu": menu_joining, "pick-one": pick_one_joining}


def on_common_offers(earlier: StudyOfKind, later: StudyOfKind) -> tuple[StudyOfKind, StudyOfKind]:
    """The same answers, with arrays that can be joined row by row. What both have is as the earlier defines it."""
    if earlier.kind != later.kind:
        raise InputError(
            "One of the waves is a menu study, and the other a pick-one study. Import this as a new study."
        )
    return JOINING[earlier.kind].aligned(earlier, later)


def without_offers_of(gone: StudyOfKind, rest: StudyOfKind) -> StudyOfKind:
    """`rest` without what only `gone` showed. They are two parts of one study."""
    return cast(StudyOfKind, JOINING[rest.kind].without_offers_of(gone, rest))


def differences(earlier: StudyOfKind, later: StudyOfKind, ignored_variable: str) -> list[str]:
    """What an admin should know of the later wave before it joins. Both are on common offers."""
    joining = JOINING[earlier.kind]
    shown = ([*map(quoted, joining.offers_shown(each))] for each in (earlier, later))
    found = [*_one_sided("shows", *shown), *joining.differences(earlier, later)]
    if (before := _tasks_each(earlier)) != (after := _tasks_each(later)):
        found.append(f"Most respondents have {after} tasks in this wave, and {before} in the study.")
    found += _one_sided("has", _features(earlier), _features(later))
    variables = ([name for name in each.respondents.variables if name != ignored_variable] for each in (earlier, later))
    return [*found, *_one_sided("describes respondents by", *([*map(quoted, names)] for names in variables))]


def _one_sided(verb: str, earlier: Sequence[str], later: Sequence[str]) -> Iterator[str]:
    for side, own, other in (("this wave", later, set(earlier)), ("the study", earlier, set(later))):
        if odd := [each for each in own if each not in other]:
            yield f"Only {side} {verb} {listed(odd)}."


def _tasks_each(study: Study[Any]) -> int:
    return int(np.bincount(np.bincount(study.tasks.respondent)).argmax())


def _features(study: Study[Any]) -> list[str]:
    people, tasks = study.respondents, study.tasks
    present = {
        "weights": np.ptp(people.weights) > 0,
        "holdout respondents": people.holdout.any(),
        "holdout tasks": tasks.holdout.any(),
        "answer times": not np.isnan(tasks.seconds).all(),
    }
    return [name for name, is_there in present.items() if is_there]
