import numpy as np
import pytest

from menusim.inference.langevin import half_square
from menusim.kernels.lanes import aligned_zeros
from menusim.models.basket.posterior import Posterior
from menusim.study.menu import Item, Menu
from tests.support.baskets import (
    allowed_orders,
    listed_probabilities,
    random_configurator,
    random_features,
    random_menu,
    random_prices,
    study_of,
)

PEOPLE = 34


@pytest.mark.parametrize("seed", range(16))
def test_the_density_equals_the_listed_one_and_the_gradient_its_differences(seed):
    random, shown = np.random.default_rng(seed), []
    while not shown or not all(len(orders) for _, orders in shown):
        menu = random_configurator(random) if seed % 2 else random_menu(random)
        shown = [(prices, allowed_orders(menu, prices)) for prices in (random_prices(menu, random) for _ in range(4))]
    respondent = np.repeat(np.arange(PEOPLE), random.integers(1, 4, PEOPLE))
    version = random.integers(len(shown), size=len(respondent))
    answer = np.array([random.integers(len(shown[each][1])) for each in version])
    prices = np.array([shown[each][0] for each in version])
    chosen = np.array([shown[each][1][order] for each, order in zip(version, answer, strict=True)])
    features = np.array([random_features(menu, random) for _ in shown])
    study = study_of(menu, respondent, prices, chosen, features[version] if menu.features else None)
    posterior = Posterior(study, random.normal(size=(PEOPLE, seed % 3)))

    def listed(position):
        draw, total = posterior.draw(position), 0.0
        for index, (its_prices, _) in enumerate(shown):
            _, chances = listed_probabilities(posterior.layout, draw, PEOPLE, its_prices, features[index])
            total += np.log(chances[answer[version == index], respondent[version == index]]).sum()
        return total

    position, gradient = aligned_zeros(posterior.size), aligned_zeros(posterior.size)
    position[:] = 0.6 * random.normal(size=posterior.size)
    assert posterior.log_density(position, gradient) + half_square(position) == pytest.approx(listed(position), 1e-4)
    assert posterior.null_log_likelihood() == pytest.approx(
        -sum(np.log(len(shown[each][1])) for each in version), rel=1e-4, abs=1e-3
    )

    in_use = posterior.personal_size + posterior.population.prior.coordinates
    groups = [*np.array_split(np.arange(posterior.personal_size), 3)]
    groups += np.array_split(np.arange(posterior.personal_size, in_use), 25)
    for group in groups:
        direction = np.zeros(posterior.size, np.float32)
        direction[group] = random.normal(size=len(group)) / np.sqrt(max(len(group), 1))
        difference = (listed(position + 0.004 * direction) - listed(position - 0.004 * direction)) / 0.008
        assert (gradient + position) @ direction == pytest.approx(difference, rel=3e-3, abs=5e-3)


def test_nothing_pushes_a_separating_price_further_once_utilities_are_at_their_bound():
    random = np.random.default_rng(0)
    menu, respondent = Menu((Item("Tea", "Drinks", 2.0), Item("Bun", "Food", 2.0))), np.repeat(np.arange(PEOPLE), 4)
    prices = np.column_stack([np.tile([1.0, 3.0], 2 * PEOPLE), np.full(len(respondent), 2.0)])
    chosen = np.column_stack([prices[:, 0] < 2, random.random(len(prices)) < 0.5])
    posterior = Posterior(study_of(menu, respondent, prices, chosen), np.zeros((PEOPLE, 0)))
    prior, teas_slope = posterior.population.prior, posterior.population.responses.log_slopes[0]
    steeper = np.zeros(posterior.size, np.float32)
    steeper[posterior.personal_size :][: prior.coordinates] = prior.pull_back(
        np.zeros(prior.coordinates), np.arange(len(prior.centres)) == teas_slope
    )
    # Adaptation would pass the slope on to the bun.
    prior.centres[posterior.population.responses.log_losses[-1]] = 0.0
    position, gradient = aligned_zeros(posterior.size), aligned_zeros(posterior.size)
    position[:] = 7 * steeper
    posterior.log_density(position, gradient)
    assert (gradient + position) @ steeper == pytest.approx(0, abs=1e-3)
