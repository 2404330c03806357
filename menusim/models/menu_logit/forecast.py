"""The forecast of a layout, for one draw and a tile of people at a time."""

from typing import NamedTuple

from menusim.core.arrays import Floats, Ints
from menusim.kernels.functions import log
from menusim.kernels.lanes import WIDTH, load, spread, store, total, where
from menusim.kernels.logit import FIXED, Logits, weigh_alternatives
from menusim.kernels.uncounted import uncounted_kernel


class Parts(NamedTuple):
    logits: Logits
    first_item: Ints  # [option + 1]
    item: Ints
    gate: Ints  # [part], negative where there is none


class Scenario(NamedTuple):
    features: Floats  # [tile, column, lane], or one tile that stands for all
    people: Ints  # who is in each lane. Empty: everyone, in order
    answers: Floats  # [tile, part, lane]. Empty unless the log-likelihood is wanted


class Objective(NamedTuple):
    """For the gradient of `values @ probabilities @ weights`. All are empty if none is wanted."""

    values: Floats  # [item + 1]
    weights: Floats  # [tile, lane]
    worths: Floats  # [item, lane], working space
    gradient: Floats  # [column], float64


@uncounted_kernel
def forecast(
    parts: Parts,
    scenario: Scenario,
    objective: Objective,
    coefficients: Floats,
    gathered: Floats,
    chances: Floats,
    out: Floats,
) -> None:
    """`out` is [item + 2, lanes]: each item's probability, then the empty order's, then the log-likelihood."""
    logits, items = parts.logits, len(out) - 2
    for tile in range(out.shape[1] // WIDTH):
        start, slot = tile * WIDTH, min(tile, len(scenario.features) - 1)
        table, row = (gathered, 0) if len(scenario.people) else (coefficients, tile)
        for lane in range(min(WIDTH, len(scenario.people) - start)):
            person = scenario.people[start + lane]
            for parameter in range(coefficients.shape[1]):
                gathered[0, parameter, lane] = coefficients[person // WIDTH, parameter, person % WIDTH]
        for item in range(items):
            store(spread(0.0), out, item, start)
        empty, log_likelihood = spread(1.0), spread(0.0)
        for part in range(len(parts.gate)):
            answer = load(scenario.answers, tile, part) if len(scenario.answers) else spread(0.0)
            answered, weight_sum = weigh_alternatives(
                logits, part, table, row, scenario.features, slot, answer, chances
            )
            if len(scenario.answers):
                log_likelihood += where(answer < 0.0, 0.0, answered - log(weight_sum))
            share, first = 1.0 / weight_sum, logits.first_alternative[part]
            reach = spread(1.0) if parts.gate[part] < 0 else load(out, parts.gate[part], start)
            for option in range(first, logits.first_alternative[part + 1]):
                chance = load(chances, option) * share
                store(chance, chances, option)
                for member in range(parts.first_item[option], parts.first_item[option + 1]):
                    store(load(out, parts.item[member], start) + reach * chance, out, parts.item[member], start)
            if parts.gate[part] < 0:
                empty *= load(chances, first)
        store(empty, out, items, start)
        store(log_likelihood, out, items + 1, start)
        if len(objective.values):
            _add_gradient(parts, objective, coefficients, chances, out, tile)


@uncounted_kernel
def _add_gradient(
    parts: Parts, objective: Objective, coefficients: Floats, chances: Floats, out: Floats, tile: int
) -> None:
    """Goes through the parts backwards, so that an item's worth includes the upgrades that it opens."""
    logits, worths, items, start = parts.logits, objective.worths, len(out) - 2, tile * WIDTH
    for item in range(items):
        store(spread(objective.values[item]), worths, item)
    for part in range(len(parts.gate) - 1, -1, -1):
        first, end, gate = logits.first_alternative[part], logits.first_alternative[part + 1], parts.gate[part]
        reach = spread(1.0) if gate < 0 else load(out, gate, start)
        empty_worth = objective.values[items] * load(out, items, start) if gate < 0 else spread(0.0)
        expected = spread(0.0)
        for option in range(first, end):
            for member in range(parts.first_item[option], parts.first_item[option + 1]):
                expected += load(chances, option) * load(worths, parts.item[member])
        for option in range(first + 1, end):
            gain = -expected
            for member in range(parts.first_item[option], parts.first_item[option + 1]):
                gain += load(worths, parts.item[member])
            by_utility = load(objective.weights, tile) * load(chances, option) * (reach * gain - empty_worth)
            for term in range(logits.first_term[option], logits.first_term[option + 1]):
                if logits.parameter[term] != FIXED:
                    coefficient = load(coefficients, tile, logits.parameter[term])
                    objective.gradient[logits.column[term]] += total(by_utility * coefficient)
        if gate >= 0:
            store(load(worths, gate) + expected, worths, gate)
