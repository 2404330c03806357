"""Who is asking, and what they may see."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.accounts.rows import Grant, User
from app.accounts.tokens import token_user
from app.audit.log import act_as
from app.studies.rows import StudyRow
from app.web.dependencies import Db, Id, found

SESSION_COOKIE = "menusim_session"
NOT_SIGNED_IN = "Sign in, or send a valid API token."
ASK_FOR_TOKEN = {"WWW-Authenticate": "Bearer"}

read_bearer = HTTPBearer(auto_error=False, description="An API token from the account page or 'menusim token'")


def identify(
    request: Request, session: Db, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(read_bearer)]
) -> User | None:
    if bearer:
        user = token_user(session, "api", bearer.credentials)
    else:
        cookie = request.cookies.get(SESSION_COOKIE)
        user = token_user(session, "session", cookie) if cookie else None
    # A copy, since the error page and the log read it after a rollback has emptied the row.
    request.state.user = user and User(id=user.id, email=user.email, name=user.name, role=user.role)
    act_as(session, user)
    return user


async def sender_of(request: Request) -> User | None:
    """For checks that come before the request's own transaction."""

    def look_up(bearer: HTTPAuthorizationCredentials | None) -> User | None:
        with request.app.state.database.begin() as session:
            return identify(request, session, bearer)

    return await run_in_threadpool(look_up, await read_bearer(request))


Visitor = Annotated[User | None, Depends(identify)]


async def require_user(user: Visitor) -> User:
    if user is None:
        raise HTTPException(401, NOT_SIGNED_IN, ASK_FOR_TOKEN)
    return user


CurrentUser = Annotated[User, Depends(require_user)]


async def require_analyst(user: CurrentUser) -> User:
    if not user.is_analyst:
        raise HTTPException(403, "This needs the analyst or admin role.")
    return user


async def require_admin(user: CurrentUser) -> User:
    if not user.is_admin:
        raise HTTPException(403, "This needs the admin role.")
    return user


Analyst = Annotated[User, Depends(require_analyst)]
Admin = Annotated[User, Depends(require_admin)]


def visible_studies(user: User) -> Select[StudyRow]:
    """Every read of a study starts here. Analysts see all studies, and viewers those granted to them."""
    query = select(StudyRow)
    return query if user.is_analyst else query.join(Grant).where(Grant.user_id == user.id)


def get_study(session: Session, user: User, study_id: int) -> StudyRow:
    return found(session.scalar(visible_studies(user).where(StudyRow.id == study_id)), "study")


def _study_in_path(session: Db, user: CurrentUser, study_id: Id) -> StudyRow:
    return get_study(session, user, study_id)


VisibleStudy = Annotated[StudyRow, Depends(_study_in_path)]
