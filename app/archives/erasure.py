"""Removing respondents from a study, and from everything that holds a copy of their answers."""

from collections.abc import Iterator, Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts.rows import User
from app.audit.log import audit
from app.comparisons.rows import ComparisonRow
from app.fieldwork.collecting import delete_interviews
from app.fieldwork.rows import InterviewRow, SurveyRow
from app.fits.cache import loaded_fit
from app.fits.rows import FitRow
from app.fits.store import REPLACES_PUBLISHED, queue_fit
from app.imports.reading import saved_mapping
from app.imports.rows import ImportRow, UploadRow
from app.imports.unconfirmed import drop_uploads_of
from app.imports.uploads import ID_FIELDS, id_secret, ids_in
from app.imports.waves import lock_study
from app.jobs.rows import Job
from app.studies.rows import RespondentRow, StudyRow
from app.studies.store import load_answers, replace_answers
from menusim.core.errors import refusal
from menusim.core.names import name_key, quoted
from menusim.core.pseudonyms import is_hashed, matched_ids, pseudonym
from menusim.core.wording import counted, listed
from menusim.models.spec import Spec
from menusim.study.waves import id_in_file, without_respondents


def erase_respondents(session: Session, study_id: int, given: Sequence[str], user: User) -> FitRow | None:
    """Uploaded files hold their answers and fits their utilities, so all of those go too.

    Returns the new fit that is queued in place of the published one.
    """
    study, given = lock_study(session, study_id), list(dict.fromkeys(each.strip() for each in given))
    _check_known(session, study_id, given)
    return _erase(session, study, given, user)


def _erase(session: Session, study: StudyRow, given: Sequence[str], user: User) -> FitRow | None:
    study_id, answers = study.id, load_answers(session, study.id)
    secret, known = id_secret(session, study_id), answers.respondents.ids
    ids = {label for labels in _named_by(given, known, secret).values() for label in labels}
    if len(ids) == len(known):
        raise refusal("That is every respondent. Delete the study instead.", "respondents")
    replace_answers(session, study, without_respondents(answers, ids))
    delete_interviews(session, SurveyRow.study_id == study_id, [pseudonym(each, secret) for each in given])
    drop_uploads_of(session, study_id, [*map(id_in_file, given)])
    _delete_files(session, study_id)
    remade = _fit_to_make_again(session, study_id)
    # Fits go with their jobs. Other jobs go too, as their errors and results may name a respondent.
    session.execute(delete(Job).filter_by(study_id=study_id))
    session.execute(delete(ComparisonRow).filter_by(study_id=study_id))
    audit(session, "respondents.deleted", study, f"{counted(len(given), 'respondent')}, with the uploads and fits")
    if remade is None:
        return None
    fit = queue_fit(session, study, Spec.model_validate(remade.spec), user, remade.name)
    fit.job.parameters = {REPLACES_PUBLISHED: _is_for_viewers(remade)}
    return fit


def erase_interviews(session: Session, survey: SurveyRow, given: Sequence[str], user: User) -> FitRow | None:
    """The survey's study loses its files and fits only if it has had one of these respondents."""
    if survey.study_id:
        lock_study(session, survey.study_id)
    hashed = {each: pseudonym(each, survey.id_secret) for each in map(str.strip, given)}
    deleted = delete_interviews(session, SurveyRow.id == survey.id, list(hashed.values()))
    if unknown := [quoted(each) for each in hashed if hashed[each] not in deleted]:
        raise refusal(f"The survey has no respondent {listed(unknown)}. Nobody was deleted.", "respondents")
    audit(session, "interviews.deleted", survey.study_id, f"{counted(len(deleted), 'interview')} of {survey.name}")
    collected = [each for each in hashed if deleted[hashed[each]]]
    session.refresh(survey)
    if not (collected and survey.study_id):
        return None
    return _erase(session, lock_study(session, survey.study_id), collected, user)


def _named_by(given: Sequence[str], known: Sequence[str], secret: str) -> dict[str, list[str]]:
    """The known ids that each given one stands for. A personal id is the same person in every wave."""
    labels: dict[str, list[str]] = {}
    for label in known:
        labels.setdefault(id_in_file(label) if is_hashed(label) else label, []).append(label)
    exact = set(known)
    return {
        each: labels.get(match) or ([each] if each in exact else [])
        for each, match in zip(given, matched_ids(given, list(labels), secret), strict=True)
    }


def _check_known(session: Session, study_id: int, ids: list[str]) -> None:
    """Someone who was left out is only in a file or an interview, and someone of a removed wave only in a fit."""
    others, secret = _known_ids(session, study_id), id_secret(session, study_id)
    while ids:
        if (known := next(others, None)) is None:
            message = f"The study has no respondent {listed([*map(quoted, ids)])}. Nobody was deleted."
            raise refusal(message, "respondents")
        ids = [each for each, labels in _named_by(ids, known, secret).items() if not labels]


def _known_ids(session: Session, study_id: int) -> Iterator[Sequence[str]]:
    yield session.scalars(select(RespondentRow.label).filter_by(study_id=study_id)).all()
    yield session.scalars(select(InterviewRow.respondent).join(SurveyRow).filter_by(study_id=study_id)).all()
    for row in session.scalars(select(ImportRow).filter_by(study_id=study_id)).all():
        yield ids_in(session, row)
    for fit in session.scalars(select(FitRow).filter_by(study_id=study_id, out_of_date=True)).all():
        if fit.is_done:
            yield loaded_fit(session, fit).respondents.ids


def _delete_files(session: Session, study_id: int) -> None:
    """Mappings and labels stay, since later waves need them. A mapping can only name someone to leave them out."""
    for row in session.scalars(select(ImportRow).filter_by(study_id=study_id)).all():
        id_columns = {name_key(row.mapping.get(field) or "") for field in ID_FIELDS.values()}
        mapping = saved_mapping(session, row)  # An old one can be brought up to date only while its files are there.
        rules = {column: values for column, values in mapping.leave_out.items() if name_key(column) not in id_columns}
        row.mapping = mapping.model_copy(update={"leave_out": rules}).model_dump(mode="json")
        session.execute(delete(UploadRow).filter_by(import_id=row.id).where(UploadRow.role != "labels"))


def _fit_to_make_again(session: Session, study_id: int) -> FitRow | None:
    """The published fit, or else the one that was to become it."""
    fits = session.scalars(select(FitRow).filter_by(study_id=study_id).order_by(FitRow.id)).all()
    candidates = [each for each in fits if _is_for_viewers(each) or (each.job.is_active and not each.comparison_id)]
    return max(candidates, key=lambda each: (each.published, _is_for_viewers(each)), default=None)


def _is_for_viewers(fit: FitRow) -> bool:
    return fit.published or bool(fit.job.parameters.get(REPLACES_PUBLISHED))
