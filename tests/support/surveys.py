"""Simulated pick-one surveys with known utilities, written without the code under test."""

import csv
import io
from functools import cache

import numpy as np

from menusim.importing.reading import read_export
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.tables.sources import File

BRANDS = {"Acme": 0.6, "Bolt": 0.0, "Crest": -0.6}
SIZES = {"S": -0.5, "M": 0.1, "L": 0.4}
PRICES = (10, 15, 20, 25)
PRICE_SLOPE, ECO, NONE = -0.12, 0.5, -2.0


def utility(concept):
    return BRANDS[concept["brand"]] + SIZES[concept["size"]] + PRICE_SLOPE * concept["price"] + ECO * concept["eco"]


def random_concept(random):
    return {
        "brand": list(BRANDS)[random.integers(3)],
        "size": list(SIZES)[random.integers(3)],
        "eco": int(random.integers(2)),
        "price": PRICES[random.integers(4)],
    }


def survey(people=150, tasks=10, sizes=(3,), ending="none", spread=0.0, extra=None, concept=random_concept, seed=0):
    """Rows of the canonical table. `ending` is none, dual or forced. `extra(person, concept)` adds to a utility."""
    random, rows = np.random.default_rng(seed), []
    for person in range(people):
        liking = dict(zip(BRANDS, spread * random.standard_normal(3), strict=True))
        for task in range(tasks):
            concepts = [concept(random) for _ in range(sizes[task % len(sizes)])]
            utilities = [
                utility(each) + liking[each["brand"]] + (extra(person, each) if extra else 0) for each in concepts
            ]
            *felt, nothing = np.array([*utilities, NONE]) + random.gumbel(size=len(concepts) + 1)
            buys, best = ending == "forced" or max(felt) > nothing, int(np.argmax(felt))
            start = {"respondent": f"r{person}", "task": task + 1}
            end = {"region": "North" if person % 2 else "South"} | (
                {"would_buy": int(buys)} if ending == "dual" else {}
            )
            for at, each in enumerate(concepts):
                rows.append(
                    start | {"concept": at + 1, "chosen": int(at == best and (buys or ending == "dual"))} | each | end
                )
            if ending == "none":
                rows.append(start | {"concept": "none", "chosen": int(not buys)} | end)
    return rows


def as_file(rows, name="responses.csv"):
    if isinstance(rows, str):
        return File(name, rows.encode())
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows(rows)
    return File(name, text.getvalue().encode())


def study_of(rows):
    return read_export(as_file(rows)).study


def fit_of(rows, method="logit", **options):
    return fit_study(study_of(rows), Spec(model="profiles", method=method, **options))


def means(fit):
    return {each.name: each.mean for each in fit.summary.coefficients}


@cache
def varied_rows():
    """People differ in the brands they like, and those in the North like Acme more."""
    return survey(200, 12, spread=0.8, extra=lambda person, each: (person % 2 - 0.5) * 1.6 * (each["brand"] == "Acme"))


@cache
def varied_fit():
    return fit_of(varied_rows(), "hb", selection={"hold_out_tasks": 2})


def product(name, brand="Acme", size="M", eco=0, price=15, **rest):
    return {"name": name, "attributes": {"brand": brand, "size": size, "eco": eco, "price": price}, **rest}
