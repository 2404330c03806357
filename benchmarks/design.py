"""Designs: python -m benchmarks.design [speed] [joint] [quality] [large]

speed    time to the best value of a plain NumPy coordinate exchange, on the published problem
joint    what joint price moves gain in a simulated menu study
quality  the published problem's six cases for three seeds, with default settings (several minutes)
large    the command, on twelve attributes in 24 versions and on a 69-item menu in 300
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from benchmarks.design_baseline import SPEC, coordinate_exchange, criterion, prior_points
from benchmarks.timing import MENUSIM, Row, print_ratios, run_command
from menusim.core.arrays import Ints
from menusim.core.running import Run
from menusim.design.designs import MenuDesign, ProfileDesign
from menusim.design.generate import generate
from menusim.design.spec_files import parse_spec

BASELINE_SECONDS = 30
# The settings, and the value of the paper's design with as many constant attributes.
CASES: dict[str, tuple[dict[str, Any], float]] = {
    "Full profiles": ({}, 11.234),
    "1 constant, balanced": ({"constant_attributes": 1}, 10.221),
    "1 constant, balanced, exact": ({"constant_attributes": 1, "exact_constants": True}, 10.207),
    "2 constants, balanced": ({"constant_attributes": 2}, 8.658),
    "1 constant, efficient": ({"constant_attributes": 1, "constant_choice": "efficient"}, 10.221),
    "2 constants, efficient": ({"constant_attributes": 2, "constant_choice": "efficient"}, 8.658),
}
ITEMS, SECTIONS = 69, 10
MENU = {
    "tasks": 9,
    "versions": 300,
    "items": [{"item": f"i{at}", "section": f"s{at % SECTIONS}", "base_price": 2 + at / 10} for at in range(ITEMS)],
}
TWELVE_ATTRIBUTES = {
    "tasks": 12,
    "versions": 24,
    "concepts": 4,
    "attributes": {f"a{at}": list("uvwxyz"[:size]) for at, size in enumerate([2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6])},
    "prohibitions": [{"a0": "u", "a2": "w"}, {"a3": ["u", "v"], "a7": "x"}, {"a1": "v", "a5": "u", "a9": "y"}],
    "prior": {"beliefs": {f"a{at}": {"order": "rising"} for at in range(12)}},
}


def searched(settings: dict[str, Any], threads: int | None = None) -> Ints:
    """The levels of a design for the published problem."""
    design = generate(parse_spec(SPEC | settings), Run(threads=threads) if threads else None)
    assert isinstance(design, ProfileDesign)
    return design.levels


def speed() -> None:
    points = prior_points(2**14)
    ends = [(criterion(levels, points), seconds) for seconds, levels in coordinate_exchange(BASELINE_SECONDS)]
    best, baseline_seconds = max(ends)
    generate(parse_spec(SPEC | {"effort": 0.001}))

    def seconds_to_reach(seed: int) -> float:
        """Doubles the effort until a design is as good, and counts every try."""
        total = 0.0
        for effort in 0.001 * 2.0 ** np.arange(12):
            started = time.process_time()
            levels = searched({"effort": effort, "seed": seed}, threads=1)
            total += time.process_time() - started
            if criterion(levels, points) >= best:
                return total
        return np.inf

    case, name = f"To reach {best:.3f}, median of 9 seeds", f"NumPy coordinate exchange, best of {len(ends)} starts"
    row = Row(case, median(map(seconds_to_reach, range(9))), baseline_seconds, name, goal=50)
    print_ratios("Processor time on one core", [row])


def quality() -> None:
    points = prior_points(2**17)
    generate(parse_spec(SPEC | {"effort": 0.001, "constant_attributes": 2}))
    for name, (settings, published) in CASES.items():
        started, cpu_started = time.perf_counter(), time.process_time()
        designs = [searched(settings | {"seed": seed}) for seed in (1, 2, 3)]
        took = f"{(time.perf_counter() - started) / 3:.0f} s, {(time.process_time() - cpu_started) / 3:.0f} processor s"
        values = [criterion(levels, points) for levels in designs]
        gain = f"at least {np.exp((min(values) - published) / points.shape[1]):.3f} times as efficient"
        print(f"{name}: {' '.join(f'{value:.3f}' for value in values)} against {published}, {gain}; {took}", flush=True)


def large() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, spec in {"12 attributes, 24 versions": TWELVE_ATTRIBUTES, "69 items, 300 versions": MENU}.items():
            (path := Path(folder, "spec.json")).write_text(json.dumps(spec))
            done = run_command(MENUSIM, "design", path, "--out", Path(folder, "design.csv"))
            case = f"{name} ({done.cpu_seconds:.0f} processor s, {done.megabytes:.0f} MB)"
            rows.append(Row(case, done.seconds, 60, "A minute", goal=1))
    print_ratios("menusim design, with its evaluation", rows)


def forecast_errors(joint_share: float, surveys: int = 200, respondents: int = 1500) -> dict[str, float]:
    """The root mean square error, in percent of revenue, of the forecast gain from raising prices by a tenth.

    Each simulated item is a logit in its own price, its section's average and the menu's. Each is estimated on its own,
    by least squares on those three.
    """
    design = generate(parse_spec(MENU | {"joint_share": joint_share, "holdouts": False}))
    assert isinstance(design, MenuDesign)
    base, sections, generator = design.menu.base_prices, design.menu.section_index, np.random.default_rng(0)
    mates = np.equal.outer(sections, sections) / np.bincount(sections)[sections]
    appeal = generator.normal(-3.3, 0.6, ITEMS)

    def terms(changes: Any) -> Any:
        parts = np.broadcast_arrays(1.0, changes, changes @ mates, changes.mean(axis=-1, keepdims=True))
        return np.stack(parts, axis=-1)

    def shares(changes: Any) -> Any:
        return expit(appeal + terms(changes) @ [0, -2.0, 0.8, 0.4])

    changes, each = design.prices / base - 1, respondents // design.questionnaire.version_count
    solvers, chances = np.linalg.pinv(terms(changes).transpose(1, 0, 2)), shares(changes)
    estimates = [np.einsum("ikt,ti->ik", solvers, generator.binomial(each, chances) / each) for _ in range(surveys)]
    errors, unchanged = {}, np.zeros(ITEMS)
    for name, rise in {"menu": np.ones(ITEMS), "section": sections == 0, "item": np.arange(ITEMS) == 0}.items():
        moved = 0.1 * rise
        weights = terms(moved) * (base * (1 + moved))[:, None] - terms(unchanged) * base[:, None]
        truth = shares(moved) @ (base * (1 + moved)) - shares(unchanged) @ base
        misses = (np.array(estimates) * weights).sum(axis=(1, 2)) - truth
        errors[name] = 100 * np.sqrt(np.mean(misses**2)) / (shares(unchanged) @ base)
    return errors


def joint() -> None:
    ours, independent = forecast_errors(0.2), forecast_errors(0.0)
    rows = [Row(f"The {name} up 10%", ours[name], independent[name], "Independent prices", unit="%") for name in ours]
    print_ratios("Error of the forecast change in revenue, over 200 simulated surveys", rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, joint, quality, large)}
    with threadpool_limits(1):
        for chosen in sys.argv[1:] or ["speed", "joint", "large"]:
            parts[chosen]()
