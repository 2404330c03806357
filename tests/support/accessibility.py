"""axe-core, on a page as it stands."""

from axe_playwright_python.sync_playwright import Axe


def assert_accessible(page):
    """Nothing serious, and nothing that makes the page scroll sideways."""
    violations = Axe().run(page).response["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    found = [(each["id"], node["target"], node["failureSummary"]) for each in serious for node in each["nodes"][:3]]
    assert not found, found
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
