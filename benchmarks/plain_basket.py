"""The basket model's shares in plain NumPy, as a baseline. For menus of over six sections with no rule but upgrades."""

import numpy as np

from menusim.core.arrays import Floats
from menusim.kernels.lanes import untiled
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

    def _probabilities(self, draw: int, offsets: Floats) -> Floats:
        menu, inputs = self._menu, self._layout.normaliser.inputs
        slopes, spills, terms = (self._arrays[name][draw] for name in ("slopes", "spills", "terms"))
        main = menu.parents == NO_PARENT
        in_section = ((menu.section_index[:, None] == np.arange(len(menu.sections))) & main[:, None]).astype(float)
        tastes, sensitivity = self._tastes[draw][:, :-1], np.exp(np.arcsinh(self._tastes[draw][:, -1:]))
        weights = np.exp(tastes - sensitivity * (slopes[:-1] * offsets[:-1] + main * slopes[-1] * offsets[-1]))

        usual, appeal = np.exp(tastes) * self._layout.shown @ in_section, weights @ in_section
        kept = (appeal / usual) ** -spills[:-1]
        kept *= ((appeal * kept).sum(1, keepdims=True) / usual.sum(1, keepdims=True)) ** -spills[-1]
        upgrades = weights[:, ~main]
        weights = weights * (kept @ in_section.T)
        weights[:, menu.parents[~main]] *= 1 + upgrades

        one, any_number = weights @ in_section, np.exp(np.log1p(weights) @ in_section)
        repeat, used, width = (
            np.exp(terms[each]) for each in (inputs.repeats[:, 0], inputs.section_used, inputs.width)
        )
        factors = 1 + used * (one + repeat * (any_number - 1 - one))[:, None, :]  # [person, occasion, section]
        products = factors.prod(axis=2) * width[:, 1]
        normaliser = products.sum(axis=1) + (width[:, 0] - width[:, 1]).sum()
        by_section = (products[..., None] * used / factors).sum(axis=1) / normaliser[:, None] @ in_section.T
        others = any_number @ in_section.T / (1 + weights) - 1
        result = by_section * weights * (1 + repeat @ in_section.T * others)
        result[:, ~main] = result[:, menu.parents[~main]] * upgrades / (1 + upgrades)
        return np.asarray(result)
