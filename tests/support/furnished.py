"""A site with one of everything, made as users would make it."""

from dataclasses import replace
from functools import cache
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.study.menu import Menu
from tests.support.respondents import Respondent
from tests.support.site import small_study
from tests.support.study_files import write_study
from tests.support.surveys import as_file, survey

LOGIT = {"model": "sce", "method": "logit"}
SHORT_CHAINS = {"burn_in": 10, "iterations": 10}


@cache
def logit_fit():
    return fit_study(small_study(), Spec(**LOGIT))


def study_files(study=None):
    with TemporaryDirectory() as folder:
        responses, menu = write_study(study or small_study(), folder)
        return {"responses": (responses.name, responses.read_bytes()), "menu": (menu.name, menu.read_bytes())}


def _made(client, path, **request):
    response = client.post(f"/api/v1{path}", **request)
    assert response.is_success, response.text
    return response.json()


def furnish(site, name="Café", study=None, spec=LOGIT):
    """The ids of what was made, named as routes name them. The viewer is granted the study. One job still waits."""
    admin, files = site.admin, study_files(study)
    study = _made(admin, "/studies", files=files, data={"name": name, "simulated": "true"})["id"]
    site.grant(study)
    fit = _made(admin, f"/studies/{study}/fits", json={"name": name, "spec": spec})["id"]
    compared = {"name": name, "configurations": [{"name": name, "spec": LOGIT}]}
    comparison = _made(admin, f"/studies/{study}/comparisons", json=compared)["id"]
    site.run_jobs()
    if not admin.get(f"/api/v1/fits/{fit}").json()["published"]:
        _made(admin, f"/fits/{fit}/publish")
    _made(admin, f"/fits/{fit}/calibrations", data={"name": name, "price_scale": 1.5})
    site.run_jobs()
    scenario = {"name": name, "content": {}}
    link = _made(site.viewer, f"/fits/{fit}/links", json=scenario)
    return SimpleNamespace(
        study_id=study,
        fit_id=fit,
        comparison_id=comparison,
        scenario_id=_made(site.viewer, f"/studies/{study}/scenarios", json=scenario)["id"],
        calibration_id=admin.get(f"/api/v1/fits/{fit}/calibrations").json()["items"][0]["id"],
        link_id=link["id"],
        link_secret=link["url"].rpartition("/")[2],
        upload_id=admin.get(f"/api/v1/studies/{study}/uploads").json()["items"][0]["id"],
        import_id=_made(admin, "/imports", files=files)["id"],
        job_id=_made(admin, f"/studies/{study}/fits", json={"name": name, "spec": LOGIT})["job"]["id"],
    )


def furnish_pick_one(site, name="Phones", text=str):
    """A pick-one study with its fit, and a design in the field. `text` changes each name that a user would choose."""
    renamed = {"brand": text("brand"), "region": text("region")}
    rows = [
        {renamed.get(key, key): text(value) if key in (*renamed, "respondent") else value for key, value in row.items()}
        for row in survey(people=40, tasks=6)
    ]
    files = {"responses": ("responses.csv", as_file(rows).data)}
    study = _made(site.admin, "/studies", files=files, data={"name": name, "simulated": "true"})["id"]
    site.grant(study)
    fit = _made(site.admin, f"/studies/{study}/fits", json={"name": name, "spec": SHORT_CHAINS})["id"]
    attributes = {text("brand"): [text("Acme"), text("Bolt")], "size": ["S", "M", "L"]}
    spec = {"tasks": 6, "concepts": 2, "attributes": attributes, "effort": 0.001}
    design = _made(site.admin, "/designs", json={"name": name, "spec": spec})["id"]
    site.run_jobs()
    _made(site.admin, f"/fits/{fit}/publish")
    question = {"name": text("age"), "text": text("Age?"), "choices": [text("Young"), text("Old")]}
    hosted = _made(site.admin, f"/designs/{design}/surveys", json={"words": {"title": name}, "questions": [question]})
    Respondent(site.anonymous, hosted["url"]).complete({question["name"]: text("Old")})
    return SimpleNamespace(study_id=study, fit_id=fit, design_id=design, survey_id=hosted["id"], digest="none", task=1)


def renamed_study(text):
    """The small study, with `text` applied to its items, sections, respondents, variables and groups."""
    study = small_study()
    people = study.respondents
    items = [
        replace(
            item,
            name=text(item.name),
            section=text(item.section),
            requires=item.requires and text(item.requires),
            bundle_of=tuple(map(text, item.bundle_of)),
        )
        for item in study.menu.items
    ]
    variables = {text(name): tuple(map(text, groups)) for name, groups in people.variables.items()}
    people = replace(people, ids=tuple(map(text, people.ids)), variables=variables)
    limits = [replace(limit, section=text(limit.section)) for limit in study.menu.limits]
    return replace(study, menu=Menu(tuple(items), tuple(limits)), respondents=people)
