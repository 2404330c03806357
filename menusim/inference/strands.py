"""A stretch of one chain's work, which reports its progress and goes on from a checkpoint."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from menusim.core.arrays import Array
from menusim.core.running import Checkpoints

# A strand that is done sooner is saved only at its end.
NANOSECONDS_WORTH_SAVING = 2e9


@dataclass(frozen=True)
class Strand:
    key: str
    checkpoints: Checkpoints
    nanoseconds: float  # a guess at the time of all its steps
    report: Callable[[float], None]  # hears the fraction that is done

    def steps(self, count: int, generator: np.random.Generator, arrays: Mapping[str, Array]) -> Iterator[int]:
        """The steps that are left. They may change `generator` and `arrays` only, which are restored in place."""
        # The end has its own key, so that it is saved however recent the last checkpoint is.
        end_key, done = f"{self.key}, done", 0
        if saved := self.checkpoints.load(end_key) or self.checkpoints.load(self.key):
            done, generator.bit_generator.state = saved["position"], saved["generator"]
            for name, array in arrays.items():
                array[...] = saved[name]
            self.report(done / count)

        def state() -> dict[str, Any]:
            return {"position": done, "generator": generator.bit_generator.state, **arrays}

        while done < count:
            yield done
            done += 1
            if done == count or self.nanoseconds * done / count > NANOSECONDS_WORTH_SAVING:
                self.checkpoints.offer(end_key if done == count else self.key, state)
