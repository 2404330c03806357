"""A dry run's margins against repeated surveys: python -m benchmarks.design_dry_run [surveys]

The surveys are simulated on the café's menu, and each is fitted with the basket model. They come first from the dry
run's own rough customers, and then from the café's guests, whom the dry run knows only through one earlier fit.
Spread and error are 1.645 times the forecasts' standard deviation and their root mean square error.
"""

import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from menusim.core.arrays import Bools
from menusim.design.designs import MenuDesign
from menusim.design.generate import generate
from menusim.design.spec_files import items_of, parse_spec
from menusim.evaluation.dry_run.answers import simulated_study
from menusim.evaluation.dry_run.customers import customers_of
from menusim.evaluation.dry_run.precision import (
    DEVIATIONS_IN_MARGIN,
    SAMPLE_SIZES,
    Trial,
    checked_trial,
    dry_run,
    forecast_rises,
)
from menusim.models.fit import Fit
from menusim.models.fitting import fit_study
from menusim.study import demo
from menusim.study.study import MenuStudy

RESPONDENTS, PANEL = 400, 50_000
Truth = Callable[[Bools, float], float]


def compare(title: str, design: MenuDesign, fit: Fit | None, studies: Iterable[MenuStudy], truth: Truth) -> None:
    stated, rises = dry_run(design, fit), checked_trial(design, fit, Trial())[2]
    found = np.array([[each.value for each in forecast_rises(study, rises, stated.rise)] for study in studies])
    print(f"\n{title}, {len(found)} surveys of {RESPONDENTS}")
    print(f"{'Rise in':20}{'stated':>10}{'spread':>10}{'error':>10}")
    for rise, own, forecasts in zip(rises, stated.rises, found.T, strict=True):
        errors = forecasts.std(ddof=1), np.sqrt(np.mean((forecasts - truth(rise.raised, stated.rise)) ** 2))
        margins = own.margins[SAMPLE_SIZES.index(RESPONDENTS)], *(DEVIATIONS_IN_MARGIN * each for each in errors)
        print(f"{rise.name:20}" + "".join(f"{margin:>10.1%}" for margin in margins))


def main(surveys: int = 20) -> None:
    design = generate(parse_spec({"items": items_of(demo.demo_menu()), "tasks": 9, "versions": 100}))
    assert isinstance(design, MenuDesign)
    customers = customers_of(design.menu, None, None)

    def of_rough_customers(seed: int) -> MenuStudy:
        return simulated_study(design, customers, RESPONDENTS, seed)

    def of_guests(seed: int) -> MenuStudy:
        study = of_rough_customers(seed)
        random = np.random.default_rng(seed)
        # The café's panel is too young. The truth is the population's, and these surveys have no weights.
        guests = demo._guests(design.menu, PANEL, random)
        weights = (demo._TRUE_AGES / demo._SAMPLED_AGES)[guests.age]
        guest = random.choice(PANEL, RESPONDENTS, p=weights / weights.sum())[study.tasks.respondent]
        chosen = demo._orders(design.menu, guests.tastes[guest], guests.thrift[guest], study.tasks.prices, random)
        return replace(study, tasks=replace(study.tasks, chosen=chosen))

    def guests_truth(raised: Bools, by: float) -> float:
        before, after = (
            demo.true_demo_shares(each)[raised] @ each[raised] for each in (base, base * (1 + by * raised))
        )
        return float(after / before - 1)

    base, seeds = design.menu.base_prices, range(1, surveys + 1)
    compare("Rough customers", design, None, map(of_rough_customers, seeds), partial(customers.revenue_change, base))
    compare("The café's guests", design, fit_study(demo.demo_study()), map(of_guests, seeds), guests_truth)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
