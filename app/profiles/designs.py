"""Trying a pick-one design before it is fielded."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.designs.rows import DesignRow
from app.designs.store import VisibleDesign, load_design, spec_of
from app.web.rendering import download_table
from menusim.design.designs import ProfileDesign
from menusim.importing.from_design import MAX_SIMULATED, pick_one, simulated_answers

router = APIRouter(tags=["pick-one studies"])


def profile_design(row: DesignRow) -> ProfileDesign:
    return pick_one(load_design(row))


@router.get("/designs/{design_id}/simulated-answers.csv", response_class=Response)
def download_simulated_answers(
    row: VisibleDesign,
    respondents: Annotated[int, Query(ge=2, le=MAX_SIMULATED)] = 300,
    seed: Annotated[int, Query(ge=0, lt=2**32)] = 0,
) -> Response:
    """Answers of people whose utilities spread around the mean of the design's prior. Import them with `design_id`."""
    answers = simulated_answers(load_design(row), spec_of(row), respondents, seed)
    return download_table([answers], f"{row.name} simulated answers.csv")
