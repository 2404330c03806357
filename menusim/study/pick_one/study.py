"""A pick-one study: who answered, which concepts each task showed and which one was chosen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from pydantic import BaseModel

from menusim.core.arrays import Array, Bools, Floats, Ints
from menusim.core.names import position_of
from menusim.core.numbers import marks_in_use, readings
from menusim.study.attributes import DesignRules
from menusim.study.pick_one.overview import PickOneOverview, profile_notes, profile_overview
from menusim.study.study import Packed, Respondents, Study, Tasks, packed_choices, unpacked_choices

MAX_ATTRIBUTES = 200
MAX_LEVELS = 200
MAX_CONCEPTS = 200
MAX_VALUES = 60_000_000  # tasks times concepts times attributes
MAX_NUMBER = 1e12
NO_CONCEPT = -1
NOT_ASKED = -1
_AMOUNT = re.compile(r"(?:(?<!\w)-)?(?:\d|(?<![\w.])\.(?=\d))(?:(?:[\d.,]|[ \u00a0\u202f](?=\d{3}\b))*\d)?")


@dataclass(frozen=True)
class Attribute:
    name: str
    levels: tuple[str, ...] = ()  # none for a number

    @property
    def numeric(self) -> bool:
        return not self.levels

    @property
    def holds_amounts(self) -> bool:
        return bool(amounts_of(self))


def amounts_of(attribute: Attribute) -> tuple[float, ...]:
    """The number in each level, such as '$9.99 a month'. Empty unless each has one, and they differ."""
    found = [_AMOUNT.findall("0" if level.casefold() == "free" else level) for level in attribute.levels]
    if any(len(each) != 1 for each in found):
        return ()
    numbers = [readings(each[0]) for each in found]
    marks = marks_in_use(numbers)
    amounts = [each.under(min(marks)) if marks else _as_thousands(*each) for each in numbers]
    known = tuple(amount for amount in amounts if amount is not None)
    return known if len(set(known)) == len(attribute.levels) else ()


def _as_thousands(with_point: float | None, with_comma: float | None) -> float | None:
    """With no other evidence, three digits after a mark are thousands."""
    return max((each for each in (with_point, with_comma) if each is not None), key=abs, default=None)


@dataclass(frozen=True, eq=False)
class PickOneTasks(Tasks):
    """A task's concepts come first on the concept axis, and padding follows. The none option is not among them."""

    values: Floats  # [task, concept, attribute]: a number or a level's position. NaN where it was not shown
    concepts: Ints  # [task, concept]: positions in the study's `concept_names`, or NO_CONCEPT for padding
    none: Ints  # [task]: the none option's position in `concept_names`, or NO_CONCEPT if there was none
    chosen: Bools  # [task, concept]: all false if the none option was chosen
    would_buy: Ints  # [task]: the second answer of a dual response, 1, 0 or NOT_ASKED

    @property
    def shown(self) -> Bools:
        """[task, concept]"""
        return np.asarray(self.concepts != NO_CONCEPT)

    @property
    def has_none(self) -> Bools:
        """[task]: whether the none option was among the concepts."""
        return np.asarray(self.none != NO_CONCEPT)

    @property
    def is_dual(self) -> Bools:
        """[task]: whether a second question asked if they would buy."""
        return np.asarray(self.would_buy != NOT_ASKED)

    @property
    def could_decline(self) -> Bools:
        """[task]: whether buying nothing was an answer, as an option or as a second question."""
        return self.has_none | self.is_dual

    @property
    def declined(self) -> Bools:
        return np.asarray(~self.chosen.any(axis=1) | (self.would_buy == 0))


class Frame(BaseModel):
    """What the bytes of packed tasks refer to."""

    attributes: tuple[Attribute, ...]
    concept_names: tuple[str, ...]
    most_concepts: int
    design_rules: DesignRules | None = None

    def record(self) -> np.dtype[Any]:
        values = ("values", "<f8", (self.most_concepts, len(self.attributes)))
        return np.dtype([values, ("concepts", "<i4", (self.most_concepts,)), ("none", "<i4"), ("would_buy", "i1")])


@dataclass(frozen=True, eq=False)
class PickOneStudy(Study[PickOneTasks]):
    kind = "pick-one"
    offer_noun = "concept"

    attributes: tuple[Attribute, ...]
    concept_names: tuple[str, ...]
    respondents: Respondents
    tasks: PickOneTasks
    design_rules: DesignRules | None = None

    def overview(self, reading_notes: Sequence[str] = (), rows: Ints | None = None) -> PickOneOverview:
        return profile_overview(self, reading_notes)

    def notes(self) -> list[str]:
        return profile_notes(self)

    def offers(self) -> tuple[tuple[str, ...], Ints]:
        return self.concept_names, np.column_stack([self.tasks.concepts, self.tasks.none])

    def _answers(self) -> Sequence[Array]:
        return self.tasks.values, self.tasks.declined, self.tasks.chosen

    def pack(self) -> Packed:
        tasks = self.tasks
        frame = Frame(
            attributes=self.attributes,
            concept_names=self.concept_names,
            most_concepts=tasks.chosen.shape[1],
            design_rules=self.design_rules,
        )
        records = np.empty(len(tasks), frame.record())
        for name in records.dtype.names or ():
            records[name] = getattr(tasks, name)
        return Packed([each.tobytes() for each in records], packed_choices(tasks.chosen), frame.model_dump(mode="json"))

    @classmethod
    def unpack(cls, respondents: Respondents, tasks: Tasks, packed: Packed) -> Self:
        frame = Frame.model_validate(packed.frame)
        records = np.frombuffer(b"".join(packed.shown), frame.record())
        shown: dict[str, Any] = {name: np.ascontiguousarray(records[name]) for name in records.dtype.names or ()}
        answers = PickOneTasks(**vars(tasks), **shown, chosen=unpacked_choices(packed.chosen, frame.most_concepts))
        return cls(frame.attributes, frame.concept_names, respondents, answers, frame.design_rules)


class Named(Protocol):
    @property
    def name(self) -> str: ...


def attribute_named(name: str, attributes: Sequence[Named], field: str) -> int:
    return position_of(name, (each.name for each in attributes), "an attribute", field)
