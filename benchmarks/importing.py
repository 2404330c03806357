"""Importing a simulated study of 69 items: python -m benchmarks.importing [--respondents N] [--production]

Reading a file, and a whole import through the API, stand beside pandas.read_csv of the same file. Then a study ten
times as large goes through the two steps of the import page. It needs Linux, for the memory of the processes.
"""

import argparse
import re
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import pandas as pd

from benchmarks.load import new_site, serving
from benchmarks.simulated import Diner
from benchmarks.timing import Row, print_ratios, seconds
from menusim.exports.reading import read_export
from menusim.writing.studies import write_study
from tests.support.services import wait_until

PANDAS, AT_MOST_THREE_TIMES = "pandas.read_csv", 1 / 3
MEMORY_BUDGET_MB = 1_500

Paths = tuple[Path, Path]


def send(client: httpx.Client, path: str, files: Paths) -> Any:
    with files[0].open("rb") as responses, files[1].open("rb") as menu:
        return client.post(path, files={"responses": responses, "menu": menu}).raise_for_status().json()


def check_and_confirm(client: httpx.Client, files: Paths) -> None:
    job = client.post(f"/imports/{send(client, '/imports', files)['id']}/confirm", json={}).raise_for_status().json()
    path = f"/jobs/{job['id']}"
    wait_until(lambda: client.get(path).json()["state"] not in ("queued", "running"))
    if error := client.get(path).json()["error"]:
        raise RuntimeError(error)


def largest_megabytes(pid: int) -> float:
    """The highest peak of a process and of those below it."""
    process = Path("/proc", str(pid))
    children = [int(child) for task in process.glob("task/*/children") for child in task.read_text().split()]
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())
    return max([int(kilobytes) * 1024 / 1e6, *map(largest_megabytes, children)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--respondents", type=int, default=1_937, help="of the smaller study, with 12 tasks each")
    parser.add_argument("--production", action="store_true", help="use PostgreSQL and Celery")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, new_site(options.production) as site:
        study = Diner().study(options.respondents)
        small, long = (write_study(study, Path(folder, str(each)), long=each) for each in (False, True))
        large = write_study(Diner().study(10 * options.respondents), Path(folder, "large"))
        headers = {"Authorization": f"Bearer {site.secret('api', 'admin')}"}
        with (
            serving(site) as (server, address),
            httpx.Client(base_url=f"http://{address}/api/v1", headers=headers, timeout=600) as client,
        ):
            rows = []
            for name, files in (
                ("A row for each task", small),
                ("For each item", long),
                ("Ten times the tasks", large),
            ):
                case = f"{name}, {files[0].stat().st_size / 1e6:.0f} MB"
                time = partial(seconds, repeats=7 if files is small else 3, warm_up=files is small)
                peer = time(partial(pd.read_csv, files[0]))
                for step, call in (
                    ("read", partial(read_export, *files)),
                    ("imported", partial(send, client, "/studies", files)),
                ):
                    rows.append(Row(f"{case}: {step}", time(call), peer, PANDAS, goal=AT_MOST_THREE_TIMES))
            one, ten = (
                seconds(partial(check_and_confirm, client, files), 1, files is small) for files in (small, large)
            )
            rows.append(Row("Ten times the tasks, as a job", ten, 12 * one, "12 times the smaller study's", goal=1))
            memory = largest_megabytes(server.pid)
            rows.append(Row("The largest process's peak memory", memory, MEMORY_BUDGET_MB, "The budget", "MB", goal=1))
    print_ratios(f"Importing {len(study.tasks):,} tasks of {len(study.menu)} items", rows)


if __name__ == "__main__":
    main()
