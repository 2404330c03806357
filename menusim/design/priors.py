"""What is believed about the utilities before the survey."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.errors import refusal
from menusim.core.names import quoted
from menusim.design.parameters import parameter_names
from menusim.design.quadrature import matched_normals, spherical_radial, spherical_radial_size
from menusim.design.spec import Belief, PriorSpec
from menusim.study.attributes import Coded, Coding

Criterion = Literal["neutral", "local", "bayesian"]

# The best level's utility. With "medium" twice, these give the prior of Kessels, Jones and Goos (2011, section 5.1).
BEST_UTILITY = {"low": 0.25, "medium": 0.5, "high": 1.0}
DOUBT = {"low": 1.4, "medium": 0.8, "high": 0.4}
UNSTATED_SD = 0.4
INTERACTION_SD = 0.2
LARGEST_UTILITY = 10.0


@dataclass(frozen=True, eq=False)
class Prior:
    """A point, a normal distribution with covariance `factor @ factor.T`, or a set of draws."""

    mean: Floats
    factor: Floats | None = None
    draws: Floats | None = None
    respondent_sd: Floats | None = None

    @property
    def criterion(self) -> Criterion:
        if self.factor is not None or self.draws is not None:
            return "bayesian"
        return "local" if self.mean.any() else "neutral"

    def rule(self, size: int, generator: np.random.Generator) -> tuple[Floats, Floats]:
        """At most `size` points, with weights, that average over the prior."""
        if self.criterion != "bayesian":
            return self.mean[None], np.ones(1)
        if self.draws is not None and len(self.draws) <= size:
            return self.draws, np.full(len(self.draws), 1 / len(self.draws))
        if self.factor is not None and (rotations := (size - 1) // spherical_radial_size(self.factor.shape[1])):
            points, weights = spherical_radial(self.factor.shape[1], min(rotations, 64), generator)
            return self.mean + points @ self.factor.T, weights
        return self.samples(1, size, generator)[0], np.full(size, 1 / size)

    def samples(self, sets: int, count: int, generator: np.random.Generator) -> Floats:
        """[set, point, parameter]: sets that each resemble the prior. `count` is even."""
        if self.factor is not None:
            return self.mean + matched_normals(sets, count, self.factor.shape[1], generator) @ self.factor.T
        draws = self.mean[None] if self.draws is None else self.draws
        return draws[np.resize(generator.permutation(len(draws)), (sets, count))]


def build_prior(spec: PriorSpec | None, coding: Coding) -> Prior:
    spec = spec or PriorSpec()
    given = [name for name in ("beliefs", "mean", "draws") if getattr(spec, name) is not None]
    spreads = [name for name in ("covariance", "sd") if getattr(spec, name) is not None]
    if len(given) > 1 or len(spreads) > 1 or (spreads and given and given != ["mean"]):
        raise refusal(f"The prior has both {' and '.join((given + spreads)[-2:])}. Keep one of them.", "prior")
    if spec.beliefs is not None:
        prior = _from_beliefs(spec.beliefs, coding)
    elif spec.draws is not None:
        if wrong := [draw for draw in spec.draws if len(draw) != coding.size]:
            _vector(wrong[0], coding, "draws")
        draws = np.array(spec.draws)
        prior = Prior(draws.mean(axis=0), draws=draws if len(draws) > 1 else None)
    else:
        mean = np.zeros(coding.size) if spec.mean is None else _vector(spec.mean, coding, "mean")
        prior = Prior(mean, _factor(spec, coding))
    if spec.respondent_sd is not None and np.any(spec.respondent_sd):
        prior = replace(prior, respondent_sd=_vector(spec.respondent_sd, coding, "respondent_sd"))
    _check_size(prior, coding)
    return prior


def _vector(values: float | tuple[float, ...], coding: Coding, name: str) -> Floats:
    """A single number is a utility, and so is rescaled for numeric attributes."""
    if not isinstance(values, tuple):
        return values / coding.scales
    if len(values) != coding.size:
        names = parameter_names(coding)
        listed = ", ".join(map(quoted, names[:12])) + (", …" if len(names) > 12 else "")
        message = f"The prior's {name} has {len(values)} values where it needs {coding.size}, in this order: {listed}."
        raise refusal(message, f"prior.{name}")
    return np.array(values)


def _factor(spec: PriorSpec, coding: Coding) -> Floats | None:
    if spec.sd is not None:
        sd = _vector(spec.sd, coding, "sd")
        return np.diag(sd)[:, sd > 0] if sd.any() else None
    if spec.covariance is None:
        return None
    field = "prior.covariance"
    if {len(spec.covariance), *map(len, spec.covariance)} != {coding.size}:
        raise refusal(f"The covariance needs {coding.size} rows of {coding.size} values, one a parameter.", field)
    covariance = np.array(spec.covariance)
    unit_free = covariance * np.outer(coding.scales, coding.scales)
    gaps = np.abs(unit_free - unit_free.T)
    if gaps.max() > 1e-6 * np.abs(unit_free).max():
        row, column = divmod(int(gaps.argmax()), coding.size)
        raise refusal(
            f"The covariance is not symmetric: row {row + 1}, column {column + 1} is {covariance[row, column]:g}, but "
            f"row {column + 1}, column {row + 1} is {covariance[column, row]:g}. Make them equal.",
            field,
        )
    spectrum = np.linalg.eigvalsh(unit_free)
    if spectrum[0] <= 1e-12 * spectrum[-1]:
        raise refusal(f"The covariance is not positive definite. {_covariance_remedy(covariance)}", field)
    return np.linalg.cholesky(unit_free) / coding.scales[:, None]


def _covariance_remedy(covariance: Floats) -> str:
    variances = np.diag(covariance)
    if not covariance.any():
        return "Leave it out to design for the mean alone."
    if variances.min() <= 0:
        return f"Make the variance in row {variances.argmin() + 1} positive, or give sd in its place, which may be 0."
    lowest = np.linalg.eigvalsh(covariance / np.sqrt(np.outer(variances, variances)))[0]
    factor = np.floor(1000 / (1 - lowest) - 1e-6) / 1000
    return f"Multiply every value off its diagonal by {factor:g} or less."


def _check_size(prior: Prior, coding: Coding) -> None:
    spread = prior.factor if prior.draws is None else np.diag(prior.draws.std(axis=0))
    parts = {
        "mean": np.abs(prior.mean),
        "standard deviation": None if spread is None else np.linalg.norm(spread, axis=1),
        "respondent_sd": prior.respondent_sd,
    }
    for name, values in parts.items():
        if values is not None and (utilities := values * coding.scales).max() > LARGEST_UTILITY:
            worst = int(utilities.argmax())
            raise refusal(
                f"The prior's {name} for {quoted(parameter_names(coding)[worst])} amounts to a utility of "
                f"{utilities[worst]:.3g}, which decides every choice alone. Check its unit, and keep its size to "
                f"{LARGEST_UTILITY / coding.scales[worst]:.3g} or less.",
                "prior",
            )


def _from_beliefs(beliefs: dict[str, Belief], coding: Coding) -> Prior:
    stated = {coding.attribute(name, "prior.beliefs"): belief for name, belief in beliefs.items()}
    mean, covariance = np.zeros(coding.size), np.eye(coding.size) * UNSTATED_SD**2
    for index, (term, span) in enumerate(zip(coding.terms, coding.spans, strict=True)):
        sd = UNSTATED_SD if len(term.attributes) == 1 else INTERACTION_SD
        if belief := stated.get(index):
            best = BEST_UTILITY[belief.importance]
            mean[span] = best * _direction(coding.attributes[index], belief)
            sd = best * DOUBT[belief.certainty]
        first, *rest = (_equal_variances(coding.attributes[member].width) for member in term.attributes)
        covariance[span, span] = sd**2 * (np.kron(first, rest[0]) if rest else first)
    return Prior(mean / coding.scales, np.linalg.cholesky(covariance) / coding.scales[:, None])


def _equal_variances(parameters: int) -> Floats:
    """The correlations under which the implied last level is as uncertain as the others."""
    return (np.eye(parameters) * (parameters + 1) - 1) / parameters


def _direction(attribute: Coded, belief: Belief) -> Floats:
    """The attribute's parameters when its levels are evenly spaced from -1 for the worst to 1 for the best."""
    count, field = len(attribute.levels), "prior.beliefs"
    rising = np.argsort(attribute.amounts) if attribute.amounts else np.arange(count)
    if isinstance(belief.order, str):
        order = rising if belief.order == "rising" else rising[::-1]
    else:
        order = np.array([attribute.level(name, field) for name in belief.order])
        if sorted(order) != list(range(count)):
            raise refusal(f"The order for {quoted(attribute.name)} must list each of its {count} levels once.", field)
    if not attribute.amounts:
        return np.linspace(-1, 1, count)[np.argsort(order)][:-1]
    if list(order) not in (list(rising), list(rising[::-1])):
        message = (
            f"{quoted(attribute.name)} is numeric, so it can only rise or fall. Make it categorical for this order."
        )
        raise refusal(message, field)
    return np.array([1.0 if order[0] == rising[0] else -1.0])
