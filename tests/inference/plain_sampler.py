"""The hierarchical logit by textbook Gibbs and random-walk Metropolis steps, on a dense design."""

import numpy as np
from scipy.stats import invwishart


def plain_draws(design, chosen, covariates, half_t, iterations, seed=0):
    """[draw, parameter, covariate + 1]: the covariates' effects, then the deviation around them.

    `design` is [person, task, alternative, parameter].
    """
    random, (people, _, alternatives, size) = np.random.default_rng(seed), design.shape
    taken, degrees = np.eye(alternatives)[chosen], size + 5
    prior_precision = np.kron(np.diag([0.01] + [1.0] * (covariates.shape[1] - 1)), np.eye(size))

    def log_likelihoods(values):
        utilities = np.einsum("itap,ip->ita", design, values)
        return ((utilities * taken).sum(2) - np.log(np.exp(utilities).sum(2))).sum(1)

    def log_density(values):
        residuals = values - covariates @ effects
        return log_likelihoods(values) - (residuals @ precision * residuals).sum(1) / 2

    values, effects, covariance, draws = (
        np.zeros((people, size)),
        np.zeros((covariates.shape[1], size)),
        np.eye(size),
        [],
    )
    scale, common, nu = np.full(size, float(degrees)), 1.0, degrees - size + 1
    for _ in range(iterations):
        precision = np.linalg.inv(covariance)
        proposal = values + 0.7 * random.standard_normal(values.shape) @ np.linalg.cholesky(covariance).T
        accepted = -random.standard_exponential(people) < log_density(proposal) - log_density(values)
        values[accepted] = proposal[accepted]
        spread = np.linalg.inv(np.kron(covariates.T @ covariates, precision) + prior_precision)
        centre = spread @ (covariates.T @ values @ precision).ravel()
        effects = (centre + np.linalg.cholesky(spread) @ random.standard_normal(len(centre))).reshape(effects.shape)
        residuals = values - covariates @ effects
        if half_t:
            # Huang and Wand's own auxiliary variables, and a random walk on the logarithm of their scale.
            auxiliary = (nu * np.diag(precision) + common**-2) / random.gamma((nu + size) / 2, size=size)
            scale, both = 2 * nu / auxiliary, common * np.exp([0.0, random.normal(0, 0.7)])
            densities = (1 - size) * np.log(both) - (1 / auxiliary).sum() / both**2 - both**2 / 2
            common = both[int(both[1] > 0.02 and np.log(random.random()) < densities[1] - densities[0])]
        covariance = invwishart.rvs(degrees + people, np.diag(scale) + residuals.T @ residuals, 1, random)
        if half_t:
            # Small variances would hold those steps still, so one parameter's whole spread is stretched too.
            stretch = np.exp(np.eye(size)[random.integers(size)] * random.normal(0, 0.5))
            proposal = covariates @ effects + stretch * residuals
            log_odds = (log_likelihoods(proposal) - log_likelihoods(values)).sum() + np.log(stretch).sum()
            if np.log(random.random()) < log_odds - scale @ (stretch**2 - 1) / (2 * nu * common**2):
                values, covariance = proposal, covariance * np.outer(stretch, stretch)
        draws.append(np.column_stack([effects.T, np.sqrt(np.diag(covariance))]))
    return np.array(draws[iterations // 10 :])
