"""Removing respondents from a study, and from everything that holds a copy of their answers."""

from collections.abc import Collection

import numpy as np
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts.rows import User
from app.audit.log import audit
from app.comparisons.rows import ComparisonRow
from app.database import scrub_after_commit
from app.fits.lookup import published_fit
from app.fits.rows import FitRow
from app.fits.store import queue_fit
from app.imports.rows import ImportRow
from app.jobs.rows import Job
from app.studies.rows import StudyRow
from app.studies.store import load_answers, replace_answers
from menusim.core.errors import InputError, Problem
from menusim.core.wording import counted, listed
from menusim.models.spec import Spec


def erase_respondents(session: Session, study: StudyRow, ids: Collection[str], user: User) -> FitRow | None:
    """Uploaded files hold their answers and fits their utilities, so all of those go too.

    Returns the new fit that is queued in place of the published one.
    """
    # No fit or wave may start from the old answers meanwhile. The first line locks PostgreSQL, the second SQLite.
    session.execute(select(StudyRow.id).filter_by(id=study.id).with_for_update())
    session.execute(delete(ImportRow).filter_by(study_id=study.id))
    answers, erased = load_answers(session, study.id), set(ids)
    if unknown := sorted(erased - set(answers.respondents.ids)):
        raise InputError(Problem(f"The study has no respondent {listed(unknown)}.", field="respondents"))
    if len(erased) == len(answers.respondents):
        raise InputError(Problem("That is every respondent. Delete the study instead.", field="respondents"))
    stays = np.array([label not in erased for label in answers.respondents.ids])
    replace_answers(session, study, answers.keep_tasks(stays[answers.tasks.respondent]))
    published = published_fit(session, study.id)
    # Fits go with their jobs. Other jobs go too, as their errors and results may name a respondent.
    session.execute(delete(Job).filter_by(study_id=study.id))
    session.execute(delete(ComparisonRow).filter_by(study_id=study.id))
    audit(session, "respondents.deleted", study, f"{counted(len(erased), 'respondent')}, with the uploads and fits")
    scrub_after_commit(session)
    return published and queue_fit(session, study, Spec.model_validate(published.spec), user, published.name)
