"""The examples of the API's manual, against a real server."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from menusim.forecast.what_if import simulate
from tests.support.services import require

MANUAL = (Path(__file__).parents[2] / "docs" / "simulator-api.md").read_text(encoding="utf-8")


def test_the_curl_and_python_examples_run(furnish, live_site, basket_fit):
    require(shutil.which("sh") and shutil.which("curl"), "sh or curl is not installed")
    environment = os.environ | {"URL": live_site.url, "TOKEN": furnish(live_site).secret("api", "viewer")}

    def output(language, *program):
        (code,) = re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)
        return subprocess.run([*program, code], env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout

    expected = simulate(basket_fit, {"Latte": 4.2, "Cookie": None}, customers=5000).totals.revenue
    assert json.loads(output("sh", "sh", "-c"))["totals"]["revenue"] == pytest.approx(vars(expected))
    from_batch, from_search = map(float, re.findall(r"[+-]\d+", output("python", sys.executable, "-c")))
    assert 0 <= from_batch < from_search
