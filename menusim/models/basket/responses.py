"""How people respond to prices: the parameters, their priors, and the form in which the kernels take them.

Every term but the items' slopes is centred on having no effect, or nearly.
"""

import math

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.models.basket.draws import single_precision
from menusim.models.basket.kernels.arguments import Response
from menusim.models.basket.layout import CURVED_INDICES, Layout, picks_by_nest
from menusim.models.basket.linear_prior import LinearPrior

# A slope is a log-normal less this, so it can be nothing or a little the wrong way. A typical one is 2 to 10.
SLOPE_MARGIN = 0.15
# The budget's strength is a log-normal with this median, less its median.
BUDGET_SCALE = 0.03
# A weak budget stands in for other things that the model lacks, and spoils their forecasts. So each task must add some
# evidence for it: its prior narrows with the root of their number, and has deviation 1 at this many.
WIDEST_BUDGET, BUDGET_TASKS = 1.6, 2400
# A budget pays only once it is strong, so chains start with one. Without evidence it fades in the warm-up.
FIRST_BUDGET = 3.5
# Traffic and drift are free terms, so they shrink where prices matter little: to half at this mean slope.
HALFWAY_SLOPE = 2.0


class Responses:
    """Adds the parameters of a `Response` to a prior, and maps their values to one."""

    def __init__(self, prior: LinearPrior, layout: Layout, chosen: Bools, shares: Floats) -> None:
        """`shares` [item] is how often each was chosen where it could be."""
        self._layout = layout
        self.names = [
            *(f"Spill within {name}" for name in layout.menu.sections),
            "Menu spill",
            "Adaptation to the price level",
            "Kink",
            "Kink of a section",
            "Scale of ordering at all",
            "Strength of the budget",
        ]
        picks = picks_by_nest(layout.menu, chosen)
        users = np.count_nonzero(picks, axis=0)
        self._picks_if_any = (picks.sum(axis=0) + 1) / (users + 1)
        revenues = np.bincount(layout.nests, layout.revenue_weights, layout.nest_count)
        # What each nest costs those who draw on it, as a part of the mean bill.
        orders = chosen.any(axis=1).sum()
        costs = np.clip(revenues * (orders + 1) / (users + 1), 0.01, 1.0)

        self.log_slopes = _log_slopes(prior, layout)
        self._kinks = _kinks(prior, layout.nests, shared=0.04, own=0.02)
        self._section_kinks = _kinks(prior, np.arange(len(layout.menu.sections)), shared=0.1, own=0.06)
        # log(1 - spill) of each section and the menu, then log(1 - adaptation)
        self.log_losses = _log_losses(prior, layout)
        # At the centre of the tastes' prior an item's weight is about its share, which for an add-on is of its parent.
        appeals = np.bincount(layout.nests, layout.shown * shares, layout.nest_count) + 0.5 / len(picks)
        odds = (users + 0.5) / (orders - users + 0.5)
        self._log_uses = prior.parameters(np.log(odds / appeals))
        prior.vary(self._log_uses, 0.5)
        self._log_pulls = _log_pulls(prior, np.log(costs) - revenues @ np.log(costs))
        deviation = min(WIDEST_BUDGET, math.sqrt(BUDGET_TASKS / len(chosen)))
        self._budget, self._squeezed = _budget(prior, costs, deviation)
        self.budget_coordinate = int(prior.behind(self._budget)[0])
        # Where items come and go, bills vary far more, and a weaker one does as much.
        self.strong_budget = math.log1p(FIRST_BUDGET * layout.shown.mean() ** 2 / BUDGET_SCALE) / deviation
        self._traffic = prior.parameters(np.zeros((2, len(layout.menu))))
        prior.vary(self._traffic[0], 0.25 * layout.traffic_scales, learnt=True)
        prior.vary(self._traffic[1], 0.7 * layout.traffic_scales, learnt=True)
        self._drifts = _drifts(prior, layout)
        # The answers tell what these add up to far better than they tell each, and the more so in a large study.
        self.ridge = np.append(prior.shared_by(self.log_slopes), prior.behind(self.log_losses)).tolist()

    def reported(self, parameters: Floats) -> Floats:
        """The values that `names` stand for. The kinks are means over the menu's revenue."""
        section_kinks = self._section_kinks[self._layout.menu.section_index]
        kinks = np.tanh(parameters[[self._kinks, section_kinks]]) @ self._layout.revenue_weights
        others = [*kinks, np.exp(parameters[self._log_pulls[-1]]), self._budget_strength(parameters)]
        return np.append(-np.expm1(parameters[self.log_losses]), others)

    def _budget_strength(self, parameters: Floats) -> float:
        return float(BUDGET_SCALE * np.expm1(parameters[self._budget]))

    def _room(self, steepness: Floats) -> float:
        mean = float(self._layout.level_weights @ steepness)
        return mean / (mean + HALFWAY_SLOPE)

    def of(self, parameters: Floats) -> Response:
        steepness, kinks = np.exp(parameters[self.log_slopes]), np.tanh(parameters[self._kinks])
        slopes, kept = steepness - SLOPE_MARGIN, -np.expm1(parameters[self.log_losses])
        room = self._room(steepness)
        pulls = np.exp(parameters[self._log_pulls])
        pulls[:-1] = pulls[-1] * self._picks_if_any * (pulls[:-1] - 1)
        return single_precision(
            (
                np.append(slopes, -kept[-1] * (self._layout.level_weights @ slopes)),
                slopes * kinks,
                (steepness * (1 - kinks), steepness * (1 + kinks)),
                kept[:-1],
                (1 - kept[:-2]) * np.tanh(parameters[self._section_kinks]),
                np.exp(parameters[self._log_uses]),
                pulls,
                self._budget_strength(parameters) * parameters[self._squeezed],
                room * parameters[self._traffic],
                room * parameters[self._drifts],
            )
        )

    def pull_back(self, parameters: Floats, response: Response, by: Response, out: Floats) -> None:
        """Sets the slopes by these parameters in `out`, given those by their response."""
        slopes, kinks = response.slopes[:-1], np.tanh(parameters[self._kinks])
        losses, through_level = np.exp(parameters[self.log_losses]), by.slopes[-1] * self._layout.level_weights
        by_slope = by.slopes[:-1] + (losses[-1] - 1) * through_level + kinks * by.kinks
        steepness = np.exp(parameters[self.log_slopes])
        room = self._room(steepness)
        by_room = np.vdot(by.traffic, parameters[self._traffic]) + np.vdot(by.drifts, parameters[self._drifts])
        by_slope += by_room * (1 - room) ** 2 / HALFWAY_SLOPE * self._layout.level_weights
        out[self.log_slopes] = by_slope * steepness
        out[self._kinks] = by.kinks * slopes * (1 - kinks**2)
        out[self.log_losses] = losses * np.append(-by.spills, through_level @ slopes)
        out[self.log_losses[:-2]] += by.section_kinks * response.section_kinks
        out[self._section_kinks] = by.section_kinks * losses[:-2] / np.cosh(parameters[self._section_kinks]) ** 2
        out[self._log_uses] = by.uses
        out[self._log_pulls[:-1]] = by.pulls[:-1] * (response.pulls[:-1] + response.pulls[-1] * self._picks_if_any)
        out[self._log_pulls[-1]] = by.pulls @ response.pulls
        strength = self._budget_strength(parameters)
        out[self._budget] = (strength + BUDGET_SCALE) * (by.squeezes @ parameters[self._squeezed])
        out[self._squeezed] = strength * by.squeezes
        out[self._traffic] = room * by.traffic
        out[self._drifts] = room * by.drifts


def _log_slopes(prior: LinearPrior, layout: Layout) -> Ints:
    log_slopes, log_prices = prior.parameters(np.full(len(layout.menu), 0.6)), np.log(layout.relative_prices)
    prior.vary(log_slopes, 1.0, groups=0)
    prior.vary(log_slopes, 0.25 * (log_prices - log_prices.mean()), groups=0)
    prior.vary(log_slopes, 0.1, groups=layout.menu.section_index, learnt=True, centred=True)
    prior.vary(log_slopes, 0.15, learnt=True, centred=True)
    return log_slopes


def _log_losses(prior: LinearPrior, layout: Layout) -> Ints:
    """A spill is fixed at 0 where it would only rescale one item's price slope, or repeat the menu's spill."""
    sizes = np.diff(layout.frame.starts)[: len(layout.menu.sections)]
    # As in a nested logit, a rise in all prices is expected to lose less than the single rises add up to.
    menu_wide = [-0.15, -0.1] if sizes.sum() > 1 else [0.0, 0.0]
    log_losses = prior.parameters(np.append(np.zeros(len(sizes)), menu_wide))
    if np.count_nonzero(sizes) > 1 and sizes.max() > 1:
        prior.vary(log_losses[:-2][sizes > 1], 0.3, groups=0)
        prior.vary(log_losses[:-2][sizes > 1], 0.1)
    if sizes.sum() > 1:
        prior.vary(log_losses[-2:], 0.2)
    return log_losses


def _kinks(prior: LinearPrior, groups: Ints, shared: float, own: float) -> Ints:
    """Before their tanh. A small deviation with a learnt scale holds them near 0 unless the answers are clear."""
    kinks = prior.parameters(np.zeros(len(groups)))
    prior.vary(kinks, shared, groups=0, learnt=True)
    prior.vary(kinks, own, groups=groups)
    return kinks


def _log_pulls(prior: LinearPrior, dearness: Floats) -> Ints:
    """On ordering at all: of each nest beside the rest of the order, then of the whole order."""
    log_pulls = prior.parameters(np.zeros(len(dearness) + 1))
    prior.vary(log_pulls[:-1], 0.3)
    prior.vary(log_pulls[:-1], 0.2 * dearness, groups=0)
    prior.vary(log_pulls[-1], 0.6)
    return log_pulls


def _budget(prior: LinearPrior, costs: Floats, deviation: float) -> tuple[Ints, Ints]:
    """What sets its strength, and the part of that which falls on each nest and on ordering at all."""
    budget = prior.parameters(0.0)
    prior.vary(budget, deviation)
    # People who are short of money trim their order. The last part makes up for the inclusive value that this loses.
    squeezed = prior.parameters(np.append(np.sqrt(costs) / 2, -0.15))
    prior.vary(squeezed, np.append(np.sqrt(costs) / 8, 0.15))
    return budget, squeezed


def _drifts(prior: LinearPrior, layout: Layout) -> Ints:
    """Free effects of the price indices, which stand for whatever the rest of the model's form leaves out."""
    drifts = prior.parameters(np.zeros((layout.nest_count + 1, layout.index_count)))
    # A nest's own index would repeat its slopes and spill, on a ridge that narrows as the study grows.
    own = np.eye(len(drifts))[layout.nests].T @ layout.index_weights.T > 0
    prior.vary(drifts[:, :-CURVED_INDICES][~own], 0.25, learnt=True)
    prior.vary(drifts[:, -CURVED_INDICES:], 0.5, groups=np.arange(CURVED_INDICES))
    return drifts
