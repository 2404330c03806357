"""Imports as an admin makes them through the API, and what they leave in the database."""

from dataclasses import replace

from sqlalchemy import func, select

from app.database import Base
from app.studies.store import load_answers
from menusim.importing.templates import template_files
from menusim.study.demo import demo_study
from tests.support.furnished import study_files

IMPORTS = "/api/v1/imports"


def template(layout):
    """Its files by role, without the mapping."""
    files = {name.partition(".")[0]: (name, data) for name, data in template_files(layout).items()}
    return {role: file for role, file in files.items() if role != "mapping"}


def study_of(*ids, seed=0):
    """A simulated menu study whose respondents have these ids."""
    study = demo_study(len(ids), seed=seed)
    return study.with_answers(replace(study.respondents, ids=ids), study.tasks)


def addresses(numbers):
    return [f"p{number}@example.com" for number in numbers]


def upload(site, files, **fields):
    """Imports in one request."""
    answer = site.admin.post("/api/v1/studies", files=files, data=fields)
    assert answer.is_success, answer.text
    return answer.json()


def responses_of(study):
    return {"responses": study_files(study)["responses"]}


def confirm(site, made, **choices):
    job = site.admin.post(f"{IMPORTS}/{made['id']}/confirm", json=choices).raise_for_status().json()
    site.run_jobs()
    job = site.admin.get(f"/api/v1/jobs/{job['id']}").json()
    assert job["state"] == "done", job["error"]
    return job["result"]["study_id"]


def erase(site, study_id, *ids):
    return site.admin.post(f"/api/v1/studies/{study_id}/erasures", json={"respondents": ids})


def stored(site, study_id):
    with site.database.begin() as session:
        return load_answers(session, study_id)


def rows_in(site, table):
    with site.database.begin() as session:
        return session.scalar(select(func.count()).select_from(table))


def all_rows(site):
    with site.database.begin() as session:
        return {table.name: session.execute(select(table)).all() for table in Base.metadata.sorted_tables}


def stored_bytes(site):
    """Every value, and for SQLite the raw files too."""
    paths = [] if site.settings.database_url else site.settings.data_dir.glob("*.db*")
    values = [value for table in all_rows(site).values() for row in table for value in row]
    return str(values).encode() + b"".join(path.read_bytes() for path in paths if not path.name.endswith("-shm"))
