"""What load balancers and Prometheus ask."""

import secrets
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.security import HTTPAuthorizationCredentials
from prometheus_client import CONTENT_TYPE_LATEST

from app.accounts.access import ASK_FOR_TOKEN, Visitor, read_bearer
from app.database import settings_of
from app.monitoring.metrics import metrics_text
from app.monitoring.services import service_faults
from app.web.dependencies import Db

router = APIRouter(tags=["monitoring"])


@router.get("/healthz")
async def health() -> dict[str, str]:
    """Answers for as long as the web process runs."""
    return {"status": "ok"}


@router.get("/readyz", responses={503: {"description": "The database does not answer, or its disk is full"}})
def readiness(request: Request, response: Response) -> dict[str, Literal["ok", "down"]]:
    """The state of each service. Without Redis the simulator still works and jobs wait, so the app stays ready."""
    faults = service_faults(request.app.state.database)
    response.status_code = 503 if faults["database"] or faults.get("disk") else 200
    return {service: "down" if fault else "ok" for service, fault in faults.items()}


@router.get("/metrics", response_class=PlainTextResponse, responses={401: {"description": "Another token is needed"}})
def metrics(
    session: Db, user: Visitor, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(read_bearer)]
) -> Response:
    """For an admin, or for the token in MENUSIM_METRICS_TOKEN, which opens nothing else."""
    token = settings_of(session).metrics_token
    has_token = token and bearer and secrets.compare_digest(token.encode(), bearer.credentials.encode())
    if has_token or (user and user.is_admin):
        return Response(metrics_text(session), media_type=CONTENT_TYPE_LATEST)
    return PlainTextResponse("Send an admin's API token, or the metrics token.\n", 401, ASK_FOR_TOKEN)
