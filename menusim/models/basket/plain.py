"""The basket model with straight price slopes and spills, and every other term at the value that has no effect.

It is a source of simulated answers, and it is what fits of file format 1 hold.
"""

from collections.abc import Mapping

import numpy as np

from menusim.core.arrays import Array, Floats
from menusim.kernels.lanes import tiled
from menusim.models.basket.draws import Draw, single_precision
from menusim.models.basket.features import FeatureColumns
from menusim.models.basket.kernels.arguments import Response
from menusim.models.basket.layout import Layout
from menusim.models.basket.normaliser import normaliser_of
from menusim.models.basket.openings import openers
from menusim.models.basket.predictor import BasketPredictor
from menusim.study.menu import Menu

# The slopes hold at any price, so the tested range has no end.
FAR = 1e15
# A further unit's utility is this level and part of the first one's. A saving counts for this part of a price cut.
FURTHER_LEVEL, FURTHER_GAIN, HEED = -0.7, 0.5, 0.6


def plain_layout(menu: Menu, centres: Floats, shown: Floats, level_weights: Floats) -> Layout:
    """Features have no effect."""
    ones, columns = np.ones(len(menu)), FeatureColumns(menu, normaliser_of(menu).overlaps)
    return Layout(
        menu,
        centres,
        shown,
        level_weights,
        revenue_weights=ones / len(menu),
        lowest=-FAR * ones,
        highest=FAR * ones,
        mean_distances=0 * ones,
        bill_rates=0 * ones,
        feature_centres=columns.values(menu.base_features),
        feature_rates=np.zeros(len(columns)),
        overlap_weights=np.zeros(columns.overlapping.shape),
    )


def plain_draw(layout: Layout, tastes: Floats, slopes: Floats, spills: Floats, terms: Floats) -> Draw:
    """`tastes` is [tile, item + 1, lane], and ends with price concern."""
    items, nests, counted = len(layout.menu), layout.nest_count, len(layout.normaliser.inputs.further)
    response = Response(
        slopes=slopes,
        kinks=np.zeros(items),
        outer_slopes=np.zeros((2, items)),
        spills=spills,
        section_kinks=np.zeros(len(layout.menu.sections)),
        uses=np.zeros(nests),
        pulls=np.append(np.zeros(nests), 1.0),
        squeezes=np.zeros(nests + 1),
        traffic=np.zeros((2, items)),
        drifts=np.zeros((nests + 1, layout.index_count)),
        further_levels=np.full(counted, FURTHER_LEVEL),
        further_gains=np.full(counted, FURTHER_GAIN),
        further_slopes=np.zeros(counted),
        savings=HEED * layout.saving_worths @ slopes[:-1],
        disregards=np.zeros(len(openers(layout.menu))),
    )
    return Draw(
        np.pad(tastes, ((0, 0), (0, layout.taste_count - items - 1), (0, 0))), single_precision(response), terms
    )


def from_first_format(menu: Menu, arrays: Mapping[str, Array]) -> tuple[Layout, list[Draw]]:
    layout = plain_layout(menu, arrays["centres"], arrays["shown"], arrays["level_weights"])
    parts = zip(arrays["tastes"], arrays["slopes"], arrays["spills"], arrays["terms"], strict=True)
    return layout, [plain_draw(layout, *each) for each in parts]


def plain_predictor(menu: Menu, tastes: Floats, sensitivities: Floats, slopes: Floats, spill: float) -> BasketPredictor:
    """A model with one draw, from given utilities [person, item] at base prices.

    `slopes` [item] is the utility lost for each unit of money, and `sensitivities` [person] multiplies it. `spill` is
    the share of an item's lost appeal that stays in its section.
    """
    layout = plain_layout(menu, menu.base_prices, np.ones(len(menu)), np.zeros(len(menu)))
    draw = plain_draw(
        layout,
        tiled(np.column_stack([tastes, np.sinh(np.log(sensitivities))])),
        np.append(slopes * layout.scales, 0.0),
        np.append(np.full(len(menu.sections), spill), 0.0),
        layout.normaliser.inputs.usual_terms,
    )
    return BasketPredictor(layout, len(tastes), [draw])
