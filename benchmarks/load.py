"""The server under load: python -m benchmarks.load [marketers] [memory] [workers] [options]

marketers  50 viewers each change a price every 1 to 2 s while a fit runs, beside one viewer on an idle server
memory     the web process after a what-if on each of 100 stored fits, beside the size of those fits
workers    a comparison on two Celery workers with a core each, beside one

It needs Linux, and for --production and `workers` the PostgreSQL and Redis programs.
"""

import argparse
import json
import os
import random
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPException
from itertools import count
from pathlib import Path
from subprocess import Popen
from urllib.parse import urlsplit

import numpy as np
from sqlalchemy import select

from app.factory import create_app
from app.jobs.rows import Job
from app.schema import migrate
from app.settings import Settings
from benchmarks.simulated import Diner
from benchmarks.timing import Row, print_ratios
from menusim.importing.menu_study import read_study
from menusim.models.fit import Fit
from menusim.models.fit_file import load_fit
from menusim.models.fitting import fit_study
from menusim.study.study import MenuStudy
from tests.support.processes import read_url, running
from tests.support.services import Postgres, Redis, started, wait_until
from tests.support.site import Site

MARKETERS, PAUSE_SECONDS, STORED_FITS = 50, (1.0, 2.0), 100
ENDLESS_FIT = {"spec": {"burn_in": 200_000}}
ONE_CHAIN = {"model": "sce", "chains": 1, "burn_in": 500, "iterations": 500}
COMPARED = 6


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


def marketers(study: MenuStudy, fit: Fit, options: argparse.Namespace) -> None:
    with new_site(options.production) as site:
        fit_id = site.add_fit(study_id := site.add_study(study), fit)
        for number in range(MARKETERS):
            site.grant(study_id, f"viewer-{number}")
        cookies = [site.secret("session", "viewer", f"viewer-{number}") for number in range(MARKETERS)]
        with serving(site) as (server, address):
            first = Marketer(address, cookies[0], fit, seed=MARKETERS)
            assert first.change_a_price(fit_id)
            job = site.admin.post(f"/api/v1/studies/{study_id}/fits", json=ENDLESS_FIT).json()["job"]["id"]
            wait_until(lambda: site.admin.get(f"/api/v1/jobs/{job}").json()["progress"] > 0)
            crowd = [Marketer(address, cookie, fit, seed) for seed, cookie in enumerate(cookies)]
            used = processor_seconds(server)
            with ThreadPoolExecutor(MARKETERS) as pool:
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
    print_ratios(f"{MARKETERS} marketers and a fit: {len(waits):,} what-ifs, {np.isnan(waits).sum()} errors", rows)
    print(f"The web process used {1000 * used / len(waits):.0f} ms of processor time for each.")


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
    parser.add_argument("parts", nargs="*", default=["marketers", "memory", "workers"])
    parser.add_argument(
        "--study", nargs=2, metavar=("RESPONSES", "MENU"), help="by default, a simulated one of 69 items"
    )
    parser.add_argument("--fit", help="a fit of that study, to save making one")
    parser.add_argument("--production", action="store_true", help="on PostgreSQL, Redis and two Celery workers")
    parser.add_argument("--seconds", type=float, default=60, help="how long the marketers work")
    options = parser.parse_args()
    study = read_study(*options.study) if options.study else Diner().study()
    if on_a_fit := [part for part in (marketers, memory) if part.__name__ in options.parts]:
        fit = load_fit(options.fit) if options.fit else fit_study(study)
        for part in on_a_fit:
            part(study, fit, options)
    if "workers" in options.parts:
        workers(study)


if __name__ == "__main__":
    main()
