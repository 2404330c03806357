"""The iterations of the sampler, each a sweep through its steps."""

from menusim.core.arrays import Bools, Floats
from menusim.kernels.hb.centred import centred_step
from menusim.kernels.hb.half_t import draw_scales, rescaling_step
from menusim.kernels.hb.non_centred import adapt_step, non_centred_step
from menusim.kernels.hb.people import crank_nicolson_step, hamiltonian_step
from menusim.kernels.hb.state import ChainState, PersonDynamics, SweepSettings, SweepWorkspace, Tuning, Variates
from menusim.kernels.hb.triangular import copy_lower
from menusim.kernels.lanes import load, store
from menusim.kernels.logit import Panel, clip
from menusim.kernels.uncounted import uncounted_kernel


@uncounted_kernel
def sweep(
    panel: Panel,
    settings: SweepSettings,
    state: ChainState,
    dynamics: PersonDynamics | None,
    tuning: Tuning,
    work: SweepWorkspace,
    variates: Variates,
    adaptation: float,
    keep: Bools,
    populations: Floats,
    sums: Floats,
) -> None:
    """An iteration for each of `keep`. The step sizes adapt at the rate `adaptation`.

    Where `keep` is set, the next row of `populations` gets the population, and `sums` adds each person's coefficients.
    """
    tiles, parameters, _ = state.coefficients.shape
    kept = 0
    for at in range(len(keep)):
        if dynamics is None:
            crank_nicolson_step(panel, state, tuning.person_steps, work, adaptation)
        else:
            hamiltonian_step(panel, state, dynamics, tuning.person_steps, work, adaptation)
        centred_step(panel, settings, state, work, variates.bartlett[at], variates.effects_test[at])
        jitter = variates.jitter[at]
        if state.iteration[0] % tuning.non_centred_period[0] == 0:
            moved = non_centred_step(panel, settings, state, tuning, work, jitter, variates.non_centred_test[at])
            adapt_step(tuning.non_centred_step, moved, adaptation)
            if dynamics is not None and moved:
                _keep_gradient(work, dynamics)
        if settings.half_t:
            chis, common_chi = variates.prior_scales[at], variates.common_scale[at]
            draw_scales(settings, state, work, chis, common_chi, variates.common_scale_test[at])
        if settings.half_t and state.iteration[0] % tuning.rescaling_period[0] == 0:
            moved = rescaling_step(panel, settings, state, tuning, work, jitter, variates.rescaling_test[at])
            adapt_step(tuning.rescaling_step, moved, adaptation)
            if dynamics is not None and moved:
                _keep_gradient(work, dynamics)
        state.iteration[0] += 1
        if keep[at]:
            copy_lower(state.population, populations[kept])
            kept += 1
            for tile in range(tiles):
                for row in range(parameters):
                    value = clip(panel, load(state.coefficients, tile, row), row)
                    store(load(sums, tile, row) + value, sums, tile, row)


@uncounted_kernel
def _keep_gradient(work: SweepWorkspace, dynamics: PersonDynamics) -> None:
    tiles, parameters, _ = dynamics.gradient.shape
    for tile in range(tiles):
        for row in range(parameters):
            store(load(work.proposed.gradient, tile, row), dynamics.gradient, tile, row)
