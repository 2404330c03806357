"""Our revenue on the simulated broadband configurator, forecast against its truth, as prices and features move."""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from menusim.core.arrays import Floats
from menusim.evaluation.dry_run.customers import revenues
from menusim.models.fit import Fit
from menusim.models.fitting import fit_study
from menusim.study.demo_configurator import configurator_study, true_configurator_sales
from menusim.study.menu import Discount, Menu

Offer = tuple[Floats, Floats, tuple[Discount, ...]]


def offers(menu: Menu) -> Iterator[tuple[str, Offer]]:
    """The first is the base."""
    prices, features, (discount,) = menu.base_prices, menu.base_features, menu.discounts
    plans = menu.among(("Plans",)) & menu.ours
    yield "Base", (prices, features, menu.discounts)
    groups = {"Our prices": menu.ours, "Our plans": plans, "Add-ons": menu.among(("Add-ons",)), "Rival": ~menu.ours}
    for name, items in groups.items():
        for change in (-0.15, 0.15):
            yield f"{name} {change:+.0%}", (prices * (1 + change * items), features, menu.discounts)
    for name, feature, items, code in (
        ("Our contracts monthly", 0, plans, 0),
        ("Our contracts 24 months", 0, plans, 2),
        ("Rival's contract monthly", 0, ~menu.ours, 0),
        ("Our setup fee 0", 1, plans, 0),
        ("Our setup fee 60", 1, plans, 60),
    ):
        changed = features.copy()
        changed[feature, items] = code
        yield name, (prices, changed, menu.discounts)
    for percent in (0, 20):
        yield f"Discount of {percent}%", (prices, features, (replace(discount, percent=percent),))
    yield "Discount from two", (prices, features, (replace(discount, at_least=2),))
    yield "Rival withdrawn", (np.where(menu.ours, prices, np.nan), features, menu.discounts)
    yield "Our plans withdrawn", (np.where(plans, np.nan, prices), features, menu.discounts)


def forecast_revenue(fit: Fit, offer: Offer) -> float:
    prices, predictor = offer[0], fit.menu_predictor.under(*offer[1:])
    rows = np.mean([predictor.probabilities(draw, prices).mean(axis=1) for draw in range(predictor.draws)], axis=0)
    return float(revenues(fit.menu, rows, prices) @ fit.menu.ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    fits = [fit_study(configurator_study(seed=seed)) for seed in parser.parse_args().seeds]
    names, every = zip(*offers(fits[0].menu), strict=True)
    table = np.array(
        [[true_configurator_sales(*offer)[1], *(forecast_revenue(fit, offer) for fit in fits)] for offer in every]
    )
    changes = 100 * (table[1:] / table[0] - 1)
    print(f"{'':28}{'Truth':>8}  Forecast from each simulated survey")
    for name, row in zip(["Revenue per household", *names[1:]], [table[0], *changes], strict=True):
        print(f"{name:28}" + "".join(f"{each:8.1f}" for each in row))
    print(f"Largest error of the base revenue: {abs(table[0, 1:] / table[0, 0] - 1).max():.1%}")
    print(f"Largest error of a change: {abs(changes[:, 1:] - changes[:, :1]).max():.1f} points")


if __name__ == "__main__":
    main()
