import json
import os
import sys

import pytest

from app.cli import simulate as command
from app.cli.main import main
from menusim.forecast.what_if import simulate
from menusim.models.fit_file import save_fit
from menusim.optimisation import proposals


@pytest.fixture(autouse=True)
def files(basket_fit, tmp_path):
    save_fit(basket_fit, tmp_path / "fit")
    (tmp_path / "plans.csv").write_text("scenario,item,price,note\ndear,Latte,9,x\nlean,Cookie,,y\n")


def test_simulate_prints_each_table(menusim, basket_fit):
    printed = menusim("simulate", "fit", "plans.csv")
    assert printed.out.startswith("scenario,item,price,share,lower,upper\n")
    assert "not converged" in printed.err
    assert "outside the tested range: dear" in printed.err
    rows, expected = {(row["scenario"], row["item"]): row for row in printed.rows}, simulate(basket_fit, {"Latte": 9})
    share = expected["Espresso"].share
    found = [float(rows["dear", "Espresso"][part]) for part in ("share", "lower", "upper")]
    assert found == pytest.approx([share.value, share.lower, share.upper], abs=1e-7)
    assert (rows["lean", "Cookie"]["price"], float(rows["lean", "Cookie"]["share"])) == ("", 0)

    revenue = menusim("simulate", "fit", "plans.csv", "--table", "totals").rows[0]
    assert float(revenue["change"]) == pytest.approx(expected.totals.revenue.change)
    items = menusim("simulate", "fit", "plans.csv", "--table", "items", "--base", "dear", "--segment", "age=30 to 49")
    assert {(row["share_change"], row["segment"]) for row in items.rows[:20]} == {("0.0", "age: 30 to 49")}
    orders = menusim("simulate", "fit", "plans.csv", "--table", "orders", "--any-of", "Espresso|Latte").rows
    assert {row["kind"] for row in orders} == {"size", "basket", "pair", "at least one"}
    either = next(float(row["share"]) for row in orders if row["kind"] == "at least one")
    assert either == pytest.approx(share.value + expected["Latte"].share.value, abs=1e-5)
    assert len(menusim("simulate", "fit", "plans.csv", "--table", "elasticities").rows) == 20**2 + 19**2


def test_scenarios_in_several_batches_print_as_in_one(menusim, monkeypatch, tmp_path):
    rows = [f"plan {at % 5},{item},{3 + at / 10}" for item in ("Latte", "Cookie") for at in range(5)]
    (tmp_path / "many.csv").write_text("\n".join(["scenario,item,price", *rows]))
    whole = menusim("simulate", "fit", "many.csv")
    assert [row["price"] for row in whole.rows if row["item"] == "Cookie"] == ["3.0", "3.1", "3.2", "3.3", "3.4"]
    monkeypatch.setattr(command, "SCENARIOS_IN_BATCH", 2)
    assert menusim("simulate", "fit", "many.csv").out == whole.out


def test_calibration_reads_known_sales(menusim, tmp_path):
    (tmp_path / "base.csv").write_text("scenario,item,price\nbase,Latte,3.8\n")
    (tmp_path / "sales.csv").write_text("item;sales\nEspresso;0,25\nCookie;\n")
    printed = menusim("simulate", "fit", "base.csv", "--calibrate", "sales.csv")
    assert float(printed.rows[0]["share"]) == pytest.approx(0.25, abs=1e-3)
    assert "Sales levels calibrated" in printed.err


def test_optimize_prints_a_scenario_file_that_keeps_its_rules(menusim, tmp_path):
    rules = ("--lock", "Latte", "--ladder", "Brownie|Banana bread", "--bound", "Cookie=2.5:2.7", "--step", 0.1)
    best = menusim("optimize", "fit", "--objective", "profit", *rules)
    prices = {row["item"]: float(row["price"]) for row in best.rows}
    assert prices["Latte"] == 3.8
    assert prices["Brownie"] < prices["Banana bread"]
    assert prices["Cookie"] in (2.5, 2.6, 2.7)
    (tmp_path / "best.csv").write_text(best.out)
    assert float(menusim("simulate", "fit", "best.csv", "--table", "totals").rows[1]["change"]) > 0
    dropped = json.loads(menusim("optimize", "fit", "--drop", 1, "--start", "best.csv", "--json").out)
    assert dropped["prices"] == prices | dict.fromkeys(dropped["dropped"])
    assert len(menusim("optimize", "fit", "--reach", 2, "--section", "Lunch").rows) == 2


def test_what_the_solver_prints_stays_out_of_the_scenario_file(monkeypatch, capfd, tmp_path):
    def talkative(*arguments, solve=proposals.milp, **options):
        os.write(1, b"HighsMipSolverData\n")
        return solve(*arguments, **options)

    monkeypatch.setattr(proposals, "milp", talkative)
    monkeypatch.setattr(sys, "argv", ["menusim", "optimize", str(tmp_path / "fit"), "--step", "0.5"])
    with pytest.raises(SystemExit):
        main()
    assert capfd.readouterr().out.startswith("scenario,item,price\n")


def test_bad_input_ends_with_one_message(menusim, tmp_path):
    (tmp_path / "bad.csv").write_text("scenario,item,price\na,Latte,3\na,Late,3\n")
    (tmp_path / "huge.csv").write_text("scenario,item,price\na,Latte,3000000\n")
    for arguments, words in [
        (("simulate", "fit", "bad.csv"), "bad.csv, row 3, column 'item'"),
        (("simulate", "fit", "huge.csv"), "huge.csv, row 2, column 'price': 3000000 is too high"),
        (("simulate", "fit", "plans.csv", "--base", "cheap"), "no scenario 'cheap'"),
        (("simulate", "fit", "plans.csv", "--segment", "age"), "region=North"),
        (("optimize", "fit", "--start", "plans.csv"), "Keep one scenario"),
        (("optimize", "fit", "--ladder", "Caesar salad|Cookie"), "No prices keep"),
        (("optimize", "fit", "--drop", 1, "--ending", 0.95), "one search"),
    ]:
        assert words in menusim(*arguments, status=2).err
