"""The basket model's shares in plain NumPy, as a baseline. For menus of over six sections with no rule but upgrades."""

import numpy as np

from menusim.core.arrays import Floats
from menusim.kernels.lanes import untiled
from menusim.models.basket.kernels.arguments import ROUNDING, SECTION_ROUNDING, Response
from menusim.models.basket.layout import Layout
from menusim.models.fit import Fit
from menusim.study.menu import NO_PARENT


class PlainBasket:
    def __init__(self, fit: Fit, draws: int) -> None:
        self._menu, self._arrays = fit.menu, fit.estimate.arrays
        self._layout = Layout.from_arrays(fit.menu, self._arrays)
        self._weights = fit.respondents.weights / fit.respondents.weights.sum()
        self._tastes = [untiled(each, len(self._weights)).astype(float) for each in self._arrays["tastes"][:draws]]

    def shares(self, prices: Floats) -> Floats:
        """[item], with every item on the menu."""
        offsets = self._layout.offsets(prices)
        return np.mean([self._weights @ self._probabilities(draw, offsets) for draw in range(len(self._tastes))], 0)

    def _weights_and_lean(self, draw: int, offsets: Floats) -> tuple[Floats, Floats]:
        """[person, item], and the lean towards ordering [person]."""
        layout, frame, items = self._layout, self._layout.frame, len(self._menu)
        response = Response._make(self._arrays[name][draw] for name in Response._fields)
        own, level, indices = (
            np.clip(offsets[:items], frame.lowest, frame.highest),
            offsets[items],
            offsets[items + 1 :],
        )
        beyond = offsets[:items] - own
        tastes, (concern, readiness, purse) = self._tastes[draw][:, :items], self._tastes[draw][:, items:].T
        sections, in_nest = len(response.section_kinks), np.eye(layout.nest_count)[layout.nests]
        pains = response.slopes[:-1] * own + (layout.nests < sections) * response.slopes[-1] * level
        pains += response.kinks * (np.hypot(own - frame.reference, ROUNDING) - frame.mean_distance)
        pains += np.where(beyond < 0, *response.outer_slopes) * beyond
        weights, usual = np.exp(tastes - np.exp(np.arcsinh(concern))[:, None] * pains), np.exp(tastes) * layout.shown

        def worths_and_strain(appeals: Floats, bills: Floats) -> tuple[Floats, Floats]:
            odds, spent = (response.uses * (each @ in_nest) for each in (appeals, appeals * bills))
            return np.log1p(odds), np.logaddexp(0, (spent / (1 + odds)).sum(axis=1) - purse)

        in_section = in_nest[:, :sections]
        log_ratios = np.log(weights @ in_section / (usual @ in_section))
        spans = np.hypot(log_ratios, SECTION_ROUNDING) - SECTION_ROUNDING
        weights *= np.exp(-(response.spills[:-1] * log_ratios + response.section_kinks * spans) @ in_section.T)
        worths, strain = worths_and_strain(weights, frame.centre_bills + frame.offset_bills * own)
        usual_worths, usual_strain = worths_and_strain(usual, frame.centre_bills)
        shifts = response.drifts @ indices - np.outer(strain - usual_strain, response.squeezes)
        main = in_section.sum(axis=1)
        shifts[:, :sections] -= response.spills[-1] * np.log(weights @ main / (usual @ main))[:, None]
        to_all, to_ordering = response.traffic @ (own - (1 - frame.shown) * frame.highest)
        lean = readiness + (worths - usual_worths) @ response.pulls[:-1] + shifts[:, -1] + to_ordering
        return weights * np.exp(shifts[:, :-1] @ in_nest.T + to_all), lean

    def _probabilities(self, draw: int, offsets: Floats) -> Floats:
        menu, inputs, terms = self._menu, self._layout.normaliser.inputs, self._arrays["terms"][draw]
        main = menu.parents == NO_PARENT
        in_section = ((menu.section_index[:, None] == np.arange(len(menu.sections))) & main[:, None]).astype(float)
        weights, lean = self._weights_and_lean(draw, offsets)
        upgrades = weights[:, ~main]
        weights[:, menu.parents[~main]] *= 1 + upgrades
        weights[:, ~main] = 0

        one, any_number = weights @ in_section, np.exp(np.log1p(weights) @ in_section)
        repeat, used, width = (
            np.exp(terms[each]) for each in (inputs.repeats[:, 0], inputs.section_used, inputs.width)
        )
        factors = 1 + used * (one + repeat * (any_number - 1 - one))[:, None, :]  # [person, occasion, section]
        products = factors.prod(axis=2) * width[:, 1]
        others_weight = products.sum(axis=1) - width[:, 1].sum()
        log_odds = self._arrays["pulls"][draw, -1] * np.log(others_weight / width[:, 0].sum()) + lean
        normaliser = others_weight * (1 + np.exp(-log_odds))
        by_section = (products[..., None] * used / factors).sum(axis=1) / normaliser[:, None] @ in_section.T
        others = any_number @ in_section.T / (1 + weights) - 1
        result = by_section * weights * (1 + repeat @ in_section.T * others)
        result[:, ~main] = result[:, menu.parents[~main]] * upgrades / (1 + upgrades)
        return np.asarray(result)
