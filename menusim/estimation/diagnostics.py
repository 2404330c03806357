"""Whether chains have converged."""

from collections.abc import Mapping, Sequence

import numpy as np
from arviz_stats.base import array_stats

from menusim.arrays import Floats
from menusim.fits.fit import Diagnostic

MAX_R_HAT = 1.05
MIN_EFFECTIVE_SAMPLE_SIZE = 100


def diagnose(traces: Mapping[str, Floats]) -> tuple[Diagnostic, ...]:
    """Rank-normalised split R-hat and bulk effective sample size of each [chain, draw] trace that varies."""
    varying = {name: trace for name, trace in traces.items() if np.ptp(trace) > 0}
    if not varying:
        return ()
    draws = np.array(list(varying.values()), dtype=float)
    with np.errstate(divide="ignore", invalid="ignore"):
        # A chain that never moved has no variance of its own: report it as far from converged.
        r_hats = np.nan_to_num(array_stats.rhat(draws), nan=99.0, posinf=99.0)
        sizes = np.nan_to_num(array_stats.ess(draws))
    return tuple(Diagnostic(*row) for row in zip(varying, r_hats.tolist(), sizes.tolist(), strict=True))


def have_converged(diagnostics: Sequence[Diagnostic]) -> bool:
    return bool(diagnostics) and all(
        each.r_hat <= MAX_R_HAT and each.effective_sample_size >= MIN_EFFECTIVE_SAMPLE_SIZE for each in diagnostics
    )
