"""What a client needs to know before its first what-if."""

from dataclasses import asdict, dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from app.simulator.subjects import MenuSubject, Subject
from menusim.forecast.pick_one.setup import market_setup
from menusim.forecast.prices import highest_price, named_prices
from menusim.optimisation.grid import smallest_coin


@dataclass(frozen=True)
class ItemSetup:
    name: str
    section: str
    base_price: float | None
    shown: bool  # if no fitted task showed the item, it is off the menu and takes no price
    cost: float | None
    requires: str | None
    tested_range: tuple[float, float]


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
            )
            for item, (low, high) in zip(fit.menu.items, fit.tested_prices.tolist(), strict=True)
        ],
        variables=subject.everyone.group_sizes(),
        smallest_coin=smallest_coin(fit),
        highest_price=highest_price(fit),
        forecasts_orders=fit.spec.model == "basket",
        out_of_date=subject.row.out_of_date,
    )
