"""Every feature in Python, in a process that has loaded its kernels."""

import menusim
from benchmarks.everywhere.cases import ITEM, MENU_CHAINS, PICK_ONE_CHAINS, PRODUCT, Case, Steps
from menusim.design.evaluation import evaluate_design
from menusim.evaluation.comparing import compare
from menusim.evaluation.configurations import Configuration
from menusim.forecast.pick_one.products import example_lineup
from menusim.forecast.pick_one.sheets import product_sheet


def steps(case: Case) -> Steps:
    study = menusim.read_study(case.responses, case.menu)
    yield "Import"
    menusim.count_study(study)
    yield "Count"
    fit = menusim.fit(study, **MENU_CHAINS)
    menusim.measure(fit, study)
    yield "Fit and measure"
    menusim.predict(fit, menusim.read_tasks(fit, case.tasks))
    yield "Predict"
    simulator = menusim.Simulator(fit)
    menusim.simulate(simulator)
    yield "Open the simulator"
    menusim.simulate(simulator, case.prices)
    yield "What-if"
    menusim.price_curve(simulator, case.prices, item=ITEM)
    yield "Price curve"
    menusim.elasticities(simulator, case.prices)
    yield "Elasticities"
    menusim.forecast_orders(simulator, case.prices)
    yield "Whole orders"
    menusim.optimise(simulator, menusim.PriceGoal(objective="profit"))
    yield "Best prices"
    menusim.best_bundles(simulator, menusim.BundleGoal())
    yield "New bundles"
    menusim.working_spreadsheet(simulator, case.prices)
    yield "Spreadsheet"
    menusim.calibrate_to_till(fit, menusim.read_till(case.till, fit.menu))
    yield "Till calibration"
    compare(study, [Configuration("SCE", menusim.Spec(model="sce", method="logit"))])
    yield "Compare"
    evaluate_design(design := menusim.generate_design(case.design, case.menu))
    yield "Menu design"
    menusim.dry_run(design)
    yield "Dry run"

    study = menusim.read_study(case.choices)
    yield "Pick-one: import"
    fit = menusim.fit(study, **PICK_ONE_CHAINS)
    yield "Pick-one: fit"
    menusim.insights(fit)
    yield "Pick-one: insights"
    lineup = dict(example_lineup(fit.predictor.coding))
    market = menusim.simulate_market(fit, menusim.ProductMarket(**lineup))
    yield "Pick-one: market"
    menusim.best_products(fit, menusim.ProductSearch(**lineup, product=PRODUCT))
    yield "Pick-one: best product"
    menusim.save_sheets(case.folder / "lineup.csv", [product_sheet({"Example": market})])
