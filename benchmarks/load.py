"""The server under load: python -m benchmarks.load [PART ...] [options]

marketers   150 viewers each change a price every 1 to 2 s while a fit runs, beside one viewer on an idle server
neighbours  a viewer's what-ifs while another user sends long requests, beside the same on an idle server
memory      the web process after a what-if on each of 100 stored fits, beside the size of those fits
scenarios   the memory of `menusim simulate` on 100,000 scenarios, beside that on 1,000
busy        a fit while other programs keep every core busy, beside the same on a quiet machine
workers     a comparison on two Celery workers with a core each, beside one

It needs Linux, and for --production and `workers` the PostgreSQL and Redis programs.
"""

import argparse
import csv
import json
import os
import random
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from itertools import count, cycle
from pathlib import Path
from subprocess import DEVNULL, Popen
from urllib.parse import urlsplit

import numpy as np
from sqlalchemy import select

from app.factory import create_app
from app.jobs.rows import Job
from app.schema import migrate
from app.settings import Settings
from benchmarks.simulated import Diner
from benchmarks.timing import Row, print_ratios
from menusim.core.arrays import Floats
from menusim.models.fit import Fit
from menusim.models.fit_file import load_fit, save_fit
from menusim.models.fitting import fit_study
from menusim.shortcuts import read_study
from menusim.study.study import MenuStudy
from tests.support.processes import MENUSIM, read_url, running
from tests.support.services import Postgres, Redis, started, wait_until
from tests.support.site import Site

MARKETERS, PAUSE_SECONDS, STORED_FITS = 150, (1.0, 2.0), 100
ENDLESS_FIT = {"spec": {"burn_in": 200_000}}
SHORT_FIT = {"spec": {"burn_in": 50, "iterations": 50}}
ONE_CHAIN = {"model": "sce", "chains": 1, "burn_in": 500, "iterations": 500}
COMPARED = 6
NEIGHBOUR_SECONDS = 8
PARTS = ["marketers", "neighbours", "memory", "scenarios", "busy", "workers"]


@contextmanager
def new_site(production: bool) -> Iterator[Site]:
    """An empty database, with nothing running on it yet."""
    with ExitStack() as stack:
        postgres, redis = (stack.enter_context(started(kind)) if production else None for kind in (Postgres, Redis))
        settings = Settings(
            data_dir=Path(stack.enter_context(tempfile.TemporaryDirectory())),
            database_url=postgres and postgres.create_database(),
            redis_url=redis and redis.url,
        )
        site = Site(settings, create_app(settings))
        migrate(site.database)
        yield site


@contextmanager
def serving(site: Site) -> Iterator[tuple[Popen[str], str]]:
    """The web process and its address."""
    with ExitStack() as stack:
        for _ in range(2 if site.settings.redis_url else 0):
            stack.enter_context(running(site.settings, "worker", polite=True))
        server = stack.enter_context(running(site.settings, "serve", "--port", "0", polite=True))
        yield server, urlsplit(read_url(server)).netloc


class Marketer:
    """Sends what the simulator page sends. Like the page, they keep their earlier changes."""

    def __init__(self, address: str, cookie: str, fit: Fit, seed: int) -> None:
        self.connection = HTTPConnection(address, timeout=120)
        self.headers = {"Cookie": f"menusim_session={cookie}", "Content-Type": "application/json"}
        self.items, self.prices, self.random = fit.menu.items, dict[str, float](), random.Random(seed)

    def change_a_price(self, fit_id: int) -> bool:
        item = self.random.choice(self.items)
        self.prices[item.name] = round(item.base_price * self.random.uniform(0.85, 1.15), 2)
        body = json.dumps({"prices": self.prices}).encode()
        try:
            self.connection.request("POST", f"/api/v1/fits/{fit_id}/simulate", body, self.headers)
            response = self.connection.getresponse()
            response.read()
        except (OSError, HTTPException):
            self.connection.close()
            return False
        return response.status == 200

    def work(self, fit_id: int, seconds: float, pause: tuple[float, float]) -> list[float]:
        """The wait for each answer, from when the change was due: a slow server gets no fewer. NaN is an error."""
        waits, due = [], time.perf_counter() + self.random.uniform(0, pause[1])
        end = due + seconds
        with closing(self.connection):
            while due < end:
                time.sleep(max(due - time.perf_counter(), 0))
                answered = self.change_a_price(fit_id)
                waits.append(time.perf_counter() - due if answered else np.nan)
                due += self.random.uniform(*pause)
        return waits


def viewer_of(site: Site, study_id: int, name: str) -> str:
    """Their cookie."""
    site.grant(study_id, name)
    return site.secret("session", "viewer", name)


def marketers(study: MenuStudy, fit: Fit, options: argparse.Namespace) -> None:
    with new_site(options.production) as site:
        fit_id = site.add_fit(study_id := site.add_study(study), fit)
        cookies = [viewer_of(site, study_id, f"viewer-{number}") for number in range(options.marketers)]
        with serving(site) as (server, address):
            first = Marketer(address, cookies[0], fit, seed=len(cookies))
            assert first.change_a_price(fit_id)
            job = site.admin.post(f"/api/v1/studies/{study_id}/fits", json=ENDLESS_FIT).json()["job"]["id"]
            wait_until(lambda: site.admin.get(f"/api/v1/jobs/{job}").json()["progress"] > 0)
            crowd = [Marketer(address, cookie, fit, seed) for seed, cookie in enumerate(cookies)]
            used = processor_seconds(server)
            with ThreadPoolExecutor(len(crowd)) as pool:
                waits = np.concatenate(
                    list(pool.map(lambda each: each.work(fit_id, options.seconds, PAUSE_SECONDS), crowd))
                )
            used = processor_seconds(server) - used
            assert site.admin.post(f"/api/v1/jobs/{job}/cancel").json()["state"] == "running"
            wait_until(lambda: site.admin.get(f"/api/v1/jobs/{job}").json()["state"] == "cancelled")
            first.connection.close()
            alone = first.work(fit_id, seconds=5, pause=(0.15, 0.25))
    rows = [
        Row(
            f"{rank}th percentile", *(1000 * np.nanpercentile(each, rank) for each in (waits, alone)), "One, idle", "ms"
        )
        for rank in (50, 95, 99)
    ]
    print_ratios(f"{len(crowd)} marketers and a fit: {len(waits):,} what-ifs, {np.isnan(waits).sum()} errors", rows)
    print(f"The web process used {1000 * used / len(waits):.1f} ms of processor time for each.")


@contextmanager
def repeating(senders: list[Marketer], path: str, question: dict[str, object]) -> Iterator[None]:
    """Each sends the request again and again, and hangs up at the end."""
    body = json.dumps(question).encode()

    def repeat(sender: Marketer) -> None:
        with closing(sender.connection), suppress(OSError, HTTPException):
            while True:
                sender.connection.request("POST", path, body, sender.headers)
                response = sender.connection.getresponse()
                answer = response.read()
                assert response.status == 200, answer

    for sender in senders:
        sender.connection.connect()
    sockets = [sender.connection.sock for sender in senders]
    with ThreadPoolExecutor(len(senders)) as pool:
        repeats = pool.map(repeat, senders)
        yield
        for each in sockets:
            each.shutdown(socket.SHUT_RDWR)
        list(repeats)


def neighbours(study: MenuStudy, fit: Fit, options: argparse.Namespace) -> None:
    def price_lists(count: int) -> dict[str, dict[str, float]]:
        item = fit.menu.items[0]
        return {f"{number}": {item.name: item.base_price * (1 + number / count / 10)} for number in range(count)}

    long_requests = {
        "A batch of 10,000": (1, "batch", {"scenarios": price_lists(10_000)}),
        "Four batches of 50": (4, "batch", {"scenarios": price_lists(50)}),
        "Thirty batches of 1,000": (30, "batch", {"scenarios": price_lists(1000)}),
        "Four elasticity matrices": (4, "elasticities", {}),
        "Four lists of likely orders": (4, "orders", {}),
        "Four workbooks": (4, "export.xlsx", {"others": price_lists(20)}),
    }
    with new_site(options.production) as site:
        fit_id = site.add_fit(study_id := site.add_study(study), fit)
        cookie, other = (viewer_of(site, study_id, name) for name in ("marketer", "neighbour"))
        with serving(site) as (server, address):
            marketer, rows, afterwards = Marketer(address, cookie, fit, seed=0), [], []

            def waits() -> Floats:
                return 1000 * np.percentile(marketer.work(fit_id, NEIGHBOUR_SECONDS, (0.15, 0.25)), [50, 95])

            assert marketer.change_a_price(fit_id)
            alone = waits()
            for name, (callers, route, question) in long_requests.items():
                senders = [Marketer(address, other, fit, seed=0) for _ in range(callers)]
                with repeating(senders, f"/api/v1/fits/{fit_id}/simulate/{route}", question):
                    for rank, *pair in zip(("median", "95th percentile"), waits(), alone, strict=True):
                        rows.append(Row(f"{name}, {rank}", *pair, "Alone", "ms", goal=0.5))
                used = processor_seconds(server)
                time.sleep(2)
                afterwards.append(processor_seconds(server) - used)
    print_ratios("A what-if beside another user's long requests", rows)
    print(
        f"In the 2 s after that user hung up, the web process used at most {max(afterwards):.2f} s of processor time."
    )


def scenarios(study: MenuStudy, fit: Fit, options: argparse.Namespace) -> None:
    def megabytes(count: int) -> float:
        with (file := Path(folder, "scenarios.csv")).open("w", encoding="utf-8", newline="") as stream:
            chosen = zip(range(count), cycle(fit.menu.items), strict=False)
            rows = [(f"plan {at}", item.name, round(item.base_price * (1 + at % 11 / 100), 2)) for at, item in chosen]
            csv.writer(stream).writerows([("scenario", "item", "price"), *rows])
        command = Popen([MENUSIM, "simulate", fit_file, file], stdout=DEVNULL)
        peak = 0.0
        while command.poll() is None:
            with suppress(IndexError):  # It has just ended.
                peak = peak_megabytes(command)
            time.sleep(0.05)
        assert command.returncode == 0
        return peak

    with tempfile.TemporaryDirectory() as folder:
        save_fit(fit, fit_file := Path(folder, "study.fit"))
        row = Row(f"{options.scenarios:,} scenarios", megabytes(options.scenarios), megabytes(1000), "1,000", "MB")
    print_ratios("Peak memory of menusim simulate", [row])


def busy(study: MenuStudy) -> None:
    def seconds_to_fit() -> float:
        queued = site.admin.post(f"/api/v1/studies/{study_id}/fits", json=SHORT_FIT).json()
        while (seconds := site.admin.get(f"/api/v1/fits/{queued['id']}").json()["seconds"]) is None:
            time.sleep(1)
        return float(seconds)

    with new_site(production=False) as site, serving(site), ExitStack() as stack:
        study_id = site.add_study(study)
        _, quiet = seconds_to_fit(), seconds_to_fit()
        for _ in os.sched_getaffinity(0):
            stack.callback(stack.enter_context(Popen([sys.executable, "-c", "while True: pass"])).kill)
        print_ratios("A fit", [Row("With every core busy", seconds_to_fit(), quiet, "Quiet", goal=0.25)])


def processor_seconds(process: Popen[str]) -> float:
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(process: Popen[str]) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def memory(study: MenuStudy, fit: Fit, options: argparse.Namespace) -> None:
    with new_site(options.production) as site:
        study_id, peaks = site.add_study(study), []
        fit_ids = [site.add_fit(study_id, fit) for _ in range(STORED_FITS)]
        with serving(site) as (server, address):
            analyst = Marketer(address, site.secret("session", "analyst"), fit, seed=0)
            for fit_id in fit_ids:
                assert analyst.change_a_price(fit_id)
                peaks.append(peak_megabytes(server))
    unbounded = [peaks[0] + opened * (peaks[4] - peaks[0]) / 4 for opened in range(STORED_FITS)]
    rows = [
        Row(f"{n} fits opened", peaks[n - 1], unbounded[n - 1], "Growth as in the first 5", "MB")
        for n in (1, 25, 50, 100)
    ]
    print_ratios(f"Peak memory of the web process, with a cache of {site.settings.fit_cache_mb:,} MB", rows)


def warm_workers(site: Site) -> set[str | None]:
    """Those that have run a fit, and so have loaded the kernels."""
    with site.database.begin() as session:
        return set(session.scalars(select(Job.worker)))


def workers(study: MenuStudy) -> None:
    cores, seeds = sorted(os.sched_getaffinity(0)), count()
    with new_site(production=True) as site, ExitStack() as stack:
        path, times = f"/api/v1/studies/{site.add_study(study)}/comparisons", []

        def seconds_to_compare(fits: int, spec: dict[str, object]) -> tuple[float, float]:
            """For the whole comparison, and inside one estimation."""
            configurations = [{"spec": spec | {"seed": next(seeds)}} for _ in range(fits)]
            begun, queued = time.perf_counter(), site.admin.post(path, json={"configurations": configurations}).json()
            while site.admin.get(path).json()["items"][0]["unfinished"]:
                time.sleep(0.5)
            ended = site.admin.get(f"/api/v1/comparisons/{queued['id']}").json()["fits"]
            assert [fit["job"]["state"] for fit in ended] == ["done"] * fits
            return time.perf_counter() - begun, float(np.mean([fit["seconds"] for fit in ended]))

        for core in cores[:2]:
            # A process starts with its parent's cores.
            os.sched_setaffinity(0, {core})
            stack.enter_context(running(site.settings, "worker"))
            os.sched_setaffinity(0, cores)
            while len(warm_workers(site)) <= len(times):
                seconds_to_compare(len(times) + 1, ONE_CHAIN | {"burn_in": 10, "iterations": 10})
            times.append(seconds_to_compare(COMPARED, ONE_CHAIN))
    (one, inside_one), (two, inside_two) = times
    rows = [
        Row(f"{COMPARED} SCE fits", two, one, "One worker", goal=1.8),
        # Below 1 where the two cores share hardware, which then limits the ratio above.
        Row("Each estimation", inside_two, inside_one, "One worker"),
    ]
    print_ratios("Two workers", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument(
        "--study", nargs=2, metavar=("RESPONSES", "MENU"), help="by default, a simulated one of 69 items"
    )
    parser.add_argument("--fit", help="a fit of that study, to save making one")
    parser.add_argument("--production", action="store_true", help="on PostgreSQL, Redis and two Celery workers")
    parser.add_argument("--seconds", type=float, default=60, help="how long the marketers work")
    parser.add_argument("--marketers", type=int, default=MARKETERS)
    parser.add_argument("--scenarios", type=int, default=100_000)
    options = parser.parse_args()
    study = read_study(*options.study) if options.study else Diner().study()
    if on_a_fit := [part for part in (marketers, neighbours, memory, scenarios) if part.__name__ in options.parts]:
        fit = load_fit(options.fit) if options.fit else fit_study(study)
        for part in on_a_fit:
            part(study, fit, options)
    for on_a_study in (busy, workers):
        if on_a_study.__name__ in options.parts:
            on_a_study(study)


if __name__ == "__main__":
    main()
