"""What a chain learns in its burn-in: the mass matrices of its Hamiltonian steps, and how often to take each."""

import numpy as np
from scipy.linalg import solve_triangular

from menusim.core.arrays import Array, Floats
from menusim.inference.logit.hierarchy import Hierarchy
from menusim.kernels.hb.mass_matrices import add_information, factorise
from menusim.kernels.hb.state import ChainState, PersonDynamics, SweepWorkspace, Tuning, standardise
from menusim.kernels.lanes import aligned_zeros, tiled, untiled
from menusim.kernels.logit import MEAN_PRIOR_DEVIATION, log_likelihood

WINDOWS = 15
# Where the step sizes start, in units of the target's width.
FIRST_CRANK_NICOLSON_STEP, FIRST_HAMILTONIAN_STEP, FIRST_RESCALING_STEP = 0.5, 0.3, 0.6
# The rate at which they adapt in the first window. It falls as one over the window's number.
FIRST_ADAPTATION = 0.3
# The curvatures are averaged over about this many windows, so that they forget the chain's start.
WINDOWS_REMEMBERED = 3
# People need this many iterations to answer one rescaling, before another is of use.
SHORTEST_RESCALING_PERIOD = 3


def first_tuning(hierarchy: Hierarchy) -> Tuning:
    size = len(hierarchy.block)
    shape = size, hierarchy.covariates.shape[1] + size
    person_step = FIRST_HAMILTONIAN_STEP if hierarchy.is_hamiltonian else FIRST_CRANK_NICOLSON_STEP
    non_centred_period, rescaling_period = _first_periods(hierarchy)
    return Tuning(
        person_steps=tiled(np.full(len(hierarchy.people), person_step)),
        non_centred_step=np.array([FIRST_HAMILTONIAN_STEP]),
        non_centred_period=np.array([non_centred_period]),
        rescaling_step=np.array([FIRST_RESCALING_STEP]),
        rescaling_period=np.array([rescaling_period]),
        pivots=np.zeros(size),
        information=np.zeros(size),
        curvature=np.zeros(shape),
        prior_curvature=np.zeros(shape),
        mean_shifts=np.zeros(shape),
    )


def adaptation_in(window: int) -> float:
    return FIRST_ADAPTATION / (1 + window)


class Tuner:
    """Keeps running averages over the windows of a burn-in, and sets a chain's tuning from them."""

    def __init__(self, hierarchy: Hierarchy, tuning: Tuning, dynamics: PersonDynamics | None) -> None:
        self._hierarchy, self._tuning, self._dynamics = hierarchy, tuning, dynamics
        size = len(hierarchy.block)
        self._with_mean, self._with_itself = np.zeros((2, *tuning.curvature.shape))
        self._covariance, self._residual_moments = np.zeros((size, size)), np.zeros((3, size))
        self._person_information = aligned_zeros(*dynamics.mass_factors.shape) if dynamics else np.zeros(0)

    def arrays(self) -> dict[str, Array]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def start_window(self, window: int, state: ChainState, work: SweepWorkspace) -> None:
        factor = state.population[:, -len(state.population) :]
        # Each window counts in proportion to its number.
        weight = 2 / (window + 2)
        self._covariance += weight * (factor @ factor.T - self._covariance)
        if self._dynamics:
            information = self._person_information
            information *= 1 - weight
            add_information(
                self._hierarchy.panel, state.coefficients, work.proposed, work.tile_vector, weight, information
            )
            factorise(information, np.linalg.cholesky(self._covariance), work.tile_vector, self._dynamics.mass_factors)
        standardise(state, work)
        log_likelihood(self._hierarchy.panel, state.coefficients, work.proposed, True)
        # The square of a score stands in for the information: [parameter, person].
        squares = untiled(work.proposed.gradient, len(self._hierarchy.people)).T.astype(float) ** 2
        recent = 1 / min(window + 1, WINDOWS_REMEMBERED)
        self._tune_non_centred(state, untiled(work.standardised, squares.shape[1]).astype(float), squares, recent)
        self._tune_rescaling(untiled(work.residuals, squares.shape[1]).T[-len(factor) :], squares, recent)
        if self._dynamics:
            self._set_periods(factor, window == WINDOWS - 1)

    def _tune_non_centred(self, state: ChainState, regressors: Floats, squares: Floats, weight: float) -> None:
        """From the curvature of each entry of the population, by itself and with its row's mean.

        Those who choose a rare item all have a high z, so its mean and spread can only move well together.
        """
        tuning, size = self._tuning, len(state.population)
        effects, factor = np.hsplit(state.population, [-size])
        # The diagonal moves by its logarithm, where the prior's curvature does not depend on its scale.
        is_diagonal = np.hstack([np.zeros_like(effects), np.eye(size)])
        units = np.where(is_diagonal, state.population, 1.0)
        of_effects = np.hstack([np.ones_like(effects), np.zeros_like(factor)])
        of_effects[:, 0] = MEAN_PRIOR_DEVIATION**-2
        of_factor = np.hstack([np.zeros_like(effects), _inverse_wishart_curvature(factor, state.prior_scales)])
        with_itself = (squares @ regressors**2 + of_effects + is_diagonal * of_factor) * units**2
        for average, value in (
            (self._with_mean, squares @ regressors * units),
            (self._with_itself, with_itself),
            (tuning.prior_curvature, (1 - is_diagonal) * of_factor * state.prior_scales[:, None] ** 2),
        ):
            average += weight * (value - average)
        tuning.mean_shifts[:, 1:] = (self._with_mean / self._with_itself[:, :1])[:, 1:]
        tuning.curvature[:] = self._with_itself - tuning.mean_shifts * self._with_mean

    def _tune_rescaling(self, residuals: Floats, squares: Floats, weight: float) -> None:
        """From the mean and variance of each parameter's residuals, with people weighted by their information."""
        relative = residuals / np.sqrt((residuals**2).mean(axis=1, keepdims=True))
        moments = np.array([(squares * relative**power).mean(axis=1) for power in range(3)])
        moments[0] += MEAN_PRIOR_DEVIATION**-2 / squares.shape[1]
        self._residual_moments += weight * (moments - self._residual_moments)
        total, first, second = self._residual_moments
        self._tuning.pivots[:] = first / total
        self._tuning.information[:] = second - first**2 / total

    def _set_periods(self, factor: Floats, is_last: bool) -> None:
        """For people who take Hamiltonian steps. Only rescaling moves a variance that is small beside the noise in
        their answers. Where there is none, both non-centred steps can be rare, once their sizes are tuned."""
        tuning, (usual, _) = self._tuning, _first_periods(self._hierarchy)
        least_signal = min(((factor**2).sum(axis=1) * tuning.information).min(), 1.0)
        tuning.rescaling_period[0] = max(2 * usual * least_signal, SHORTEST_RESCALING_PERIOD)
        if is_last:
            tuning.non_centred_period[0] = max(usual, tuning.rescaling_period[0])


def _first_periods(hierarchy: Hierarchy) -> tuple[int, int]:
    """Of the non-centred step and of rescaling. Together they take about half of the time, or less where people move
    well by themselves."""
    size = len(hierarchy.block)
    even = min(1 + size, max(12, size // 4))
    multiple = 3 if hierarchy.is_hamiltonian else 2 if hierarchy.prior.half_t else 1
    return multiple * even, max(even // 3, SHORTEST_RESCALING_PERIOD)


def _inverse_wishart_curvature(factor: Floats, scales: Floats) -> Floats:
    """Roughly, of each entry of the covariance's Cholesky factor."""
    inverse = solve_triangular(factor, np.eye(len(factor)), lower=True)
    of_rows, of_columns = (inverse**2).sum(axis=0), ((inverse * scales) ** 2).sum(axis=1)
    return np.asarray(np.outer(of_rows, of_columns) * (1 + np.eye(len(factor))))
