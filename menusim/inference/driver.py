"""Runs any sampler's chains: in rounds until they converge, on threads, with checkpoints and reports of progress."""

import itertools
import math
import statistics
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.running import Run
from menusim.core.time_left import NOT_YET_KNOWN
from menusim.inference.diagnostics import Diagnostic, diagnose, growth_needed, have_converged

# A chain that gets through a round sooner is saved only at the round's end.
SECONDS_WORTH_SAVING = 2.0
# Before the first diagnosis, the bar allows for chains this many times as long as their first round.
USUAL_GROWTH = 1.5
# Below this, an estimate of the effective sample size is too rough to say how long the chains must be.
FEWEST_DRAWS_TO_JUDGE = 8
# Chains that start a round this far along the bar have outrun the estimates, so no more are given.
OVERDUE_FRACTION = 0.9


class Chain(Protocol):
    """A Markov chain with the draws that it has kept. It has its own generator, so threads cannot change it."""

    @property
    def iteration(self) -> int:
        """How many it has done, with the burn-in."""

    def advance_to(self, iteration: int) -> Iterator[None]:
        """Runs that far. It yields several times a second, each time in a state that can be saved."""

    def traces(self) -> Mapping[str, Floats]:
        """The kept draws of each quantity that must converge."""

    def saved(self) -> Mapping[str, Any]: ...

    def restore(self, saved: dict[str, Any]) -> None: ...


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The chains on one posterior, which are judged together."""

    chains: Sequence[Chain]
    burn_in: int
    lengths: Sequence[int]  # the iterations after the burn-in at which each round ends. The last is the limit
    iteration_seconds: float  # a guess that looks at no clock, so results may depend on it

    def traces(self) -> dict[str, Floats]:
        """[chain, draw] of each quantity."""
        by_chain = [chain.traces() for chain in self.chains]
        return {name: np.array([traces[name] for traces in by_chain]) for name in by_chain[0]}

    def seconds_until(self, iteration: int) -> float:
        return self.iteration_seconds * sum(max(iteration - chain.iteration, 0) for chain in self.chains)


def run_chains(ensembles: Sequence[Ensemble], run: Run, most_seconds: float = math.inf) -> list[tuple[Diagnostic, ...]]:
    """Advances each ensemble until it has converged or reached its limit, and gives its last diagnostics.

    No further round starts if one chain of every ensemble would then have sampled for over `most_seconds`.
    """
    keys = {
        chain: f"posterior {number}, chain {index}"
        for number, ensemble in enumerate(ensembles)
        for index, chain in enumerate(ensemble.chains)
    }
    for chain, key in keys.items():
        _resume(chain, key, run)
    lengths = {each: each.lengths[0] for each in ensembles}
    diagnostics: dict[Ensemble, tuple[Diagnostic, ...]] = dict.fromkeys(ensembles, ())
    unfinished, bar = list(ensembles), _Bar(run)
    for following in itertools.count(1):
        expected = {each: _expected_length(each, following - 1, diagnostics[each], most_seconds) for each in unfinished}
        bar.plan(expected, diagnostics)
        _run_round(unfinished, lengths, keys, bar.advance, run)
        for each in unfinished:
            # A resumed chain that is past this round shows that the round was judged, and was not the last.
            is_past = any(chain.iteration > each.burn_in + lengths[each] for chain in each.chains)
            diagnostics[each] = () if is_past else diagnose(each.traces())
        unfinished = [each for each in unfinished if each.lengths[following:] and not have_converged(diagnostics[each])]
        lengths |= {each: each.lengths[following] for each in unfinished}
        if not unfinished or sum(each.iteration_seconds * lengths[each] for each in ensembles) > most_seconds:
            break
    run.progress(1.0, "Summarising the draws")
    return list(diagnostics.values())


def _run_round(
    ensembles: Sequence[Ensemble],
    lengths: Mapping[Ensemble, int],
    keys: Mapping[Chain, str],
    report: Callable[[float], None],
    run: Run,
) -> None:
    def advance(task: tuple[Ensemble, Chain]) -> None:
        ensemble, chain = task
        end, start = ensemble.burn_in + lengths[ensemble], chain.iteration
        reported = start
        for _ in chain.advance_to(end):
            if chain.iteration == end:
                run.checkpoints.offer(_end_key(keys[chain]), lambda: _state(chain))
            elif (chain.iteration - start) * ensemble.iteration_seconds > SECONDS_WORTH_SAVING:
                run.checkpoints.offer(keys[chain], lambda: _state(chain))
            report((chain.iteration - reported) * ensemble.iteration_seconds)
            reported = chain.iteration

    # The longest first, so that no thread is left to finish alone.
    order = sorted(ensembles, key=lambda each: -each.seconds_until(each.burn_in + lengths[each]))
    run.map(advance, [(each, chain) for each in order for chain in each.chains])


def _end_key(key: str) -> str:
    """A round's end has its own key, so that it is saved however recent the last checkpoint is."""
    return f"{key}, end of round"


def _state(chain: Chain) -> dict[str, Any]:
    return {**chain.saved(), "reached": chain.iteration}


def _resume(chain: Chain, key: str, run: Run) -> None:
    if states := [state for each in (key, _end_key(key)) if (state := run.checkpoints.load(each))]:
        chain.restore(max(states, key=lambda state: state["reached"]))


def _expected_length(ensemble: Ensemble, round_: int, diagnostics: Sequence[Diagnostic], most_seconds: float) -> int:
    """Where the chains are likely to stop, given their diagnostics before this round."""
    lengths = ensemble.lengths
    needed = lengths[round_ - 1] * growth_needed(diagnostics) if diagnostics else lengths[round_] * USUAL_GROWTH
    later = [length for length in lengths[round_ + 1 :] if length * ensemble.iteration_seconds <= most_seconds]
    possible = [lengths[round_], *later]
    enough = [length for length in possible if length >= needed] or possible[-1:]
    # The estimate is noisy, so one more round is as likely as not.
    return round(statistics.mean(enough[:2]))


class _Bar:
    """Spreads what is left of the bar evenly over the work that is expected, so that it never goes back."""

    def __init__(self, run: Run) -> None:
        self._run, self._lock = run, threading.Lock()
        self._fraction, self._pace, self._stage = 0.0, 0.0, ""

    def plan(self, lengths: Mapping[Ensemble, int], diagnostics: Mapping[Ensemble, Sequence[Diagnostic]]) -> None:
        """`lengths` is where each unfinished ensemble is expected to stop."""
        seconds = sum(each.seconds_until(each.burn_in + length) for each, length in lengths.items())
        self._pace = (1 - self._fraction) / seconds if seconds else 0.0
        fewest = min((one.effective_sample_size for each in lengths for one in diagnostics[each]), default=0.0)
        if all(len(each.lengths) == 1 for each in lengths):
            self._stage = "Sampling"
        elif fewest < FEWEST_DRAWS_TO_JUDGE or self._fraction > OVERDUE_FRACTION:
            self._stage = f"Sampling {NOT_YET_KNOWN}"
        else:
            self._stage = f"Sampling until it converges: {fewest:.0f} effective draws so far"

    def advance(self, seconds: float) -> None:
        with self._lock:
            self._fraction = min(self._fraction + self._pace * seconds, 1.0)
            self._run.progress(self._fraction, self._stage)
