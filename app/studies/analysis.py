"""The API for a study's counts and for the selection of its answers."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response

from app.accounts.access import VisibleStudy, require_analyst
from app.studies.store import load_answers, selection_of
from app.web.dependencies import Db, Name
from app.web.rendering import download_table
from menusim.study.count_sheets import count_sheets
from menusim.study.counts import SIGNIFICANCE, Sample, count_study
from menusim.study.order_counts import Counts
from menusim.study.pick_one.counts import PickOneCounts
from menusim.study.selection import Selection, select
from menusim.study.selection_preview import SelectionPreview, preview_selection

router = APIRouter(prefix="/studies/{study_id}", tags=["studies"], dependencies=[Depends(require_analyst)])


def _counts(
    session: Db,
    study: VisibleStudy,
    sample: Sample = "all",
    top: Annotated[int, Query(ge=1, le=5000, description="How many baskets to list")] = 50,
    significance: Annotated[float, Query(gt=0, le=1, description="For the cross-price tests")] = SIGNIFICANCE,
    pair: Annotated[list[Name], Query(max_length=2, description="Two attributes to count together")] = [],  # noqa: B006
) -> Counts | PickOneCounts:
    answers = select(load_answers(session, study.id), selection_of(study)).study
    return count_study(answers, sample, top, significance, pair)


StudyCounts = Annotated[Counts | PickOneCounts, Depends(_counts)]


@router.get("/level-counts")
@router.get("/counts")
def read_counts(counts: StudyCounts) -> Counts | PickOneCounts:
    """Of the answers that the study's selection keeps."""
    return counts


@router.get("/level-counts.{format}", response_class=Response)
@router.get("/counts.{format}", response_class=Response)
def download_counts(study: VisibleStudy, counts: StudyCounts, format: Literal["csv", "xlsx"]) -> Response:
    """The CSV holds the workbook's first table."""
    return download_table(count_sheets(counts), f"{study.name} counts.{format}")


@router.get("/selection")
def read_selection(study: VisibleStudy) -> Selection:
    return selection_of(study)


@router.post("/selection/preview")
def preview(session: Db, study: VisibleStudy, selection: Selection) -> SelectionPreview:
    """What `PUT /selection` would do. Nothing is saved."""
    return preview_selection(load_answers(session, study.id), _with_rule_policy(selection, study))


@router.put("/selection")
def save_selection(session: Db, study: VisibleStudy, selection: Selection) -> Selection:
    """For the counts and for new fits. No answer is deleted. Without `rule_breaks`, the current policy stays."""
    selection = _with_rule_policy(selection, study)
    select(load_answers(session, study.id), selection)
    study.selection = selection.model_dump()
    return selection


def _with_rule_policy(selection: Selection, study: VisibleStudy) -> Selection:
    return selection.model_copy(update={"rule_breaks": selection.rule_breaks or selection_of(study).rule_breaks})
