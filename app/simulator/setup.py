"""What a client needs to know before its first what-if."""

from dataclasses import asdict, dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from app.simulator.subjects import MenuSubject, Subject
from menusim.forecast.pick_one.setup import market_setup
from menusim.forecast.prices import highest_price, named_prices
from menusim.optimisation.grid import smallest_coin
from menusim.study.menu import Discount, Feature


@dataclass(frozen=True)
class ItemSetup:
    name: str
    section: str
    base_price: float | None
    shown: bool  # if no fitted task showed the item, it is off the menu and takes no price
    cost: float | None
    requires: str | None
    tested_range: tuple[float, float]
    ours: bool
    requires_any: tuple[str, ...]  # the items of which an order with this one holds at least one
    features: dict[str, float | str]  # the base values


@dataclass(frozen=True)
class DiscountSetup(Discount):
    most: int = 1  # the largest `at_least` that an order can reach


@dataclass(frozen=True)
class Setup:
    study_id: int
    fit_id: int
    currency: str
    locale: str
    items: list[ItemSetup]
    variables: dict[str, dict[str, int]]  # the groups of each respondent variable, with their sizes
    smallest_coin: float
    highest_price: float
    forecasts_orders: bool
    out_of_date: bool  # answers were added to the study after the fit began
    features: tuple[Feature, ...]
    discounts: list[DiscountSetup]


def page_setup(subject: Subject) -> dict[str, Any]:
    """For the simulator's page, in either kind of study."""
    study, row = subject.study, subject.row
    if isinstance(subject, MenuSubject):
        return asdict(setup_of(subject))
    about = {"study_id": study.id, "fit_id": row.id, "currency": study.currency, "locale": study.locale}
    return dict(to_jsonable_python(market_setup(subject.everyone))) | about | {"out_of_date": row.out_of_date}


def setup_of(subject: MenuSubject) -> Setup:
    fit = subject.fit
    bases = named_prices(fit.menu, fit.base_prices)
    return Setup(
        study_id=subject.study.id,
        fit_id=subject.row.id,
        currency=subject.study.currency,
        locale=subject.study.locale,
        items=[
            ItemSetup(
                item.name,
                item.section,
                bases[item.name],
                item.name not in fit.unshown,
                subject.costs.get(item.name),
                item.requires,
                (low, high),
                item.ours,
                tuple(fit.menu.names[each] for each in fit.menu.required[fit.menu.position[item.name]]),
                item.features,
            )
            for item, (low, high) in zip(fit.menu.items, fit.tested_prices.tolist(), strict=True)
        ],
        variables=subject.everyone.group_sizes(),
        smallest_coin=smallest_coin(fit),
        highest_price=highest_price(fit),
        forecasts_orders=fit.spec.model == "basket",
        out_of_date=subject.row.out_of_date,
        features=fit.menu.features,
        discounts=[DiscountSetup(**vars(each), most=fit.menu.most_units(each.items)) for each in fit.menu.discounts],
    )
