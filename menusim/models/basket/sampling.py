"""The basket model's chains: how long they may run, and what they keep."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.running import Run
from menusim.inference.diagnostics import Diagnostic
from menusim.inference.driver import Ensemble, run_chains
from menusim.inference.langevin import LangevinChain, half_square
from menusim.models.basket.draws import Draw, as_arrays, from_arrays
from menusim.models.basket.monitors import Monitors
from menusim.models.basket.posterior import Posterior
from menusim.models.spec import Spec

WARM_UP = 70
# The lengths at which a default fit may stop. The last is its limit.
ROUNDS = (130, 160, 200, 240, 300, 370, 450, 560, 700, 850, 1000, 1400, 2000)
# Fewer draws are stored where more would make the file large.
STORED_TASTES, STORED_DRAWS = 17_000_000, range(32, 201)
# Roughly, for each item of each respondent. It decides only how soon a chain is worth a checkpoint.
ITERATION_SECONDS = 3e-7
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


@dataclass(frozen=True, eq=False)
class Sample:
    # The chains take turns, so that the first few draws cover them all.
    draws: list[Draw]
    traces: dict[str, Floats]
    diagnostics: tuple[Diagnostic, ...]
    log_likelihood: float
    iterations: int


def draws_to_store(people: int, items: int) -> int:
    return min(max(STORED_TASTES // (people * items), STORED_DRAWS[0]), STORED_DRAWS[-1])


def _rank(iteration: int) -> float:
    """The iterations with the lowest ranks are evenly spread, wherever the chain stops."""
    return iteration * GOLDEN_RATIO % 1


class _Recorder:
    """One chain, with its monitors' rows and its stored draws."""

    def __init__(self, posterior: Posterior, monitors: Monitors, spec: Spec, index: int) -> None:
        self._posterior, self._monitors = posterior, monitors
        self._warm_up = spec.burn_in or WARM_UP
        self._thinning = math.ceil((spec.iterations or 1) / ROUNDS[-1])
        tastes = len(posterior.layout.menu) + len(posterior.layout.columns)
        self._room = math.ceil(draws_to_store(posterior.people, tastes) / spec.chains)
        random = np.random.default_rng([spec.seed, index])
        shared = posterior.size - posterior.personal_size
        start, responses = posterior.start(random), posterior.population.responses
        self.chain = LangevinChain(
            posterior.log_density, *start, shared, self._warm_up, random, responses.ridge, [responses.budget_coordinate]
        )
        self._rows: list[Floats] = []
        self.draws: dict[int, Draw] = {}

    @property
    def iteration(self) -> int:
        return self.chain.iteration

    def advance_to(self, iteration: int) -> Iterator[None]:
        while self.chain.iteration < iteration:
            self.chain.advance()
            if self.chain.iteration > self._warm_up:
                self._record(self.chain.iteration - self._warm_up)
            yield

    def columns(self) -> Floats:
        """[monitor, draw], with the log-likelihood last."""
        return np.array(self._rows).T

    def traces(self) -> dict[str, Floats]:
        return dict(zip(self._monitors.names[: self._monitors.judged], self.columns(), strict=False))

    def _record(self, iteration: int) -> None:
        if iteration % self._thinning:
            return
        position = self.chain.position
        draw = self._posterior.draw(position)
        row = self._monitors.row(draw, self._posterior.parameters(position))
        self._rows.append(np.append(row, np.float32(self.chain.log_density + half_square(position))))
        self.draws[len(self._rows)] = draw._replace(tastes=draw.tastes.astype(np.float16))
        if len(self.draws) > self._room:
            del self.draws[max(self.draws, key=_rank)]

    def saved(self) -> dict[str, Any]:
        own = {"rows": np.array(self._rows), "stored": list(self.draws)}
        return self.chain.saved() | as_arrays(list(self.draws.values())) | own

    def restore(self, saved: dict[str, Any]) -> None:
        self.chain.restore(saved)
        self._rows = list(saved["rows"])
        self.draws = dict(zip(saved["stored"], from_arrays(saved), strict=True))


def sample(posterior: Posterior, monitors: Monitors, spec: Spec, run: Run) -> Sample:
    recorders = [_Recorder(posterior, monitors, spec, index) for index in range(spec.chains)]
    warm_up, lengths = spec.burn_in or WARM_UP, (spec.iterations,) if spec.iterations else ROUNDS
    seconds = ITERATION_SECONDS * posterior.people * len(posterior.layout.menu)
    (diagnostics,) = run_chains([Ensemble(recorders, warm_up, lengths, seconds)], run)
    columns = np.stack([each.columns() for each in recorders], axis=1)
    by_chain = [[each.draws[row] for row in sorted(each.draws, key=_rank)] for each in recorders]
    return Sample(
        draws=[draw for turn in zip(*by_chain, strict=True) for draw in turn],
        traces=dict(zip(monitors.names, columns, strict=False)),
        diagnostics=diagnostics,
        log_likelihood=float(columns[-1].mean(dtype=float)),
        iterations=recorders[0].iteration - warm_up,
    )
