"""Whether chains have converged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Floats

MAX_R_HAT = 1.05
MIN_EFFECTIVE_SAMPLE_SIZE = 100


@dataclass(frozen=True)
class Diagnostic:
    name: str
    r_hat: float
    effective_sample_size: float


def diagnose(traces: Mapping[str, Floats]) -> tuple[Diagnostic, ...]:
    """Rank-normalised split R-hat and bulk effective sample size of each [chain, draw] trace that varies."""
    from arviz_stats.base import array_stats  # It takes a second to load, and only a sampler needs it.

    varying = {name: trace for name, trace in traces.items() if np.ptp(trace) > 0}
    if not varying:
        return ()
    draws = np.array(list(varying.values()), dtype=float)
    if draws.shape[1] == 1:
        # R-hat needs two chains. The halves of one show a drift, though not a second mode.
        draws = draws[..., draws.shape[2] % 2 :].reshape(len(draws), 2, -1)
    with np.errstate(divide="ignore", invalid="ignore"):
        # A chain that never moved has no variance of its own: report it as far from converged.
        r_hats = np.nan_to_num(array_stats.rhat(draws), nan=99.0, posinf=99.0)
        sizes = np.nan_to_num(array_stats.ess(draws))
    return tuple(Diagnostic(*row) for row in zip(varying, r_hats.tolist(), sizes.tolist(), strict=True))


def have_converged(diagnostics: Sequence[Diagnostic]) -> bool:
    return bool(diagnostics) and all(
        each.r_hat <= MAX_R_HAT and each.effective_sample_size >= MIN_EFFECTIVE_SAMPLE_SIZE for each in diagnostics
    )


def growth_needed(diagnostics: Sequence[Diagnostic]) -> float:
    """How many times as long the chains must be to converge.

    The effective sample size grows in proportion to their length, and R-hat's excess over 1 shrinks likewise.
    """
    fewest = min(each.effective_sample_size for each in diagnostics)
    worst = max(each.r_hat for each in diagnostics)
    return max(MIN_EFFECTIVE_SAMPLE_SIZE / max(fewest, 1.0), (worst - 1) / (MAX_R_HAT - 1))


def convergence_notes(diagnostics: Sequence[Diagnostic]) -> list[str]:
    """A note if the chains have not converged, and otherwise none."""
    if have_converged(diagnostics):
        return []
    failed = sum(not have_converged([each]) for each in diagnostics)
    worst = max((each.r_hat for each in diagnostics), default=np.inf)
    fewest = min((each.effective_sample_size for each in diagnostics), default=0)
    return [
        f"The chains have not converged for {failed:,} of {len(diagnostics):,} quantities: R-hat is up to {worst:.2f}, "
        f"and the effective sample size is down to {fewest:.0f}. Set more iterations, or use fewer parameters."
    ]
