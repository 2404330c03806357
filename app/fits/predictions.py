"""A fit's probabilities for the tasks of an uploaded file."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Response, UploadFile
from pydantic import BaseModel, Field

from app.accounts.access import require_analyst
from app.fits.cache import loaded_fit
from app.fits.lookup import FinishedFit
from app.imports.uploads import id_secret
from app.web.dependencies import Body, Db
from app.web.rendering import download_table
from app.web.uploads import uploaded_file
from menusim.core.errors import refusal
from menusim.core.numbers import DecimalMark
from menusim.core.pseudonyms import matched_ids
from menusim.evaluation.prediction import prediction_columns, prediction_sheet
from menusim.evaluation.task_file import tasks_in
from menusim.importing.files import Role
from menusim.importing.mapping import parse_mapping
from menusim.importing.reading import Files, open_files
from menusim.models.sheets import with_warnings
from menusim.study.menu import Menu
from menusim.study.study import MenuStudy
from menusim.tables.sources import Source

# Tasks times their offers, for each kind of study. The answer is computed while the caller waits.
MAX_PROBABILITIES = {"menu": 2_000_000, "pick-one": 200_000}

router = APIRouter(tags=["fits"], dependencies=[Depends(require_analyst)])


class TaskFiles(Body):
    responses: UploadFile
    design: UploadFile | None = Field(None, description="If the responses only name each respondent's version")
    demographics: UploadFile | None = Field(None, description="A row for each respondent, by id")
    labels: UploadFile | None = Field(None, description="A column for each attribute, with its levels in code order")
    mapping: UploadFile | str | None = Field(None, description="A `Mapping` as JSON. What it leaves out is proposed")


class TaskPrediction(BaseModel):
    respondent: str
    task: str
    probabilities: list[float] = Field(description="In the order of `items`")
    units: list[float] | None = Field(None, description="The expected numbers, if the menu has quantities")


class Predictions(BaseModel):
    converged: bool
    warnings: tuple[str, ...]
    items: tuple[str, ...]
    tasks: list[TaskPrediction]


class ConceptPrediction(BaseModel):
    respondent: str
    task: str
    concept: str
    probability: float


class ConceptPredictions(BaseModel):
    converged: bool
    warnings: tuple[str, ...]
    concepts: list[ConceptPrediction]


@router.post("/fits/{fit_id}/predictions", response_model=Predictions | ConceptPredictions)
def predict_tasks(
    session: Db,
    row: FinishedFit,
    files: Annotated[TaskFiles, Form(media_type="multipart/form-data")],
    format: Literal["json", "csv"] = "json",
    new_respondents: bool = False,
    decimal_mark: DecimalMark | None = None,
) -> Predictions | ConceptPredictions | Response:
    """The files are laid out like any that a study is imported from, and need no choices.

    A respondent of the fit is predicted from their own answers, unless `new_respondents` says that these are others.
    """
    fit = loaded_fit(session, row)
    secret = id_secret(session, row.study_id)
    study = tasks_in(fit, _opened(files, fit.menu_if_any, decimal_mark, secret))
    if study.tasks.chosen.size > (limit := MAX_PROBABILITIES[study.kind]):
        most = limit // study.tasks.chosen.shape[1]
        raise refusal(
            f"One request takes at most {most:,} such tasks. Split it, or use 'menusim predict'.", "responses"
        )
    people = replace(study.respondents, ids=matched_ids(study.respondents.ids, fit.respondents.ids, secret))
    columns = prediction_columns(fit, replace(study, respondents=people), new_respondents)
    sheet = prediction_sheet(study, columns)
    if format == "csv":
        return download_table([with_warnings(sheet, fit)], row.file_name("predictions", "csv"))
    if not isinstance(study, MenuStudy):
        concepts = [ConceptPrediction.model_validate(dict(zip(sheet.header, each, strict=True))) for each in sheet.rows]
        return ConceptPredictions(converged=fit.summary.converged, warnings=fit.warnings, concepts=concepts)
    chances, *units = (values.round(7).tolist() for values in columns.values())
    tasks = [
        TaskPrediction(
            respondent=study.respondents.ids[person],
            task=task,
            probabilities=chances[row],
            units=units[0][row] if units else None,
        )
        for row, (person, task) in enumerate(zip(study.tasks.respondent.tolist(), study.tasks.ids, strict=True))
    ]
    return Predictions(converged=fit.summary.converged, warnings=fit.warnings, items=fit.menu.names, tasks=tasks)


def _opened(files: TaskFiles, menu: Menu | None, decimal_mark: DecimalMark | None, secret: str) -> Files:
    def file(name: str) -> Source | None:
        return (given := getattr(files, name)) and uploaded_file(given, name)

    others: dict[Role, Source | None] = {role: file(role) for role in ("design", "demographics", "labels")}
    mapping = parse_mapping(files.mapping) if isinstance(files.mapping, str) else file("mapping")
    return open_files(uploaded_file(files.responses, "responses"), menu, others, mapping, decimal_mark, secret=secret)
