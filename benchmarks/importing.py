"""Importing a simulated study of 69 items: python -m benchmarks.importing [options]

Reading a file, and a whole import through the API, stand beside pandas.read_csv of the same file. Then a study ten
times as large goes through the two steps of the import page. It needs Linux, for the memory of the processes.
"""

import argparse
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import pandas as pd

from benchmarks.load import new_site, serving
from benchmarks.simulated import Diner
from benchmarks.timing import Row, print_ratios, seconds
from menusim.importing.reading import read_export
from tests.support.services import wait_until
from tests.support.study_files import write_study

PANDAS = "pandas.read_csv"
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


def processes(pid: int) -> Iterator[Path]:
    """A process and those below it."""
    yield (process := Path("/proc", str(pid)))
    for children in process.glob("task/*/children"):
        for child in children.read_text().split():
            yield from processes(int(child))


def largest_megabytes(pid: int) -> float:
    peaks = (re.findall(r"VmHWM:\s*(\d+)", (each / "status").read_text()) for each in processes(pid))
    return max(int(kilobytes) for peak in peaks for kilobytes in peak) * 1024 / 1e6


def processor_seconds(pid: int) -> float:
    """Of this process, and of the server with its workers."""
    stats = ((each / "stat").read_text().rpartition(")")[2].split() for each in processes(pid))
    return time.process_time() + sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--respondents", type=int, default=1_937, help="of the smaller study, with 12 tasks each")
    parser.add_argument("--production", action="store_true", help="use PostgreSQL and Celery")
    parser.add_argument("--busy", action="store_true", help="count processor time, on a machine that has other work")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder, study = stack.enter_context(tempfile.TemporaryDirectory()), Diner().study(options.respondents)
        small, long = (write_study(study, Path(folder, str(each)), long=each) for each in (False, True))
        large = write_study(Diner().study(10 * options.respondents), Path(folder, "large"))
        site = stack.enter_context(new_site(options.production))
        server, address = stack.enter_context(serving(site))
        headers = {"Authorization": f"Bearer {site.secret('api', 'admin')}"}
        client = stack.enter_context(httpx.Client(base_url=f"http://{address}/api/v1", headers=headers, timeout=600))
        own_clock = time.process_time if options.busy else time.perf_counter
        clock = partial(processor_seconds, server.pid) if options.busy else time.perf_counter
        one, ten = (
            seconds(partial(check_and_confirm, client, files), 1, files is small, clock) for files in (small, large)
        )
        rows = []
        for name, files in (("A row for each task", small), ("A row for each item", long), ("Ten times", large)):
            case, repeats = f"{name}, {files[0].stat().st_size / 1e6:.0f} MB", 7 if files is small else 3
            peer = seconds(partial(pd.read_csv, files[0]), repeats, False, own_clock)
            read = seconds(partial(read_export, *files), repeats, False, own_clock)
            stored = seconds(partial(send, client, "/studies", files), repeats, False, clock)
            rows += [
                Row(f"{case}: {step}", ours, peer, PANDAS)
                for step, ours in (("read and checked", read), ("uploaded and stored", stored))
            ]
        rows += [
            Row("Ten times, previewed and then stored by a job", ten, 12 * one, "12 times the smaller study's", goal=1),
            Row("The largest process", largest_megabytes(server.pid), MEMORY_BUDGET_MB, "The budget", "MB", goal=1),
        ]
    print_ratios(f"Importing {len(study.tasks):,} tasks of {len(study.menu)} items", rows)


if __name__ == "__main__":
    main()
