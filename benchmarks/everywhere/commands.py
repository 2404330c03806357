"""Every feature on the command line, where each call starts Python and opens its files."""

from functools import partial

from benchmarks.everywhere.cases import MENU_CHAINS, PICK_ONE_CHAINS, PRODUCT, Case, Steps
from benchmarks.timing import MENUSIM, run_command

menusim = partial(run_command, MENUSIM)


def options(values: dict[str, int]) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]


def steps(case: Case) -> Steps:
    study, fit, lineup = (case.responses, "--menu", case.menu), case.folder / "study.fit", case.folder / "lineup.csv"
    menusim("inspect", *study)
    yield "Import"
    menusim("counts", *study)
    yield "Count"
    menusim("fit", *study, "--out", fit, *options(MENU_CHAINS))
    menusim("report", fit, "--responses", case.responses)
    yield "Fit and measure"
    menusim("predict", fit, case.tasks)
    yield "Predict"
    for feature, table in (("What-if", "shares"), ("Elasticities", "elasticities"), ("Whole orders", "orders")):
        menusim("simulate", fit, case.scenario, "--table", table)
        yield feature
    menusim("optimize", fit, "--objective", "profit")
    yield "Best prices"
    menusim("optimize", fit, "--new-bundles", "3")
    yield "New bundles"
    menusim("spreadsheet", fit, "--out", case.folder / "simulator.xlsx")
    yield "Spreadsheet"
    menusim("calibrate", fit, case.till, "--out", case.folder / "calibration.json")
    yield "Till calibration"
    menusim("compare", *study, "--only", "SCE, linear price, aggregate logit")
    yield "Compare"
    menusim("design", case.design, "--menu", case.menu, "--out", design := case.folder / "design.csv")
    yield "Menu design"
    menusim("dry-run", design, case.design, "--menu", case.menu)
    yield "Dry run"

    menusim("inspect", case.choices)
    yield "Pick-one: import"
    menusim("fit", case.choices, "--out", fit, *options(PICK_ONE_CHAINS))
    yield "Pick-one: fit"
    menusim("insights", fit)
    yield "Pick-one: insights"
    menusim("simulate", fit, lineup)
    yield "Pick-one: market"
    menusim("best-product", fit, lineup, "--product", PRODUCT)
    yield "Pick-one: best product"
