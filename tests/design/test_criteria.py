import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import expit

from benchmarks.design_baseline import COVARIANCE, MEAN, SPEC
from menusim.design.criteria import information_matrices, panel_information
from menusim.design.evaluation import efficiency_against, evaluate_design
from menusim.design.plan import make_plan
from menusim.design.quadrature import spherical_radial
from menusim.design.reading import design_from
from menusim.design.spec_files import parse_spec, spec_data
from menusim.tables.sources import File

TABLE_4 = {
    "bayesian_full": 11.24378,
    "bayesian_1_constant": 10.21495,
    "bayesian_1_constant_restricted": 10.20127,
    "bayesian_2_constant": 8.64183,
    "neutral_full": 8.77159,
    "neutral_1_constant": 7.16088,
    "neutral_2_constant": 6.36122,
}
PAIRS = b"task,concept,x,y\n1,1,a,c\n1,2,b,d\n2,1,a,d\n2,2,b,c\n"


def published(reference_data, name):
    folder = reference_data / "designs"
    return design_from(folder / f"{name}.csv", spec_data(folder / "published_problem.toml") | {"effort": 0.01})


@pytest.mark.parametrize("name", TABLE_4)
def test_the_published_designs_have_their_published_values(reference_data, name):
    assert evaluate_design(published(reference_data, name)).value == pytest.approx(TABLE_4[name], abs=0.03)


def test_one_constant_attribute_costs_the_published_nine_percent(reference_data):
    partial, full = (published(reference_data, name) for name in ("bayesian_1_constant", "bayesian_full"))
    assert efficiency_against(partial, full) == pytest.approx(0.9107, abs=0.003)
    assert evaluate_design(
        replace(partial, spec=partial.spec.model_copy(update={"effort": 1}))
    ).efficiency == pytest.approx(0.91, abs=0.015)


def test_ordered_levels_give_the_published_prior():
    beliefs = {name: {"order": levels} for name, levels in SPEC["attributes"].items()}
    prior = make_plan(parse_spec(SPEC | {"prior": {"beliefs": beliefs}})).prior
    assert prior.mean == pytest.approx(MEAN)
    assert prior.factor @ prior.factor.T == pytest.approx(COVARIANCE)


def test_beliefs_follow_the_stated_order_and_ignore_a_numbers_unit():
    beliefs = {
        "x": {"order": ["b", "c", "a"], "importance": "high"},
        "price": {"order": "falling", "certainty": "high"},
    }
    spec = {"tasks": 6, "concepts": 2, "attributes": {"x": ["a", "b", "c"], "price": [100, 300, 200]}}
    prior = make_plan(parse_spec(spec | {"prior": {"beliefs": beliefs}})).prior
    assert prior.mean == pytest.approx([1, -1, -0.5 / 100])
    assert np.linalg.norm(prior.factor, axis=1) == pytest.approx([0.8, 0.8, 0.2 / 100])


@pytest.mark.parametrize("dimensions", [1, 2, 11])
def test_the_quadrature_has_a_normals_moments_to_the_fifth(dimensions):
    points, weights = spherical_radial(dimensions, 2, np.random.default_rng(0))
    assert [weights @ points[:, 0] ** power for power in range(6)] == pytest.approx([1, 0, 1, 0, 3, 0], abs=1e-9)
    assert (points.T * weights) @ points == pytest.approx(np.eye(dimensions), abs=1e-9)


def test_two_pairs_by_hand():
    # The differences are (2, 2) and (2, -2), so the information is 4 * 2 / 4 times the identity.
    neutral = evaluate_design(design_from(File("d.csv", PAIRS)))
    assert (neutral.criterion, neutral.value, neutral.d_error) == pytest.approx(("neutral", math.log(4), 0.5))
    precision = neutral.precision(respondents=50, target=0.03)
    assert [each.standard_error for each in precision.effects] == pytest.approx([0.1] * 4)
    assert precision.respondents_needed == math.ceil(0.5 / 0.03**2)

    local = evaluate_design(design_from(File("d.csv", PAIRS), {"prior": {"mean": [0.5, 0.5]}}))
    at_the_mean = math.log(64 * expit(2) * expit(-2) / 4)
    assert (local.criterion, local.value) == pytest.approx(("local", at_the_mean))
    assert local.notes == ["By the prior, one profile is worse in every way than another in 1 task."]

    drawn = evaluate_design(design_from(File("d.csv", PAIRS), {"prior": {"draws": [[0, 0], [0.5, 0.5]]}}))
    assert (drawn.criterion, drawn.value) == pytest.approx(("bayesian", (math.log(4) + at_the_mean) / 2))


def test_standard_errors_are_for_one_respondent_however_many_versions():
    rows = [b"%d,%s" % (version, row) for version in (1, 2, 3) for row in PAIRS.splitlines()[1:]]
    thrice = evaluate_design(design_from(File("d.csv", b"\n".join([b"version,task,concept,x,y", *rows]))))
    assert thrice.effects[0].standard_error == pytest.approx(math.sqrt(0.5))


def test_the_information_is_the_curvature_of_the_log_likelihood():
    generator, step = np.random.default_rng(0), 1e-4 * np.eye(3)
    tasks, point = generator.normal(size=(5, 4, 3)), generator.normal(size=3)

    def normaliser(at):
        return np.log(np.exp(tasks @ at).sum(axis=1)).sum()

    def curvature(a, b):
        return sum(s * t * normaliser(point + s * a + t * b) for s, t in product([1, -1], repeat=2)) / 4e-8

    expected = np.array([[curvature(a, b) for a in step] for b in step])
    assert information_matrices(tasks, point[None])[0] == pytest.approx(expected, abs=1e-5)


def test_the_panel_information_matches_a_sum_over_every_answer():
    gaps, (nodes, weights) = np.array([1.0, 2.0, -1.5, 0.5]), np.polynomial.hermite_e.hermegauss(60)
    answers = np.array(list(product([1, -1], repeat=4)))

    def chances(mean, sd):
        return expit((answers * gaps)[..., None] * (mean + sd * nodes)).prod(axis=1) @ weights / weights.sum()

    slopes = np.array([chances(0.4 + a, 1.2 + b) - chances(0.4 - a, 1.2 - b) for a, b in 1e-5 * np.eye(2)]) / 2e-5
    tasks, generator = np.stack([gaps, 0 * gaps], axis=1)[..., None], np.random.default_rng(0)
    runs = [panel_information(tasks, np.ones(4), np.array([0.4]), np.array([1.2]), generator) for _ in range(16)]
    assert np.mean(runs, axis=0) == pytest.approx((slopes / chances(0.4, 1.2)) @ slopes.T, abs=0.012)


def test_a_faulty_design_is_described():
    rows = b"task,concept,x,y\n1,1,a,c\n1,2,b,d\n2,1,b,d\n2,2,a,c\n3,1,a,c\n3,2,a,c\n"
    found = evaluate_design(design_from(File("d.csv", rows), {"prohibitions": [{"x": "b", "y": "d"}]}))
    assert (found.value, found.efficiency, found.precision().respondents_needed) == (None, 0, None)
    assert (found.balance[0].counts, found.balance[0].overlap) == ([4, 2], pytest.approx(1 / 3))
    assert found.notes == [
        "The design cannot estimate all the effects of 'x', 'y'.",
        "A prohibited profile is in 2 tasks.",
        "A profile appears twice in 1 task.",
        "A version asks the same question again in 1 task.",
    ]
