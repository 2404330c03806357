"""No sum or difference of the segments that a viewer may see leaves a single respondent."""

from dataclasses import replace
from itertools import chain, combinations, product

import numpy as np
import pytest

from menusim.core.errors import InputError
from menusim.forecast.segments import groups
from menusim.forecast.simulator import Simulator
from menusim.forecast.split import split_by
from menusim.forecast.what_if import simulate
from tests.support.toy_fit import toy_fit

PEOPLE = 90


def fit_with(**variables):
    toy = toy_fit(people=PEOPLE, draws=2)
    variables = {name: tuple(map(str, values)) for name, values in variables.items()}
    fit = replace(toy, respondents=replace(toy.respondents, variables=variables))
    vars(fit)["predictor"] = toy.predictor
    return fit


def allowed_segments(simulator):
    """Who is in each segment that it answers, of all that can be asked for."""
    people = simulator.fit.respondents
    labels = {name: list(groups(people, name)) for name in people.variables}
    choices = [chain.from_iterable(combinations(each, k) for k in range(len(each) + 1)) for each in labels.values()]
    for kept in product(*choices):
        try:
            yield simulator.viewed({name: each for name, each in zip(labels, kept, strict=True) if each}).members
        except InputError:
            continue


def isolated(simulator):
    """The respondents whom some combination of its segments leaves alone."""
    segments = np.array(list(allowed_segments(simulator)), dtype=float).T
    return np.flatnonzero(np.isclose(np.diag(segments @ np.linalg.pinv(segments)), 1)).tolist()


HALVES = np.arange(PEOPLE) % 2
RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    "variables",
    [
        {"gender": ["x", *HALVES[1:]]},
        {"region": HALVES, "city": [1, *HALVES[1:]]},
        {"a": HALVES, "b": [1, *HALVES[1:] * (np.arange(1, PEOPLE) < 45)]},
        {name: RANDOM.choice(3, PEOPLE, p=[0.55, 0.3, 0.15]) for name in "abc"},
    ],
    ids=["a rare answer", "two variables that nearly agree", "a cell of one", "three variables"],
)
def test_segments_that_would_isolate_someone_are_refused(variables):
    simulator = Simulator(fit_with(**variables))
    assert isolated(simulator)
    assert isolated(simulator.guarded()) == []


def test_ordinary_segments_give_the_same_numbers_when_guarded():
    simulator = Simulator(fit_with(region=HALVES, age=np.arange(PEOPLE) % 3))
    segment = {"region": ["1"], "age": ["0", "2"]}
    assert simulate(simulator.guarded().viewed(segment)) == simulate(simulator.viewed(segment))
    assert simulator.guarded().group_sizes() == simulator.group_sizes()


def test_a_split_leaves_out_the_group_that_would_give_away_a_rare_answer():
    simulator = Simulator(fit_with(gender=["x", *HALVES[1:]]))
    assert [each.group for each in split_by(simulator, "gender").groups] == ["0", "1"]
    assert [each.group for each in split_by(simulator.guarded(), "gender").groups] == ["1"]
    assert simulator.guarded().group_sizes() == {"gender": {"1": 45}}
