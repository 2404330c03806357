from fastapi import APIRouter, Request, Response

from app.accounts.access import Admin, CurrentUser
from app.accounts.api import all_users, api_tokens
from app.accounts.passwords import MIN_PASSWORD_LENGTH
from app.accounts.users import LINK_LIFETIME, study_labels
from app.web.dependencies import Db
from app.web.pagination import Paging
from app.web.rendering import render

router = APIRouter()


@router.get("/users")
def users_page(request: Request, session: Db, _: Admin, paging: Paging) -> Response:
    return render(
        request,
        "accounts/users.html",
        users=paging.of(session, all_users(), lambda user: user),
        study_names=study_labels(session),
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
