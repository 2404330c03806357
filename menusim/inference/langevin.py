"""Kinetic Langevin dynamics (BAOAB) on one long float32 vector.

There is no Metropolis test, which in 100,000 dimensions would need far shorter steps. The step keeps the energy error
of each coordinate small instead. On a normal target the draws are exact at any stable step.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.kernels.compile import kernel
from menusim.kernels.lanes import WIDTH, aligned_zeros, load, spread, store, total
from menusim.kernels.normals import fill_normal, new_stream, normal_pair

# Returns the log density at a position, and writes its gradient to the second argument.
LogDensity = Callable[[Floats, Floats], float]

STEPS_IN_ITERATION = 8
# Time is in units of each coordinate's deviation given all the others. The slowest directions are about 5 times wider.
FRICTION, EARLY_FRICTION = 0.2, 1.0
# With more coordinates than this for each coupled one, priors no longer narrow the slowest directions. Less friction
# then lets the chain cross them.
USUAL_SIZE_RATIO, LEAST_FRICTION = 150, 0.06
FIRST_STEP, LONGEST_STEP = 0.1, 1.0
# The mean square energy error of a step, for each coordinate.
TARGET_ERROR = 2e-3
# An iteration is undone if a step's square error is this many times the target, and is large in itself too.
DIVERGENT_RATIO, DIVERGENT_ERROR = 100.0, 10.0
# Fractions of the warm-up. After the last, only the step and the coupled coordinates are tuned.
STIFFNESS_SEARCHES = (0.15, 0.4, 0.75)
HELD_PART = 0.2
SEARCH_DIRECTIONS = 40
MOST_STIFFNESS, LEAST_STIFFNESS = 2.0, 0.2
# A ridge may bend, so a chain moves along it at most this many times as fast.
MOST_HASTE = 4.0
NUDGE = 0.1
# Past this length, a row of the scaled Hessian has outgrown its scale. Chance alone almost never gives it.
OUTGROWN_ROW = 5.0


@kernel
def half_square(vector: Floats) -> float:
    result = 0.0
    for start in range(0, len(vector), WIDTH):
        result += total(load(vector, start) * load(vector, start))
    return result / 2


@kernel
def _kick(momentum: Floats, gradient: Floats, scales: Floats, time: float) -> None:
    for start in range(0, len(momentum), WIDTH):
        store(load(momentum, start) + time * load(scales, start) * load(gradient, start), momentum, start)


@kernel
def _drift(position: Floats, momentum: Floats, scales: Floats, stream: Ints, time: float, friction: float) -> float:
    """Renews part of the momentum halfway, and returns the kinetic energy that this added."""
    kept = math.exp(-friction * time)
    noise, heat = math.sqrt(1 - kept * kept), 0.0
    normal = spare = spread(0.0)
    for start in range(0, len(position), WIDTH):
        if start % (2 * WIDTH):
            normal = spare
        else:
            normal, spare = normal_pair(stream)
        before = load(momentum, start)
        after = kept * before + noise * normal
        heat += total((after - before) * (after + before))
        store(after, momentum, start)
        store(load(position, start) + time / 2 * load(scales, start) * (before + after), position, start)
    return heat / 2


@dataclass
class _State:
    position: Floats
    momentum: Floats
    gradient: Floats
    log_density: float
    stream: Ints
    curvature: Floats
    scales: Floats
    # [direction, coordinate] among the last coordinates, and how much less than their scales they move, or more.
    stiff_directions: Floats
    slowing: Floats
    step: float = FIRST_STEP
    iteration: int = 0
    divergences: int = 0


class LangevinChain:
    """`advance` moves it, and tunes it during the first `warm_up` iterations."""

    def __init__(
        self,
        log_density: LogDensity,
        start: Floats,
        curvature: Floats,
        coupled: int,
        warm_up: int,
        random: np.random.Generator,
        ridge: Sequence[int] = (),
        held: Sequence[int] = (),
    ) -> None:
        """The length of `start` is a multiple of WIDTH. `curvature` is a generous guess at each coordinate's
        precision given the others. The last `coupled` coordinates may be strongly correlated. `ridge`
        names a few of them, from the first, that can stand in for each other along nearly straight lines. Those
        in `held` stay where they start until the others have settled around them."""
        self._ridge, self._held = np.array(ridge, dtype=int), np.array(held, dtype=int)
        self._log_density, self._warm_up, self._coupled = log_density, warm_up, slice(len(start) - coupled, None)
        self._friction = max(FRICTION * min(math.sqrt(USUAL_SIZE_RATIO * coupled / len(start)), 1), LEAST_FRICTION)
        position, momentum, gradient, scales = (aligned_zeros(len(start)) for _ in range(4))
        position[:], scales[:] = start, curvature**-0.5
        stream = new_stream(random)
        fill_normal(stream, momentum)
        self._state = _State(
            position=position,
            momentum=momentum,
            gradient=gradient,
            log_density=log_density(position, gradient),
            stream=stream,
            curvature=curvature.astype(np.float32),
            scales=scales,
            stiff_directions=np.zeros((0, coupled)),
            slowing=np.zeros(0),
        )

    @property
    def position(self) -> Floats:
        return self._state.position

    @property
    def log_density(self) -> float:
        return self._state.log_density

    @property
    def iteration(self) -> int:
        return self._state.iteration

    @property
    def divergences(self) -> int:
        """Iterations after the warm-up that were undone."""
        return self._state.divergences

    def saved(self) -> dict[str, Any]:
        return dict(vars(self._state))

    def restore(self, saved: dict[str, Any]) -> None:
        self._state = _State(**{name: saved[name] for name in vars(self._state)})

    def advance(self) -> None:
        state = self._state
        progress = state.iteration / self._warm_up
        before = state.position.copy(), state.gradient.copy(), state.log_density
        scaling = progress <= STIFFNESS_SEARCHES[-1]
        watched = slice(None) if scaling else self._coupled
        # A path that diverges may overflow before it is undone.
        with np.errstate(over="ignore", invalid="ignore"):
            error, squares = self._travel(EARLY_FRICTION if progress < 0.15 else self._friction, watched)
        state.iteration += 1
        if error is None:
            state.position[:], state.gradient[:], state.log_density = before
            fill_normal(state.stream, state.momentum)
            state.step *= 0.7 if progress < 1 else 0.95
            state.divergences += progress >= 1
        else:
            curvature = state.curvature[watched]
            # Brings each row of the scaled Hessian to length 1. Unlike the gradient's size, this ignores a drift.
            # Its memory grows with the chain, so the scales settle.
            memory = max(1.0, state.iteration / 4) if scaling else state.iteration / 2
            curvature += (np.sqrt(squares * curvature) - curvature) / np.float32(memory)
            if not scaling:
                # A rare part of a mixture may suddenly grow common.
                np.maximum(curvature, 1.0, out=curvature)
                curvature[squares > OUTGROWN_ROW**2 * curvature] *= 2
            state.scales[watched] = np.maximum(curvature, 1.0) ** -0.5
            if progress < HELD_PART:
                state.scales[self._coupled][self._held] = 0.0
            if progress < 1:
                # The square error grows as the sixth power of the step.
                pull = np.clip(1 - error / TARGET_ERROR, -3.0, 1.0) * max(0.2 * (1 - progress) ** 2, 0.02)
                state.step = min(state.step * math.exp(pull), LONGEST_STEP)
        if any(state.iteration == int(fraction * self._warm_up) for fraction in STIFFNESS_SEARCHES):
            self._reshape()

    def _travel(self, friction: float, watched: slice) -> tuple[float | None, Floats]:
        """The mean square energy error for each coordinate, or None on divergence, and the mean square rate of
        change of the gradient's `watched` part."""
        state = self._state
        size = len(state.position)
        limit = DIVERGENT_ERROR + math.sqrt(DIVERGENT_RATIO * TARGET_ERROR * size)
        squares, errors = np.zeros_like(state.gradient[watched]), []
        energy = half_square(state.momentum) - state.log_density
        for _ in range(STEPS_IN_ITERATION):
            earlier = state.gradient[watched].copy()
            self._half_kick()
            expected = energy + self._drift(friction)
            state.log_density = self._log_density(state.position, state.gradient)
            self._half_kick()
            energy = half_square(state.momentum) - state.log_density
            errors.append(energy - expected)
            if not abs(errors[-1]) < limit:
                return None, squares
            squares += np.square(state.gradient[watched] - earlier)
        return float(np.mean(np.square(errors))) / size, squares / np.float32(STEPS_IN_ITERATION * state.step**2)

    def _half_kick(self) -> None:
        state, coupled = self._state, self._coupled
        _kick(state.momentum, state.gradient, state.scales, state.step / 2)
        state.momentum[coupled] -= state.step / 2 * self._held_back(state.scales[coupled] * state.gradient[coupled])

    def _drift(self, friction: float) -> float:
        state, coupled = self._state, self._coupled
        before = state.momentum[coupled].copy()
        heat = _drift(state.position, state.momentum, state.scales, state.stream, state.step, friction)
        state.position[coupled] -= (
            state.step / 2 * state.scales[coupled] * self._held_back(before + state.momentum[coupled])
        )
        return heat

    def _held_back(self, vector: Floats) -> Floats:
        directions = self._state.stiff_directions
        return np.asarray(self._state.slowing * (directions @ vector) @ directions)

    def _reshape(self) -> None:
        """Slows the directions that would force a short step, and hastens those along the ridges."""
        state, (stiff, stiffness), (slack, slackness) = self._state, self._stiff_directions(), self._slack_directions()
        state.stiff_directions = np.vstack([stiff, slack])
        state.slowing = 1 - np.sqrt(np.append(MOST_STIFFNESS / stiffness, LEAST_STIFFNESS / slackness))

    def _hessian_times(self, direction: Floats) -> Floats:
        """Among the coupled coordinates and in their scales, from a difference of gradients."""
        state, coupled = self._state, self._coupled
        trial, gradient = state.position.copy(), state.gradient.copy()
        trial[coupled] += NUDGE * state.scales[coupled] * direction
        self._log_density(trial, gradient)
        return np.asarray(state.scales[coupled] * (state.gradient[coupled] - gradient[coupled]) / NUDGE)

    def _stiff_directions(self) -> tuple[Floats, Floats]:
        """With their stiffness, by Lanczos' method."""
        momentum = self._state.momentum[self._coupled]
        basis = np.zeros((min(SEARCH_DIRECTIONS, len(momentum)), len(momentum)))
        products = np.zeros_like(basis)
        for row in range(len(basis)):
            # A little momentum keeps the search going once the products add no new direction.
            direction = products[row - 1] + 1e-3 * np.roll(momentum, row)
            for _ in range(2):
                direction -= (basis @ direction) @ basis
            basis[row] = direction / np.linalg.norm(direction)
            products[row] = self._hessian_times(basis[row])
        directions, stiffness = _principal_directions(basis, products)
        return directions[stiffness > MOST_STIFFNESS], stiffness[stiffness > MOST_STIFFNESS]

    def _slack_directions(self) -> tuple[Floats, Floats]:
        basis = (self._ridge[:, None] == np.arange(len(self._state.scales[self._coupled]))).astype(float)
        directions, stiffness = _principal_directions(
            basis, np.reshape([*map(self._hessian_times, basis)], basis.shape)
        )
        slack = stiffness < LEAST_STIFFNESS
        return directions[slack], np.maximum(stiffness[slack], LEAST_STIFFNESS / MOST_HASTE**2)


def _principal_directions(basis: Floats, products: Floats) -> tuple[Floats, Floats]:
    """Of the Hessian within an orthonormal basis, with the stiffness of each."""
    projected = basis @ products.T
    stiffness, mixes = np.linalg.eigh((projected + projected.T) / 2)
    return mixes.T @ basis, stiffness
