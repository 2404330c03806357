"""The simulated customers who answer a menu design: those of an earlier fit, or ones made to a rough prior."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from menusim.core.arrays import Bools, Counts, Floats, Ints
from menusim.core.errors import refusal
from menusim.core.names import position_of, quoted
from menusim.design.menus.features import items_named
from menusim.design.spec import MenuPrior
from menusim.models.basket.layout import is_add_on
from menusim.models.basket.plain import plain_predictor
from menusim.models.basket.predictor import BasketPredictor
from menusim.models.fit import Fit
from menusim.models.predictor import Rows
from menusim.study.menu import Menu

PEOPLE = 2000
DRAWS_USED = 16
PRICES_AT_ONCE = 200_000
# The standard deviations between people of an item's utility, of a section's, and of log price sensitivity.
ITEM_SPREAD, SECTION_SPREAD, SENSITIVITY_SPREAD = 1.2, 0.8, 0.4
# Where no share is given: how many sections an order draws on, the most for one of them, and an upgrade's odds.
SECTIONS_IN_ORDER, LARGEST_SECTION_SHARE, UPGRADE_ODDS = 1.5, 0.5, 0.3
SHARE_STEPS, SLOPE_ROUNDS = 60, 3
SHARE_TOLERANCE = 0.02  # in log odds
PRICE_STEP = 0.02
# An item that the rules force on nearly everyone cannot be made elastic, so its slope has a limit.
STEEPEST = 10


@dataclass(frozen=True, eq=False)
class Customers:
    predictor: BasketPredictor
    weights: Floats  # [person], summing to 1
    items: Ints  # [item of the design]: its place on the predictor's menu, whose other items are not offered

    @property
    def draws(self) -> range:
        return range(0, self.predictor.draws, -(-self.predictor.draws // DRAWS_USED))

    def _forecast(self, prices: Floats) -> Floats:
        rows = sum(self.predictor.probabilities(draw, self._placed(prices)) @ self.weights for draw in self.draws)
        return np.asarray(rows / len(self.draws))

    def shares(self, prices: Floats) -> Floats:
        """[item]: the expected share of customers who order it."""
        return self._forecast(prices)[Rows.of(self.predictor.layout.menu).buyers][self.items]

    def revenues(self, prices: Floats) -> Floats:
        """[item]: what a customer is expected to pay for it."""
        return revenues(self.predictor.layout.menu, self._forecast(prices), self._placed(prices))[self.items]

    def revenue_change(self, prices: Floats, raised: Bools, by: float) -> float:
        """The relative change in the revenue of some items, when their prices rise by a fraction."""
        before, after = (self.revenues(each) @ raised for each in (prices, prices * (1 + by * raised)))
        return float(after / before - 1)

    def orders(self, prices: Floats, respondent: Ints, random: np.random.Generator) -> Counts:
        """[task, item] at prices [task, item]. Each respondent is one customer, drawn afresh, in all their tasks."""
        people = random.choice(len(self.weights), respondent.max() + 1, p=self.weights)[respondent]
        chosen = np.zeros(prices.shape, dtype=np.uint8)
        for turn, draw in enumerate(self.draws):
            own = np.flatnonzero(respondent % len(self.draws) == turn)
            for start in range(0, len(own), step := PRICES_AT_ONCE // len(self.predictor.layout.menu)):
                tasks = own[start : start + step]
                orders = self.predictor.simulated_units({draw: people[tasks]}, self._placed(prices[tasks]), 1, random)
                chosen[tasks] = orders[:, self.items]
        return chosen

    def _placed(self, prices: Floats) -> Floats:
        placed = np.full((*prices.shape[:-1], len(self.predictor.layout.menu)), np.nan)
        placed[..., self.items] = prices
        return placed


def revenues(menu: Menu, forecast: Floats, prices: Floats) -> Floats:
    """[..., item]: after discounts, from the rows of a forecast [..., row]."""
    rows = Rows.of(menu)
    at_list_prices = forecast[..., rows.units] * np.nan_to_num(prices)
    return np.asarray(at_list_prices - forecast[..., rows.reductions] if menu.discounts else at_list_prices)


def customers_of(menu: Menu, prior: MenuPrior | None, fit: Fit | None) -> Customers:
    """A fit takes the place of the prior."""
    if fit is None:
        return _made_to(menu, prior or MenuPrior())
    if not isinstance(predictor := fit.predictor, BasketPredictor):
        raise refusal("Whole orders can only be simulated from a fit of the basket model. Choose one.", "fit_id")
    known, weights = predictor.layout.menu.names, fit.respondents.weights
    items = [position_of(name, known, "on the earlier fit's menu", "fit_id") for name in menu.names]
    return Customers(predictor, weights / weights.sum(), np.array(items))


def _made_to(menu: Menu, prior: MenuPrior) -> Customers:
    """People who differ in tastes and thrift, and who together have the prior's shares and elasticities."""
    random, shares = np.random.default_rng(0), _shares(menu, prior)
    by_section = SECTION_SPREAD * random.standard_normal((PEOPLE, len(menu.sections)))
    tastes = ITEM_SPREAD * random.standard_normal((PEOPLE, len(menu))) + by_section[:, menu.section_index]
    sensitivities = random.lognormal(0, SENSITIVITY_SPREAD, PEOPLE)
    elasticities = np.full(len(menu), prior.elasticity)
    for items, elasticity in _by_items(menu, prior.elasticities, "prior.elasticities"):
        elasticities[items] = elasticity
    prices = np.where(menu.base_prices > 0, menu.base_prices, max(menu.base_prices.mean(), 1))
    first_slopes = slopes = -elasticities / prices

    def customers(appeal: Floats, slopes: Floats) -> Customers:
        predictor = plain_predictor(menu, tastes + appeal, sensitivities, slopes, prior.substitution)
        return Customers(predictor, np.full(PEOPLE, 1 / PEOPLE), np.arange(len(menu)))

    appeal = _usual_appeal(menu)
    for _ in range(SHARE_STEPS):
        found = customers(appeal, slopes).shares(menu.base_prices)
        gaps = np.nan_to_num(logit(shares) - logit(found.clip(1e-9, 1 - 1e-9)))
        if np.abs(gaps).max() < SHARE_TOLERANCE / 10:
            break
        appeal += 0.7 * gaps.clip(-2, 2)
    if np.abs(gaps).max() > SHARE_TOLERANCE:
        worst = int(np.abs(gaps).argmax())
        message = f"The menu's rules do not let {quoted(menu.names[worst])} have a share of {shares[worst]:.1%}."
        raise refusal(f"{message} Check it against its section's limits and what it requires.", "prior.shares")
    for _ in range(SLOPE_ROUNDS):
        reached = _own_elasticities(customers(appeal, slopes).predictor, menu.base_prices, prices)
        slopes = np.minimum(slopes * elasticities / np.minimum(reached, -1e-6), STEEPEST * first_slopes)
    return customers(appeal, slopes)


def _by_items(menu: Menu, values: dict[str, float], field: str) -> list[tuple[Ints, float]]:
    """Larger groups come first, so that an item's own value can replace its section's."""
    named = [(items_named(menu, name, field), value) for name, value in values.items()]
    return sorted(named, key=lambda each: -len(each[0]))


def _shares(menu: Menu, prior: MenuPrior) -> Floats:
    """[item]: NaN where the prior does not say."""
    shares = np.full(len(menu), np.nan)
    for items, share in reversed(_by_items(menu, prior.shares, "prior.shares")):
        picks = items[menu.is_pick[items]] if len(items) > 1 else items
        unstated = picks[np.isnan(shares[picks])]
        shares[unstated] = (share - np.nansum(shares[picks])) / max(len(unstated), 1)
    for item in np.flatnonzero((shares <= 0) | (shares >= 1))[:1]:
        message = f"{quoted(menu.names[item])} would be ordered by {shares[item]:.0%} of customers."
        raise refusal(f"{message} Check its share and its section's.", "prior.shares")
    return shares


def _usual_appeal(menu: Menu) -> Floats:
    """[item]: mean utilities under which the items of a section are equally popular."""
    section_share = min(SECTIONS_IN_ORDER / len(menu.sections), LARGEST_SECTION_SHARE)
    picks = np.bincount(menu.section_index, menu.is_pick)[menu.section_index]
    odds = np.where(is_add_on(menu), UPGRADE_ODDS, section_share / picks)
    # People's differences raise a rare item's share, by about this much in log odds.
    return np.asarray(np.log(odds) - (ITEM_SPREAD**2 + SECTION_SPREAD**2) / 4)


def _own_elasticities(predictor: BasketPredictor, base: Floats, scale: Floats) -> Floats:
    """[item], from a small rise in each price in turn. A long menu is judged on fewer of the people."""
    people = np.arange(min(PEOPLE, PRICES_AT_ONCE // len(base)))

    def sales(prices: Floats) -> Floats:
        return np.asarray(
            predictor.probabilities(0, np.tile(prices, (len(people), 1)), people).sum(axis=1, dtype=float)
        )

    after = [sales(base + rise)[item] for item, rise in enumerate(np.diag(PRICE_STEP * scale))]
    return np.asarray((after / sales(base)[: len(base)] - 1) / PRICE_STEP)
