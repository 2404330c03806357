"""The commands that read a study, run in this process."""

import csv
import json

import numpy as np
import pytest

from tests.support.layouts import assert_same_answers, read_study
from tests.support.site import small_study
from tests.support.study_files import write_study

LOGIT = ("--model", "sce", "--method", "logit")


@pytest.fixture(autouse=True)
def study_files(tmp_path):
    write_study(small_study(), tmp_path)


def test_fit_report_and_predict(menusim, tmp_path):
    assert menusim("fit", "responses.csv", "--menu", "menu.csv", "--out", "fit", *LOGIT).out == ""
    report = json.loads(menusim("report", "fit", "--json", "--responses", "responses.csv").out)
    assert {"log_likelihood", "converged", "seconds", "coefficients"} <= set(report)
    assert report["measures"]["shares_judged_on"] == "holdout respondents"
    assert "Hit rate" in menusim("report", "fit", "--responses", "responses.csv", "--coefficients", "fit.xlsx").out
    rows, study = menusim("predict", "fit", "responses.csv").rows, small_study()
    assert list(rows[0]) == ["respondent", "task", "item", "probability"]
    # A logit with a constant reproduces the share of the tasks that it was fitted on.
    predicted = np.array([float(row["probability"]) for row in rows]).reshape(study.tasks.prices.shape)
    fitted, weights = ~study.held_out, study.respondents.weights[study.tasks.respondent]
    shares = [np.average(each[fitted, 9], weights=weights[fitted]) for each in (predicted, study.tasks.chosen)]
    assert shares[0] == pytest.approx(shares[1], abs=0.01)
    with (
        (tmp_path / "responses.csv").open(encoding="utf-8-sig") as source,
        (tmp_path / "tasks.csv").open("w", encoding="utf-8", newline="") as tasks,
    ):
        csv.writer(tasks).writerows(row[: -len(study.menu)] for row in csv.reader(source))
    assert menusim("predict", "fit", "tasks.csv").rows == rows


def test_the_draws_average_to_the_reported_coefficients(menusim):
    menusim("fit", "responses.csv", "--menu", "menu.csv", "--out", "fit", "--burn-in", 30, "--iterations", 20)
    draws, report = menusim("report", "fit", "--draws"), json.loads(menusim("report", "fit", "--json").out)
    assert list(draws.rows[0])[:3] == ["chain", "draw", "Espresso"]
    assert {row["chain"] for row in draws.rows} == {"1", "2"}
    assert np.mean([float(row["Latte"]) for row in draws.rows]) == pytest.approx(
        report["coefficients"]["Latte"], abs=1e-3
    )
    assert not report["converged"]
    assert "has not converged" in draws.err


def test_counts_and_inspect(menusim):
    counts = json.loads(menusim("counts", "responses.csv", "--menu", "menu.csv", "--json").out)
    assert [each["chosen"] for each in counts["items"]] == small_study().tasks.chosen.sum(axis=0).tolist()
    assert (
        "Top baskets" in menusim("counts", "responses.csv", "--menu", "menu.csv", "--clean", "--out", "counts.xlsx").out
    )
    assert (
        "whom cleaning leaves out"
        in menusim("inspect", "responses.csv", "--menu", "menu.csv", "--speeder-fraction", 0.8).out
    )


def test_inspect_shows_the_ledger(menusim):
    files = ("responses.csv", "--menu", "menu.csv")
    assert "Used as prices: price_Espresso" in menusim("inspect", *files).out
    ledger = json.loads(menusim("inspect", *files, "--json").out)["ledger"]
    assert ledger["rows"][0]["count"] == len(small_study().tasks)


def test_an_export_goes_through_its_mapping(menusim, tmp_path):
    menusim("template", "menu-codes", "--out", "export")
    files = ("export/responses.csv", "--menu", "export/menu.csv")
    assert "menusim mapping" in menusim("fit", *files, "--out", "fit", status=2).err
    proposal = menusim("mapping", *files)
    assert "1 is taken as chosen" in proposal.err
    (tmp_path / "mine.json").write_text(proposal.out)
    menusim("convert", *files, "--mapping", "mine.json", "--out", "plain")
    menusim("template", "--out", "truth")
    assert_same_answers(*(read_study(f"{name}/responses.csv", f"{name}/menu.csv") for name in ("plain", "truth")))
    assert "exists already" in menusim("convert", *files, "--mapping", "mine.json", "--out", "export", status=2).err


def test_bad_input_exits_with_2_and_names_the_place(menusim, tmp_path):
    (tmp_path / "bad.csv").write_text("respondent,task,item,price,chosen\n1,1,Latte,-3,1\n")
    failure = menusim("fit", "bad.csv", "--menu", "menu.csv", "--out", "fit", status=2)
    assert failure.err.startswith("Error: bad.csv, row 2, column 'price': '-3' is negative")
    menusim("convert", "bad.csv", "--menu", "menu.csv", "--out", "plain", "--problems", "problems.csv", status=2)
    assert "bad.csv,2,price,'-3" in (tmp_path / "problems.csv").read_text("utf-8-sig")
    assert "overwritten" in menusim("fit", "responses.csv", "--menu", "menu.csv", "--out", "menu.csv", status=2).err
    assert "Give the menu file" in menusim("fit", "responses.csv", "--out", "fit", status=2).err
    assert (
        "--seed" in menusim("fit", "responses.csv", "--menu", "menu.csv", "--out", "fit", "--seed", "x", status=2).err
    )
    assert "not a whole fit file" in menusim("report", "menu.csv", status=2).err
    assert not (tmp_path / "fit").exists()
