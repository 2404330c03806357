"""A fit's probabilities for the tasks of an uploaded file."""

from typing import Literal

from fastapi import APIRouter, Depends, Response, UploadFile
from pydantic import BaseModel, Field

from app.accounts.access import require_analyst
from app.fits.cache import loaded_fit
from app.fits.lookup import FinishedFit
from app.profiles.predictions import ConceptPredictions, as_json, predict_file
from app.web.dependencies import Db
from app.web.rendering import download_table
from app.web.uploads import uploaded_file
from menusim.core.numbers import DecimalMark
from menusim.evaluation.prediction import predict, prediction_sheet
from menusim.importing.menu_study import read_files

# Tasks times items. The answer is computed while the caller waits.
MAX_PROBABILITIES = 2_000_000

router = APIRouter(tags=["fits"], dependencies=[Depends(require_analyst)])


class TaskPrediction(BaseModel):
    respondent: str
    task: str
    probabilities: list[float] = Field(description="In the order of `items`")


class Predictions(BaseModel):
    converged: bool
    items: tuple[str, ...]
    tasks: list[TaskPrediction]


@router.post("/fits/{fit_id}/predictions", response_model=Predictions | ConceptPredictions)
def predict_tasks(
    session: Db,
    row: FinishedFit,
    responses: UploadFile,
    format: Literal["json", "csv"] = "json",
    new_respondents: bool = False,
    decimal_mark: DecimalMark | None = None,
) -> Predictions | ConceptPredictions | Response:
    """The file is laid out like the responses, and needs no choices.

    A respondent of the fit is predicted from their own answers, unless `new_respondents` says that these are others.
    """
    fit, file = loaded_fit(session, row), uploaded_file(responses, "responses")
    if not fit.menu:
        sheet = predict_file(fit, file, new_respondents, decimal_mark)
        return download_table([sheet], row.file_name("predictions", "csv")) if format == "csv" else as_json(fit, sheet)
    study = read_files(file, fit.menu, decimal_mark, answers=False).study
    if study.tasks.prices.size > MAX_PROBABILITIES:
        most = MAX_PROBABILITIES // len(fit.menu)
        raise file.error(f"One request takes at most {most:,} tasks of this menu. Split it, or use 'menusim predict'.")
    probabilities = predict(fit, study, new_respondents)
    if format == "csv":
        return download_table([prediction_sheet(study, probabilities)], row.file_name("predictions", "csv"))
    rows = zip(study.tasks.respondent.tolist(), study.tasks.ids, probabilities.round(7).tolist(), strict=True)
    ids = study.respondents.ids
    tasks = [TaskPrediction(respondent=ids[person], task=task, probabilities=values) for person, task, values in rows]
    return Predictions(converged=fit.summary.converged, items=fit.menu.names, tasks=tasks)
