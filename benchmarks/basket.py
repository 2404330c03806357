"""A converged default fit of the basket model, by command on every core, beside bayesm."""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks import bayesm
from benchmarks.logit import one_item
from benchmarks.simulated import Diner
from benchmarks.timing import MENUSIM, Finished, Row, print_ratios, run_command
from menusim.shortcuts import read_study
from tests.support.study_files import write_study

BAYESM_ITERATIONS, BAYESM_TIMED = 5_000, 300
MEMORY_BUDGET_MB = 1_500


def fitted(responses: Path, menu: Path, out: Path, program: str = MENUSIM) -> tuple[Finished, int]:
    """With the number of iterations that convergence took."""
    finished = run_command(program, "fit", responses, "--menu", menu, "--out", out)
    report = json.loads(run_command(program, "report", out, "--json").output)
    if not report["converged"]:
        raise RuntimeError(f"The fit of {responses} did not converge.")
    return finished, report["iterations"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.basket", description=__doc__)
    parser.add_argument("--study", nargs=2, type=Path, metavar=("RESPONSES", "MENU"), help="by default, simulated")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, out = Path(name), Path(name, "fit")
        fitted(*write_study(Diner(6, 2).study(50), folder / "loads kernels"), out)
        study = read_study(*(files := options.study or write_study(Diner().study(), folder)))
        block = max(bayesm.blocks_of(study, one_item(study)), key=len)
        theirs = BAYESM_ITERATIONS * bayesm.iteration_seconds(block, BAYESM_TIMED)
        ours, iterations = fitted(*files, out)
        rows = [
            Row(f"All items, {iterations} iterations", ours.seconds, theirs, "bayesm, 5,000 of one item", goal=3),
            Row("Memory", ours.megabytes, MEMORY_BUDGET_MB, "The budget", "MB", goal=1),
            Row("The fit file", out.stat().st_size / 1e6, 100, "The budget", "MB", goal=1),
        ]
    print_ratios(f"The basket model, on {files[0] if options.study else 'a simulated study'}", rows)


if __name__ == "__main__":
    main()
