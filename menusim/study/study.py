"""A study: who answered, what each task showed and what was chosen. What every kind shares, and the menu study."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Self, TypeVar

import numpy as np

from menusim.core.arrays import Array, Bools, Counts, Floats, Ints
from menusim.study.menu import Menu
from menusim.study.notes import study_notes
from menusim.study.overview import Overview, overview_of

if TYPE_CHECKING:
    from pydantic import BaseModel

Kind = Literal["menu", "pick-one"]
PRICE_TYPE = "<f8"


@dataclass(frozen=True, eq=False)
class Respondents:
    """Each field has an entry for each respondent."""

    ids: tuple[str, ...]
    holdout: Bools
    weights: Floats
    # What describes a respondent, as text, with "" where it is missing.
    variables: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, positions: Ints) -> "Respondents":
        return Respondents(
            ids=tuple(self.ids[position] for position in positions),
            holdout=self.holdout[positions],
            weights=self.weights[positions],
            variables={name: tuple(values[p] for p in positions) for name, values in self.variables.items()},
        )

    def without_variables(self, names: Collection[str]) -> "Respondents":
        return replace(self, variables={name: each for name, each in self.variables.items() if name not in names})


@dataclass(frozen=True, eq=False)
class Tasks:
    """Each field has a row for each task. A respondent's tasks are adjacent, and respondents are in order."""

    respondent: Ints  # position in `Respondents`
    ids: tuple[str, ...]
    holdout: Bools
    seconds: Floats  # NaN where unknown

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Ints) -> Self:
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "ids"}
        arrays = {name: array[rows] for name, array in values.items() if array is not None}
        return replace(self, ids=tuple(self.ids[row] for row in rows.tolist()), **arrays)

    @property
    def turn(self) -> Ints:
        """Each task's place among its respondent's tasks, from 0."""
        return np.arange(len(self)) - np.searchsorted(self.respondent, self.respondent)


@dataclass(frozen=True, eq=False)
class Packed:
    """What a study's tasks showed and what was chosen, as a few bytes for each task. A database keeps these."""

    shown: Sequence[bytes]
    chosen: Sequence[bytes]
    frame: dict[str, Any] | None = None  # JSON that the bytes refer to, where a menu does not say it


def packed_choices(chosen: Bools) -> list[bytes]:
    """A bit for each offer of each task."""
    return [row.tobytes() for row in np.packbits(chosen, axis=1)]


def unpacked_choices(chosen: Sequence[bytes], offers: int) -> Bools:
    bits = np.frombuffer(b"".join(chosen), np.uint8).reshape(len(chosen), -1)
    return np.unpackbits(bits, axis=1, count=offers).view(bool)


@dataclass(frozen=True, eq=False)
class MenuTasks(Tasks):
    prices: Floats  # [task, item], float64, NaN where the item was not shown
    chosen: Counts  # [task, item]: uint8 if the menu has quantities, and otherwise bool
    # [task, feature, item] if the menu has features. An item that was not shown has its base values.
    features: Floats | None = None

    @property
    def ordered(self) -> Bools:
        """[task, item]: whether at least one was chosen."""
        return self.chosen.astype(bool, copy=False)


TasksOfKind = TypeVar("TasksOfKind", bound=Tasks)


class Study(ABC, Generic[TasksOfKind]):
    """What menu studies and pick-one studies share. Each is a dataclass with these two fields."""

    kind: ClassVar[Kind]
    offer_noun: ClassVar[str]
    respondents: Respondents
    tasks: TasksOfKind

    @abstractmethod
    def overview(self, reading_notes: Sequence[str] = (), rows: Ints | None = None) -> "BaseModel":
        """The study in a few figures. `rows` says where each task is in the file that was read."""

    @abstractmethod
    def notes(self) -> list[str]:
        """What an analyst should know before trusting a fit. Judged on the tasks that a fit would use."""

    @abstractmethod
    def offers(self) -> tuple[tuple[str, ...], Ints]:
        """The offers' names, and [task, place]: which of them is in each place of a prediction, or -1."""

    @abstractmethod
    def pack(self) -> Packed: ...

    @abstractmethod
    def _answers(self) -> Sequence[Array]:
        """What was shown and what was chosen."""

    def digest(self) -> str:
        """SHA-256 of the answers."""
        digest = hashlib.sha256()
        for array in (self.tasks.respondent.astype("<i8"), *self._answers()):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def with_answers(self, respondents: Respondents, tasks: TasksOfKind) -> Self:
        return replace(self, respondents=respondents, tasks=tasks)  # type: ignore[type-var]

    def keep_tasks(self, keep: Bools) -> Self:
        """The study with these tasks only, and without respondents who then have none."""
        if keep.all():
            return self
        tasks = self.tasks.take(np.flatnonzero(keep))
        kept, renumbered = np.unique(tasks.respondent, return_inverse=True)
        return self.with_answers(self.respondents.take(kept), replace(tasks, respondent=renumbered))

    @property
    def held_out(self) -> Bools:
        """[task]: holdout tasks, and every task of a holdout respondent."""
        return np.asarray(self.tasks.holdout | self.respondents.holdout[self.tasks.respondent])

    def for_estimation(self) -> Self:
        return self.keep_tasks(~self.held_out)


StudyOfKind = TypeVar("StudyOfKind", bound=Study[Any])


@dataclass(frozen=True, eq=False)
class MenuStudy(Study[MenuTasks]):
    kind = "menu"
    offer_noun = "item"

    menu: Menu
    respondents: Respondents
    tasks: MenuTasks

    def overview(self, reading_notes: Sequence[str] = (), rows: Ints | None = None) -> Overview:
        return overview_of(self, tuple(reading_notes), rows)

    def notes(self) -> list[str]:
        return study_notes(self)

    def offers(self) -> tuple[tuple[str, ...], Ints]:
        return self.menu.names, np.broadcast_to(np.arange(len(self.menu)), self.tasks.prices.shape)

    def _answers(self) -> Sequence[Array]:
        tasks = self.tasks
        return tasks.prices, tasks.chosen, *(() if tasks.features is None else (tasks.features,))

    def pack(self) -> Packed:
        """In menu order: a little-endian double for each item's price, NaN where it was not shown, and then the same
        for each feature. Choices take a bit each, or a byte if the menu has quantities."""
        tasks, shown = self.tasks, self.tasks.prices[:, None]
        if tasks.features is not None:
            shown = np.concatenate([shown, tasks.features], axis=1)
        chosen = tasks.chosen.astype(np.uint8) if self.menu.has_quantities else np.packbits(tasks.chosen, axis=1)
        shown = shown.astype(PRICE_TYPE, copy=False)
        return Packed([row.tobytes() for row in shown], [row.tobytes() for row in chosen])

    @classmethod
    def unpack(cls, menu: Menu, respondents: Respondents, tasks: Tasks, packed: Packed) -> Self:
        shown = np.frombuffer(bytearray().join(packed.shown), PRICE_TYPE).reshape(len(tasks), -1, len(menu))
        prices, features = np.ascontiguousarray(shown[:, 0]), shown[:, 1:] if menu.features else None
        chosen: Counts
        if menu.has_quantities:
            chosen = np.frombuffer(bytearray().join(packed.chosen), np.uint8).reshape(prices.shape)
        else:
            chosen = unpacked_choices(packed.chosen, len(menu))
        return cls(menu, respondents, MenuTasks(**vars(tasks), prices=prices, chosen=chosen, features=features))
