from typing import Literal

from fastapi import APIRouter, Depends, Request, Response

from app.accounts.access import require_analyst
from app.designs.rows import DesignRow
from app.designs.store import VisibleDesign, all_designs, evaluation_of
from app.web.dependencies import Db, Id
from app.web.pagination import Paging
from app.web.rendering import render
from menusim.design.writing import LAYOUTS

router = APIRouter(dependencies=[Depends(require_analyst)])

MOST_TO_COMPARE_WITH = 50


@router.get("/designs")
def designs_page(request: Request, session: Db, paging: Paging) -> Response:
    return render(request, "designs/list.html", designs=paging.of(session, all_designs(), lambda row: row))


@router.get("/designs/new")
def new_design_page(
    request: Request, kind: Literal["profiles", "menu"] = "profiles", copy: Id | None = None, fit: Id | None = None
) -> Response:
    """The form starts from another design's spec, or from a fit's attributes and results."""
    source = f"/api/v1/designs/{copy}/spec" if copy else f"/api/v1/fits/{fit}/design-spec" if fit else None
    return render(request, f"designs/new_{kind}.html", source=source)


@router.get("/designs/{design_id}")
def design_page(request: Request, session: Db, design: VisibleDesign) -> Response:
    like = all_designs().where(DesignRow.kind == design.kind, DesignRow.id != design.id, DesignRow.arrays.is_not(None))
    return render(
        request,
        "designs/design.html",
        design=design,
        evaluation=evaluation_of(design) if design.is_done else None,
        layouts=LAYOUTS[design.kind],
        others=[(row.id, row.name) for row in session.scalars(like.limit(MOST_TO_COMPARE_WITH))],
    )
