"""The pick-one market simulator and product search, beside plain NumPy on the same draws."""

import itertools
from functools import partial

import numpy as np
from scipy.special import softmax

from benchmarks.timing import Row, print_ratios, seconds
from menusim.fits.fitting import fit_study
from menusim.models.spec import Spec
from menusim.profiles.market import ProductMarket, simulate_market
from menusim.profiles.products import example_lineup, offer_of
from menusim.profiles.search import ProductSearch, best_products
from menusim.profiles.study import NO_CONCEPT, NOT_ASKED, Attribute, ProfileStudy, ProfileTasks
from menusim.profiles.tastes import tastes_of
from menusim.studies.study import Respondents

TASKS, CONCEPTS, LEVELS = 12, 4, 4
PLAIN_CANDIDATES = 20


def simulated_study(people, attributes, seed=0):
    """Categorical attributes, and then a price."""
    random, count = np.random.default_rng(seed), people * TASKS
    levels, person = random.integers(LEVELS, size=(count, CONCEPTS, attributes + 1)), np.arange(count) // TASKS
    tastes = random.normal(0, 0.6, (attributes, LEVELS)) + random.normal(0, 0.6, (people, attributes, LEVELS))
    utilities = tastes[person[:, None, None], np.arange(attributes), levels[..., :-1]].sum(axis=-1) - levels[..., -1]
    choice = (utilities + random.gumbel(size=utilities.shape)).argmax(axis=1)
    tasks = ProfileTasks(
        person,
        tuple(map(str, np.arange(count) % TASKS)),
        np.zeros(count, dtype=bool),
        np.full(count, np.nan),
        values=levels + np.eye(attributes + 1)[-1] * 5,
        concepts=np.tile(np.arange(CONCEPTS), (count, 1)),
        none=np.full(count, NO_CONCEPT),
        chosen=choice[:, None] == np.arange(CONCEPTS),
        would_buy=np.full(count, NOT_ASKED),
    )
    described = [Attribute(f"attribute {at}", tuple("ABCD")) for at in range(attributes)] + [Attribute("price")]
    respondents = Respondents(tuple(map(str, range(people))), np.zeros(people, dtype=bool), np.ones(people))
    return ProfileStudy(tuple(described), tuple("1234"), respondents, tasks)


def plain_shares(draws, coding, values):
    """With no intervals. `draws` is [draw, person, parameter], in float64."""
    return softmax(draws @ coding.encode(values), axis=-1).mean(axis=(0, 1))


def plain_search(draws, coding, values):
    for levels in itertools.islice(itertools.product(range(LEVELS), repeat=len(values)), PLAIN_CANDIDATES):
        plain_shares(draws, coding, np.column_stack([levels, values[:, 1:]]))


def main():
    rows = []
    for people, attributes in ((300, 5), (5000, 12)):
        fit = fit_study(simulated_study(people, attributes), Spec(model="profiles", burn_in=200, iterations=200))
        tastes, case = tastes_of(fit), f"{people:,} respondents, {attributes + 1} attributes"
        lineup = example_lineup(tastes.coding)
        plain = (
            np.array(tastes.draws, dtype=float).swapaxes(1, 2),
            tastes.coding,
            offer_of(tastes.coding, lineup).values,
        )
        ours = seconds(partial(simulate_market, fit, ProductMarket(**dict(lineup))))
        rows.append(
            Row(f"Shares with intervals: {case}", ours, seconds(partial(plain_shares, *plain)), "NumPy, no intervals")
        )
        search = partial(best_products, fit, ProductSearch(**dict(lineup), product="Product A"))
        each = seconds(partial(plain_search, *plain), repeats=1, warm_up=False) / PLAIN_CANDIDATES
        rows.append(
            Row(f"Best product: {case}", seconds(search, 3), each * search().tried, "NumPy, scaled to as many products")
        )
    print_ratios("Pick-one simulator, on simulated studies", rows)


if __name__ == "__main__":
    main()
