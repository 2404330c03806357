"""The pick-one simulator and search, beside plain NumPy on the same draws: python -m benchmarks.pick_one"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from benchmarks.timing import MENUSIM, Row, print_ratios, run_command, seconds
from menusim.forecast.pick_one.market import ProductMarket, simulate_market
from menusim.forecast.pick_one.products import example_lineup, product_scenario
from menusim.forecast.pick_one.sheets import product_sheet
from menusim.forecast.pick_one.variations import sensitivity
from menusim.models.fit_file import save_fit
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.optimisation.products import ProductSearch, best_products
from menusim.study.pick_one.study import NO_CONCEPT, NOT_ASKED, Attribute, PickOneStudy, PickOneTasks
from menusim.study.study import Respondents
from menusim.tables.sheets import save_sheets

TASKS, CONCEPTS, LEVELS = 12, 4, 4
SCENARIOS = 200
PLAIN = "Plain NumPy, shares alone"


def simulated_study(people, attributes, seed=0):
    """Categorical attributes, and then a price."""
    random, count = np.random.default_rng(seed), people * TASKS
    levels, person = random.integers(LEVELS, size=(count, CONCEPTS, attributes + 1)), np.arange(count) // TASKS
    tastes = random.normal(0, 0.6, (attributes, LEVELS)) + random.normal(0, 0.6, (people, attributes, LEVELS))
    utilities = tastes[person[:, None, None], np.arange(attributes), levels[..., :-1]].sum(axis=-1) - levels[..., -1]
    choice = (utilities + random.gumbel(size=utilities.shape)).argmax(axis=1)
    tasks = PickOneTasks(
        person,
        tuple(map(str, np.arange(count) % TASKS)),
        np.zeros(count, dtype=bool),
        np.full(count, np.nan),
        values=levels + np.eye(attributes + 1)[-1] * 5,
        concepts=np.tile(np.arange(CONCEPTS), (count, 1)),
        none=np.full(count, NO_CONCEPT),
        chosen=choice[:, None] == np.arange(CONCEPTS),
        would_buy=np.full(count, NOT_ASKED),
    )
    described = [Attribute(f"attribute {at}", tuple("ABCD")) for at in range(attributes)] + [Attribute("price")]
    respondents = Respondents(tuple(map(str, range(people))), np.zeros(people, dtype=bool), np.ones(people))
    return PickOneStudy(tuple(described), tuple("1234"), respondents, tasks)


def plain_shares(draws, coding, values):
    """With no intervals. `draws` is [draw, person, parameter], in float64."""
    return softmax(draws @ coding.encode(values), axis=-1).mean(axis=(0, 1))


def through_interfaces(study, fit, market):
    """Seconds of one what-if by HTTP, by page and by command."""
    # Imported here, because other benchmarks want only the simulated study.
    import httpx2

    from benchmarks.load import new_site, serving
    from benchmarks.simulator import keystroke_seconds

    with new_site(production=False) as site:
        study_id = site.add_study(study)
        fit_id = site.add_fit(study_id, fit)
        with serving(site) as (_, address):
            api = httpx2.Client(headers={"Authorization": f"Bearer {site.secret('api', 'admin')}"}, timeout=600)
            url, body = f"http://{address}/api/v1/fits/{fit_id}/market", market.model_dump()
            yield "through HTTP", seconds(lambda: api.post(url, json=body).raise_for_status(), 21)
            cookie = site.secret("session", "admin")
            yield "from keystroke to chart", keystroke_seconds(f"http://{address}", study_id, cookie, 6)
    with tempfile.TemporaryDirectory() as folder:
        save_fit(fit, fit_file := Path(folder, "fit"))
        results = dict.fromkeys(map(str, range(SCENARIOS)), simulate_market(fit, market))
        save_sheets(file := Path(folder, "scenarios.csv"), [product_sheet(results)])
        yield f"of {SCENARIOS} by command", run_command(MENUSIM, "simulate", fit_file, file).seconds / SCENARIOS


def rows_for(people, attributes):
    study = simulated_study(people, attributes)
    fit = fit_study(study, Spec(model="profiles", burn_in=200, iterations=200))
    predictor = fit.predictor
    market = ProductMarket(**dict(example_lineup(predictor.coding)))
    plain = (
        np.array(predictor.coefficients, dtype=float).swapaxes(1, 2),
        predictor.coding,
        product_scenario(predictor.coding, market).attributes,
    )
    shares = [each.share.value for each in simulate_market(fit, market).products]
    np.testing.assert_allclose(plain_shares(*plain), shares, rtol=1e-4)
    baseline = seconds(partial(plain_shares, *plain))

    def row(case, taken, forecasts=1):
        return Row(
            f"{people:,} × {predictor.coding.size}: {case}", 1000 * taken, 1000 * baseline * forecasts, PLAIN, "ms"
        )

    search = partial(best_products, fit, ProductSearch(**dict(market), product="Product A"))
    vary, tried = partial(sensitivity, fit, market, "Product A"), search().tried
    return [
        row("a what-if in Python", seconds(partial(simulate_market, fit, market), 11)),
        *(row(f"a what-if {how}", taken) for how, taken in through_interfaces(study, fit, market)),
        row("sensitivity", seconds(vary, 3), sum(len(each.levels) for each in vary().attributes)),
        row(f"the best of {tried:,} products", seconds(search, 3), tried),
    ]


def main():
    threadpool_limits(1)  # as every menusim command does
    title = (
        "Pick-one simulator, by respondents × parameters of a simulated study. The baseline is for as many forecasts."
    )
    print_ratios(title, [*rows_for(300, 5), *rows_for(5000, 12)])


if __name__ == "__main__":
    main()
