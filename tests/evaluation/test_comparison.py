import signal
import threading
from collections import Counter

import pytest

from menusim.core.errors import Cancelled, InputError
from menusim.core.running import Run
from menusim.evaluation.comparing import compare
from menusim.evaluation.configurations import Configuration, published, screen, shortened, usual, with_holdouts
from menusim.evaluation.measures import measure
from menusim.models.fit_file import load_fit
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.study.selection import Selection
from tests.support.layouts import read_study
from tests.support.logit_studies import diner, study_of, with_tasks
from tests.support.study_files import write_study

HELD_OUT = Selection(hold_out_tasks=2)


def test_the_published_configurations_are_those_of_table_5():
    *thesis, basket = published(diner())
    assert basket.spec == Spec()
    assert len({each.name for each in thesis}) == len({each.spec for each in thesis}) == 28
    assert Counter((each.spec.model, each.spec.effects) for each in thesis) == {
        ("sce", "item"): 6,
        ("ea", "item"): 6,
        ("ea", "generic"): 6,
        ("mod", "item"): 6,
        ("mod", "generic"): 4,
    }
    chains = Counter((s.burn_in, s.iterations, s.thinning, s.forecast) for s in (each.spec for each in thesis))
    assert chains == {
        (None, None, None, "draws"): 10,
        (20_000, 20_000, 100, "posterior-means"): 8,
        (20_000, 200, 1, "posterior-means"): 10,
    }


def test_the_thesis_menu_gets_its_own_cut_points_and_both_generic_ea_logits(reference_data):
    folder = reference_data / "restaurant"
    study = read_study(folder / "mild" / "responses.csv", folder / "menu.csv")
    generic = [each for each in published(study) if each.name.startswith("EA, generic") and "logit" in each.name]
    linear, piecewise = (fit_study(study, each.spec).summary for each in generic)
    assert (linear.parameters, piecewise.parameters) == (127 + 1, 127 + 24)
    assert linear.converged
    assert piecewise.converged
    assert piecewise.log_likelihood > linear.log_likelihood > linear.null_log_likelihood


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ((20_000, 20_000, 100), (2000, 2000, 10)),
        ((20_000, 200, 1), (2000, 200, 1)),
        ((None, None, None), (500, 500, None)),
        ((30, 40, None), (30, 40, None)),
        ((None, 200_000, 20_000), (500, 20_000, 2000)),
    ],
)
def test_quick_chains_are_shorter_and_never_longer(given, expected):
    spec = shortened(Spec(model="sce", **dict(zip(("burn_in", "iterations", "thinning"), given, strict=True))))
    assert (spec.burn_in, spec.iterations, spec.thinning) == expected


def test_something_is_held_out_only_where_nothing_is():
    study = diner()
    assert with_holdouts(study, Selection()) == HELD_OUT
    assert with_holdouts(with_tasks(study, holdout=study.tasks.turn == 0), Selection()) == Selection()
    assert with_holdouts(study_of(study.tasks.prices, study.tasks.chosen, 1), Selection()).hold_out_respondents == 0.2


def test_screening_gives_each_refusal_its_reason_and_a_fault_in_the_answers_once():
    study, wrong = diner(), Configuration("Wrong", Spec(model="sce", covariates=["age"]))
    accepted, (refusal,) = screen(study, [*usual(study), wrong])
    assert accepted == usual(study)
    assert (refusal.name, "no respondent variable 'age'" in refusal.reason) == ("Wrong", True)
    with pytest.raises(InputError, match="break a menu rule"):
        screen(with_tasks(study, chosen=~study.tasks.chosen), accepted)


def test_entries_equal_separate_fits_on_any_number_of_threads():
    study, fractions = diner(spread=1.5), []
    specs = [
        Spec(model="sce", method="logit", selection=HELD_OUT),
        Spec(model="mod", effects="generic", burn_in=200, iterations=400, thinning=20, selection=HELD_OUT),
    ]
    configurations = [Configuration(spec.label, spec) for spec in specs]
    entries = compare(study, configurations, Run(lambda fraction, _: fractions.append(fraction), threads=2))
    for each in entries:
        alone = measure(fit_study(study, each.spec, Run(threads=1)), study)
        assert each.measures == alone.model_copy(update={"seconds": each.measures.seconds})
    assert entries[0].measures.mae <= entries[1].measures.mae
    assert max(entries, key=lambda each: each.measures.hit_rate).spec.method == "hb"
    assert fractions == sorted(fractions)
    assert fractions[-1] == pytest.approx(1)


def test_a_comparison_can_be_cancelled():
    def cancel(fraction, stage):
        raise Cancelled

    with pytest.raises(Cancelled):
        compare(diner(), published(diner()), Run(cancel))


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="On Windows, only a console can send Ctrl-C")
def test_ctrl_c_stops_the_fits_on_every_thread(request):
    # A shell's background job starts with the signal ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    fractions = []

    def interrupt_once(fraction, stage):
        fractions.append(fraction)
        if len(fractions) == 40:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    long = Configuration("Long", Spec(model="sce", burn_in=200_000, iterations=200_000, selection=HELD_OUT))
    with pytest.raises(KeyboardInterrupt):
        compare(diner(), [long, long], Run(interrupt_once, threads=2))
    assert fractions[-1] < 0.5


def test_the_command_runs_the_published_models_quickly(menusim, tmp_path):
    responses, menu = write_study(diner(30), tmp_path)
    only = ["--only", "sce", "--only", "EA", "--only", "MOD"]
    result = menusim("compare", responses, "--menu", menu, "--published", "--quick", *only, "--fits", "fits")
    assert len(result.rows) == 28
    assert "The chains were shortened" in result.err
    assert "Held out 60 tasks" in result.err
    errors = [float(row["mae"]) for row in result.rows]
    assert errors == sorted(errors)
    assert all(0 < float(row["hit_rate"]) < 100 and float(row["seconds"]) > 0 for row in result.rows)
    row = next(row for row in result.rows if row["name"] == "SCE, linear, HB thinned")
    assert (row["model"], row["method"], row["burn_in"], row["thinning"]) == ("sce", "hb", "2000", "10")
    saved = measure(load_fit(tmp_path / "fits" / "sce-linear-hb-thinned.fit"), read_study(responses, menu))
    assert saved.mae_by_section[1].mae == pytest.approx(float(row["mae: Sides"]), rel=1e-5)
    assert "matches none" in menusim("compare", responses, "--menu", menu, "--only", "probit", status=2).err
