"""A site with one of everything, made as users would make it."""

from functools import cache
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from menusim.fits.fitting import fit_study
from menusim.models.spec import Spec
from menusim.writing.studies import write_study
from tests.support.site import small_study

LOGIT = {"model": "sce", "method": "logit"}


@cache
def logit_fit():
    return fit_study(small_study(), Spec(**LOGIT))


def study_files(study=None):
    with TemporaryDirectory() as folder:
        responses, menu = write_study(study or small_study(), folder)
        return {"responses": (responses.name, responses.read_bytes()), "menu": (menu.name, menu.read_bytes())}


def furnish(site, name="Café"):
    """The ids of what was made, named as routes name them. The viewer is granted the study."""

    def made(path, **request):
        return site.admin.post(f"/api/v1{path}", **request).raise_for_status().json()

    study = made("/studies", files=study_files(), data={"name": name, "simulated": "true"})["id"]
    site.grant(study)
    fit = site.add_fit(study, logit_fit())
    site.add_fit(study, logit_fit())
    return SimpleNamespace(
        study_id=study,
        fit_id=fit,
        job_id=made(f"/studies/{study}/fits", json={"name": name, "spec": LOGIT})["job"]["id"],
    )
