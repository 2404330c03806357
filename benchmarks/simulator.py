"""What-ifs beside plain NumPy on the same draws: python -m benchmarks.simulator [--fit FILE]

Without a file it fits the basket model to a simulated study of 69 items and 1,542 respondents. The page is timed in
Chromium, from a price's input event to the frame after the chart is drawn.
"""

import argparse
import shutil
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from statistics import median

import httpx2
import numpy as np
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

from app.accounts.access import SESSION_COOKIE
from benchmarks.load import new_site, serving
from benchmarks.plain_basket import PlainBasket
from benchmarks.simulated import Diner
from benchmarks.timing import MENUSIM, Row, print_ratios, run_command, seconds
from menusim.forecast.sheets import scenario_sheet
from menusim.forecast.simulator import Simulator
from menusim.forecast.what_if import simulate
from menusim.models.fit import Fit
from menusim.models.fit_file import load_fit, save_fit
from menusim.models.fitting import fit_study
from menusim.tables.sheets import save_sheets

BATCH, KEYSTROKES = 500, 21
PLAIN = "Plain NumPy, shares alone"
KEYSTROKE = """async (text) => {
    const page = document.querySelector("#simulator"), field = document.querySelector("input.price");
    const started = performance.now();
    field.value = text;
    field.dispatchEvent(new Event("input"));
    await new Promise((drawn) => new MutationObserver(drawn).observe(page, { attributeFilter: ["data-ready"] }));
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    return (performance.now() - started) / 1000;
}"""


def fit_from_arguments(description: str | None) -> Fit:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--fit", type=Path, help="A basket fit of a menu with over six sections and only upgrade rules")
    path = parser.parse_args().fit
    return load_fit(path) if path else fit_study(Diner().study())


def new_prices(fit: Fit) -> Iterator[dict[str, float]]:
    """Never the same twice, so that no answer is remembered."""
    for seed in count():
        prices = fit.menu.base_prices * np.random.default_rng(seed).uniform(0.9, 1.1, len(fit.menu))
        yield dict(zip(fit.menu.names, prices.round(2).tolist(), strict=True))


def keystroke_seconds(url: str, study: int, cookie: str, base_price: float) -> float:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.context.add_cookies([{"name": SESSION_COOKIE, "value": cookie, "url": url}])
        page.goto(f"{url}/studies/{study}/simulator")
        page.wait_for_selector("#simulator[data-ready]")
        return median(page.evaluate(KEYSTROKE, f"{base_price + (1 + step) / 100:.2f}") for step in range(KEYSTROKES))


def main() -> None:
    fit = fit_from_arguments(__doc__)
    threadpool_limits(1)  # as every menusim command does
    simulator, prices, items = Simulator(fit), new_prices(fit), len(fit.menu)
    plain, first = PlainBasket(fit, len(simulator.market.draws)), np.array(list(next(prices).values()))
    np.testing.assert_allclose(plain.shares(first), simulator.market.shares(first).value[:-1], rtol=1e-3)
    baseline = seconds(lambda: plain.shares(first), 3, warm_up=False)
    scenarios = {str(number): next(prices) for number in range(BATCH)}

    def row(case: str, taken: float, forecasts: int = 1, goal: float | None = None) -> Row:
        return Row(case, 1000 * taken, 1000 * baseline * forecasts, PLAIN, "ms", goal)

    rows = [row("A what-if in Python", seconds(lambda: simulate(simulator, next(prices)), 21), goal=5)]
    with new_site(production=False) as site:
        # The simulator reads only the study's name, format and costs, so any answers will do.
        study = site.add_study(Diner().study(10))
        fit_id = site.add_fit(study, fit)
        with serving(site) as (_, address):
            headers = {"Authorization": f"Bearer {site.secret('api', 'admin')}"}
            api = httpx2.Client(base_url=f"http://{address}/api/v1/fits/{fit_id}", headers=headers, timeout=600)

            def call(path: str, repeats: int, **body: object) -> float:
                return seconds(
                    lambda: api.post(path, json=body or {"prices": next(prices)}).raise_for_status(),
                    repeats,
                    warm_up=not body,
                )

            cookie = site.secret("session", "admin")
            rows += [
                row("A what-if through HTTP", call("/simulate", 21), goal=5),
                row("Keystroke to chart", keystroke_seconds(f"http://{address}", study, cookie, first[0])),
                row("The elasticity matrix through HTTP", call("/simulate/elasticities", 1), items + 1),
                row("Whole orders through HTTP", call("/simulate/orders", 3)),
                row("Each of a batch through HTTP", call("/simulate/batch", 1, scenarios=scenarios) / BATCH, goal=10),
            ]
    with tempfile.TemporaryDirectory() as folder:
        save_fit(fit, fit_file := Path(folder, "fit"))
        save_sheets(file := Path(folder, "scenarios.csv"), [scenario_sheet(scenarios)])
        rows.append(row("Each of a file by command", run_command(MENUSIM, "simulate", fit_file, file).seconds / BATCH))
    size = f"{items} items, {len(fit.respondents):,} respondents, {len(simulator.market.draws)} draws"
    print_ratios(f"{size}. A batch or file has {BATCH:,} scenarios.", rows)


if __name__ == "__main__":
    main()
