"""Every feature in Chromium, from the first click until the result shows."""

from pathlib import Path

from playwright.sync_api import Page

from benchmarks.everywhere.cases import DESIGN, ITEM, MENU_CHAINS, PICK_ONE_CHAINS, Case, Steps


def press(page: Page, name: str, role: str = "button") -> None:
    page.get_by_role(role, name=name, exact=True).last.click()


def open_tab(page: Page, name: str) -> None:
    page.get_by_role("navigation", name="Study").get_by_role("link", name=name).click()


def settle(page: Page, box: str) -> None:
    page.wait_for_function("box => document.querySelector(box + '[data-ready]')", arg=box)


def upload(page: Page, files: dict[str, Path]) -> None:
    page.goto("/imports/new")
    for label, file in files.items():
        page.get_by_label(label).set_input_files(file)
    press(page, "Check the files")
    press(page, "Create study")
    page.get_by_role("navigation", name="Study").wait_for()


def fit(page: Page, chains: dict[str, int]) -> None:
    open_tab(page, "Fits")
    page.locator("details:has([name='spec.burn_in']) > summary").click()
    for name, value in chains.items():
        page.locator(f"[name='spec.{name}']").fill(str(value))
    press(page, "Start fit")
    page.get_by_role("link", name="Open simulator").wait_for()


def steps(case: Case, page: Page) -> Steps:
    upload(page, {"Responses file": case.responses, "Menu file": case.menu})
    yield "Import"
    open_tab(page, "Counts")
    page.wait_for_load_state()
    yield "Count"
    fit(page, MENU_CHAINS)
    yield "Fit and measure"
    press(page, "Open simulator", "link")
    settle(page, "#simulator")
    yield "Open the simulator"
    page.locator("input.price").first.fill(str(case.prices[ITEM]))
    settle(page, "#simulator")
    yield "What-if"
    for feature, tab in (("Price curve", "Curves"), ("Elasticities", "Elasticities"), ("Whole orders", "Orders")):
        page.locator(f"[role=tab][aria-controls='{tab.lower()}']").click()
        settle(page, f"#{tab.lower()}")
        yield feature
    press(page, "Optimise", "tab")
    press(page, "Search")
    page.get_by_role("button", name="Use these prices").wait_for()
    yield "Best prices"
    page.get_by_label("Find").select_option("New bundles")
    press(page, "Search")
    page.locator("#found-table button").first.wait_for()
    yield "New bundles"
    press(page, "Share")
    with page.expect_download():
        press(page, "Download spreadsheet")
    yield "Spreadsheet"
    page.keyboard.press("Escape")
    press(page, "Calibrate")
    press(page, "Learn from till data…")
    page.get_by_label("Calibration name").fill("Till")
    page.get_by_label("Till file").set_input_files(case.till)
    press(page, "Learn")
    page.locator("#back-test canvas").wait_for()
    yield "Till calibration"
    page.keyboard.press("Escape")
    open_tab(page, "Comparisons")
    press(page, "Select none")
    page.get_by_label("SCE, linear price, aggregate logit").check()
    press(page, "Start comparison")
    page.locator("#leaderboard tbody th a").wait_for()
    yield "Compare"
    page.goto("/designs/new?kind=menu")
    page.get_by_label("Menu file").set_input_files(case.menu)
    page.get_by_label(f"Prices of {ITEM}", exact=True).wait_for()
    page.get_by_label("Tasks for each respondent").fill(str(DESIGN["tasks"]))
    page.get_by_label("Versions").fill(str(DESIGN["versions"]))
    press(page, "Generate design")
    page.get_by_text("What would you order?").wait_for()
    yield "Menu design"
    press(page, "Run")
    page.locator("#advice").get_by_text("are advised").wait_for()
    yield "Dry run"

    upload(page, {"Responses file": case.choices})
    yield "Pick-one: import"
    fit(page, PICK_ONE_CHAINS)
    yield "Pick-one: fit"
    # Short chains do not converge, so the fit is not published, and only its own page leads to it.
    press(page, "See what people value", "link")
    settle(page, "#insights")
    yield "Pick-one: insights"
    page.goto(page.url.replace("/insights", "/simulator"))
    settle(page, "#simulator")
    yield "Pick-one: market"
    press(page, "Best product", "tab")
    settle(page, "#search")
    yield "Pick-one: best product"
