import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.support")
pytest_plugins = [
    f"tests.support.{name}" for name in ("services", "site", "full_site", "simulator", "browser", "commands")
]

REFERENCE_DATA = Path(os.environ.get("MENUSIM_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def reference_data():
    if not REFERENCE_DATA.is_dir():
        pytest.skip(f"No reference data at {REFERENCE_DATA}: set MENUSIM_TEST_DATA")
    return REFERENCE_DATA
