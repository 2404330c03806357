"""A stronger or weaker response to prices than the survey's, in any model.

At a scale of 1.6, the model is shown each price 1.6 times as far from its reference. Revenue keeps the real prices.
A menu's model may also be wrong about how many leave, rather than switch, when all prices move together. So each
price is moved further by a multiple of the average move.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.errors import refusal
from menusim.core.names import name_key
from menusim.core.normals import even_normals
from menusim.models.fit import Fit
from menusim.models.pick_one.predictor import pick_one_predictor
from menusim.models.scenario import Scenario

LOWEST_SCALE, HIGHEST_SCALE = 0.05, 10.0
# The one section of a pick-one market.
ALL_PRODUCTS = "All products"


@dataclass(frozen=True)
class PriceResponse:
    """How many times as strongly as in the survey people respond to prices. Set by hand, it is only a `scale`."""

    scale: float
    sections: Mapping[str, float] = field(default_factory=dict)  # each in place of `scale`, for its offers
    together: float = 0.0  # what is added to the scales for the part of a move that all prices share
    covariance: tuple[tuple[float, ...], ...] = ()  # of the sections' scales, and last of `together`
    # By offer, the price at which the scale changes nothing. Otherwise the base price, or the middle of those tested.
    references: Mapping[str, float] = field(default_factory=dict)
    weights: Mapping[str, float] = field(
        default_factory=dict
    )  # by offer: its price's move, times this, adds to the average

    def __post_init__(self) -> None:
        if not LOWEST_SCALE <= self.scale <= HIGHEST_SCALE:
            raise refusal(f"Give a scale from {LOWEST_SCALE} to {HIGHEST_SCALE:g}. The survey's is 1.", "price_scale")

    @property
    def is_learned(self) -> bool:
        return bool(self.sections)


class Perceived(NamedTuple):
    scenario: Scenario  # to show the model
    # Turns a gradient by its prices into one by the real prices.
    by_real_prices: Callable[[Floats], Floats] = lambda gradient: gradient


class Rescaling:
    """A response applied to a fit. Each draw has its own scales, which carries their uncertainty into intervals."""

    def __init__(self, fit: Fit, response: PriceResponse) -> None:
        self._response, self._draws, self._menu = response, fit.predictor.draws, fit.menu_if_any
        self._references = {name_key(name): price for name, price in response.references.items()}
        self._weights = {name_key(name): weight for name, weight in response.weights.items()}
        if self._menu is None:
            coding = pick_one_predictor(fit).coding
            if coding.price is None:
                raise refusal("This fit has no price attribute, so it has no price response.", "price_scale")
            knots = coding.attributes[coding.price].knots
            self._price_row, self._middle = coding.price, (knots[0] + knots[-1]) / 2

    @cached_property
    def _scales(self) -> Floats:
        """[draw, section], then columns for `together` and the overall scale. The estimates are a last draw."""
        response = self._response
        scales = np.tile([*response.sections.values(), response.together, response.scale], (self._draws + 1, 1))
        if response.covariance and self._draws > 1:
            variances, axes = np.linalg.eigh(response.covariance)
            scales[:-1, :-1] += even_normals(self._draws, len(axes)) * np.sqrt(np.maximum(variances, 0)) @ axes.T
        return scales

    def _terms(self, name: str, price: float) -> tuple[str | None, float]:
        """An offer's section and reference."""
        if self._menu is None:
            return ALL_PRODUCTS, self._references.get(name_key(name), self._middle)
        if name not in self._menu.position:
            return None, price
        item = self._menu.items[self._menu.position[name]]
        return item.section, self._references.get(name_key(name), item.base_price)

    def of(self, scenario: Scenario) -> Callable[[int], Perceived]:
        """For a draw, or -1 for the estimates."""
        prices = scenario.prices if self._menu else scenario.attributes[self._price_row]
        sections, references = zip(*map(self._terms, scenario.names, prices.tolist()), strict=True)
        position = {section: at for at, section in enumerate(self._response.sections)}
        columns, moves = [position.get(section, -1) for section in sections], prices - references

        weights = np.array([self._weights.get(name_key(name), 0.0) for name in scenario.names]) * scenario.available
        average = np.nansum(weights * moves)

        def in_draw(draw: int) -> Perceived:
            scales, shared = np.maximum(self._scales[draw, columns], 0), self._scales[draw, -2] * np.array(references)
            scaled = prices + (scales - 1) * moves + shared * average
            shown = np.maximum(scaled, np.minimum(prices, 0.0))

            def by_real_prices(gradient: Floats) -> Floats:
                gradient = np.where(scaled >= shown, gradient, 0.0)
                return np.asarray(scales * gradient + weights * np.nansum(shared * gradient))

            if self._menu:
                return Perceived(replace(scenario, prices=shown), by_real_prices)
            attributes = scenario.attributes.copy()
            attributes[self._price_row] = shown
            return Perceived(replace(scenario, attributes=attributes), by_real_prices)

        return in_draw
