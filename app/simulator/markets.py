"""The API for a pick-one fit: what people value, the market simulator and the search for the best product."""

from fastapi import APIRouter, Depends
from pydantic import Field

from app.accounts.access import require_analyst
from app.simulator.subjects import PickOneFit
from app.web.dependencies import Body
from app.web.turns import IN_TURN
from menusim.design.spec import ProfileSpec
from menusim.forecast.pick_one.insights import Insights, insights
from menusim.forecast.pick_one.market import Groups, MarketResult, MarketSplit, ProductMarket, split_market
from menusim.forecast.pick_one.next_design import next_design
from menusim.forecast.pick_one.products import Text
from menusim.forecast.pick_one.setup import MarketSetup, market_setup
from menusim.forecast.pick_one.variations import Sensitivity, sensitivity
from menusim.optimisation.products import BestProducts, ProductSearch, best_products

router = APIRouter(prefix="/fits/{fit_id}", tags=["pick-one studies"])


class OfSegment(Body):
    segment: Groups = Field({})


class OneProduct(ProductMarket):
    product: Text = Field(description="The name of the product that varies")


class ByVariable(ProductMarket):
    variable: Text = Field(description="The respondent variable to split by")


@router.get("/insights")
def read_insights(subject: PickOneFit) -> Insights:
    """Utilities, importances and willingness to pay, each with a 90% interval for the population."""
    return insights(subject.everyone)


@router.post("/insights")
def read_segment_insights(subject: PickOneFit, body: OfSegment) -> Insights:
    return insights(subject.everyone, body.segment)


@router.get("/market")
def read_market_setup(subject: PickOneFit) -> MarketSetup:
    """What products can be made of, and a market to start from."""
    return market_setup(subject.everyone)


@router.post("/market", dependencies=IN_TURN)
def simulate_products(subject: PickOneFit, market: ProductMarket) -> MarketResult:
    """Each product's share, units, revenue and profit, with intervals and the change from `base`."""
    return subject.forecast(market)


@router.post("/market/sensitivity")
def vary_product(subject: PickOneFit, market: OneProduct) -> Sensitivity:
    """One product with each tested level of each attribute in turn."""
    return sensitivity(subject.everyone, market, market.product, subject.decimal_mark)


@router.post("/market/split")
def split_products(subject: PickOneFit, market: ByVariable) -> MarketSplit:
    return split_market(subject.everyone, market, market.variable, subject.decimal_mark)


@router.post("/market/search")
def search_product(subject: PickOneFit, search: ProductSearch) -> BestProducts:
    """The forms of one product that earn our products the most."""
    return best_products(subject.everyone, search, subject.decimal_mark)


@router.get("/design-spec", dependencies=[Depends(require_analyst)], response_model_exclude_none=True)
def read_design_spec(subject: PickOneFit) -> ProfileSpec:
    """A spec for `POST /designs` whose prior is this fit."""
    return next_design(subject.fit)
