"""Do the money answers come true? Forecast changes and best prices, against the truth of simulated markets."""

import argparse
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.markets import MARKETS, PRICE_STEPS, SimulatedMarket
from menusim.core.arrays import Floats
from menusim.forecast.simulator import Simulator
from menusim.forecast.what_if import simulate
from menusim.models.fit import Fit
from menusim.models.fitting import fit_study
from menusim.optimisation.goal import PriceGoal
from menusim.optimisation.prices import optimise

MOVED_ITEMS, SEARCH_PEOPLE = 5, 15_000


def repricings(market: SimulatedMarket, shares: Floats) -> Iterator[Floats]:
    """A rise and a cut of each best seller, each section and the whole menu."""
    best_sellers = np.argsort(-shares * market.prices)[:MOVED_ITEMS, None]
    for items, step in [*((each, 0.15) for each in best_sellers), *((each, 0.1) for each in market.members)]:
        for factor in (1 - step, 1 + step):
            yield market.prices * np.where(np.isin(np.arange(len(shares)), items), factor, 1)
    yield from (0.9 * market.prices, 1.1 * market.prices)


def forecast_scores(market: SimulatedMarket, fit: Fit, truth: Callable[[Floats], Floats]) -> dict[str, float]:
    """Errors and widths are parts of what revenue would change by if nobody reacted."""
    simulator, shares, rows = Simulator(fit), truth(market.prices), []
    for prices in repricings(market, shares):
        told = simulate(simulator, dict(zip(fit.menu.names, prices, strict=True)), customers=1).totals.revenue
        true = truth(prices) @ prices - shares @ market.prices
        rows.append((told.change, told.change_lower, told.change_upper, true, abs(prices - market.prices) @ shares))
    change, lower, upper, true, at_stake = np.transpose(rows)
    return {
        "error": abs(change - true).sum() / at_stake.sum(),
        "width": (upper - lower).sum() / at_stake.sum(),
        "covered": ((lower <= true) & (true <= upper)).mean(),
    }


def truly_best(market: SimulatedMarket) -> Floats:
    """The best tested prices that two rounds of trying each item's levels find."""
    truth, prices = market.truth(SEARCH_PEOPLE), market.prices
    for item in 2 * list(range(len(prices))):
        tried = [np.where(np.arange(len(prices)) == item, step * market.prices, prices) for step in PRICE_STEPS]
        prices = max(tried, key=lambda each: truth(each) @ (each - market.costs))
    return prices


def optimiser_scores(market: SimulatedMarket, fit: Fit, truth: Callable[[Floats], Floats]) -> dict[str, float]:
    """Gains are in percent of profit."""
    best = optimise(fit, PriceGoal(objective="profit"), frontier=False)
    found = np.array(list(best.prices.values()))
    base, *profits = (truth(each) @ (each - market.costs) for each in (market.prices, found, truly_best(market)))
    delivered, possible = 100 * (np.array(profits) / base - 1)
    gain = best.gain
    promised, lower, upper = 100 * np.array([gain.change, gain.change_lower, gain.change_upper]) / gain.base
    return {
        "promised": promised,
        "delivered": delivered,
        "possible": max(possible, delivered),
        "missed by": abs(promised - delivered),
        "kept": lower <= delivered <= upper,
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.money", description=__doc__)
    parser.add_argument("markets", nargs="*", metavar="MARKET", help=f"any of {', '.join(MARKETS)}; by default all")
    parser.add_argument("--seeds", type=int, default=3, help="each gives another menu and other people")
    options = parser.parse_args()
    if unknown := set(options.markets) - set(MARKETS):
        parser.error(f"no such market: {', '.join(sorted(unknown))}")
    results: list[dict[str, float]] = []
    for name in options.markets or MARKETS:
        for seed in range(1, options.seeds + 1):
            market = MARKETS[name](seed)
            fit, truth = fit_study(market.study()), market.truth()
            results.append(forecast_scores(market, fit, truth) | optimiser_scores(market, fit, truth))
            if len(results) == 1:
                print(f"{'':10}", *(f"{column:>10}" for column in results[0]))
            print(f"{name} {seed}".ljust(10), *(f"{value:10.2f}" for value in results[-1].values()), flush=True)
    print(f"{'mean':10}", *(f"{np.mean([each[column] for each in results]):10.2f}" for column in results[0]))


if __name__ == "__main__":
    main()
