"""Forecasts from a menu fit."""

from fastapi import APIRouter, Response
from pydantic import Field

from app.simulator.bodies import Label, PriceList, Setting, WhatIf
from app.simulator.setup import Setup, setup_of
from app.simulator.subjects import MenuFit
from app.web.rendering import json_answer, large_json_answer
from app.web.turns import IN_TURN
from menusim.core.errors import InputError, Problem
from menusim.forecast.batch import Batch, simulate_many
from menusim.forecast.orders import MAX_LISTED, Orders, forecast_orders
from menusim.forecast.sensitivity import Curve, Elasticities, elasticities, price_curve
from menusim.forecast.split import Split, split_by
from menusim.forecast.what_if import Forecast
from menusim.forecast.worth import Worths, feature_worths

MAX_SCENARIOS = 10_000
# In the units of `Simulator.work`: about a minute.
MAX_BATCH_WORK = 6.5e10
MAX_BATCH_SHARES = 1_000_000

router = APIRouter(prefix="/fits/{fit_id}", tags=["simulator"])


class ManyScenarios(Setting):
    scenarios: dict[Label, PriceList] = Field(min_length=1, max_length=MAX_SCENARIOS, description="By name")
    base: PriceList = Field({}, description="The prices that changes are measured from")


class OrdersQuestion(WhatIf):
    sets: list[list[Label]] = Field([], max_length=MAX_LISTED, description="For the chance of at least one of each")
    count: int = Field(10, ge=1, le=MAX_LISTED, description="How many baskets and pairs to list")


class CurveQuestion(Setting):
    prices: PriceList = Field({})
    item: Label | None = None
    section: Label | None = None


class ElasticityQuestion(Setting):
    prices: PriceList = Field({})
    section: Label | None = Field(None, description="Raise only this section's prices")


class WorthQuestion(Setting):
    prices: PriceList = Field({})
    item: Label | None = Field(None, description="By default, all our items that have a feature")


class SplitQuestion(WhatIf):
    variable: Label


@router.get("/simulator")
def read_setup(subject: MenuFit) -> Setup:
    """The items with their costs and tested prices, and the groups that a segment can hold."""
    return setup_of(subject)


@router.post("/simulate", dependencies=IN_TURN, response_model=Forecast)
def simulate_prices(subject: MenuFit, body: WhatIf) -> Response:
    """Shares, units, revenue and profit, each with a 90% interval and its change from base."""
    return json_answer(subject.forecast(body))


@router.post("/simulate/batch", response_model=Batch)
def simulate_batch(subject: MenuFit, body: ManyScenarios) -> Response:
    """The totals and shares of many scenarios."""
    simulator = subject.simulator(body)
    most = int(min(MAX_BATCH_WORK / simulator.work(), MAX_BATCH_SHARES / len(simulator.menu)))
    if len(body.scenarios) > most:
        raise InputError(Problem(f"Send at most {most:,} scenarios of this study in one call.", field="scenarios"))
    return large_json_answer(simulate_many(simulator, body.scenarios, base=body.base, customers=body.customers))


@router.post("/simulate/orders")
def simulate_orders(subject: MenuFit, body: OrdersQuestion) -> Orders:
    """Order sizes, the likeliest baskets and pairs, and the chance of at least one of a set. Needs a basket fit."""
    return forecast_orders(subject.simulator(body), body.prices, base=body.base, sets=body.sets, count=body.count)


@router.post("/simulate/curve")
def simulate_curve(subject: MenuFit, body: CurveQuestion) -> Curve:
    """Demand, revenue and profit as the price of one item or section moves."""
    simulator = subject.simulator(body)
    return price_curve(simulator, body.prices, item=body.item, section=body.section, customers=body.customers)


@router.post("/simulate/elasticities", response_model=Elasticities)
def simulate_elasticities(subject: MenuFit, body: ElasticityQuestion) -> Response:
    """Own- and cross-price elasticities."""
    return large_json_answer(elasticities(subject.simulator(body), body.prices, section=body.section))


@router.post("/simulate/features")
def simulate_features(subject: MenuFit, body: WorthQuestion) -> Worths:
    """What each level of the menu's features is worth in money."""
    return feature_worths(subject.simulator(body), body.prices, item=body.item)


@router.post("/simulate/split")
def simulate_split(subject: MenuFit, body: SplitQuestion) -> Split:
    """The forecast for each group of a respondent variable."""
    return split_by(subject.simulator(body), body.variable, body.prices, base=body.base, customers=body.customers)
