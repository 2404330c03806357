"""The routes that respondents reach, with no account. None of them reads the caller's address."""

import hmac
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import Field
from sqlalchemy import select

from app.fieldwork.interviews import Progress, Visit
from app.fieldwork.pages import exercise_page
from app.fieldwork.rows import PictureRow, SurveyRow
from app.web.dependencies import Body, Db, Id, found, require_whole_characters
from menusim.design.answers import Answer

router = APIRouter(dependencies=[Depends(require_whole_characters)])


class Caller(Body):
    key: str = Field(pattern=r"^[A-Za-z0-9_-]{20,100}$")
    link: str = Field("", max_length=8000, description="The query of the respondent's link")


class Start(Caller):
    consents: bool
    background: dict[str, str] = Field({}, description="The choice, by the name of each question")


class Reply(Caller):
    answer: Answer


def _survey_of_link(session: Db, survey_id: Id, secret: str) -> SurveyRow:
    row = session.get(SurveyRow, survey_id)
    if row is None or not hmac.compare_digest(row.secret.encode(), secret.encode()):
        raise HTTPException(404, "This survey does not exist, or no longer does. Check the link.")
    return row


LinkedSurvey = Annotated[SurveyRow, Depends(_survey_of_link)]


def _sent(progress: Progress) -> Response:
    return Response(progress.model_dump_json(), media_type="application/json")


@router.put("/api/s/{survey_id}/{secret}/answers/{task}")
def answer_task(session: Db, survey: LinkedSurvey, task: Id, body: Reply) -> Response:
    return _sent(Visit(session, survey, body.key, body.link).answer(task, body.answer))


@router.post("/api/s/{survey_id}/{secret}/resume")
def resume_interview(session: Db, survey: LinkedSurvey, body: Caller) -> Response:
    return _sent(Visit(session, survey, body.key, body.link).resume())


@router.post("/api/s/{survey_id}/{secret}/start")
def start_interview(session: Db, survey: LinkedSurvey, body: Start) -> Response:
    return _sent(Visit(session, survey, body.key, body.link).start(body.consents, body.background))


@router.get("/s/{survey_id}/{secret}")
def respondent_page(request: Request, session: Db, survey: LinkedSurvey) -> Response:
    """It stores nothing, since mail scanners open links too."""
    return exercise_page(request, session, survey)


@router.get("/s/{survey_id}/{secret}/pictures/{digest}")
def read_picture(session: Db, survey: LinkedSurvey, digest: str) -> Response:
    data = found(session.scalar(select(PictureRow.data).filter_by(survey_id=survey.id, digest=digest)), "picture")
    return Response(data, media_type="image/webp", headers={"Cache-Control": "private, max-age=86400, immutable"})
