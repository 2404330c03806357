"""Starting the command and the server, with and without compiled kernels."""

import subprocess
import sys
import time
from pathlib import Path

import httpx2

from benchmarks.timing import MENUSIM, Row, run_command, seconds
from menusim.study.demo import demo_study
from tests.support.processes import read_url
from tests.support.study_files import write_study


def seconds_to_serve(folder: Path) -> float:
    started, command = time.perf_counter(), [MENUSIM, "serve", "--port", "0", "--data-dir", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        httpx2.get(f"{read_url(server)}/healthz", timeout=60).raise_for_status()
        taken = time.perf_counter() - started
        server.terminate()
    return taken


def rows(folder: Path) -> list[Row]:
    responses, menu = write_study(demo_study(), folder)
    fit, no_kernels = (
        ("fit", responses, "--menu", menu, "--out", folder / "fit"),
        {"NUMBA_CACHE_DIR": f"{folder}/numba"},
    )
    first, second = (run_command(MENUSIM, *fit, environment=no_kernels).seconds for _ in range(2))

    def importing(modules: str) -> tuple[float, str]:
        return seconds(lambda: run_command(sys.executable, "-c", f"import {modules}")), f"python -c 'import {modules}'"

    return [
        Row("menusim --help", seconds(lambda: run_command(MENUSIM, "--help")), *importing("typer")),
        Row("menusim serve, on an empty folder", seconds_to_serve(folder / "site"), *importing("fastapi, sqlalchemy")),
        Row("The first fit of the demo after installing", first, second, "The second"),
    ]
