"""How the time of a converged basket fit grows with the study, by command on every core. All studies are simulated.

large    69 items: ten times 1,542 respondents
small    12 items: ten times 20,000 respondents
sparse   300 items and 1,000 respondents: about 30 items in a task, beside all of them
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.basket import MEMORY_BUDGET_MB, fitted
from benchmarks.simulated import Diner
from benchmarks.timing import MENUSIM, Finished, Row, print_ratios
from menusim.study.study import MenuStudy
from tests.support.study_files import write_study

TENFOLD = {"large": (Diner(), 1_542), "small": (Diner(12, 3), 20_000)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=[*TENFOLD, "sparse"])
    parser.add_argument("--program", default=MENUSIM, help="another version's menusim command")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:

        def fit(study: MenuStudy) -> tuple[Finished, int]:
            return fitted(*write_study(study, name), Path(name, "fit"), options.program)

        fit(Diner(6, 2).study(50))  # loads the kernels
        rows = []
        for part in options.parts:
            if part == "sparse":
                (few, length), (every, _) = (fit(Diner(300).study(1000, shown=shown)) for shown in (25, None))
                rows.append(Row(f"sparse, {length} iterations", few.cpu_seconds, every.cpu_seconds, "All", "CPU s"))
                continue
            diner, people = TENFOLD[part]
            (one, short), (ten, long) = (fit(diner.study(times * people)) for times in (1, 10))
            rows += [
                Row(f"{part}, {long} iterations", ten.seconds, 12 * one.seconds, f"12 fits of {short}", goal=1),
                Row(f"{part}: memory", ten.megabytes, MEMORY_BUDGET_MB, "The budget", "MB"),
            ]
    print_ratios("The basket model as the study grows", rows)


if __name__ == "__main__":
    main()
