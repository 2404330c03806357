"""A search finds what its own draws happen to favour, so its gain is measured on other draws."""

from dataclasses import dataclass

from menusim.core.running import Run
from menusim.forecast.simulator import Simulator

ONE_DRAW = "This fit has one draw, so the gain is measured on the draw that the search used, and may be too high."


@dataclass(frozen=True)
class Halves:
    search: Simulator
    evaluation: Simulator
    notes: tuple[str, ...]


def halves(simulator: Simulator, run: Run | None = None) -> Halves:
    """Where the fit has draws to spare the search gets those, and a what-if then shows the very gain reported."""
    used = simulator.market.draws
    spare = [draw for draw in range(simulator.market.predictor.draws) if draw not in used]
    if 2 * len(spare) >= len(used):
        return Halves(simulator.on_draws(spare[: 2 * len(used)], run), simulator.on_draws(used, run), ())
    middle = len(used) // 2
    search, evaluation = (simulator.on_draws(half, run) for half in (used[middle:], used[:middle] or used))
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
