from pathlib import PurePath
from typing import Literal

from fastapi import APIRouter, Depends, Request, Response
from sqlalchemy import select

from app.accounts.access import require_admin
from app.imports.api import ImportInPath
from app.imports.importing import Preview, unconfirmed_imports
from app.imports.tables import UploadRow
from app.studies.formats import DEFAULT_CURRENCY, DEFAULT_LOCALE, LOCALE_OPTIONS, NUMBER_FORMATS
from app.studies.tables import StudyRow
from app.web.dependencies import Db
from app.web.rendering import download, redirect, render
from menusim.studies.demo import demo_study
from menusim.writing.studies import menu_sheet, responses_sheet
from menusim.writing.tables import csv_bytes

router = APIRouter(prefix="/imports", dependencies=[Depends(require_admin)])
EXAMPLE_RESPONDENTS = 60


@router.get("/new")
def upload_page(request: Request, session: Db) -> Response:
    return render(request, "imports/upload.html", unconfirmed=session.scalars(unconfirmed_imports().limit(10)).all())


@router.get("/examples/{name}.csv")
def example_file(name: Literal["menu", "responses", "responses-long"]) -> Response:
    study = demo_study(EXAMPLE_RESPONDENTS)
    sheet = menu_sheet(study.menu) if name == "menu" else responses_sheet(study, long=name == "responses-long")
    return download(csv_bytes(sheet), f"simulated-cafe-{name}.csv")


@router.get("/{import_id}")
def preview_page(request: Request, session: Db, row: ImportInPath) -> Response:
    if row.study_id:
        return redirect(f"/studies/{row.study_id}")
    files = {upload.role: upload.name for upload in session.scalars(select(UploadRow).filter_by(import_id=row.id))}
    # A team's studies are mostly in one market.
    latest = session.scalar(select(StudyRow).filter_by(simulated=False).order_by(StudyRow.id.desc()).limit(1))
    locale = latest.locale if latest else DEFAULT_LOCALE
    return render(
        request,
        "imports/preview.html",
        import_id=row.id,
        preview=Preview.model_validate(row.preview),
        files=files,
        name=PurePath(files["responses"]).stem,
        currency=latest.currency if latest else DEFAULT_CURRENCY,
        locale=locale,
        locales=LOCALE_OPTIONS,
        numbers=NUMBER_FORMATS[locale],
    )
