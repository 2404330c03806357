"""What bundles of three parts cost a fit of 40 items, as a multiple of the time with none."""

import argparse
import time

import numpy as np

from menusim.models.basket.normaliser import normaliser_of
from menusim.models.fitting import fit_study
from menusim.study.menu import Item, Menu, PickLimit
from menusim.study.study import MenuStudy, MenuTasks, Respondents

ITEMS, SECTIONS, PEOPLE, TASKS = 40, 5, 600, 10


def study_with(bundles: int, maximum: int | None) -> MenuStudy:
    """Simulated people weigh each item on its own, and leave out the parts of any bundle that they take."""
    random = np.random.default_rng(0)
    items = [Item(f"Item {n}", f"Section {n % SECTIONS}", 2 + n % 7) for n in range(ITEMS)]
    for n in range(bundles):
        parts = [items[at] for at in random.choice(ITEMS, 3, replace=False)]
        price = round(0.85 * sum(part.base_price for part in parts), 2)
        items.append(Item(f"Bundle {n}", "Bundles", price, bundle_of=tuple(part.name for part in parts)))
    menu = Menu(tuple(items), (PickLimit("Bundles", maximum=maximum),) if maximum and bundles else ())
    person, turn = np.divmod(np.arange(PEOPLE * TASKS), TASKS)
    changes = random.choice([-0.2, -0.1, 0, 0.1, 0.2], (len(person), len(menu)))
    tastes = random.normal(np.where(np.arange(len(menu)) < ITEMS, -3.2, -4.2), 1, (PEOPLE, len(menu)))
    chosen = tastes[person] - 3 * changes + random.logistic(size=changes.shape) > 0
    chosen[:, ITEMS:] &= chosen[:, ITEMS:].cumsum(axis=1) <= (maximum or bundles)
    for part, bundle in menu.exclusions:
        chosen[:, part] &= ~chosen[:, bundle]
    respondents = Respondents(tuple(map(str, range(PEOPLE))), np.zeros(PEOPLE, dtype=bool), np.ones(PEOPLE))
    ids, holdout, seconds = tuple(map(str, turn)), np.zeros(len(turn), dtype=bool), np.full(len(turn), np.nan)
    prices = menu.base_prices * (1 + changes)
    return MenuStudy(menu, respondents, MenuTasks(person, ids, holdout, seconds, prices, chosen))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundles", type=int, nargs="+", default=[5, 10, 30])
    parser.add_argument("--maximum", type=int, help="The most bundles in one order")
    options, times = parser.parse_args(), []
    fit_study(study_with(0, None).keep_tasks(np.arange(PEOPLE * TASKS) < 100))  # loads the kernels
    for bundles in (0, *options.bundles):
        study, started = study_with(bundles, options.maximum), time.process_time()
        fit = fit_study(study)
        times.append(time.process_time() - started)
        kind = "overlapping" if normaliser_of(study.menu).overlaps else "exact"
        print(f"{bundles:3} bundles, {kind}: {times[-1] / times[0]:.1f} times, {fit.summary.iterations} iterations")
    print(f"With none: {times[0]:.1f} processor seconds")


if __name__ == "__main__":
    main()
