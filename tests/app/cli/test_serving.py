import mimetypes
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from fastapi.testclient import TestClient
from sqlalchemy import func, select

from app.cli.main import main
from app.demo import add_demo
from app.factory import create_app
from app.jobs.rows import Job
from app.settings import Settings
from tests.support.processes import MENUSIM, read_url, running
from tests.support.services import wait_until

ROOT = Path(__file__).parents[3]
ASCII_ONLY = {"PYTHONIOENCODING": "ascii"}


@pytest.fixture
def menusim(sqlite_site, monkeypatch, capsys):
    """Runs a command on the site's database. Returns its exit status, output and errors."""
    monkeypatch.setenv("MENUSIM_DATA_DIR", str(sqlite_site.settings.data_dir))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["menusim", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *(text.strip() for text in capsys.readouterr())

    return run


def test_a_script_can_add_an_admin_and_get_a_token(sqlite_site, menusim):
    _, first_link, _ = menusim("add-user", "Ops@example.com", "--role", "admin")
    headers = {"Authorization": f"Bearer {menusim('token', 'ops@example.com')[1]}"}
    assert sqlite_site.anonymous.get("/api/v1/me", headers=headers).json()["role"] == "admin"
    _, second_link, _ = menusim("reset-password", "ops@example.com")
    assert [sqlite_site.anonymous.get(link).status_code for link in (first_link, second_link)] == [404, 200]


@pytest.mark.parametrize(
    ("arguments", "environment", "message"),
    [
        (["token", "nobody@example.com"], {}, "No user has the address"),
        (["add-user", "nobody"], {}, "email: Give an email address"),
        (["migrate", "--data-dir", __file__], {}, "exists"),
        (["migrate"], {"MENUSIM_DATABASE_URL": "mysql:///menusim"}, "MENUSIM_DATABASE_URL must be"),
        (["check"], {"MENUSIM_SESSION_DAYS": "many"}, "MENUSIM_SESSION_DAYS: Enter a whole number"),
    ],
)
def test_bad_input_gets_one_message(menusim, monkeypatch, arguments, environment, message):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    status, output, errors = menusim(*arguments)
    assert (status, output, len(errors.splitlines())) == (2, "", 1)
    assert message in errors


def test_help_loads_nothing_heavy():
    code = "import sys, app.cli.main; print(*{'numba', 'scipy', 'sqlalchemy', 'fastapi'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_output_is_utf_8_whatever_the_locale():
    command = [MENUSIM, "report", "Łódź.fit"]
    assert "Łódź".encode() in subprocess.run(command, env=os.environ | ASCII_ONLY, capture_output=True).stderr


def test_scripts_keep_their_type_whatever_the_system_says(sqlite_settings, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    client = TestClient(create_app(sqlite_settings))
    assert client.get("/static/js/page.js").headers["content-type"].startswith("text/javascript")


def test_every_setting_is_documented():
    table = re.findall(r"^\| `MENUSIM_(\w+)`", (ROOT / "docs/administration.md").read_text(), re.MULTILINE)
    assert set(table) == {name.upper() for name in Settings.model_fields}


def test_the_demo_is_added_once(sqlite_site):
    for _ in range(2):
        with sqlite_site.database.begin() as session:
            add_demo(session)
            assert session.scalar(select(func.count(Job.id))) == 2
    assert [study["simulated"] for study in sqlite_site.admin.get("/api/v1/studies").json()["items"]] == [True, True]


@pytest.mark.skipif(sys.platform == "win32", reason="There, only a console can ask a process to stop")
def test_a_stopped_server_hands_its_job_back_and_a_killed_one_takes_its_workers_with_it(sqlite_site):
    endless = {"spec": {"burn_in": 200_000, "chains": 16}}
    job = sqlite_site.admin.post(f"/api/v1/studies/{sqlite_site.add_study()}/fits", json=endless).json()["job"]

    def state():
        now = sqlite_site.admin.get(f"/api/v1/jobs/{job['id']}").json()
        return now["state"], now["attempts"]

    with running(sqlite_site.settings, "serve", "--port", "0") as server:
        assert httpx2.get(f"{read_url(server)}/healthz", timeout=60).json() == {"status": "ok"}
        wait_until(lambda: state() == ("running", 1))
    assert (server.returncode, state()) == (0, ("queued", 0))

    with running(sqlite_site.settings, "serve", "--port", "0") as server:
        wait_until(lambda: state() == ("running", 1))
        server.kill()
        # The workers share the server's output, so it ends only when they have all gone.
        server.communicate(timeout=60)
