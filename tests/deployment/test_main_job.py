"""From a first start to moving a price, in a real browser, on each kind of worker."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest
import yaml
from playwright.sync_api import expect

from app.settings import Settings
from menusim.study.demo import demo_study
from tests.support.processes import MENUSIM, read_url, running
from tests.support.study_files import write_study

COMPOSE = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())["services"]


@pytest.fixture
def local_worker(tmp_path):
    (tmp_path / "app.py").write_text("raise SystemExit('A file in the current folder shadowed the package')")
    with running(Settings(database_url=None, redis_url=None), "serve", "--port", "0", cwd=tmp_path) as server:
        yield server


@pytest.fixture
def celery(postgres, redis, tmp_path):
    """The commands of the Compose file, as plain processes on loopback."""
    settings = Settings(database_url=postgres.create_database(), redis_url=redis.url)
    on_loopback = {"0.0.0.0": "127.0.0.1", "8000": "0"}
    with ExitStack() as stack:
        web, _ = (
            stack.enter_context(running(settings, *(on_loopback.get(word, word) for word in command[1:]), cwd=tmp_path))
            for command in (COMPOSE["web"]["command"], COMPOSE["worker"]["command"])
        )
        yield web
        check = COMPOSE["worker"]["healthcheck"]["test"][2:]
        subprocess.run([MENUSIM, *check], env=settings.as_environment(), cwd=tmp_path, check=True)
    assert not list(tmp_path.glob("menusim-data"))


@pytest.mark.parametrize("deployment", ["local_worker", "celery"])
def test_upload_fit_and_simulate(deployment, request, open_page, tmp_path):
    server, study = request.getfixturevalue(deployment), demo_study(respondents=100)
    responses, menu = write_study(study, tmp_path)
    page = open_page(url := read_url(server))

    page.goto(read_url(server))
    page.get_by_label("Email").fill("admin@example.com")
    page.get_by_label("Password").fill("a long enough password")
    page.get_by_role("button", name="Create and sign in").click()

    page.locator("main a[href='/imports/new']").first.click()
    page.get_by_label("Responses file").set_input_files(responses)
    page.get_by_label("Menu file").set_input_files(menu)
    page.get_by_role("button", name="Check the files").click()
    page.get_by_label("Name", exact=True).fill("Lunch")
    page.get_by_role("button", name="Create study").click()

    page.get_by_role("navigation", name="Study").get_by_role("link", name="Fits").click()
    page.get_by_role("button", name="Start fit").click()
    page.get_by_role("link", name="Open simulator").click()

    item = study.menu.items[0]
    row, dearer = page.locator(f"tr[data-item='{item.name}']"), max(item.price_levels)
    share = row.locator("td.result .value").first
    expect(page.locator("#simulator[data-ready]")).to_be_attached()
    at_base = share.inner_text()
    row.locator("input.price").fill(f"{dearer:.2f}")
    expect(share).not_to_have_text(at_base)
    expect(page.locator("#simulator[data-ready]")).to_be_attached()
    shown = float(share.inner_text().rstrip("%"))
    assert shown < float(at_base.rstrip("%"))

    token = page.request.post("/api/v1/me/tokens", data={"name": "Script"}).json()["token"]
    with httpx2.Client(base_url=f"{url}/api/v1", headers={"Authorization": f"Bearer {token}"}, timeout=120) as api:
        answer = api.post("/fits/1/simulate", json={"prices": {item.name: dearer}}).raise_for_status().json()
    assert 100 * answer["items"][0]["share"]["value"] == pytest.approx(shown, abs=0.051)


def test_the_compose_file_has_health_checks_no_default_secret_and_no_open_port():
    assert set(COMPOSE) == {"web", "worker", "postgres", "redis"}
    assert all("healthcheck" in service for service in COMPOSE.values())
    assert [port for service in COMPOSE.values() for port in service.get("ports", ())] == ["127.0.0.1:8000:8000"]
    variables = {name: value for service in COMPOSE.values() for name, value in service.get("environment", {}).items()}
    assert {value.partition("?")[0] for name, value in variables.items() if "PASSWORD" in name} == {
        "${POSTGRES_PASSWORD:"
    }
    settings = {name.removeprefix("MENUSIM_").lower() for name in variables if name.startswith("MENUSIM_")}
    assert settings <= set(Settings.model_fields)


def test_a_form_waits_for_its_script_on_a_slow_connection(live_site, page):
    held = []
    page.route("**/fits/new.js", lambda route: held.append(route))
    with page.expect_request("**/fits/new.js"):
        page.goto(f"/studies/{live_site.add_study()}/fits", wait_until="commit")
    expect(page.get_by_role("heading", name="New fit")).to_be_visible()
    start = page.locator("#new-fit button.primary")
    expect(start).to_be_hidden()
    held[0].continue_()
    start.click()
    page.wait_for_url("**/fits/1")
