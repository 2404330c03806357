"""Removing respondent variables from a study, and from everything that holds a copy of their values."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from fastapi import HTTPException
from pydantic import BaseModel, Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.audit.log import audit
from app.fieldwork.collecting import forget_variables
from app.fits.rows import FitRow
from app.fits.store import delete_fit_variables
from app.imports.reading import saved_mapping
from app.imports.rows import ImportRow
from app.imports.unconfirmed import drop_uploads_of_study
from app.imports.uploads import ID_FIELDS, load_table, replace_table
from app.imports.waves import lock_study
from app.jobs.rows import Job
from app.scenarios.rows import ScenarioRow, ShareLink
from app.studies.rows import RespondentRow
from app.studies.store import load_answers, replace_answers
from menusim.core.errors import refusal
from menusim.core.names import name_key, quoted
from menusim.core.wording import listed
from menusim.importing.variables import declining, personal_variables, without_variable_columns
from menusim.models.spec import Spec
from menusim.study.waves import WAVE


class StoredVariable(BaseModel):
    name: str
    personal: str | None = Field(description="Why an import would leave it out by default, if it would")


def list_variables(session: Session, study_id: int) -> list[StoredVariable]:
    """Those that can be deleted, with the personal ones first."""
    people = session.scalars(select(RespondentRow.variables).filter_by(study_id=study_id)).all()
    variables = {name: [person[name] for person in people] for name in next(iter(people), ()) if name != WAVE}
    personal = personal_variables(variables)
    return [StoredVariable(name=name, personal=personal.get(name)) for name in dict.fromkeys([*personal, *variables])]


def delete_variables(session: Session, study_id: int, names: Sequence[str]) -> None:
    """Fits keep their numbers, so whatever rests on one of the variables must be changed or deleted first."""
    study, answers = lock_study(session, study_id), load_answers(session, study_id)
    if unknown := [quoted(name) for name in names if name not in answers.respondents.variables or name == WAVE]:
        raise refusal(f"The study has no variable {listed(unknown)} that can be deleted.", "variables")
    fits = session.scalars(select(FitRow).filter_by(study_id=study_id)).all()
    keys = set(map(name_key, names))
    _check_unused(session, study_id, fits, keys)
    forget_variables(session, study_id, keys)
    people = answers.respondents.without_variables(names)
    for row in session.scalars(select(ImportRow).filter_by(study_id=study_id, confirmed=True)).all():
        _delete_columns(session, row, names, list(people.variables))
    replace_answers(session, study, replace(answers, respondents=people))
    drop_uploads_of_study(session, study_id)
    for fit in fits:
        if fit.is_done:
            delete_fit_variables(session, fit, names)
    _delete_results_by_segment(session, study_id, keys)
    audit(session, "variables.deleted", study, ", ".join(names))


def _names_any(names: Collection[str], keys: set[str]) -> bool:
    return not keys.isdisjoint(map(name_key, names))


def _check_unused(session: Session, study_id: int, fits: Sequence[FitRow], keys: set[str]) -> None:
    if any(fit.job.is_active for fit in fits):
        raise HTTPException(409, "A fit of this study is not done yet. Wait for it, or cancel it.")
    scenarios = session.scalars(select(ScenarioRow).filter_by(study_id=study_id))
    users = [
        *(f"the fit {quoted(fit.name)}" for fit in fits if _names_any(Spec.model_validate(fit.spec).covariates, keys)),
        *(f"the scenario {quoted(row.name)}" for row in scenarios if _names_any(row.content.get("segment", ()), keys)),
    ]
    if users:
        remedy = "Delete such a fit, and change the segment of such a scenario."
        raise refusal(f"Nothing was deleted, as a variable is in use by {listed(users)}. {remedy}", "variables")


def _delete_columns(session: Session, row: ImportRow, names: Sequence[str], kept: Sequence[str]) -> None:
    """The mapping then declines them, so that a later wave does not bring them back."""
    mapping = saved_mapping(session, row)
    row.mapping = declining(mapping, names, kept).model_dump(mode="json")
    for upload in (each for each in row.uploads if each.role in ID_FIELDS):
        table = load_table(session, upload)
        rest = without_variable_columns(table, names, getattr(mapping, ID_FIELDS[upload.role]))
        if rest is not table:
            replace_table(session, upload, rest)


def _delete_results_by_segment(session: Session, study_id: int, keys: set[str]) -> None:
    """Share links and searches name the groups of their segment."""
    for link in session.scalars(select(ShareLink).filter_by(study_id=study_id)).all():
        if _names_any(link.report["forecast"]["source"]["segment"], keys):
            session.delete(link)
    jobs = session.execute(select(Job.id, Job.parameters).filter_by(study_id=study_id))
    searches = [id for id, parameters in jobs if _names_any(parameters.get("search", {}).get("segment", ()), keys)]
    session.execute(delete(Job).where(Job.id.in_(searches)))
