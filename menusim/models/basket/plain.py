"""The basket model as a source of simulated answers."""

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.kernels.lanes import tiled
from menusim.models.basket.draws import Draw
from menusim.models.basket.kernels import Response
from menusim.models.basket.layout import Layout
from menusim.models.basket.orders import draw_orders
from menusim.models.basket.predictor import BasketPredictor
from menusim.study.menu import Menu


def plain_predictor(menu: Menu, tastes: Floats, sensitivities: Floats, slopes: Floats, spill: float) -> BasketPredictor:
    """A model with one draw, from given utilities [person, item] at base prices. Every other term has no effect.

    `slopes` [item] is the utility lost for each unit of money, and `sensitivities` [person] multiplies it. `spill` is
    the share of an item's lost appeal that stays in its section.
    """
    layout = Layout(menu, menu.base_prices, np.ones(len(menu)), np.zeros(len(menu)))
    spills = np.append(np.full(len(menu.sections), spill), 0.0)
    response = Response(np.append(slopes * layout.scales, 0.0).astype(np.float32), spills.astype(np.float32))
    people = tiled(np.column_stack([tastes, np.sinh(np.log(sensitivities))]))
    terms = np.zeros(layout.normaliser.inputs.shape_terms)
    return BasketPredictor(layout, len(tastes), [Draw(people, response, terms)])


def task_orders(
    predictor: BasketPredictor, draw: int, prices: Floats, people: Ints, random: np.random.Generator
) -> Bools:
    """[task, item]: an order from each of the people, at their own prices [task, item]."""
    layout = predictor.layout
    waivers = layout.offsets(prices)[:, len(layout.menu) + 1 :].T
    terms = predictor._draws[draw].terms.astype(np.float32)[:, None].repeat(len(people), axis=1)
    logs = np.vstack([predictor._utilities(draw, prices, people)[0], waivers, terms])
    return draw_orders(layout.normaliser, logs, 1, random)
