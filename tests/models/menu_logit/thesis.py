"""Equations 3 to 14 of Wynimko (2022), term by term, on raw prices and with a general optimiser.

SCE, EA and MOD differ only in their modules: each item, the whole menu, or each section.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax


def linear(item, price):
    return {("price", item): price}


def part_worth(item, price):
    return {("level", item, price): 1.0}


def log_linear(item, price):
    return {("log price", item): np.log(price)}


def generic(edges):
    """Equation 11."""
    return lambda item, price: {
        ("slope", low): 0.0 if price <= low else 1.0 if price > high else 1 - (high - price) / (high - low)
        for low, high in pairwise(edges)
    }


@dataclass
class Module:
    items: tuple
    combinations: list  # tuples of items, the first empty
    after: int | None = None  # asked only of orders with this item


@dataclass
class Model:
    modules: list
    own_price: object
    cross: tuple = ()  # (item, the item whose price affects it)

    def terms(self, combination, prices):
        terms = {("constant", combination): 1.0} if combination else {}
        for item in combination:
            for name, value in self.own_price(item, prices[item]).items():
                terms[name] = terms.get(name, 0.0) + value
        return terms | {
            ("cross", combination, other): prices[other] for item, other in self.cross if item in combination
        }

    def fit(self, prices, chosen):
        """The highest log-likelihood. Orders that a module does not hold are left out of it."""
        self.names = list(
            {
                name: 0
                for row in prices
                for m in self.modules
                for each in m.combinations
                for name in self.terms(each, row)
            }
        )
        data = []
        for module in self.modules:
            rows, answers = [], []
            for row, order in zip(prices, chosen, strict=True):
                taken = tuple(item for item in np.flatnonzero(order) if item in module.items)
                if taken in module.combinations and (module.after is None or order[module.after]):
                    rows.append(self.design(module, row))
                    answers.append(module.combinations.index(taken))
            data.append((np.array(rows), np.eye(len(module.combinations))[answers]))

        def cost(point):
            logs = [log_softmax(design @ point, axis=1) for design, _ in data]
            value = sum((log * taken).sum() for log, (_, taken) in zip(logs, data, strict=True))
            slope = sum(
                np.einsum("ta,tap->p", taken - np.exp(log), x) for log, (x, taken) in zip(logs, data, strict=True)
            )
            return -value, -slope

        result = minimize(cost, np.zeros(len(self.names)), jac=True, method="BFGS", options={"gtol": 1e-6})
        self.point = result.x
        return -result.fun

    def design(self, module, prices):
        terms = [self.terms(each, prices) for each in module.combinations]
        return np.array([[own.get(name, 0.0) for name in self.names] for own in terms])

    def shares(self, prices):
        """Equation 8, and then the chance of an empty order."""
        shares = np.append(np.zeros(len(prices)), 1.0)
        for module in self.modules:
            chances = np.exp(log_softmax(self.design(module, prices) @ self.point))
            for combination, chance in zip(module.combinations, chances, strict=True):
                shares[list(combination)] += chance * (1.0 if module.after is None else shares[module.after])
            shares[-1] *= chances[0] if module.after is None else 1.0
        return shares
