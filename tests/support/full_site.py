import shutil

import pytest

from tests.support.furnished import SHORT_CHAINS, furnish, furnish_pick_one, renamed_study
from tests.support.routes import awkward
from tests.support.site import Site


def _copy_of(settings, folder, app):
    return Site(settings.model_copy(update={"data_dir": shutil.copytree(settings.data_dir, folder / "data")}), app)


@pytest.fixture(scope="session")
def full_template(sqlite_template, shared_app, tmp_path_factory):
    site = _copy_of(sqlite_template, tmp_path_factory.mktemp("full"), shared_app)
    menu = vars(furnish(site, awkward("Café"), renamed_study(awkward), SHORT_CHAINS))
    pick_one = vars(furnish_pick_one(site, awkward("Phones"), awkward))
    shared = {
        "user_id": site.admin.post("/api/v1/users", json={"email": "a@example.com", "name": awkward("A")}).json()["id"],
        "job_id": site.admin.post(f"/api/v1/studies/{menu['study_id']}/fits").json()["job"]["id"],
    }
    site.database.engine.dispose()
    return site.settings, {"menu": pick_one | menu | shared, "pick-one": menu | pick_one | shared}


@pytest.fixture
def full_site(full_template, shared_app, tmp_path):
    """One of everything, under awkward names. For each kind of study, `ids` has the values that fill a route."""
    site = _copy_of(full_template[0], tmp_path, shared_app)
    site.ids = full_template[1]
    yield site
    site.database.engine.dispose()
