"""A search finds what its own draws happen to favour, so its gain is measured on other draws."""

from dataclasses import dataclass

from menusim.running import Run
from menusim.simulation.simulator import Simulator

ONE_DRAW = "This fit has one draw, so the gain is measured on the draw that the search used, and may be too high."


@dataclass(frozen=True)
class Halves:
    search: Simulator
    evaluation: Simulator
    notes: tuple[str, ...]


def halves(simulator: Simulator, run: Run | None = None) -> Halves:
    """The first and second half of the draws, since neighbours in a chain are alike."""
    draws = simulator.market.draws
    middle = len(draws) // 2
    search, evaluation = (simulator.on_draws(half, run) for half in (draws[:middle] or draws, draws[middle:]))
    return Halves(search, evaluation, () if middle else (ONE_DRAW,))


class Stages:
    """Reports one stage at a time. Inner loops call `run.progress` only so that a cancel reaches them."""

    def __init__(self, outer: Run) -> None:
        self._outer = outer
        self._current = 0.0, "Starting"
        self.run = Run(lambda fraction, stage: outer.progress(*self._current), outer.threads)

    def begin(self, fraction: float, stage: str) -> None:
        self._current = fraction, stage
        self._outer.progress(fraction, stage)
