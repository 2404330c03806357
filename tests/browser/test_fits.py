"""Starting fits and comparisons."""

from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.services import wait_until
from tests.support.simulator_page import hold
from tests.support.surveys import study_of, survey


def endless_fit(site):
    """Once it is running, since a page that shows a waiting job reloads when that starts."""
    study = site.add_study(study_of(survey(40, 6)))
    spec = {"burn_in": 200_000, "iterations": 200_000, "chains": 16}
    fit = site.analyst.post(f"/api/v1/studies/{study}/fits", json={"spec": spec}).json()
    wait_until(lambda: site.analyst.get(f"/api/v1/jobs/{fit['job']['id']}").json()["state"] == "running")
    return study, fit


def test_a_link_is_followed_although_a_job_ends_while_it_loads(live_site, page):
    study, fit = endless_fit(live_site)
    page.goto(f"/fits/{fit['id']}")
    expect(page.get_by_role("progressbar")).to_be_visible()
    held = hold(page, f"**/studies/{study}/simulator")
    page.get_by_role("link", name="Simulator", exact=True).click(no_wait_after=True)
    route = held()
    job = f"/api/v1/jobs/{fit['job']['id']}"
    live_site.analyst.post(f"{job}/cancel").raise_for_status()
    wait_until(lambda: live_site.analyst.get(job).json()["finished_at"])
    page.wait_for_timeout(1500)  # the page asks at least once a second
    route.continue_()
    expect(page.get_by_text("No fit is published")).to_be_visible()


def test_the_new_fit_form_outlasts_the_end_of_another_job(live_site, page):
    study, fit = endless_fit(live_site)
    page.goto(f"/studies/{study}/fits")
    page.get_by_text("Attributes, constraints and interactions").click()
    page.get_by_role("button", name="Add interaction").click()
    page.get_by_text("Advanced").click()
    page.get_by_label("Name").fill("Half typed")
    live_site.analyst.post(f"/api/v1/jobs/{fit['job']['id']}/cancel").raise_for_status()

    expect(page.locator("#fits")).to_contain_text("Cancelled")
    expect(page.get_by_label("Name")).to_have_value("Half typed")
    page.get_by_label("Method").select_option("logit")
    page.get_by_role("button", name="Start fit").click()
    expect(page.get_by_role("row", name="brand: Acme × price")).to_be_visible()


def test_an_analyst_compares_models_of_a_pick_one_study(live_site, page):
    study = live_site.add_study(study_of(survey(60, 8)))
    page.goto(f"/studies/{study}")
    page.get_by_role("link", name="Comparisons").click()
    page.get_by_role("button", name="Select none").click()
    page.get_by_label("Aggregate logit").check()
    page.get_by_role("button", name="Add your own").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill("No price")
    dialog.get_by_text("Attributes, constraints and interactions").click()
    dialog.get_by_label("price is fitted as").select_option("ignore")
    dialog.get_by_label("Method").select_option("logit")
    dialog.get_by_role("button", name="Add", exact=True).click()
    page.get_by_role("button", name="Start comparison").click()

    expect(page.locator("#leaderboard tbody th a")).to_have_text(["Aggregate logit", "No price"])
    assert_accessible(page)
    page.locator("#leaderboard").get_by_role("link", name="No price", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("No price")
