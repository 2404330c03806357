from datetime import datetime

from fastapi import APIRouter
from pydantic import Field

from app.accounts.access import Admin
from app.audit.log import audit_entries
from app.web.dependencies import Db, Id, View
from app.web.pagination import Page, Paging

router = APIRouter(tags=["audit"])


class AuditView(View):
    id: int
    created_at: datetime
    actor: str = Field(description="A user's email address, or 'system' for the server's own commands")
    action: str
    study_id: int | None
    study_name: str | None
    detail: str
    request_id: str | None


@router.get("/audit")
def list_audit_entries(session: Db, _: Admin, paging: Paging, study_id: Id | None = None) -> Page[AuditView]:
    """Uploads, publishing, sharing, deletion and changes to access, newest first."""
    return paging.of(session, audit_entries(study_id), AuditView.model_validate)
