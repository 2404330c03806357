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
from menusim.core.running import Checkpoints
from menusim.importing.menu_study import read_study
from menusim.inference.logit.blocks import Block
from menusim.inference.logit.chain import Chain, Hierarchy, Prior
from menusim.inference.logit.newton import fit_aggregate
from menusim.inference.logit.pooled import Pooled
from menusim.inference.logit.readout import Readout
from menusim.inference.strands import Strand
from menusim.models.spec import Spec
from menusim.study.study import MenuStudy

CROSS_EFFECTS = 12


def one_item(study: MenuStudy) -> Spec:
    """Its largest block is the first item, with 14 parameters."""
    first, *others = study.menu.names[: 1 + CROSS_EFFECTS]
    return Spec(model="sce", cross_effects="list", cross_pairs=tuple((first, other) for other in others))


def iteration_seconds(block: Block) -> float:
    """Processor time, averaged over whole cycles of the sampler's steps, with one draw in ten kept."""
    people, strand = block.choices.people, Strand("", Checkpoints(), 0.0, lambda _: None)
    readout = Readout.of_rows(dict(zip(map(str, range(len(block))), np.eye(len(block)), strict=True)))
    with threadpool_limits(1):
        aggregate = fit_aggregate(Pooled(block), np.ones(people))
        hierarchy = Hierarchy(block, aggregate, np.ones((people, 1)), Prior(), readout)
        cycle = int(np.lcm(hierarchy.settings.period, 10))
        iterations = cycle * max(round(3e8 / hierarchy.nanoseconds / cycle), 1)
        chain = Chain(hierarchy, np.random.default_rng(0))
        chain.burn_in(30, strand)
        return seconds(lambda: chain.sample(iterations // 10, 10, 1, strand), 3, False, time.process_time) / iterations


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
