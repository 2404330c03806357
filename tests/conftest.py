import os
from pathlib import Path

import pytest

REFERENCE_DATA = Path(os.environ.get("MENUSIM_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def require(present, reason):
    """Skips where something is missing, except in CI, where nothing may skip."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def reference_data():
    require(REFERENCE_DATA.is_dir(), f"No reference data at {REFERENCE_DATA}: set MENUSIM_TEST_DATA")
    return REFERENCE_DATA
