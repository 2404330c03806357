"""The simulated studies that every interface is given, as files."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.pick_one import simulated_study
from benchmarks.simulated import Diner
from benchmarks.till import as_file, store_prices
from menusim.forecast.sheets import scenario_sheet
from menusim.importing.pick_one_writing import profile_sheet
from menusim.tables.sheets import save_sheets
from tests.support.study_files import write_study

Steps = Iterator[str | None]

# Items, sections and respondents of the menu study, then the pick-one study's attributes besides its price.
SIZES = {"small": (12, 3, 200, 3), "restaurant": (69, 10, 1_542, 7), "tenfold": (69, 10, 15_420, 7)}
# Chains have a fixed length, so that every interface and size does the same work.
MENU_CHAINS, PICK_ONE_CHAINS = {"burn_in": 20, "iterations": 40}, {"burn_in": 200, "iterations": 200}
ITEM, PRODUCT = "Item 1", "Product A"
DESIGN = {"tasks": 12, "versions": 20}
MOST_TASKS_PREDICTED = 20_000
STORES, WEEKS, CUSTOMERS = 30, 12, 1000


@dataclass(frozen=True)
class Case:
    folder: Path
    responses: Path
    menu: Path
    tasks: Path
    scenario: Path
    design: Path
    choices: Path
    till: Path
    prices: dict[str, float]


def write_case(folder: Path, size: str, seed: int) -> Case:
    items, sections, people, attributes = SIZES[size]
    study = Diner(items, sections, seed=seed).study(people)
    prices = {ITEM: max(study.menu.items[0].price_levels)}
    tasks, _ = write_study(
        Diner(items, sections, seed=seed).study(min(people, MOST_TASKS_PREDICTED // 12)), folder / "t"
    )
    save_sheets(scenario := folder / "scenario.csv", [scenario_sheet({"Dearer": prices})])
    save_sheets(choices := folder / "choices.csv", [profile_sheet(simulated_study(people, attributes, seed))])
    (design := folder / "design.json").write_text(json.dumps(DESIGN))
    random, base = np.random.default_rng(seed), study.menu.base_prices
    charged, _ = store_prices(base, STORES, WEEKS, random)
    units = random.poisson(CUSTOMERS * study.tasks.chosen.mean(axis=0) * (charged / base) ** -2)
    sales = as_file(study.menu.names, charged, units, np.full((STORES, WEEKS), CUSTOMERS))
    (till := folder / "till.csv").write_bytes(sales.data)
    return Case(folder, *write_study(study, folder), tasks, scenario, design, choices, till, prices)
