from fastapi import APIRouter, Request, Response

from app.accounts.access import Admin, CurrentUser, visible_studies
from app.accounts.api import all_users, api_tokens
from app.accounts.passwords import MIN_PASSWORD_LENGTH
from app.accounts.users import LINK_LIFETIME
from app.studies.rows import StudyRow
from app.web.dependencies import Db
from app.web.pagination import Paging
from app.web.rendering import render

router = APIRouter()


@router.get("/users")
def users_page(request: Request, session: Db, admin: Admin, paging: Paging) -> Response:
    names = visible_studies(admin).with_only_columns(StudyRow.id, StudyRow.name).order_by(StudyRow.name)
    return render(
        request,
        "accounts/users.html",
        users=paging.of(session, all_users(), lambda user: user),
        study_names={study.id: study.name for study in session.execute(names)},
        link_days=LINK_LIFETIME.days,
    )


@router.get("/account")
def account_page(request: Request, session: Db, user: CurrentUser, changed: bool = False) -> Response:
    return render(
        request,
        "accounts/account.html",
        tokens=session.scalars(api_tokens(user)).all(),
        shortest=MIN_PASSWORD_LENGTH,
        flash="Your password is changed, and other browsers are signed out." if changed else None,
    )
