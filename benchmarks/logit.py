"""An iteration of hierarchical Bayes on a block of SCE, EA and MOD, beside bayesm on the same block and one core.

python -m benchmarks.logit [RESPONSES MENU]
"""

import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import bayesm
from benchmarks.simulated import Diner
from benchmarks.timing import Row, print_ratios, seconds
from menusim.inference.logit.blocks import Block
from menusim.inference.logit.chain import LogitChain
from menusim.inference.logit.draws import Schedule
from menusim.inference.logit.hierarchy import CovariancePrior, Hierarchy
from menusim.inference.logit.newton import fit_aggregate
from menusim.inference.logit.pooled import Pooled
from menusim.inference.logit.readout import Readout
from menusim.models.spec import Spec
from menusim.shortcuts import read_study
from menusim.study.study import MenuStudy

CROSS_EFFECTS = 12
BURN_IN = 30


def one_item(study: MenuStudy) -> Spec:
    """Its largest block is the first item, with 14 parameters."""
    first, *others = study.menu.names[: 1 + CROSS_EFFECTS]
    return Spec(model="sce", cross_effects="list", cross_pairs=tuple((first, other) for other in others))


def iteration_seconds(block: Block) -> float:
    """Processor time, averaged over many of the sampler's steps, with one draw in ten kept."""
    people = block.choices.people
    readout = Readout.of_rows(dict(zip(map(str, range(len(block))), np.eye(len(block)), strict=True)))
    with threadpool_limits(1):
        aggregate = fit_aggregate(Pooled(block), np.ones(people))
        hierarchy = Hierarchy(block, aggregate, np.ones((people, 1)), CovariancePrior(), readout)
        kept = max(round(0.1 / hierarchy.iteration_seconds), 20)
        chain = LogitChain(hierarchy, Schedule(BURN_IN, 10, kept, 1), {}, np.random.default_rng(0))
        list(chain.advance_to(BURN_IN))
        return seconds(lambda: list(chain.advance_to(BURN_IN + 10 * kept)), 1, False, time.process_time) / (10 * kept)


def main(responses: str | None = None, menu: str | None = None) -> None:
    study = read_study(responses, menu) if responses and menu else Diner().study()
    # The specification, then bayesm's iterations and the respondents that its dense design is cut down to.
    cases = {
        "One SCE item": (one_item(study), 300, None),
        "The largest MOD module": (Spec(model="mod", cross_effects="chi-square", coverage=0.95), 30, 400),
        "EA with 128 baskets": (Spec(model="ea", combinations=128), 10, 100),
    }
    rows = []
    for case, (spec, iterations, most_people) in cases.items():
        block = max(bayesm.blocks_of(study, spec), key=len)
        theirs = bayesm.iteration_seconds(block, iterations, most_people)
        name = "bayesm, scaled up from fewer respondents" if most_people else "bayesm"
        rows.append(
            Row(f"{case}, {len(block)} parameters", 1e3 * iteration_seconds(block), 1e3 * theirs, name, "ms", 100)
        )
    print_ratios(f"Processor time of an iteration, on {responses or 'a simulated study'}", rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
