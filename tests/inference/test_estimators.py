"""The estimators, against each other, an independent sampler and known truth."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.special import expit, logsumexp

from menusim.core.running import Run
from menusim.inference import driver
from menusim.inference.diagnostics import diagnose
from menusim.inference.logit import hierarchy
from menusim.inference.logit.blocks import Answers, ChoiceData, Parameter, split_into_blocks
from menusim.inference.logit.panel import lay_out
from menusim.inference.logit.pooled import Pooled
from menusim.inference.logit.readout import Readout
from menusim.kernels.hb.mass_matrices import add_information
from menusim.kernels.lanes import WIDTH, aligned_zeros, tiled, untiled
from menusim.kernels.logit import log_likelihood, new_likelihood
from menusim.models.logit.estimates import estimate_logits
from menusim.models.menu_logit.compiling import choices_to_fit, compile_model
from menusim.models.spec import Spec
from menusim.study.study import Respondents
from tests.inference.plain_sampler import plain_draws
from tests.support.checkpoints import unbroken_and_resumed
from tests.support.logit_studies import CONSTANTS, MENU, SLOPES, answered, coefficients, diner, fit_of

PEOPLE, TASKS, ALTERNATIVES, SIZE = 40, 6, 3, 3
AGES = np.arange(PEOPLE) % 7


@pytest.mark.parametrize("options", [{"model": "sce", "effects": "generic"}, {"model": "ea"}])
def test_the_kernels_agree_with_the_float64_likelihood(options):
    study, spec = diner(hidden=0.2), Spec(**options)
    (block,) = split_into_blocks(choices_to_fit(compile_model(study, spec), study, spec))
    (panel, people), pooled, size = lay_out(block, keep_everyone=True), Pooled(block), len(block)
    point = np.random.default_rng(0).normal(0, 2, size)
    values = tiled(np.tile(point, (len(people), 1)))
    out = new_likelihood(panel)
    log_likelihood(panel, values, out, True)
    assert untiled(out.log_likelihoods, len(people)) == pytest.approx(pooled.log_likelihoods(point)[people], rel=1e-5)
    assert untiled(out.gradient, len(people)) == pytest.approx(pooled.scores(point)[people], abs=1e-4)

    weights, packed = np.ones(len(people)), aligned_zeros(len(values), size * (size + 1) // 2, WIDTH)
    add_information(panel, values, out, aligned_zeros(size, WIDTH), 1.0, packed)
    gradient, information = pooled.derivatives(point, weights)
    assert packed.sum(axis=(0, 2)) == pytest.approx(information[np.tril_indices(size)], abs=2e-3)
    moved = np.array([pooled.derivatives(point + step, weights)[0] for step in 1e-6 * np.eye(size)])
    assert (gradient - moved) / 1e-6 == pytest.approx(information, abs=1e-3)


@cache
def small_panel():
    random = np.random.default_rng(0)
    design = random.normal(size=(PEOPLE, TASKS, ALTERNATIVES, SIZE))
    tastes = [1.0, -0.8, 0.0] + random.normal(size=(PEOPLE, SIZE)) @ [[1, 0.5, 0], [0, 0.7, 0], [0, 0, 0.4]]
    tastes[:, 2] += 0.3 * (AGES - 3)
    utilities = np.einsum("itap,ip->ita", design, tastes)
    return design, (utilities + random.gumbel(size=utilities.shape)).argmax(axis=2)


def small_estimate(run=None, signs=(0, 0, 0), panel=None, **options):
    (design, chosen), tasks = panel or small_panel(), np.arange(PEOPLE * TASKS)
    question = [[(index, each * SIZE + index) for index in range(SIZE)] for each in range(ALTERNATIVES)]
    answers, features = [Answers(question, tasks, chosen.ravel())], design.reshape(len(tasks), -1).T
    ids, ages = tuple(map(str, range(PEOPLE))), {"age": tuple(map(str, AGES))}
    return estimate_logits(
        ChoiceData(answers, features, tasks // TASKS, PEOPLE, np.array(signs)),
        [Parameter(name, sign=sign) for name, sign in zip("abc", signs, strict=True)],
        Respondents(ids, np.zeros(PEOPLE, dtype=bool), np.ones(PEOPLE), ages),
        Spec(model="profiles", **options),
        run or Run(threads=1),
        20,
    )


@cache
def plain_traces(prior):
    covariates = np.column_stack([np.ones(PEOPLE), (AGES - AGES.mean()) / AGES.std()])
    draws = plain_draws(*small_panel(), covariates, prior == "half-t", 18_000)
    traces = {}
    for name, (mean, effect, deviation) in zip("abc", np.moveaxis(draws, 0, -1), strict=True):
        traces |= {name: mean, f"{name} × age": effect, f"sd({name})": np.hypot(effect, deviation)}
    return traces


@pytest.fixture(params=["Crank-Nicolson", "Hamiltonian"])
def either_step(request, monkeypatch):
    monkeypatch.setattr(hierarchy, "suits_hamiltonian", lambda *_: request.param == "Hamiltonian")


@pytest.mark.parametrize("prior", ["half-t", "inverse-wishart"])
def test_hierarchical_bayes_agrees_with_a_plain_sampler(either_step, prior):
    ours, theirs = small_estimate(covariates=["age"], iterations=20_000, prior=prior).traces, plain_traces(prior)
    for each in diagnose({name: trace[None] for name, trace in theirs.items()}):
        own, plain = ours[each.name], theirs[each.name]
        assert each.effective_sample_size > 150
        assert own.mean() == pytest.approx(plain.mean(), abs=4 * plain.std() / each.effective_sample_size**0.5)
        assert own.std() == pytest.approx(plain.std(), rel=0.12)


def test_answers_that_say_nothing_leave_the_half_t_prior(either_step):
    """Each deviation is then the common scale, a half-normal from 0.02 up, times the size of a t with 6 degrees."""
    design, chosen = small_panel()
    traces = small_estimate(panel=(0 * design, chosen), iterations=100_000).traces
    random, quantiles = np.random.default_rng(0), [0.05, 0.25, 0.5, 0.75, 0.95]
    common = np.abs(random.standard_normal(400_000))
    common = common[common > 0.02]
    expected = np.quantile(common * np.abs(random.standard_t(6, len(common))), quantiles)
    for name in "abc":
        assert (traces[f"sd({name})"][..., None] < expected).mean(axis=(0, 1)) == pytest.approx(quantiles, abs=0.03)


def test_both_steps_give_the_same_posterior_under_signs(monkeypatch):
    traces = []
    for hamiltonian in (False, True):
        monkeypatch.setattr(hierarchy, "suits_hamiltonian", lambda *_, hamiltonian=hamiltonian: hamiltonian)
        traces.append(small_estimate(signs=(1, -1, 1), iterations=100_000).traces)
    for name, trace in traces[0].items():
        assert traces[1][name].mean() == pytest.approx(trace.mean(), abs=0.08 * float(trace.std()))
        assert traces[1][name].std() == pytest.approx(trace.std(), rel=0.06)


def test_reported_means_and_deviations_are_those_of_clipped_coefficients():
    population = np.array([[0.3, 1.0, 0, 0], [0.2, 0.5, 0.8, 0], [1.0, 0.4, -0.3, 0.6]])
    rows = {"first": np.array([2.0, 0, 0]), "second": np.array([0, 1.0, 0]), "sum": np.array([1.0, 0, 1])}
    people = population[:, 0] + np.random.default_rng(0).standard_normal((400_000, 3)) @ population[:, 1:].T
    values = np.clip(people, [0, -np.inf, -np.inf], [np.inf, 0, np.inf]) @ np.array(list(rows.values())).T
    (described,) = Readout.of_rows(rows).describe(population[None], np.array([1, -1, 0]))
    assert described == pytest.approx(np.column_stack([values.mean(axis=0), values.std(axis=0)]), abs=0.006)


def test_hierarchical_bayes_recovers_a_population_and_its_members():
    random, young = np.random.default_rng(4), np.arange(500) % 2
    tastes = random.normal(0, 1.3, (500, 5)) + np.outer(young - 0.5, [0, 1.0, 0, 0, 0])
    fit = fit_of(answered(tastes, 10, cross={}, young=np.where(young, "yes", "no")), method="hb", covariates=["young"])
    found = coefficients(fit)
    assert fit.summary.converged
    for name, constant, slope, own in zip(MENU.names, CONSTANTS, SLOPES, tastes.T, strict=True):
        for each, value in ((found[f"{name}: constant"], constant + own.mean()), (found[f"{name}: price"], slope)):
            assert abs(each.mean - value) < 3.5 * each.standard_error
        assert found[f"{name}: constant"].deviation == pytest.approx(own.std(), abs=0.22)
    assert found["Wrap: constant × young = yes"].mean == pytest.approx(1.0, abs=0.4)
    base = np.mean([fit.predictor.probabilities(draw, MENU.base_prices)[3] for draw in range(fit.predictor.draws)], 0)
    assert base.mean() == pytest.approx(expit(CONSTANTS[3] + tastes[:, 3]).mean(), abs=0.015)
    assert np.corrcoef(base, tastes[:, 3])[0, 1] > 0.8


def test_chain_lengths_and_the_prior_are_as_asked():
    fit = fit_of(diner(), method="hb", chains=3, burn_in=40, iterations=300, thinning=10)
    assert (fit.summary.iterations, fit.estimate.traces["Cola: price"].shape) == (340, (3, 30))
    assert not fit.summary.converged
    assert "have not converged" in fit.summary.notes[0]
    firm = fit_of(diner(), method="hb", iterations=200, prior_variance=4, prior_degrees_of_freedom=10_000)
    assert coefficients(firm)["Cola: constant"].deviation == pytest.approx(2, abs=0.03)


def two_kinds():
    second = np.arange(300) % 3 == 0
    return second, answered(np.outer(second, [-2, 2, 0, 1.5, -1.5]), 10, cross={})


def test_bic_finds_two_classes_and_their_likelihood_is_the_mixtures():
    second, study = two_kinds()
    fit = fit_of(study, method="latent-class", max_classes=3)
    found, memberships = coefficients(fit), fit.estimate.arrays["memberships"]
    assert len(memberships) == 2
    assert np.mean((memberships[1] > 0.5) == second) > 0.97
    assert found["Class 2, Wrap: constant"].mean == pytest.approx(CONSTANTS[1] + 2, abs=0.25)
    assert fit.summary.parameters == 21
    by_class = []
    for number in (1, 2):
        of = [[found[f"Class {number}, {name}: {kind}"].mean for name in MENU.names] for kind in ("constant", "price")]
        chances = expit(of[0] + of[1] * (study.tasks.prices - MENU.base_prices))
        logs = np.log(np.where(study.tasks.chosen, chances, 1 - chances))
        logs[:, 2] *= study.tasks.chosen[:, 0]
        by_class.append(logs.reshape(300, -1).sum(axis=1) + np.log(memberships[number - 1].mean()))
    assert fit.summary.log_likelihood == pytest.approx(logsumexp(by_class, axis=0).sum(), abs=1e-2)
    # Any first few draws put a third of the people in the second class.
    wraps = [fit.predictor.probabilities(draw, MENU.base_prices)[1].mean() for draw in range(10)]
    assert np.mean(wraps) == pytest.approx(expit(CONSTANTS[1] + 2 * second).mean(), abs=0.02)


def test_a_weight_counts_like_a_repeated_respondent():
    study, weights = diner(), 1.0 + (np.arange(120) < 30)
    weighted = fit_of(replace(study, respondents=replace(study.respondents, weights=weights)))
    tasks = study.tasks.take(np.sort(np.concatenate([np.arange(960), np.arange(240)])))
    repeated = fit_of(replace(study, tasks=tasks))
    assert weighted.summary.log_likelihood == pytest.approx(repeated.summary.log_likelihood)
    assert weighted.estimate.arrays["classes"] == pytest.approx(repeated.estimate.arrays["classes"], abs=1e-5)


def assert_same(one, other):
    assert one.summary == other.summary
    for name, array in (one.arrays | one.traces).items():
        np.testing.assert_array_equal(array, (other.arrays | other.traces)[name])


def test_the_seed_alone_decides_the_result():
    one, many, other = (
        fit_of(diner(spread=1.0), "mod", "hb", Run(threads=threads), burn_in=50, iterations=100, seed=seed).estimate
        for threads, seed in ((1, 7), (3, 7), (1, 8))
    )
    assert_same(one, many)
    assert one.summary.log_likelihood != other.summary.log_likelihood


@pytest.mark.parametrize("fraction", [0.1, 0.45, 0.9])
def test_chains_go_on_from_a_checkpoint(either_step, fraction, monkeypatch):
    monkeypatch.setattr(driver, "SECONDS_WORTH_SAVING", 0)
    assert_same(*unbroken_and_resumed(lambda run: small_estimate(run, burn_in=60, iterations=100), fraction))


def test_chains_that_double_go_on_from_a_checkpoint(monkeypatch):
    monkeypatch.setattr("menusim.inference.logit.hierarchical.UNNOTICED_SECONDS", 0)
    monkeypatch.setattr("menusim.inference.diagnostics.MIN_EFFECTIVE_SAMPLE_SIZE", 600)
    unbroken, resumed = unbroken_and_resumed(lambda run: fit_of(diner(40), "sce", "hb", run).estimate, 0.95)
    assert unbroken.summary.iterations > 4000
    assert_same(unbroken, resumed)


def test_latent_class_goes_on_from_a_checkpoint():
    study = two_kinds()[1]
    assert_same(*unbroken_and_resumed(lambda run: fit_of(study, "sce", "latent-class", run, classes=3).estimate))
