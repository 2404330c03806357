"""What a client needs to know before its first what-if."""

from dataclasses import dataclass

from app.simulator.subjects import Subject
from menusim.forecast.prices import highest_price
from menusim.forecast.segments import group_sizes
from menusim.optimisation.grid import smallest_coin


@dataclass(frozen=True)
class ItemSetup:
    name: str
    section: str
    base_price: float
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


def setup_of(subject: Subject) -> Setup:
    fit = subject.fit
    return Setup(
        study_id=subject.study.id,
        fit_id=subject.row.id,
        currency=subject.study.currency,
        locale=subject.study.locale,
        items=[
            ItemSetup(
                item.name, item.section, item.base_price, subject.costs.get(item.name), item.requires, (low, high)
            )
            for item, (low, high) in zip(fit.menu.items, fit.tested_prices.tolist(), strict=True)
        ],
        variables=group_sizes(fit.respondents),
        smallest_coin=smallest_coin(fit),
        highest_price=highest_price(fit),
        forecasts_orders=fit.spec.model == "basket",
        out_of_date=subject.row.out_of_date,
    )
