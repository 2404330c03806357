"""Queueing a fit, keeping its results, publishing it and deleting it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import IO

from pydantic import TypeAdapter
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts.rows import User
from app.audit.log import audit
from app.blobs import read_blob, scratch_file, write_blob
from app.fits.lookup import finished
from app.fits.rows import DELETED_VARIABLES, FitChunk, FitRow, Publication
from app.jobs.queue import queue_job
from app.jobs.rows import Job
from app.studies.rows import StudyRow
from app.studies.store import selection_of
from menusim.core.errors import problems_under
from menusim.evaluation.measures import Measures
from menusim.models.fit import Fit, Summary
from menusim.models.fit_file import read_fit, write_fit
from menusim.models.fitting import check_fit
from menusim.models.spec import Spec
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.selection import Selection
from menusim.study.study import MenuStudy

# The parameter of a job whose fit takes the place of a published one, converged or not.
REPLACES_PUBLISHED = "replaces_published"
SUMMARY = TypeAdapter(Summary)


def selection_with(study: StudyRow, changes: Selection) -> Selection:
    """The study's cleaning and holdouts, but for the fields that a request sets."""
    return selection_of(study).model_copy(update=changes.model_dump(exclude_unset=True))


def check_spec(answers: MenuStudy | PickOneStudy, spec: Spec, field: str) -> None:
    """`field` is where the request holds the specification."""
    with problems_under(field):
        check_fit(answers, spec)


def queue_fit(
    session: Session,
    study: StudyRow,
    spec: Spec,
    user: User | None,
    name: str | None = None,
    comparison_id: int | None = None,
) -> FitRow:
    name = name or spec.label
    title, alone = f"Fit of {study.name}: {name}", comparison_id is None
    job = queue_job(session, "fit", {}, title=title, user=user, study_id=study.id, lane="normal" if alone else "batch")
    row = FitRow(study_id=study.id, comparison_id=comparison_id, job=job, name=name, spec=spec.model_dump(mode="json"))
    session.add(row)
    session.flush()
    point_job_at(row)
    return row


def point_job_at(row: FitRow) -> None:
    row.job.result, row.job.result_url = {"fit_id": row.id}, f"/fits/{row.id}"


def fit_file(fit: Fit) -> IO[bytes]:
    file = scratch_file()
    write_fit(fit, file)
    return file


def store_results(session: Session, row: FitRow, fit: Fit, file: IO[bytes], measures: Measures) -> None:
    """A study with no published fit gets this one if it has converged, and is not merely part of a comparison."""
    row.converged, row.seconds, row.data_digest = fit.summary.converged, fit.seconds, fit.data_digest
    row.respondents, row.tasks = len(fit.respondents), fit.task_count
    row.summary = SUMMARY.dump_python(fit.summary, mode="json")
    row.measures = measures.model_dump(mode="json", exclude={"points"})
    row.share_points = [point.model_dump(mode="json") for point in measures.points]
    write_blob(session, FitChunk, row.id, file)
    is_wanted = row.job.parameters.get(REPLACES_PUBLISHED) or (row.converged and row.comparison_id is None)
    if is_wanted and _locked_publication(session, row.study_id) is None:
        session.add(Publication(study_id=row.study_id, fit_id=row.id))
        audit(session, "fit.published", row.study_id, f"{_described(row)}, as the study had none")


def delete_fit_variables(session: Session, row: FitRow, names: Sequence[str]) -> None:
    with read_blob(session, FitChunk, row.id) as file:
        fit = read_fit(file, row.name)
    session.execute(delete(FitChunk).filter_by(owner_id=row.id))
    with fit_file(replace(fit, respondents=fit.respondents.without_variables(names))) as file:
        write_blob(session, FitChunk, row.id, file)
    row.job.parameters = row.job.parameters | {DELETED_VARIABLES: [*row.deleted_variables, *names]}


def summary_of(row: FitRow) -> Summary:
    return SUMMARY.validate_python(finished(row).summary)


def measures_of(row: FitRow) -> Measures:
    return Measures.model_validate((finished(row).measures or {}) | {"points": row.share_points})


def publish_fit(session: Session, row: FitRow) -> None:
    publication = _locked_publication(session, finished(row).study_id) or Publication(study_id=row.study_id)
    publication.fit_id = row.id
    session.add(publication)
    session.flush()
    session.refresh(row)
    audit(session, "fit.published", row.study_id, _described(row))


def _locked_publication(session: Session, study_id: int) -> Publication | None:
    # The study's row is the lock, as there may be no publication yet.
    session.execute(select(StudyRow.id).where(StudyRow.id == study_id).with_for_update(key_share=True))
    return session.get(Publication, study_id)


def delete_fit(session: Session, row: FitRow) -> None:
    """The fit goes with its job, and a worker that runs the job stops at its next report."""
    session.execute(delete(Job).where(Job.id == row.job_id))
    audit(session, "fit.deleted", row.study_id, _described(row))


def _described(row: FitRow) -> str:
    return f"Fit {row.id}: {row.name}"
