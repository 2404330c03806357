"""From complete interviews to a study, and the way out again for respondents and variables."""

from collections import defaultdict
from collections.abc import Collection

from fastapi import HTTPException
from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from app.audit.log import audit
from app.fieldwork.rows import AnswerRow, InterviewRow, SurveyRow
from app.fieldwork.surveys import exercise_of
from app.imports.uploads import keep_id_secret
from app.imports.waves import add_wave, lock_study, waves_with
from app.studies.rows import StudyRow
from app.studies.store import store_study
from menusim.core.errors import refusal
from menusim.core.names import name_key, quoted
from menusim.core.wording import counted, listed
from menusim.design.answers import Answer, Interview, study_of
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.study import MenuStudy

NO_ANSWERS = "Nobody has completed this survey yet."


def complete_answers(
    session: Session, survey: SurveyRow, ids: Collection[int] | None = None
) -> MenuStudy | PickOneStudy:
    """Of these interviews or else of all, in the order that they started."""
    which = InterviewRow.survey_id == survey.id, InterviewRow.outcome == "complete"
    columns = InterviewRow.id, InterviewRow.respondent, InterviewRow.version, InterviewRow.variables
    rows = session.execute(select(*columns).where(*which).order_by(InterviewRow.id)).all()
    answers: dict[int, list[Answer]] = defaultdict(list)
    query = select(AnswerRow.interview_id, AnswerRow.answer).join(InterviewRow).where(*which).order_by(AnswerRow.task)
    for interview_id, answer in session.execute(query):
        if ids is None or interview_id in ids:
            answers[interview_id].append(Answer.model_validate(answer))
    interviews = [Interview(row.respondent, row.version, answers[row.id], row.variables) for row in rows]
    if not (interviews := [each for each in interviews if each.answers]):
        raise HTTPException(409, NO_ANSWERS)
    return study_of(exercise_of(survey).design, interviews)


def collect(session: Session, survey: SurveyRow) -> StudyRow:
    """The survey's study, with every complete interview that it has not had. Those join it as a wave."""
    # Erasure locks the study before its interviews. The same order here rules out a deadlock.
    if survey.study_id:
        lock_study(session, survey.study_id)
    # Of two requests at once, the later one waits here and then finds nothing.
    claim = update(InterviewRow).filter_by(survey_id=survey.id, outcome="complete", collected=False)
    ids = set(session.scalars(claim.values(collected=True).returning(InterviewRow.id)))
    session.refresh(survey)
    if survey.study_id is None:
        study = _new_study(session, survey, complete_answers(session, survey, ids))
    else:
        study = lock_study(session, survey.study_id)
        if ids:
            waves = waves_with(session, study.id, complete_answers(session, survey, ids), survey.id_secret)
            add_wave(session, study, waves, "keep-earlier", None)
    if ids:
        audit(session, "study.imported", study, f"{counted(len(ids), 'interview')} of the survey {survey.name}")
    return study


def _new_study(session: Session, survey: SurveyRow, answers: MenuStudy | PickOneStudy) -> StudyRow:
    setup = exercise_of(survey).setup
    study = store_study(session, survey.name, answers, currency=setup.currency, locale=setup.locale)
    keep_id_secret(session, study.id, survey.id_secret)
    survey.study_id = study.id
    return study


def delete_interviews(session: Session, surveys: ColumnElement[bool], respondents: Collection[str]) -> dict[str, bool]:
    """For each of these pseudonyms that had an interview, whether it had been collected."""
    which = InterviewRow.survey_id.in_(select(SurveyRow.id).where(surveys)), InterviewRow.respondent.in_(respondents)
    rows = session.execute(
        delete(InterviewRow).where(*which).returning(InterviewRow.respondent, InterviewRow.collected)
    )
    return {row.respondent: row.collected for row in rows}


def forget_variables(session: Session, study_id: int, keys: Collection[str]) -> None:
    """Takes the variables with these name keys out of the interviews of the study's survey, if it has one."""
    if (survey := session.scalar(select(SurveyRow).filter_by(study_id=study_id))) is None:
        return
    setup = exercise_of(survey).setup
    asked = [
        quoted(name) for name in (*setup.variables, *(each.name for each in setup.questions)) if name_key(name) in keys
    ]
    if asked and survey.state != "closed":
        message = f"Nothing was deleted, as the survey still collects {listed(asked)}. Edit it, or close it."
        raise refusal(message, "variables")
    for row in session.scalars(select(InterviewRow).filter_by(survey_id=survey.id)):
        row.variables = {name: value for name, value in row.variables.items() if name_key(name) not in keys}
