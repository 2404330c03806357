from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Response
from pydantic import Field

from app.accounts.access import Analyst, VisibleStudy, require_analyst
from app.comparisons import store
from app.comparisons.rows import ComparisonRow
from app.fits.api import FitView, NewFit
from app.fits.store import selection_with
from app.jobs.queue import cancel_job
from app.studies.store import load_answers
from app.web.dependencies import Body, Db, Id, Name, View, found
from app.web.pagination import Page, Paging
from app.web.rendering import download_table
from menusim.core.errors import InputError, Problem
from menusim.evaluation.configurations import Configuration, Refusal, published, shortened, usual, with_holdouts
from menusim.evaluation.leaderboard import leaderboard_sheet
from menusim.evaluation.measures import Measures
from menusim.study.selection import Selection

MAX_CONFIGURATIONS = 60
PRESETS = {"usual": usual, "published": published}

router = APIRouter(tags=["comparisons"], dependencies=[Depends(require_analyst)])


class NewComparison(Body):
    name: Name | None = None
    preset: Literal["usual", "published"] | None = Field(
        None,
        description="A few usual models, or for a menu the 28 of Wynimko (2022) and the basket model. "
        "Empty: the usual ones, unless there are `configurations`",
    )
    configurations: list[NewFit] = Field([], max_length=MAX_CONFIGURATIONS, description="Run beside the preset's")
    quick: bool = Field(False, description="Shorten the chains")
    selection: Selection = Field(
        Selection(),
        description="For every configuration. Fields that are left out come from the study's cleaning. "
        "If that leaves no holdouts, some tasks are held out",
    )


class ComparedFit(FitView):
    measures: Measures | None = Field(description="Without `points`, which the fit's own measures have")


class ComparisonView(View):
    id: int
    study_id: int
    name: str
    quick: bool
    unfinished: int = Field(description="How many of its fits wait or run")
    created_at: datetime


class ComparisonDetail(ComparisonView):
    fits: list[ComparedFit] = Field(
        validation_alias="ranked", description="The lowest MAE first. Those of other answers than the newest come last"
    )
    outdated: list[int] = Field(description="The ids of its fits that are not ranked, as they had other answers")
    refused: list[Refusal] = Field(description="The configurations that this study does not suit")


def _comparison_in_path(session: Db, comparison_id: Id) -> ComparisonRow:
    return found(session.get(ComparisonRow, comparison_id), "comparison")


ComparisonInPath = Annotated[ComparisonRow, Depends(_comparison_in_path)]


@router.post("/studies/{study_id}/comparisons", status_code=202)
def start_comparison(
    session: Db, user: Analyst, study: VisibleStudy, new: NewComparison | None = None
) -> ComparisonDetail:
    """Queues a fit for each configuration, all on the same answers."""
    new, answers = new or NewComparison(), load_answers(session, study.id)
    selection = with_holdouts(answers, selection_with(study, new.selection))
    preset = new.preset or (None if new.configurations else "usual")
    configurations = list(PRESETS[preset](answers, selection, new.quick)) if preset else []
    for index, each in enumerate(new.configurations):
        spec = each.spec_in(study, f"configurations.{index}.spec")
        if spec.selection != Selection():
            message = "Compared fits use the same answers. Set the comparison's own selection."
            raise InputError(Problem(message, field=f"configurations.{index}.spec.selection"))
        spec = spec.model_copy(update={"selection": selection})
        configurations.append(Configuration(each.name or spec.label, shortened(spec) if new.quick else spec))
    name = new.name or f"Comparison of {len(configurations)} models"
    row = store.queue_comparison(session, study, answers, configurations, name=name, quick=new.quick, user=user)
    return ComparisonDetail.model_validate(row)


@router.get("/studies/{study_id}/comparisons")
def list_comparisons(session: Db, study: VisibleStudy, paging: Paging) -> Page[ComparisonView]:
    return paging.of(session, store.comparisons_of(study), ComparisonView.model_validate)


@router.get("/comparisons/{comparison_id}")
def read_comparison(comparison: ComparisonInPath) -> ComparisonDetail:
    return ComparisonDetail.model_validate(comparison)


@router.get("/comparisons/{comparison_id}/leaderboard.{format}", response_class=Response)
def export_leaderboard(comparison: ComparisonInPath, format: Literal["csv", "xlsx"]) -> Response:
    """The fits that are done, as `menusim compare` prints them."""
    name = f"{comparison.name}{' (quick)' if comparison.quick else ''}.{format}"
    return download_table([leaderboard_sheet(store.entries_of(comparison))], name)


@router.post("/comparisons/{comparison_id}/cancel")
def cancel_comparison(session: Db, comparison: ComparisonInPath) -> ComparisonDetail:
    """The fits that are done stay."""
    for fit in comparison.fits:
        cancel_job(session, fit.job)
    return ComparisonDetail.model_validate(comparison)


@router.delete("/comparisons/{comparison_id}", status_code=204)
def delete_comparison(session: Db, comparison: ComparisonInPath) -> None:
    """With its fits, except one that is published."""
    store.delete_comparison(session, comparison)
