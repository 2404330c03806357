"""A pick-one study as JSON and a few bytes for each task, which is how a database keeps it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel

from menusim.study.pick_one.study import Attribute, PickOneStudy, PickOneTasks
from menusim.study.study import Respondents, Tasks


class Frame(BaseModel):
    """What the tasks' bytes refer to."""

    attributes: tuple[Attribute, ...]
    concept_names: tuple[str, ...]
    most_concepts: int

    def record(self) -> np.dtype[Any]:
        values = ("values", "<f8", (self.most_concepts, len(self.attributes)))
        return np.dtype([values, ("concepts", "<i4", (self.most_concepts,)), ("none", "<i4"), ("would_buy", "i1")])


def pack(study: PickOneStudy) -> tuple[dict[str, Any], Iterator[bytes]]:
    """The frame, and what each task showed."""
    tasks = study.tasks
    frame = Frame(attributes=study.attributes, concept_names=study.concept_names, most_concepts=tasks.chosen.shape[1])
    records = np.empty(len(tasks), frame.record())
    for name in records.dtype.names or ():
        records[name] = getattr(tasks, name)
    return frame.model_dump(mode="json"), (record.tobytes() for record in records)


def unpack(
    frame: dict[str, Any],
    respondents: Respondents,
    tasks: Tasks,
    shown: Sequence[bytes],
    chosen: Sequence[bytes],
) -> PickOneStudy:
    """`chosen` has a bit for each concept of each task."""
    known = Frame.model_validate(frame)
    records = np.frombuffer(b"".join(shown), known.record())
    bits = np.frombuffer(b"".join(chosen), np.uint8).reshape(len(chosen), -1)
    answers = PickOneTasks(
        tasks.respondent,
        tasks.ids,
        tasks.holdout,
        tasks.seconds,
        chosen=np.unpackbits(bits, axis=1, count=known.most_concepts).view(bool),
        **{name: np.ascontiguousarray(records[name]) for name in records.dtype.names or ()},
    )
    return PickOneStudy(known.attributes, known.concept_names, respondents, answers)
