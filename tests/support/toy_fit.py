"""A fit with known parameters, whose predictor lists every basket in plain NumPy."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from menusim.models.fit import MODEL_REVISION, Estimate, Fit, Summary, SurveyedMenu
from menusim.models.predictor import MenuPredictor
from menusim.models.spec import Spec
from menusim.study.menu import Item, Menu
from menusim.study.study import Respondents

MENU = Menu(
    (
        Item("Tea", "Drinks", 2.0, cost=0.4),
        Item("Coffee", "Drinks", 3.0, cost=0.7),
        Item("Large", "Drinks", 0.6, cost=0.1, requires="Coffee"),
        Item("Cake", "Food", 4.0, cost=1.5),
        Item("=Toast", "Food", 3.5, cost=1.0),
    )
)


@dataclass(frozen=True, eq=False)
class ToyPredictor(MenuPredictor):
    menu: Menu
    tastes: np.ndarray  # [draw, item, person]
    sensitivity: np.ndarray  # [draw, person]
    baskets: np.ndarray  # [basket, item], the empty one first
    appeal: np.ndarray  # [basket]

    draws = property(lambda self: len(self.tastes))
    people = property(lambda self: self.tastes.shape[-1])

    def basket_probabilities(self, draw, prices):
        """[basket, person]"""
        change = np.nan_to_num(prices - self.menu.base_prices)
        utilities = self.baskets @ (self.tastes[draw] - change[:, None] * self.sensitivity[draw]) + self.appeal[:, None]
        utilities[self.baskets @ np.isnan(prices) > 0] = -np.inf
        weights = np.exp(utilities - utilities.max(axis=0))
        return weights / weights.sum(axis=0)

    def probabilities(self, draw, prices, people=None):
        chances = self.basket_probabilities(draw, prices)
        return np.vstack([self.baskets.T @ chances, chances[:1]])

    def price_gradient(self, draw, prices, values, weights):
        chances = self.basket_probabilities(draw, prices)
        worth = self.baskets @ values[:-1] + values[-1] * (np.arange(len(chances)) == 0)
        return -self.baskets.T @ (chances * (worth[:, None] - worth @ chances)) @ (weights * self.sensitivity[draw])

    def shifted(self, offsets):
        return replace(self, tastes=self.tastes + offsets[:, None])


def toy_fit(menu=MENU, seed=0, people=60, draws=8, spread=0.3, converged=True, substitution=2.0):
    """Prices were tested `spread` either side of the base. Two items from one section put each other off."""
    random = np.random.default_rng(seed)
    baskets = np.array(list(product([0.0, 1.0], repeat=len(menu))))
    baskets = baskets[(menu.on_offer(np.where(baskets, 1.0, np.nan)) == baskets).all(axis=1)]
    picks = baskets @ (np.eye(len(menu.sections))[menu.section_index] * menu.is_pick[:, None])
    tastes = random.normal(-0.8, 0.5, (len(menu), 1)) + random.normal(size=(len(menu), people))
    predictor = ToyPredictor(
        menu,
        tastes + random.normal(0, 0.3, (draws, len(menu), people)),
        np.exp(random.normal(-0.3, 0.6, people) + random.normal(0, 0.2, (draws, people))),
        baskets,
        -substitution * np.maximum(picks - 1, 0).sum(axis=1),
    )
    variables = {
        "region": tuple(["North", "South", ""][person % 3] for person in range(people)),
        "age": tuple(str(18 + person) for person in range(people)),
    }
    ids = tuple(f"person-{person}" for person in range(people))
    fit = Fit(
        spec=Spec(model="sce"),
        surveyed=SurveyedMenu(menu, (menu.base_prices[:, None] * [1 - spread, 1 + spread]).round(2)),
        respondents=Respondents(ids, np.zeros(people, bool), random.uniform(0.8, 1.2, people), variables),
        task_count=8 * people,
        data_digest="",
        seconds=0.0,
        estimate=Estimate(
            Summary(log_likelihood=0.0, converged=converged, coefficients=(), model_revision=MODEL_REVISION)
        ),
    )
    vars(fit)["predictor"] = predictor
    return fit


def true_shares(fit, prices, members=True, draws=None):
    """[item + 1], straight from the predictor."""
    weights = fit.respondents.weights * members
    draws = range(fit.predictor.draws) if draws is None else draws
    prices = np.array(prices, dtype=float)
    return np.mean([fit.predictor.probabilities(draw, prices) @ weights for draw in draws], axis=0) / weights.sum()
