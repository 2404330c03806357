import re
import subprocess
import sys
from pathlib import Path

import pytest

import menusim
from menusim.study.demo import true_demo_shares
from tests.support.study_files import write_study
from tests.support.surveys import as_file, survey

GUIDE = (Path(__file__).parents[1] / "docs" / "python.md").read_text()


@pytest.mark.filterwarnings("ignore::menusim.Note")
def test_the_guides_examples_run_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = menusim.demo_study(150)
    write_study(study, tmp_path)
    rows = [{key: value for key, value in row.items() if key not in ("size", "eco")} for row in survey(60)]
    Path("choices.csv").write_bytes(as_file(rows).data)
    found = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)), found)

    forecast = found["forecast"]
    assert forecast["Espresso"].share.value == 0
    assert forecast["Cappuccino"].share.change > 0 > forecast["Latte"].share.change
    base = [each.share.value for each in menusim.simulate(found["fit"]).items]
    assert base == pytest.approx(true_demo_shares(study.menu.base_prices, 20_000), abs=0.07)
    assert found["probabilities"].shape == study.tasks.prices.shape
    assert found["best"].prices["Espresso"] == 2.40
    assert 0 < found["market"].ours.share.value < 1
    assert Path("design.xlsx").stat().st_size
    assert Path("fit.xlsx").stat().st_size


def test_the_guide_names_everything_that_is_exported():
    assert all(getattr(menusim, name) for name in menusim.__all__)
    assert [name for name in menusim.__all__ if not re.search(rf"\b{name}\b", GUIDE)] == []


def test_a_fit_that_has_not_converged_warns():
    with pytest.warns(menusim.Note) as notes:
        menusim.fit(menusim.demo_study(40), burn_in=10, iterations=10)
    assert any(str(note.message).startswith("This fit has not converged") for note in notes)


def test_importing_the_package_loads_no_numerical_library():
    check = "import sys, menusim; print({'numpy', 'numba', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


@pytest.mark.parametrize(("method", "model"), [("hb", "basket"), ("logit", "sce"), ("latent-class", "sce")])
def test_the_default_model_is_one_that_has_the_method(method, model):
    assert menusim.Spec(method=method).model == model
    assert menusim.Spec(model="mod", method=method).model == "mod"
