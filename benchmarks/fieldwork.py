"""Simulated respondents at once: python -m benchmarks.fieldwork [--respondents 500] [--seconds 8]

They answer a menu survey on PostgreSQL and two web processes, of which one is killed half way and started again.
The study must then hold exactly what they sent. Waits are given beside those of one respondent on idle servers.
Everything runs on 127.0.0.1. It needs Linux, and the PostgreSQL and Redis programs.
"""

import argparse
import json
import random
import secrets
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPException
from subprocess import Popen
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from app.studies.store import load_answers
from benchmarks.load import new_site
from menusim.design.spec_files import items_of
from menusim.study.demo import demo_study
from menusim.study.menu import Menu
from menusim.study.rules import keeps_rules
from tests.support.processes import read_url, running
from tests.support.services import PATIENCE_SECONDS, free_port, wait_until
from tests.support.site import Site

MOST_RESPONDENTS, LONGEST_SECONDS = 2000, 60
# As when the server's reply is lost on its way back.
SENT_TWICE = 0.05

Sent = tuple[list[float], list[bool], float]  # a task's prices, the order and its seconds


class Person:
    """Sends what the survey's page sends. A failed request goes to the other process, as behind a load balancer."""

    def __init__(self, number: int, path: str, ports: list[int], menu: Menu) -> None:
        self.number, self.path, self.ports, self.menu = number, path, ports, menu
        self.random = random.Random(number)
        self.caller = {"key": secrets.token_hex(16), "link": f"id=p{number}&number={number}"}
        self.sent: list[Sent] = []
        self.waits: list[float] = []

    def request(self, method: str, path: str, body: str | None = None) -> bytes:
        """Its wait includes every try."""
        began, turn = time.perf_counter(), self.random.randrange(2)
        while time.perf_counter() < began + PATIENCE_SECONDS:
            turn += 1
            with closing(HTTPConnection("127.0.0.1", self.ports[turn % 2], timeout=PATIENCE_SECONDS)) as connection:
                try:
                    connection.request(method, path, body, {"Content-Type": "application/json"})
                    content = (response := connection.getresponse()).read()
                except (OSError, HTTPException):
                    time.sleep(0.01)
                    continue
            if response.status != 200:
                raise RuntimeError(f"{response.status}: {content!r}")
            self.waits.append(time.perf_counter() - began)
            return content
        raise TimeoutError

    def call(self, method: str, step: str, **fields: Any) -> Any:
        return json.loads(self.request(method, f"/api{self.path}/{step}", json.dumps(self.caller | fields)))

    def take_part(self, seconds: float) -> str:
        """Arrives within `seconds`, and takes about as long over each screen."""
        time.sleep(self.random.uniform(0, seconds))
        self.request("GET", self.path)
        self.call("POST", "resume")
        time.sleep(seconds * self.random.uniform(0.5, 1.5))
        for task in self.call("POST", "start", consents=True)["tasks"]:
            prices = [offer["price"] for offer in task["offers"]]
            chosen = self.choose(prices)
            time.sleep(taken := seconds * self.random.uniform(0.5, 1.5))
            order = {name: 1 for name, is_chosen in zip(self.menu.names, chosen, strict=True) if is_chosen}
            for _ in range(1 + (self.random.random() < SENT_TWICE)):
                self.call("PUT", f"answers/{task['task']}", answer={"order": order, "seconds": taken})
            self.sent.append((prices, chosen, taken))
        return str(self.call("POST", "resume")["status"])

    def choose(self, prices: list[float]) -> list[bool]:
        orders = np.random.default_rng(self.random.getrandbits(32)).random((200, len(prices))) < 0.15
        return list(orders[keeps_rules(self.menu, np.array(prices), orders)][0].tolist())


class Field:
    """A survey, and two web processes that serve it."""

    def __init__(self, site: Site, stack: ExitStack, tasks: int) -> None:
        self.site, self.stack, self.menu = site, stack, demo_study(respondents=20).menu
        self.ports = [free_port(), free_port()]
        self.servers = [self._serve(port) for port in self.ports]
        spec = {"items": items_of(self.menu), "tasks": tasks, "versions": 20}
        design = site.admin.post("/api/v1/designs", json={"spec": spec}).json()["id"]
        site.run_jobs()
        survey = site.admin.post(f"/api/v1/designs/{design}/surveys", json={"variables": ["number"]}).json()
        self.api, self.path = f"/api/v1/surveys/{survey['id']}", urlsplit(survey["url"]).path
        self.tasks, self.people = len(site.admin.get(f"/api/v1/designs/{design}/tasks").json()), list[Person]()
        for server in self.servers:
            read_url(server)

    def _serve(self, port: int) -> Popen[str]:
        return self.stack.enter_context(running(self.site.settings, "serve", "--port", str(port)))

    def interview(self, respondents: int, seconds: float, restart: bool) -> list[float]:
        """The wait for each request."""
        people = [Person(len(self.people) + at, self.path, self.ports, self.menu) for at in range(respondents)]
        self.people += people
        with ThreadPoolExecutor(respondents) as pool:
            endings = pool.map(lambda person: person.take_part(seconds), people)
            if restart:
                half = respondents * self.tasks / 2
                wait_until(
                    lambda: sum(len(each.sent) for each in people) >= half, PATIENCE_SECONDS + seconds * self.tasks
                )
                self.servers[0].kill()
                self.servers[0].wait()
                read_url(self._serve(self.ports[0]))
            if set(endings) != {"complete"}:
                raise RuntimeError("An interview did not end as complete.")
        return [wait for person in people for wait in person.waits]

    @property
    def sent(self) -> dict[str, list[Sent]]:
        return {str(person.number): person.sent for person in self.people}

    def stored(self) -> dict[str, list[Sent]]:
        """As the survey's study has them."""
        study_id = self.site.admin.post(f"{self.api}/study").json()["id"]
        with self.site.database.begin() as session:
            study: Any = load_answers(session, study_id)
        tasks, numbers = study.tasks, study.respondents.variables["number"]
        found: dict[str, list[Sent]] = {number: [] for number in numbers}
        for person, prices, chosen, seconds in zip(
            tasks.respondent, tasks.prices, tasks.chosen, tasks.seconds, strict=True
        ):
            found[numbers[person]].append((prices.tolist(), chosen.tolist(), float(seconds)))
        return found


@contextmanager
def in_the_field(site: Site, tasks: int) -> Iterator[Field]:
    with ExitStack() as stack:
        yield Field(site, stack, tasks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--respondents", type=int, default=500)
    parser.add_argument("--seconds", type=float, default=8, help="that a respondent takes over a task, on average")
    options = parser.parse_args()
    if not (1 <= options.respondents <= MOST_RESPONDENTS and 0 <= options.seconds <= LONGEST_SECONDS):
        parser.error(f"Use at most {MOST_RESPONDENTS} respondents and {LONGEST_SECONDS} seconds.")
    with new_site(production=True) as site, in_the_field(site, tasks=9) as field:
        field.interview(4, 0, restart=False)
        alone = field.interview(1, 0.05, restart=False)
        crowd = field.interview(options.respondents, options.seconds, restart=True)
        is_exact = field.stored() == field.sent
    for label, waits in (("1 respondent", alone), (f"{options.respondents} respondents", crowd)):
        median, high, longest = 1000 * np.percentile(waits, [50, 95, 100])
        figures = f"median {median:.0f} ms, 95th percentile {high:.0f} ms, longest {longest:.0f} ms"
        print(f"{label}: {len(waits):,} requests, {figures}")
    print(f"Ratio of the 95th percentiles: {np.percentile(crowd, 95) / np.percentile(alone, 95):.1f}")
    if not is_exact:
        raise SystemExit("The study differs from what was sent.")
    print(f"The study holds exactly the {sum(map(len, field.sent.values())):,} answers that were sent.")


if __name__ == "__main__":
    main()
