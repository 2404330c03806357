"""Calibration to simulated tills, whose customers respond more or less strongly to prices than the survey's did.

python -m benchmarks.till accuracy [--seeds 101 102 ...]
python -m benchmarks.till size
"""

import argparse
import io
import resource
import time
from dataclasses import replace

import numpy as np

import menusim
from benchmarks.simulated import Diner
from menusim.core.arrays import Floats
from menusim.tables.sources import File

RISE = 0.06
SCALES = (0.55, 1.6)


def store_prices(base: Floats, stores: int, weeks: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """[store, week, item], and each store's wealth. Rich stores are dearer, and so are the busy weeks.

    Halfway through, each store moves all its prices by a step of its own. Single items have promotions.
    """
    wealth, shape = random.normal(size=stores), (stores, weeks, len(base))
    trial = random.choice([-0.05, 0, 0.05], (stores, 1)) * (np.arange(weeks) >= weeks // 2)
    levels = 1 + 0.04 * wealth[:, None] + 0.02 * _season(weeks) + trial
    return np.round(base * levels[..., None] * random.choice([0.92, 1, 1, 1, 1.06], shape), 2), wealth


def _season(weeks: int) -> Floats:
    return np.sin(np.arange(weeks) / 3)


def as_file(names: tuple[str, ...], prices: Floats, units: Floats, customers: Floats | None) -> File:
    text = io.StringIO()
    text.write(f"store,week,item,price,sales{',customers' * (customers is not None)}\n")
    for store, week in np.ndindex(prices.shape[:2]):
        end = "\n" if customers is None else f",{customers[store, week]}\n"
        rows = zip(names, prices[store, week].tolist(), units[store, week].tolist(), strict=True)
        text.writelines(f"S{store},{week + 1},{name},{price},{sold}{end}" for name, price, sold in rows)
    return File("till.csv", text.getvalue().encode())


class Shops:
    """Thirty stores over twelve weeks, whose diners also like other things than they said."""

    def __init__(self, surveyed: Diner, scale: float) -> None:
        self.diner = replace(surveyed, price_slope=scale * surveyed.price_slope)
        random, items = np.random.default_rng([surveyed.seed, 9]), surveyed.items
        self.prices, wealth = store_prices(surveyed.menu.base_prices, 30, 12, random)
        self.customers = random.poisson(
            random.lognormal(7, 0.4, (30, 1)) * random.lognormal(0.1 * _season(12), 0.06, (30, 12))
        )
        of_store = random.normal(-0.3, 0.3, items) + 0.2 * wealth[:, None] + random.normal(0, 0.25, (30, items))
        of_week = _season(12)[:, None] * random.normal(0.1, 0.15, items)
        self.shifts = of_store[:, None] + of_week + random.normal(0, 0.05, self.prices.shape)
        self.thrift = np.exp(-0.15 * wealth)

    def units(self, prices: Floats, seed: int) -> Floats:
        """[store, week, item]. One seed gives the same diners at any prices."""
        units = np.zeros(prices.shape, dtype=int)
        for at in np.ndindex(prices.shape[:2]):
            random, count = np.random.default_rng([seed, *at]), self.customers[at]
            tastes, thrift = self.diner.people(count, random)
            shown = np.tile(prices[at], (count, 1))
            units[at] = self.diner.orders(tastes + self.shifts[at], thrift * self.thrift[at[0]], shown, random).sum(0)
        return units

    def revenue(self, prices: Floats) -> float:
        return float(self.units(np.broadcast_to(prices, self.prices.shape), seed=1).sum(axis=(0, 1)) @ prices)


def accuracy(seeds: list[int]) -> None:
    print("seed scale customers  learned  together  truth  levels only  calibrated (90% interval)  back-test errors")
    misses, inside = [], []
    for seed in seeds:
        diner = Diner(items=18, sections=4, price_slope=1.5, seed=seed)
        fit, menu = menusim.fit(diner.study(600)), diner.menu
        raised = dict(zip(menu.names, (menu.base_prices * (1 + RISE)).tolist(), strict=True))
        for scale in SCALES:
            shops = Shops(diner, scale)
            units = shops.units(shops.prices, seed=0)
            truth = 100 * (shops.revenue(menu.base_prices * (1 + RISE)) / shops.revenue(menu.base_prices) - 1)
            for customers in (shops.customers, None):
                found = menusim.calibrate_to_till(
                    fit, menusim.read_till(as_file(menu.names, shops.prices, units, customers), menu)
                )
                plain, revenue = (
                    menusim.simulate(menusim.Simulator(fit, calibration=each), raised).totals.revenue
                    for each in (replace(found.calibration, response=None), found.calibration)
                )
                change, low, high = (
                    100 * np.array([revenue.change, revenue.change_lower, revenue.change_upper]) / revenue.base
                )
                misses.append(abs(change - truth))
                inside.append(low <= truth <= high)
                learned, test = found.calibration.response, found.report.back_test
                assert learned
                assert test
                print(
                    f"{seed:4} {scale:5} {customers is not None!s:>9} {learned.scale:8.2f} {learned.together:+9.2f}"
                    f" {truth:+6.1f}"
                    f" {100 * plain.change / plain.base:+12.1f} {change:+11.1f} ({low:+.1f} to {high:+.1f})"
                    f" {test.error_before:17.1%}, {test.error_after:.1%}",
                    flush=True,
                )
    print(
        f"Miss in points: mean {np.mean(misses):.2f}, worst {max(misses):.2f}. Inside: {sum(inside)} of {len(inside)}."
    )


def size() -> None:
    """Its sales follow a simple curve, since only the work is measured."""
    diner, random = Diner(items=70), np.random.default_rng(0)
    fit, base = menusim.fit(diner.study(), burn_in=40, iterations=40), diner.menu.base_prices
    prices, _ = store_prices(base, 500, 104, random)
    shares = np.array([each.share.value for each in menusim.simulate(fit).items])
    file = as_file(
        fit.menu.names, prices, random.poisson(1000 * shares * (prices / base) ** -2), np.full((500, 104), 1000)
    )
    start = time.process_time()
    till = menusim.read_till(file, fit.menu)
    read = time.process_time()
    menusim.calibrate_to_till(fit, till)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"Processor seconds: {read - start:.0f} to read, {time.process_time() - read:.0f} to learn. Peak {peak:.2f} GB."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "size"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[*range(501, 507)])
    options = parser.parse_args()
    accuracy(options.seeds) if options.what == "accuracy" else size()
