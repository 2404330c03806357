from fastapi import APIRouter, Request, Response

from app.accounts.access import Admin
from app.audit.log import audit_entries
from app.web.dependencies import Db
from app.web.pagination import Paging
from app.web.rendering import render

router = APIRouter()


@router.get("/audit")
def audit_page(request: Request, session: Db, _: Admin, paging: Paging) -> Response:
    return render(request, "audit/list.html", entries=paging.of(session, audit_entries(), lambda entry: entry))
