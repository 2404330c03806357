"""The researcher's pages, and the one page that respondents and the preview share."""

from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from sqlalchemy.orm import Session

from app.accounts.access import Admin, require_analyst
from app.fieldwork.pictures import picture_paths
from app.fieldwork.rows import SurveyRow
from app.fieldwork.setup import subjects_of
from app.fieldwork.surveys import VisibleSurvey, all_surveys, exercise_of
from app.fieldwork.words import CommonWords, MenuWords, PickOneWords
from app.web.dependencies import Db, Id
from app.web.pagination import Paging
from app.web.rendering import absolute_url, render
from menusim.design.designs import MenuDesign
from menusim.design.preview import menu_rules, tasks_of_version

router = APIRouter(dependencies=[Depends(require_analyst)])


def exercise_page(request: Request, session: Session, survey: SurveyRow, preview: Any = None) -> Response:
    """It holds nothing that would tell a respondent how to get through: no screen-outs, and no redirects."""
    design, setup = exercise_of(survey).design, exercise_of(survey).setup
    shown = {"language": True, "currency": True, "words": True, "captions": True, "id_parameter": True}
    content = setup.model_dump(include=shown | {"questions": {"__all__": {"name", "text", "choices"}}}) | {
        "pictures": picture_paths(session, survey),
        "rules": menu_rules(design.menu).model_dump() if isinstance(design, MenuDesign) else None,
        "preview": preview,
    }
    response = render(request, "fieldwork/exercise.html", content=content, survey_id=survey.id)
    response.headers["X-Robots-Tag"] = "noindex"
    return response


@router.get("/surveys")
def surveys_page(request: Request, session: Db, paging: Paging) -> Response:
    return render(request, "fieldwork/list.html", surveys=paging.of(session, all_surveys(), lambda row: row))


@router.get("/surveys/{survey_id}")
def survey_page(request: Request, survey: VisibleSurvey) -> Response:
    url = absolute_url(request, survey.path)
    return render(request, "fieldwork/survey.html", survey=survey, setup=exercise_of(survey).setup, url=url)


@router.get("/surveys/{survey_id}/setup")
def setup_page(request: Request, session: Db, _: Admin, survey: VisibleSurvey) -> Response:
    design, setup = exercise_of(survey).design, exercise_of(survey).setup
    own_words = MenuWords if isinstance(design, MenuDesign) else PickOneWords
    return render(
        request,
        "fieldwork/setup.html",
        survey=survey,
        setup=setup.model_dump(),
        subjects=list(subjects_of(design)),
        pictures=picture_paths(session, survey),
        other_words=own_words.model_fields | CommonWords.model_fields,
    )


@router.get("/surveys/{survey_id}/preview")
def preview_page(request: Request, session: Db, survey: VisibleSurvey, version: Id = 1) -> Response:
    """The browser plays the server's part, so nothing is stored."""
    exercise = exercise_of(survey)
    preview = {
        "tasks": [task.model_dump() for task in tasks_of_version(exercise.design, version)],
        "screen_out": {each.name: each.screen_out for each in exercise.setup.questions},
    }
    return exercise_page(request, session, survey, preview)
