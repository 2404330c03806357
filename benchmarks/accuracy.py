"""Forecasts against the true shares of a simulated study, by the basket model beside Serial Cross-Effects."""

import argparse

import numpy as np

from benchmarks.simulated import Diner
from benchmarks.timing import Row, print_ratios
from menusim.core.arrays import Floats
from menusim.forecast.market import Market
from menusim.models.fit import Fit
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec

RISE, RISEN_ITEMS = 1.1, 8


def errors(fit: Fit, scenarios: Floats, truth: Floats) -> dict[str, float]:
    """The scenarios are the base, all prices down, all prices up, and then single rises."""
    market = Market(fit)
    forecasts = [market.shares(prices).map(lambda shares: shares[..., :-1]) for prices in scenarios]
    shares, bounds = np.array([each.value for each in forecasts]), np.array([each.interval() for each in forecasts])
    miss, true_change = shares - truth, truth - truth[0]
    revenue_miss = (scenarios * miss).sum(axis=1)
    return {
        "Shares, in points": 100 * np.abs(miss).mean(),
        "Changes after one price rises": np.abs(miss - miss[0])[3:].sum() / np.abs(true_change[3:]).sum(),
        "Change in revenue": np.abs(revenue_miss - revenue_miss[0]).sum()
        / np.abs((scenarios - scenarios[0]) @ truth[0]).sum(),
        "True shares outside the 90% interval": 1 - ((bounds[:, 0] <= truth) & (truth <= bounds[:, 1])).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="another seed gives another menu and other diners")
    diner = Diner(seed=parser.parse_args().seed)
    study, base = diner.study(), diner.menu.base_prices
    best_sellers = np.argsort(-study.tasks.chosen.sum(axis=0))[:RISEN_ITEMS]
    single_rises = np.where(np.eye(len(base), dtype=bool)[best_sellers], RISE * base, base)
    scenarios = np.vstack([base, (2 - RISE) * base, RISE * base, single_rises])
    truth = diner.true_shares(scenarios)
    ours, theirs = (errors(fit_study(study, Spec(model=model)), scenarios, truth) for model in ("basket", "sce"))
    print_ratios("Errors of the basket model", [Row(name, ours[name], theirs[name], "SCE", "") for name in ours])


if __name__ == "__main__":
    main()
