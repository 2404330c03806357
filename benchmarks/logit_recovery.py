"""How well hierarchical Bayes recovers the truth of simulated pick-one studies, under each prior.

    python -m benchmarks.logit_recovery [SURVEY ...] [--deviations 0 0.3] [--studies 20] [--prior half-t]

Each row pools that many studies, each with its own true part-worths. "Scale" is fitted over true, as the slope of a
line through 0. "Held" is the share of true values inside their 90% intervals.
"""

import argparse
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import softmax

import menusim
from menusim.core.arrays import Floats

POPULATION = 50_000
RIVALS = 3
MEASURES = ("Part-worths", "Importances", "Changes of share")
# "Mixed" gives every other attribute a deviation of 1, and the rest 0.
DEVIATIONS = ("0", "0.15", "0.3", "0.6", "1", "mixed")


@dataclass(frozen=True)
class Survey:
    people: int = 400
    tasks: int = 12
    concepts: int = 3
    levels: tuple[int, ...] = (3, 3, 3, 3)
    none: bool = False


SURVEYS = {
    "usual": Survey(),
    "small": Survey(150, 8, 2, (2, 3, 4)),
    "wide": Survey(300, 14, 4, (5, 4, 4, 3, 3, 2, 2, 5)),
    "large": Survey(1200, 10, 4, (4, 3, 2, 5), none=True),
}


def simulate(survey, deviation, seed):
    """A study, and the part-worths of the population that it sampled: [person, level] for each attribute."""
    random, worths = np.random.default_rng([seed, survey.people]), []
    for attribute, count in enumerate(survey.levels):
        spread = attribute % 2 if deviation == "mixed" else float(deviation)
        values = random.normal(0, 0.7, count) + random.normal(0, spread, (POPULATION, count))
        worths.append(values - values.mean(axis=1, keepdims=True))
    shape = survey.people, survey.tasks, survey.concepts
    shown = np.stack([random.integers(count, size=shape) for count in survey.levels], axis=-1)
    person = np.arange(survey.people)[:, None, None]
    utilities = sum(each[person, shown[..., attribute]] for attribute, each in enumerate(worths))
    utilities = np.pad(utilities, [(0, 0), (0, 0), (0, int(survey.none))])
    chosen = (utilities + random.gumbel(size=utilities.shape)).argmax(axis=-1)
    lines = [",".join(["respondent,task,concept,chosen", *map(_attribute, range(len(worths)))])]
    for who, task, concept in np.ndindex(utilities.shape):
        levels = map(_level, shown[who, task, concept]) if concept < survey.concepts else [""] * len(worths)
        lines.append(f"{who},{task},{concept + 1},{int(chosen[who, task] == concept)},{','.join(levels)}")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "study.csv")).write_text("\n".join(lines))
        return menusim.read_study(path), worths


def _attribute(index):
    return f"attribute {index}"


def _level(index):
    return "ABCDEFGH"[index]


def recover(survey, deviation, seed, **options) -> tuple[dict[str, Floats], bool]:
    """For each measure, rows of the truth, the estimate and its interval. Then whether the fit converged."""
    study, worths = simulate(survey, deviation, seed)
    fit = menusim.fit(study, seed=seed, run=menusim.Run(threads=1), **options)
    attributes = menusim.insights(fit).attributes
    ranges = np.array([np.ptp(each, axis=1) for each in worths])
    part_worths = [
        _row(truth[:, "ABCDEFGH".index(level.level)].mean(), level.utility)
        for attribute, truth in zip(attributes, worths, strict=True)
        for level in attribute.levels
    ]
    importances = map(_row, (ranges / ranges.sum(axis=0)).mean(axis=1), [each.importance for each in attributes])
    rows = part_worths, list(importances), _changes_of_share(fit, survey, worths, seed)
    return dict(zip(MEASURES, map(np.array, rows), strict=True)), fit.summary.converged


def _row(truth, interval):
    return truth, interval.value, interval.lower, interval.upper


def _changes_of_share(fit, survey, worths, seed):
    """Of the first product in a random market, when each of its attributes in turn moves to the next level."""

    def lineup(levels):
        described = [{_attribute(at): _level(level) for at, level in enumerate(product)} for product in levels]
        return {"products": [{"name": f"Product {at}", "attributes": each} for at, each in enumerate(described)]}

    def true_share(levels):
        utilities = sum(each[:, levels[:, at]] for at, each in enumerate(worths))
        return softmax(np.pad(utilities, [(0, 0), (0, int(survey.none))]), axis=1)[:, 0].mean()

    base, rows = np.random.default_rng(seed).integers(survey.levels, size=(1 + RIVALS, len(worths))), []
    for attribute, count in enumerate(survey.levels):
        changed = base.copy()
        changed[0, attribute] = (base[0, attribute] + 1) % count
        market = menusim.ProductMarket(**lineup(changed), base=lineup(base))
        share = menusim.simulate_market(fit, market).products[0].share
        rows.append((true_share(changed) - true_share(base), share.change, share.change_lower, share.change_upper))
    return rows


def scale_and_coverage(rows: Floats) -> tuple[float, float]:
    truth, estimate, lower, upper = rows.T
    return truth @ estimate / (truth @ truth), np.mean((lower <= truth) & (truth <= upper))


def pooled(survey, deviation, seeds, **options) -> tuple[dict[str, tuple[float, float]], int]:
    """Each measure's scale and coverage over a study for each seed, and how many of the fits converged."""
    found, converged = zip(*(recover(survey, deviation, seed, **options) for seed in seeds), strict=True)
    return {name: scale_and_coverage(np.vstack([each[name] for each in found])) for name in MEASURES}, sum(converged)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("surveys", nargs="*", metavar="SURVEY", help=", ".join(SURVEYS))
    parser.add_argument("--deviations", nargs="+", default=DEVIATIONS)
    parser.add_argument("--studies", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--prior", default="half-t", choices=["half-t", "inverse-wishart"])
    given = parser.parse_args()
    warnings.simplefilter("ignore", menusim.Note)
    seeds = range(given.first_seed, given.first_seed + given.studies)
    headings = [f"{name}: scale, held" for name in MEASURES]
    print("| Survey | Deviation |", " | ".join(headings), "| Converged | Processor seconds |\n|---|" + "--:|" * 6)
    for name in given.surveys or SURVEYS:
        for deviation in given.deviations:
            started = time.process_time()
            measures, converged = pooled(SURVEYS[name], deviation, seeds, prior=given.prior)
            cells = [f"{scale:.2f}, {held:.0%}" for scale, held in measures.values()]
            each = (time.process_time() - started) / len(seeds)
            print(f"| {name} | {deviation} | {' | '.join(cells)} | {converged} | {each:.1f} |", flush=True)


if __name__ == "__main__":
    main()
