"""What a fit cannot know stays out of its forecasts, and its doubts go with them."""

import io
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from menusim.core.errors import InputError
from menusim.evaluation.prediction import predict
from menusim.forecast.scenario_file import read_price_lists
from menusim.forecast.what_if import simulate
from menusim.models.fit import OLDER_MODEL
from menusim.models.fit_file import load_fit, read_fit, write_fit
from menusim.models.fitting import fit_study
from menusim.models.sheets import coefficient_sheet
from menusim.models.spec import Spec
from menusim.optimisation.prices import optimise
from menusim.study.demo import demo_study
from menusim.tables.sources import File


@cache
def fit_without_cookie():
    study = demo_study(40)
    cookie = np.array(study.menu.names) == "Cookie"
    tasks = replace(
        study.tasks, prices=np.where(cookie, np.nan, study.tasks.prices), chosen=study.tasks.chosen & ~cookie
    )
    write_fit(fit_study(replace(study, tasks=tasks), Spec(burn_in=10, iterations=10)), file := io.BytesIO())
    return read_fit(io.BytesIO(file.getvalue()))


def test_an_item_that_no_task_showed_stays_off_the_menu():
    fit = fit_without_cookie()
    forecast = simulate(fit, {"Latte": 4.0, "Cookie": None})
    cookie = forecast["Cookie"]
    assert (cookie.price, cookie.base_price, cookie.share.value, cookie.share.base) == (None, None, 0, 0)
    assert any("'Cookie'" in warning for warning in forecast.source.warnings)
    assert optimise(fit, frontier=False).prices["Cookie"] is None
    assert read_price_lists(File("s.csv", b"scenario,item,price\na,Latte,4\n"), fit)["a"]["Cookie"] is None


def test_a_price_for_it_is_refused_with_its_place():
    with pytest.raises(InputError, match="No fitted task showed 'Cookie'") as refused:
        simulate(fit_without_cookie(), base={"Cookie": 2.0})
    assert refused.value.problems[0].field == "base.Cookie"
    with pytest.raises(InputError, match=r"s\.csv, row 2.*No fitted task showed"):
        read_price_lists(File("s.csv", b"scenario,item,price\na,Cookie,2\n"), fit_without_cookie())


def test_a_stored_fit_says_that_a_new_one_has_truer_intervals():
    stored = load_fit(Path(__file__).parents[1] / "deployment" / "samples" / "fit-1" / "basket.fit")
    assert OLDER_MODEL in simulate(stored).source.warnings
    assert OLDER_MODEL not in fit_without_cookie().warnings


def test_a_task_that_offers_it_is_not_predicted():
    with pytest.raises(InputError, match="No fitted task showed 'Cookie'"):
        predict(fit_without_cookie(), demo_study(3))


def test_the_coefficients_carry_the_fits_warnings():
    sheet = coefficient_sheet(fit_without_cookie())
    assert sheet.header[-1] == "warnings"
    assert "'Cookie'" in next(iter(sheet.rows))[-1]
