"""The hierarchical logit by textbook Gibbs and random-walk Metropolis steps, on a dense design."""

import numpy as np
from scipy.special import log_softmax
from scipy.stats import invwishart


def plain_draws(design, chosen, covariates, bounds, iterations, seed=0):
    """[draw, parameter, covariate + 1]: the covariates' effects, then the deviation around them.

    `design` is [person, task, alternative, parameter]. The prior is the default one, for means within their bounds.
    """
    random, (people, _, alternatives, size) = np.random.default_rng(seed), design.shape
    taken, degrees = np.eye(alternatives)[chosen], size + 5
    prior_precision = np.kron(np.diag([0.01] + [1.0] * (covariates.shape[1] - 1)), np.eye(size))

    def log_density(values):
        utilities = np.einsum("itap,ip->ita", design, np.clip(values, *bounds))
        residuals = values - covariates @ effects
        return (log_softmax(utilities, axis=2) * taken).sum((1, 2)) - (residuals @ precision * residuals).sum(1) / 2

    values, effects, covariance, draws = (
        np.zeros((people, size)),
        np.zeros((covariates.shape[1], size)),
        np.eye(size),
        [],
    )
    for _ in range(iterations):
        precision = np.linalg.inv(covariance)
        proposal = values + 0.7 * random.standard_normal(values.shape) @ np.linalg.cholesky(covariance).T
        accepted = -random.standard_exponential(people) < log_density(proposal) - log_density(values)
        values[accepted] = proposal[accepted]
        spread = np.linalg.inv(np.kron(covariates.T @ covariates, precision) + prior_precision)
        centre = spread @ (covariates.T @ values @ precision).ravel()
        effects = (centre + np.linalg.cholesky(spread) @ random.standard_normal(len(centre))).reshape(effects.shape)
        residuals = values - covariates @ effects
        covariance = invwishart.rvs(degrees + people, degrees * np.eye(size) + residuals.T @ residuals, 1, random)
        draws.append(np.column_stack([effects.T, np.sqrt(np.diag(covariance))]))
    return np.array(draws[iterations // 10 :])
