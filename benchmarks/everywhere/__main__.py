"""Every feature through Python, the command line, the API and the pages, on simulated studies of three sizes.

A time is that of one call on a study that is new to the interface. Python's is the baseline.
"""

import argparse
import shutil
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright
from rich.box import MARKDOWN
from rich.console import Console
from rich.table import Table

import menusim
from app.accounts.access import SESSION_COOKIE
from benchmarks.everywhere import api, commands, library, pages, starting
from benchmarks.everywhere.cases import SIZES, Steps, write_case
from benchmarks.load import new_site, serving
from benchmarks.timing import print_ratios

BASELINE = "Python"


def laps(steps: Steps) -> dict[str, float]:
    times, started = {}, time.perf_counter()
    for feature in steps:
        if feature:
            times[feature] = time.perf_counter() - started
        started = time.perf_counter()
    return times


def print_times(size: str, times: dict[str, dict[str, float]]) -> None:
    table = Table("Feature", *times, box=MARKDOWN)
    for feature, baseline in times[BASELINE].items():
        taken = [each.get(feature) for each in times.values()]
        table.add_row(feature, *(f"{each:.2f} ({each / baseline:.1f}×)" if each else "" for each in taken))
    items, _, people, _ = SIZES[size]
    Console(width=200, highlight=False).print(f"{items} items, {people:,} respondents, in seconds", table)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.everywhere", description=__doc__)
    parser.add_argument("parts", nargs="*", default=["starting", *SIZES], help=f"of: starting, {', '.join(SIZES)}")
    parser.add_argument("--seed", type=int, default=1, help="another seed gives other menus and answers")
    options = parser.parse_args()
    warnings.simplefilter("ignore", menusim.Note)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "starting" in options.parts:
            print_ratios("Starting", starting.rows(folder))
        if sizes := [size for size in SIZES if size in options.parts]:
            time_features(folder, sizes, options.seed)


def time_features(folder: Path, sizes: list[str], seed: int) -> None:
    with new_site(production=False) as site, serving(site) as (_, address), sync_playwright() as playwright:
        url = f"http://{address}"
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(base_url=url)
        page.context.add_cookies([{"name": SESSION_COOKIE, "value": site.secret("session", "admin"), "url": url}])
        page.set_default_timeout(300_000)
        interfaces = {
            BASELINE: library.steps,
            "Command": commands.steps,
            "API": partial(api.steps, url=url, token=site.secret("api", "admin")),
            "Page": partial(pages.steps, page=page),
        }
        for loads_kernels in (BASELINE, "API"):
            laps(interfaces[loads_kernels](write_case(folder / "first", "small", seed + 1)))
        for size in sizes:
            case = write_case(folder / size, size, seed)
            print_times(size, {name: laps(steps(case)) for name, steps in interfaces.items()})


if __name__ == "__main__":
    main()
