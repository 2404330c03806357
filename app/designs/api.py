from datetime import datetime
from pathlib import PurePath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from app.accounts.access import Analyst, require_analyst
from app.designs import dry_runs, store
from app.designs.store import VisibleDesign
from app.jobs.api import JobView
from app.web.dependencies import Body, Db, Id, Name, View
from app.web.pagination import Page, Paging
from app.web.rendering import download_table
from app.web.uploads import uploaded_file
from menusim.core.errors import InputError
from menusim.design.evaluation import efficiency_against
from menusim.design.findings import USUAL_RESPONDENTS, Evaluation, Precision, SampleSize, Target
from menusim.design.generate import checked_plan
from menusim.design.parameters import parameter_names
from menusim.design.plan import Plan
from menusim.design.preview import DesignTask, tasks_of_version
from menusim.design.reading import design_from
from menusim.design.spec import DesignSpec
from menusim.design.spec_files import parse_spec, spec_data, spec_model
from menusim.design.writing import FileLayout, check_csv, design_sheets, labels_sheet
from menusim.models.menu_limits import within_limits

router = APIRouter(tags=["designs"], dependencies=[Depends(require_analyst)])

router.include_router(dry_runs.router)

USUAL_MENU_SIZES = {"tasks": 9, "versions": 100}


def _parsed(value: Any) -> DesignSpec:
    """By its own kind alone, since the errors of a union would speak of both."""
    if not isinstance(value, dict):
        raise ValueError("Give the spec as an object.")
    try:
        return spec_model(value).model_validate(value)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error


class Wanted(Body):
    spec: Annotated[DesignSpec, BeforeValidator(_parsed)]


class NewDesign(Wanted):
    name: Name = "Design"


class DesignChanges(Body):
    name: Name


class DesignView(View):
    id: int
    name: str
    kind: Literal["profiles", "menu"]
    uploaded: bool
    versions: int
    tasks: int = Field(description="In each version, apart from holdouts")
    job: JobView
    created_at: datetime


class Parameters(BaseModel):
    parameters: list[str] = Field(description="In the order that a prior's numbers take. For a menu, its items")


class Comparison(BaseModel):
    relative_efficiency: float = Field(description="At 0.8, this design needs 1 / 0.8 times the other's respondents")


def _spec_data(**files: UploadFile | None) -> dict[str, Any]:
    return spec_data(**{role: uploaded_file(file, role) if file else None for role, file in files.items()})


@router.post("/designs", status_code=202)
def start_design(session: Db, user: Analyst, new: NewDesign) -> DesignView:
    """Queues the search, or refuses a spec that no design can satisfy."""
    checked_plan(within_limits(new.spec))
    return DesignView.model_validate(store.queue_design(session, user, new.name, new.spec))


@router.post("/design-uploads", status_code=202)
def upload_design(
    session: Db,
    user: Analyst,
    design: UploadFile,
    spec: UploadFile | None = None,
    menu: UploadFile | None = None,
    discounts: UploadFile | None = None,
    name: Annotated[Name | None, Form()] = None,
) -> DesignView:
    """Stores a design that was made elsewhere, and queues its evaluation under the spec's prior and rules."""
    file = uploaded_file(design, "Design")
    read = design_from(file, _spec_data(spec=spec, menu=menu, discounts=discounts))
    name = name or PurePath(file.name).stem.strip() or "Design"
    return DesignView.model_validate(store.queue_design(session, user, name, read.spec, read))


@router.post("/design-specs/check")
def check_design_spec(wanted: Wanted) -> Parameters:
    """Refuses what `POST /designs` would, and starts nothing."""
    plan = checked_plan(within_limits(wanted.spec))
    return Parameters(parameters=parameter_names(plan.coding) if isinstance(plan, Plan) else list(plan.menu.names))


@router.post("/design-specs/read")
def read_design_spec_files(
    spec: UploadFile | None = None, menu: UploadFile | None = None, discounts: UploadFile | None = None
) -> DesignSpec:
    """A TOML or JSON spec, a menu file, or both, with any discounts file, as the spec that `POST /designs` takes."""
    if not (spec or menu):
        raise InputError("Choose a spec file or a menu file.")
    return parse_spec(({} if spec else USUAL_MENU_SIZES) | _spec_data(spec=spec, menu=menu, discounts=discounts))


@router.get("/designs")
def list_designs(session: Db, paging: Paging) -> Page[DesignView]:
    """Newest first."""
    return paging.of(session, store.all_designs(), DesignView.model_validate)


@router.get("/designs/{design_id}")
def read_stored_design(design: VisibleDesign) -> DesignView:
    return DesignView.model_validate(design)


@router.patch("/designs/{design_id}")
def rename_design(design: VisibleDesign, changes: DesignChanges) -> DesignView:
    design.name = changes.name
    return DesignView.model_validate(design)


@router.delete("/designs/{design_id}", status_code=204)
def delete_design(session: Db, design: VisibleDesign) -> None:
    store.delete_design(session, design)


@router.get("/designs/{design_id}/spec")
def read_design_spec(design: VisibleDesign) -> DesignSpec:
    """Saved as a .json file, it works with `menusim design`."""
    return store.spec_of(design)


@router.get("/designs/{design_id}/evaluation")
def read_design_evaluation(design: VisibleDesign) -> Evaluation:
    return store.evaluation_of(design)


@router.get("/designs/{design_id}/precision")
def read_design_precision(
    design: VisibleDesign, respondents: SampleSize = USUAL_RESPONDENTS, target: Target | None = None
) -> Precision:
    """Standard errors with so many respondents, and the respondents needed to bring all of them within the target."""
    return store.evaluation_of(design).precision(respondents, target)


@router.get("/designs/{design_id}/comparison")
def compare_designs(session: Db, design: VisibleDesign, against: Id) -> Comparison:
    """Under this design's prior, for equal numbers of respondents."""
    own, other = store.load_design(design), store.load_design(store.get_design(session, against))
    return Comparison(relative_efficiency=efficiency_against(own, other))


@router.get("/designs/{design_id}/tasks")
def read_design_tasks(design: VisibleDesign, version: Id = 1) -> list[DesignTask]:
    """One version's tasks, as a respondent meets them."""
    return tasks_of_version(store.load_design(design), version)


@router.get("/designs/{design_id}/file", response_class=Response)
def download_design(
    design: VisibleDesign, format: Literal["csv", "xlsx"] = "csv", layout: FileLayout = "standard"
) -> Response:
    """A workbook also has the level codes and the evaluation."""
    loaded = store.load_design(design)
    if format == "csv":
        check_csv(loaded, layout)
    sheets = design_sheets(loaded, layout, store.evaluation_of(design) if design.is_done else None)
    return download_table(sheets, f"{design.name}{'' if layout == 'standard' else f' ({layout})'}.{format}")


@router.get("/designs/{design_id}/labels.xlsx", response_class=Response)
def download_design_labels(design: VisibleDesign) -> Response:
    """The exact text or price behind each code."""
    return download_table([labels_sheet(store.load_design(design))], f"{design.name} labels.xlsx")
