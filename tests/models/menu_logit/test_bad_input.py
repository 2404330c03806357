"""Awkward answers give a sound fit with a note, and an impossible specification a refusal with its remedy."""

from dataclasses import replace

import numpy as np
import pytest

from menusim.core.errors import InputError
from menusim.models.fitting import check_fit
from menusim.models.logit import limits
from menusim.models.spec import Spec
from tests.support.logit_studies import MENU, diner, fit_of, with_tasks

METHODS = {"logit": {}, "latent-class": {"classes": 2}, "hb": {"burn_in": 200, "iterations": 200}}


def awkward(kind):
    study = diner(60)
    prices, chosen = study.tasks.prices.copy(), study.tasks.chosen.copy()
    if kind == "fixed price":
        prices[:, 4] = 2.0
    elif kind == "never shown":
        prices[:, 4], chosen[:, 4] = np.nan, False
    else:
        chosen[:, 4] = {"nobody": False, "everybody": True, "separation": prices[:, 4] < 2}[kind]
    return with_tasks(study, prices=prices, chosen=chosen)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("model", ["sce", "ea", "mod"])
@pytest.mark.parametrize(
    ("kind", "price", "low", "high"),
    [
        ("nobody", 2.0, 0, 0.02),
        ("everybody", 2.0, 0.98, 1),
        ("separation", 1.5, 0.9, 1),
        ("fixed price", 2.0, 0.45, 0.7),
        ("never shown", 2.0, 0, 0),
    ],
)
def test_awkward_answers_give_a_sound_fit_with_a_note(model, method, kind, price, low, high):
    fit = fit_of(awkward(kind), model, method, **METHODS[method])
    figures = [(each.mean, each.standard_error, each.deviation or 0) for each in fit.summary.coefficients]
    assert np.isfinite([fit.summary.log_likelihood, *np.ravel(figures)]).all()
    assert any("Cola" in note for note in fit.summary.notes)
    prices = np.append(MENU.base_prices[:4], price)
    shares = np.mean([fit.predictor.probabilities(draw, prices).mean(axis=1) for draw in range(fit.predictor.draws)], 0)
    assert low <= shares[4] <= high + 1e-6
    assert shares[3] == pytest.approx(0.43, abs=0.1)


def test_the_currency_does_not_change_a_forecast():
    study = diner(spread=1.0)
    menu = replace(MENU, items=tuple(replace(item, base_price=1024 * item.base_price) for item in MENU.items))
    in_yen = with_tasks(replace(study, menu=menu), prices=1024 * study.tasks.prices)
    fits = [fit_of(each, "mod", "hb", **METHODS["hb"]) for each in (study, in_yen)]
    one, other = (fit.predictor.probabilities(3, 1.1 * fit.menu.base_prices) for fit in fits)
    np.testing.assert_allclose(one, other, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cross_effects": "list"}, "List at least one cross effect"),
        ({"cross_effects": "list", "cross_pairs": ["Burger|Cole"]}, "Did you mean 'Cola'"),
        ({"cross_effects": "list", "cross_pairs": ["Cola|Cola"]}, "that is its own price"),
        ({"model": "mod", "cross_effects": "list", "cross_pairs": ["Cola|Fries"]}, "they share a module"),
        ({"model": "mod", "modules": "groups", "groups": ["Cheese|Cola"]}, "'Cheese' requires 'Burger'"),
        ({"model": "mod", "modules": "groups", "groups": ["Wrap|Cola", "Cola"]}, "'Cola' is listed twice"),
        ({"price": "part-worth", "effects": "generic"}, "use a piecewise price"),
        ({"price": "piecewise", "cut_points": [2.3, 2.4, 2.6]}, "cannot tell the slopes apart"),
        ({"method": "latent-class", "classes": 12}, "20 respondents cannot form 12 classes"),
        ({"model": "ea", "method": "latent-class", "classes": 9}, "cannot be identified from .* keep fewer"),
        ({"covariates": ["age"]}, "no respondent variable 'age'"),
    ],
)
def test_a_specification_that_does_not_suit_the_study_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        check_fit(diner(20), Spec(**{"model": "sce"} | options))


def test_a_fit_that_would_not_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 1e6)
    check_fit(diner(), Spec(model="ea", method="logit"))
    with pytest.raises(InputError, match=r"of memory.*use aggregate logit"):
        check_fit(diner(), Spec(model="ea"))
