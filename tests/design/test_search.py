import time
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from benchmarks.design_baseline import SPEC, criterion, prior_points
from menusim.core.errors import Cancelled, InputError
from menusim.core.running import Run
from menusim.design.criteria import information, information_matrices
from menusim.design.generate import checked_plan, generate
from menusim.design.plan import make_plan
from menusim.design.search.arrays import SearchArrays
from menusim.design.search.constants import balanced_constants
from menusim.design.search.drafts import Draft
from menusim.design.search.exchange import Pace
from menusim.design.spec_files import parse_spec

MIXED = {
    "tasks": 14,
    "concepts": 3,
    "attributes": {"x": ["a", "b", "c"], "y": ["d", "e"], "z": ["f", "g", "h"], "price": [100, 250, 400, 900]},
    "prior": {"beliefs": {"x": {"order": "rising"}, "price": {"order": "falling"}}},
}


def design(spec, run=None, **changes):
    return generate(parse_spec(spec | {"effort": 0.01} | changes), run)


@pytest.mark.parametrize(
    ("changes", "least"),
    [
        ({"effort": 1}, 11.23),
        ({"effort": 0.1, "constant_attributes": 1}, 10.3),
        ({"effort": 0.1, "constant_attributes": 1, "exact_constants": True}, 10.3),
        ({"effort": 0.1, "constant_attributes": 2}, 8.65),
        ({"effort": 0.3, "constant_attributes": 1, "constant_choice": "efficient"}, 11.10),
        ({"effort": 0.3, "constant_attributes": 2, "constant_choice": "efficient"}, 10.33),
        ({"effort": 0.05, "search": "exchange"}, 11.0),
    ],
)
def test_the_published_problem(changes, least):
    assert criterion(design(SPEC, **changes).levels, prior_points(2**15)) >= least


@pytest.mark.parametrize("search", ["annealing", "exchange"])
def test_a_small_local_design_is_the_best_of_all(search):
    attributes, mean = {"x": ["a", "b"], "y": ["c", "d", "e"]}, np.array([0.9, -0.7, 0.2])
    profiles = np.array([[x, *y] for x, y in product([1, -1], [(1, 0), (0, 1), (-1, -1)])])
    gaps = np.array([first - second for first, second in combinations(profiles, 2)])
    each = np.einsum("t,ti,tj->tij", 0.25 / np.cosh(gaps @ mean / 2) ** 2, gaps, gaps)
    best = np.linalg.slogdet(each[np.array(list(combinations(range(len(gaps)), 5)))].sum(axis=1))[1].max()
    spec = {"tasks": 5, "concepts": 2, "attributes": attributes, "prior": {"mean": mean.tolist()}}
    found = design(spec, search=search, effort=0.2)
    matrix = information_matrices(found.coding.encode_tasks(found.levels), mean[None])[0]
    assert np.linalg.slogdet(matrix)[1] == pytest.approx(best)


def test_a_neutral_design_is_orthogonal_where_one_exists():
    found = design({"tasks": 8, "concepts": 2, "attributes": dict.fromkeys("abcdefg", ("lo", "hi"))}, effort=0.05)
    gaps = found.levels[:, 0] - found.levels[:, 1]
    assert (gaps.T @ gaps == 8 * np.eye(7)).all()


@pytest.mark.parametrize("changes", [{}, {"none_option": True, "interactions": [["x", "z"], ["y", "price"]]}])
def test_the_low_rank_updates_follow_the_determinants(changes):
    plan, generator = make_plan(parse_spec(MIXED | {"versions": 3} | changes)), np.random.default_rng(0)
    arrays, draws = SearchArrays(plan), plan.prior.samples(1, 64, generator)
    points = arrays.points(None, draws, np.full(64, 1 / 64))
    draft = Draft(arrays, np.zeros((42, 4), dtype=bool), np.zeros(0, dtype=np.intp), 42, generator)
    gaps, values = [], []
    for _ in range(3):
        draft.advance(points, draft.begin(points), 21, Pace(20, 0.05, 0.0))
        values.append(
            np.linalg.slogdet(information_matrices(plan.coding.encode_tasks(draft.tasks.levels), draws[0]))[1]
        )
        gaps.append(draft.value(points) - values[-1].mean())
    assert values[-1].mean() > values[0].mean() + 0.1
    assert np.ptp(gaps) < 0.01


@pytest.mark.parametrize(("attributes", "held", "tasks"), [(6, 2, 15), (7, 3, 7), (9, 3, 12), (6, 3, 10), (13, 9, 13)])
def test_the_first_stage_finds_a_balanced_incomplete_block_design(attributes, held, tasks):
    blocks = balanced_constants(tasks, np.full(attributes, 3), held, np.random.default_rng(0)).astype(int)
    together = blocks.T @ blocks
    assert (blocks.sum(axis=1) == held).all()
    assert (
        together[~np.eye(attributes, dtype=bool)] == tasks * held * (held - 1) / attributes / (attributes - 1)
    ).all()


@st.composite
def specs(draw):
    counts = draw(st.lists(st.integers(2, 4), min_size=3, max_size=6))
    names = [f"a{at}" for at in range(len(counts))]
    attributes = {
        name: list(range(count)) if draw(st.integers(0, 3)) == 3 else [str(level) for level in range(count)]
        for name, count in zip(names, counts, strict=True)
    }
    pairs = st.sampled_from(list(combinations(names, 2)))
    bans = [
        {name: draw(st.sampled_from(attributes[name])) for name in pair} for pair in draw(st.lists(pairs, max_size=3))
    ]
    return {
        "attributes": attributes,
        "tasks": draw(st.integers(5, 12)),
        "versions": draw(st.integers(1, 4)),
        "concepts": draw(st.integers(2, 4)),
        "none_option": draw(st.booleans()),
        "interactions": draw(st.lists(pairs, max_size=1)),
        "prohibitions": bans,
        "prior": {
            "beliefs": {name: {"order": "rising"} for name in names},
            "respondent_sd": draw(st.sampled_from([0, 0, 1])),
        },
        "constant_attributes": draw(st.integers(0, len(counts) - 3)),
        "constant_choice": draw(st.sampled_from(["balanced", "efficient"])),
        "exact_constants": draw(st.booleans()),
        "avoid_dominance": draw(st.booleans()),
        "holdout_tasks": draw(st.integers(0, 2)),
        "search": draw(st.sampled_from(["annealing", "exchange"])),
        "seed": draw(st.integers(0, 99)),
    }


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(specs())
def test_every_design_keeps_its_rules(spec):
    try:
        checked_plan(parse_spec(spec))
    except InputError:
        assume(False)
    found, names = design(spec, effort=0.001), list(spec["attributes"])
    by_version = found.levels.reshape(spec["versions"], spec["tasks"] + spec["holdout_tasks"], spec["concepts"], -1)
    for version in by_version.tolist():
        assert len({frozenset(map(tuple, task)) for task in version}) == len(version)
        assert version[spec["tasks"] :] == by_version[0, spec["tasks"] :].tolist()
    for task in found.levels.tolist():
        constants = sum(len(set(column)) == 1 for column in zip(*task, strict=True))
        assert constants == spec["constant_attributes"] or (
            constants > spec["constant_attributes"] and not spec["exact_constants"]
        )
        for profile, ban in product(task, spec["prohibitions"]):
            assert any(profile[names.index(name)] != int(level) for name, level in ban.items())
        for first, second in combinations(task, 2):
            signs = set(np.sign(np.subtract(first, second))) - {0}
            assert len(signs) >= (2 if spec["avoid_dominance"] else 1)
    used = found.levels[~found.questionnaire.holdout]
    tasks = found.coding.encode_tasks(used)
    assert np.linalg.matrix_rank((tasks - tasks[:, :1]).reshape(-1, found.coding.size)) == found.coding.size
    if spec["constant_choice"] == "balanced":
        held = (used == used[:, :1]).all(axis=1).sum(axis=0)
        assert held.min() >= len(used) * spec["constant_attributes"] // len(names)


def test_fixed_tasks_end_each_version_and_constants_can_be_hidden():
    fixed = [{"x": x, "y": "d", "z": "f", "price": 250} for x in "abc"]
    found = design(MIXED, versions=2, fixed_tasks=[fixed], constant_attributes=1, hide_constants=True)
    assert np.flatnonzero(found.questionnaire.holdout).tolist() == [14, 29]
    assert found.levels[14].tolist() == found.levels[29].tolist() == [[x, 0, 0, 1] for x in range(3)]
    assert (found.levels[:14] == -1).all(axis=1).any(axis=1).all()


def test_a_numeric_attribute_shows_its_middle_levels_unless_told_otherwise():
    assert np.bincount(design(MIXED).levels[..., 3].ravel()).min() >= 5
    assert np.bincount(design(MIXED, numeric_balance=0).levels[..., 3].ravel())[1:3].sum() < 5


@pytest.mark.parametrize("changes", [{}, {"none_option": True}, {"constant_choice": "efficient"}])
def test_equal_use_counts_the_tasks_that_hold_a_number_constant(changes):
    prices = design(MIXED | changes, tasks=12, versions=4, constant_attributes=1, numeric_balance=1).levels[..., 3]
    assert np.bincount(prices.ravel()).tolist() == [36] * 4
    assert np.bincount(prices[np.ptp(prices, axis=1) > 0].ravel()).min() >= 24


def test_each_version_is_about_as_good_as_the_others():
    found, points = design(SPEC, tasks=20, versions=6), prior_points(256)
    values = [criterion(version, points) for version in found.levels.reshape(6, 20, 2, 6)]
    shuffled = np.random.default_rng(0).permutation(found.levels).reshape(6, 20, 2, 6)
    assert min(values) > np.mean([criterion(version, points) for version in shuffled]) + 0.5


def test_a_design_suits_the_draws_that_it_was_made_for():
    priors = [
        {"draws": (sign * np.random.default_rng(0).gamma(4, 0.25, (200, 11))).tolist()}
        for sign in (1, [1, -1] * 5 + [1])
    ]
    designs = [design(SPEC, prior=prior).levels for prior in priors]
    values = np.array([[criterion(levels, np.array(prior["draws"])) for levels in designs] for prior in priors])
    assert (values.diagonal() > values[:, ::-1].diagonal() + 2).all()


def test_a_panel_design_tells_more_about_respondents_who_differ():
    spec = {"tasks": 10, "versions": 3, "concepts": 2, "attributes": dict.fromkeys("abcde", ("x", "y", "z"))}
    prior = {"mean": [-1, 0] * 5, "respondent_sd": 1.0}
    truth = make_plan(parse_spec(spec | {"prior": prior})).prior

    def value(found):
        return information(found.coding.encode_tasks(found.levels), found.questionnaire.versions, truth).value

    assert value(design(spec, prior=prior, effort=0.03)) > value(design(spec, prior=prior | {"respondent_sd": 0})) + 0.3


def test_the_seed_alone_decides_the_design():
    one, two = (design(MIXED, Run(threads=threads), seed=4).levels for threads in (1, 2))
    assert (one == two).all()
    assert (one != design(MIXED, seed=5).levels).any()


def test_the_time_limit_returns_the_best_design_so_far(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    fractions = []

    def pass_time(fraction, stage):
        fractions.append(fraction)
        now[0] = 1000.0 * (fraction > 0.05)

    found = design(SPEC, Run(pass_time, threads=1), effort=0.3)
    assert found.cut_short
    assert len(fractions) < 200
    assert criterion(found.levels, prior_points(1024)) > 11


def test_a_search_can_be_cancelled():
    def cancel(fraction, stage):
        if fraction > 0.001:
            raise Cancelled

    with pytest.raises(Cancelled):
        design(SPEC, Run(cancel), effort=1)
