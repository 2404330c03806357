from typing import Any, Literal

from fastapi import APIRouter, Depends, Request, Response
from sqlalchemy.orm import Session

from app.accounts.access import Analyst, require_analyst
from app.accounts.rows import User
from app.designs.rows import DesignRow
from app.designs.store import VisibleDesign, all_designs, evaluation_of, load_design, spec_of
from app.fieldwork.surveys import all_surveys
from app.fits.lookup import visible_fits
from app.fits.rows import FitRow
from app.studies.rows import StudyRow
from app.web.dependencies import Db, Id
from app.web.pagination import Paging
from app.web.rendering import render
from menusim.design.designs import MenuDesign
from menusim.design.spec import MenuPrior
from menusim.design.writing import formula_texts, layouts_of
from menusim.study.menu import Menu

router = APIRouter(dependencies=[Depends(require_analyst)])

MOST_LISTED = 50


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
def design_page(request: Request, session: Db, user: Analyst, design: VisibleDesign) -> Response:
    if not design.is_done:
        return render(request, "designs/design.html", design=design, evaluation=None)
    like = all_designs().where(DesignRow.kind == design.kind, DesignRow.id != design.id, DesignRow.arrays.is_not(None))
    loaded = load_design(design)
    return render(
        request,
        "designs/design.html",
        design=design,
        evaluation=evaluation_of(design),
        layouts={layout: formula_texts(loaded, layout) for layout in layouts_of(loaded)},
        surveys=session.scalars(all_surveys().filter_by(design_id=design.id).limit(MOST_LISTED)).all(),
        others=[(row.id, row.name) for row in session.scalars(like.limit(MOST_LISTED))],
        **(_for_dry_run(session, user, design, loaded.menu) if isinstance(loaded, MenuDesign) else {}),
    )


def _for_dry_run(session: Session, user: User, design: DesignRow, menu: Menu) -> dict[str, Any]:
    baskets = visible_fits(user).where(FitRow.job.has(state="done"), FitRow.spec["model"].as_string() == "basket")
    fits = session.execute(baskets.add_columns(StudyRow.name).join(StudyRow).limit(MOST_LISTED))
    return {
        "menu": menu,
        "prior": (spec_of(design).prior or MenuPrior()).model_dump(),
        "fits": [(fit.id, f"{study}: {fit.name}") for fit, study in fits],
    }
