from datetime import datetime

from fastapi import APIRouter, Depends, Request, Response, UploadFile
from pydantic import BaseModel, Field
from sqlalchemy import delete

from app.accounts.access import Admin, require_analyst
from app.archives.api import Erased, Erasure
from app.archives.erasure import erase_interviews
from app.audit.log import audit
from app.database import commit_and_scrub
from app.designs.store import VisibleDesign
from app.fieldwork import surveys
from app.fieldwork.collecting import collect, complete_answers
from app.fieldwork.pictures import MAX_MB, picture_paths, store_picture
from app.fieldwork.rows import PictureRow, State, SurveyRow
from app.fieldwork.setup import Setup, subjects_of
from app.fieldwork.surveys import VisibleSurvey, exercise_of
from app.fieldwork.tally import Tally, tally_of
from app.settings import MEGABYTE
from app.studies.views import StudyView
from app.web.dependencies import Db, Name
from app.web.pagination import Page, Paging
from app.web.rendering import absolute_url, download_table
from menusim.importing.writing import study_sheets

router = APIRouter(tags=["fieldwork"], dependencies=[Depends(require_analyst)])


class NewSurvey(Setup):
    name: Name | None = Field(None, description="By default, the design's")


class SurveyChanges(Setup):
    """Each field that is given replaces that field whole."""

    name: Name | None = None
    state: State | None = Field(None, description="A pause stops new interviews, and closing stops all answers")


class SurveyView(BaseModel):
    id: int
    name: str
    state: State
    url: str = Field(description="The respondents' link")
    design_id: int | None
    study_id: int | None
    created_at: datetime


class SubjectView(BaseModel):
    subject: str
    takes_picture: bool
    picture: str | None


def view_of(request: Request, row: SurveyRow) -> SurveyView:
    fields = {name: getattr(row, name) for name in SurveyView.model_fields if name != "url"}
    return SurveyView(**fields, url=absolute_url(request, row.path))


@router.post("/designs/{design_id}/surveys", status_code=201)
def open_survey(
    request: Request, session: Db, _: Admin, design: VisibleDesign, new: NewSurvey | None = None
) -> SurveyView:
    """Respondents can answer at its `url` at once."""
    new = new or NewSurvey()
    setup = Setup(**new.model_dump(exclude={"name"}))
    return view_of(request, surveys.open_survey(session, design, new.name, setup))


@router.get("/surveys")
def list_surveys(request: Request, session: Db, paging: Paging) -> Page[SurveyView]:
    """Newest first."""
    return paging.of(session, surveys.all_surveys(), lambda row: view_of(request, row))


@router.get("/surveys/{survey_id}")
def read_survey(request: Request, survey: VisibleSurvey) -> SurveyView:
    return view_of(request, survey)


@router.patch("/surveys/{survey_id}")
def change_survey(request: Request, session: Db, _: Admin, survey: VisibleSurvey, changes: SurveyChanges) -> SurveyView:
    surveys.lock_survey(session, survey)
    given = changes.model_fields_set & Setup.model_fields.keys()
    surveys.change_setup(session, survey, {name: getattr(changes, name) for name in given})
    survey.name = changes.name or survey.name
    surveys.change_state(session, survey, changes.state or survey.state)
    return view_of(request, survey)


@router.delete("/surveys/{survey_id}", status_code=204)
def delete_survey(session: Db, _: Admin, survey: VisibleSurvey, response: Response) -> None:
    """With its interviews. Its study stays. The answer is 202 while a running backup holds copies in SQLite's log."""
    audit(session, "survey.deleted", survey.study_id, survey.name)
    session.execute(delete(SurveyRow).filter_by(id=survey.id))
    if not commit_and_scrub(session):
        response.status_code = 202


@router.get("/surveys/{survey_id}/setup")
def read_survey_setup(survey: VisibleSurvey) -> Setup:
    """Saved as a file, it works with `menusim open-survey --setup`."""
    return exercise_of(survey).setup


@router.get("/surveys/{survey_id}/subjects")
def list_survey_subjects(session: Db, survey: VisibleSurvey) -> list[SubjectView]:
    """The design's names, which can have captions and pictures."""
    pictures = picture_paths(session, survey)
    return [
        SubjectView(subject=each.key, takes_picture=each.takes_picture, picture=pictures.get(each.key))
        for each in subjects_of(exercise_of(survey).design)
    ]


@router.put("/surveys/{survey_id}/pictures")
def upload_picture(session: Db, _: Admin, survey: VisibleSurvey, subject: str, picture: UploadFile) -> SubjectView:
    """A JPEG, PNG, WebP or GIF file. It is scaled down, and stored without its metadata."""
    key = store_picture(session, survey, subject, picture.file.read(MAX_MB * MEGABYTE + 1))
    return SubjectView(subject=key, takes_picture=True, picture=picture_paths(session, survey)[key])


@router.delete("/surveys/{survey_id}/pictures", status_code=204)
def delete_picture(session: Db, _: Admin, survey: VisibleSurvey, subject: str) -> None:
    session.execute(delete(PictureRow).filter_by(survey_id=survey.id, subject=subject))


@router.get("/surveys/{survey_id}/tally")
def read_tally(session: Db, survey: VisibleSurvey) -> Tally:
    return tally_of(session, survey)


@router.get("/surveys/{survey_id}/answers.csv", response_class=Response)
def download_answers(session: Db, _: Admin, survey: VisibleSurvey) -> Response:
    """The complete interviews, in the layout that needs no mapping."""
    sheet = study_sheets(complete_answers(session, survey))["responses.csv"]
    audit(session, "survey.exported", survey.study_id, survey.name)
    return download_table([sheet], f"{survey.name} answers.csv")


@router.post("/surveys/{survey_id}/study")
def collect_answers(session: Db, _: Admin, survey: VisibleSurvey) -> StudyView:
    """Makes the survey's study or, if it has one, adds the later complete interviews to it as a wave."""
    return StudyView.model_validate(collect(session, survey))


@router.post("/surveys/{survey_id}/erasures", responses={202: {"model": Erased, "description": "Not yet complete"}})
def delete_interviews(session: Db, admin: Admin, survey: VisibleSurvey, erasure: Erasure, response: Response) -> Erased:
    """Deletes interviews for good. Anyone who is already in the study is erased from it too, as by its own route."""
    fit = erase_interviews(session, survey, erasure.respondents, admin)
    if not (is_complete := commit_and_scrub(session)):
        response.status_code = 202
    return Erased(fit_id=fit and fit.id, is_complete=is_complete)
