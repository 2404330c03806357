import numpy as np
from scipy.special import expit

from menusim.inference.langevin import LangevinChain


def draws_of(log_density, size, coupled, iterations, ridge=()):
    random = np.random.default_rng(0)
    chain = LangevinChain(log_density, random.normal(size=size), np.full(size, 100.0), coupled, 100, random, ridge)
    draws = []
    for _ in range(100 + iterations):
        chain.advance()
        draws.append(chain.position.copy())
    return np.array(draws[100:])


def test_it_samples_a_correlated_normal_of_mixed_scales():
    random = np.random.default_rng(1)
    links = random.normal(size=(3, 64)) * random.uniform(0.5, 4, 64)
    precision, mean = np.diag(random.uniform(1, 30, 64)) + links.T @ links, random.normal(size=64)

    def log_density(position, gradient):
        gradient[:] = -precision @ (position - mean)
        return float(gradient @ (position - mean) / 2)

    draws, covariance = draws_of(log_density, 64, 64, 3000), np.linalg.inv(precision)
    deviations = np.sqrt(np.diag(covariance))
    assert (abs(draws.mean(axis=0) - mean) < 0.12 * deviations).all()
    np.testing.assert_allclose(draws.std(axis=0), deviations, rtol=0.08)
    np.testing.assert_allclose((draws @ links.T).std(axis=0), np.sqrt(np.diag(links @ covariance @ links.T)), rtol=0.08)


def test_it_crosses_a_ridge_that_it_is_told_of_sooner_and_keeps_its_width():
    """The answers fix the sum of the last two coordinates, and leave their difference its prior deviation."""
    precision = np.eye(64)
    precision[-2:, -2:] += 2000

    def log_density(position, gradient):
        gradient[:] = -precision @ position
        return float(gradient @ position / 2)

    plain, told = (draws_of(log_density, 64, 32, 2500, ridge)[:, -2:] for ridge in ((), (30, 31)))
    np.testing.assert_allclose((told @ [[1, 1], [1, -1]]).std(axis=0), np.sqrt([2 / 4001, 2]), rtol=0.2)
    assert np.diff(told @ [1, -1]).std() > 3 * np.diff(plain @ [1, -1]).std()


def test_its_bias_is_small_on_the_skewed_posteriors_of_rare_choices():
    """Each coordinate is a taste, with deviation 2.5, behind 9 yes-or-no answers. Quadrature gives the truth."""
    yeses = np.repeat([0, 0, 0, 0, 0, 1, 4, 9], 256)

    def logs(traits, yeses):
        utility = 2.5 * traits - 4
        return yeses * utility - 9 * np.logaddexp(0, utility) - traits**2 / 2

    def log_density(position, gradient):
        gradient[:] = 2.5 * (yeses - 9 * expit(2.5 * position - 4)) - position
        return float(logs(position.astype(float), yeses).sum())

    shares, grid = expit(2.5 * draws_of(log_density, len(yeses), 32, 300) - 4), np.linspace(-7, 7, 2001)
    for count in (0, 1, 4, 9):
        exact = np.average(expit(2.5 * grid - 4), weights=np.exp(logs(grid, count)))
        assert abs(shares[:, yeses == count].mean() - exact) < 0.03 * min(exact, 1 - exact)


def test_it_stays_accurate_where_the_posterior_narrows_after_the_warm_up():
    precision, random = np.ones(4096), np.random.default_rng(0)

    def log_density(position, gradient):
        gradient[:] = -precision * position
        return float(gradient @ position / 2)

    chain, last = LangevinChain(log_density, random.normal(size=4096), np.full(4096, 4.0), 32, 100, random), []
    for iteration in range(900):
        precision[-1] = 30 ** np.clip(iteration / 200 - 0.5, 0, 1)
        chain.advance()
        last.append(chain.position[-1])
    assert chain.divergences == 0
    np.testing.assert_allclose(np.std(last[300:]), 30**-0.5, rtol=0.15)
