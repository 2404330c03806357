"""R's bayesm, on the very logit blocks that menusim fits. On Debian it is the package r-cran-bayesm."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.timing import run_command
from menusim.core.arrays import Floats, Ints
from menusim.inference.logit.blocks import Block, split_into_blocks
from menusim.kernels.logit import FIXED
from menusim.models.menu_logit.compiling import choices_to_fit, compile_model
from menusim.models.pick_one.choices import choices_of
from menusim.models.pick_one.model import build_model
from menusim.models.spec import Spec
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.study import MenuStudy

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True, eq=False)
class Bayesm:
    """Times are processor seconds, without starting R and reading the data."""

    preparation_seconds: float
    iteration_seconds: float
    draws: Floats  # [kept draw, 2 * parameter]: the population's means, then its deviations


def blocks_of(study: MenuStudy | PickOneStudy, spec: Spec) -> list[Block]:
    fitted = study.for_estimation()
    if isinstance(fitted, PickOneStudy):
        return split_into_blocks(choices_of(fitted, build_model(fitted, spec)))
    return split_into_blocks(choices_to_fit(compile_model(fitted, spec), fitted, spec))


def dense(block: Block, rows: Ints | slice = slice(None)) -> tuple[Floats, Ints, Ints]:
    """The design [answer, alternative, parameter], and each answer's choice and person. The block has one question."""
    (answers,) = block.answers
    tasks = answers.tasks[rows]
    design = np.zeros((len(tasks), len(answers.question), len(block)))
    for alternative, terms in enumerate(answers.question):
        for parameter, column in terms:
            if parameter == FIXED:
                raise ValueError("bayesm needs every alternative to be on offer in every task.")
            design[:, alternative, parameter] += block.choices.features[column, tasks]
    return design, answers.chosen[rows], block.choices.person[tasks]


def run_bayesm(
    block: Block,
    iterations: int,
    thinning: int = 1,
    rows: Ints | slice = slice(None),
    tuned: bool = True,
    seed: int = 1,
) -> Bayesm:
    """`rhierMnlRwMixture` with one component and its default prior, on one core.

    Unless `tuned`, it skips the optimisation that shapes each person's proposals. An iteration then takes as long, but
    mixes badly.
    """
    if not shutil.which("Rscript"):
        raise SystemExit("This benchmark needs R and bayesm. On Debian: apt-get install r-cran-bayesm")
    design, chosen, person = dense(block, rows)
    with tempfile.TemporaryDirectory() as name:
        folder, sizes = Path(name), (*design.shape[1:], iterations, thinning, int(tuned), seed)
        for file, values in {"design": design, "chosen": chosen, "person": person}.items():
            values.astype(float).tofile(folder / file)
        run_command("Rscript", Path(__file__).with_suffix(".R"), folder, *sizes, environment=ONE_THREAD)
        preparation, loop = np.fromfile(folder / "seconds")
        return Bayesm(preparation, loop / iterations, np.fromfile(folder / "draws").reshape(-1, 2 * len(block)))


def iteration_seconds(block: Block, iterations: int, most_people: int | None = None) -> float:
    """With about `most_people`, for a block whose dense design is too large, the time is scaled up to everyone."""
    (answers,) = block.answers
    person = block.choices.person[answers.tasks]
    everyone = np.unique(person)
    # bayesm refuses an alternative that nobody chose.
    some = np.union1d(everyone[:most_people], person[np.unique(answers.chosen, return_index=True)[1]])
    result = run_bayesm(block, iterations, iterations, np.flatnonzero(np.isin(person, some)), tuned=False)
    return result.iteration_seconds * len(everyone) / len(some)
