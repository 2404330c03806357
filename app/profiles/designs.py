"""Trying a pick-one design before it is fielded."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from app.designs.store import VisibleDesign, load_design, spec_of
from app.designs.tables import DesignRow
from app.web.rendering import download_table
from menusim.design.designs import ProfileDesign
from menusim.design.priors import build_prior
from menusim.design.spec import ProfileSpec
from menusim.profiles.from_design import MAX_SIMULATED, simulated_answers

router = APIRouter(tags=["pick-one studies"])


def profile_design(row: DesignRow) -> ProfileDesign:
    if not isinstance(design := load_design(row), ProfileDesign):
        raise HTTPException(409, "This needs the design of a pick-one study, and this is that of a menu.")
    return design


@router.get("/designs/{design_id}/simulated-answers.csv", response_class=Response)
def download_simulated_answers(
    row: VisibleDesign,
    respondents: Annotated[int, Query(ge=2, le=MAX_SIMULATED)] = 300,
    seed: Annotated[int, Query(ge=0, lt=2**32)] = 0,
) -> Response:
    """Answers of people whose utilities spread around the mean of the design's prior. Import them with `design_id`."""
    design, spec = profile_design(row), spec_of(row)
    prior = build_prior(spec.prior if isinstance(spec, ProfileSpec) else None, design.coding)
    return download_table([simulated_answers(design, prior, respondents, seed)], f"{row.name} simulated answers.csv")
