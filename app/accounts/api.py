from datetime import datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import Field
from sqlalchemy import Select, select
from sqlalchemy.orm import selectinload

from app.accounts import users
from app.accounts.access import SESSION_COOKIE, Admin, CurrentUser
from app.accounts.passwords import NewPassword, authenticate, set_password
from app.accounts.rows import Role, Token, User
from app.accounts.sign_in import client_address, start_session
from app.accounts.tokens import issue_token
from app.audit.log import audit
from app.web.dependencies import Body, Db, Id, Name, View, found
from app.web.pagination import Page, Paging
from app.web.rendering import absolute_url
from menusim.core.errors import InputError, Problem

router = APIRouter(tags=["users"])


class UserView(View):
    id: int
    email: str
    name: str
    role: Role
    study_ids: list[int] = Field(description="The studies that the user sees while their role is viewer")
    has_password: bool
    version: int
    created_at: datetime


class Invitation(UserView):
    link: str = Field(description="A one-time link at which the user sets their password")


class PasswordChange(Body):
    current_password: Annotated[str, Field(max_length=200)]
    new_password: NewPassword


class NewToken(Body):
    name: Name
    days: int | None = Field(None, ge=1, le=3650, description="Empty: it works until it is revoked")


class TokenView(View):
    id: int
    name: str
    created_at: datetime
    expires_at: datetime | None


class IssuedToken(TokenView):
    token: str = Field(description="The secret. It cannot be read again")


def all_users() -> Select[User]:
    return select(User).options(selectinload(User.grants)).order_by(User.email)


def api_tokens(user: User) -> Select[Token]:
    return select(Token).where(Token.user_id == user.id, Token.kind == "api").order_by(Token.id)


def _invitation(request: Request, user: User, path: str) -> Invitation:
    return Invitation(**dict(UserView.model_validate(user)), link=absolute_url(request, path))


@router.get("/users")
def list_users(session: Db, _: Admin, paging: Paging) -> Page[UserView]:
    return paging.of(session, all_users(), UserView.model_validate)


@router.post("/users", status_code=201)
def add_user(request: Request, session: Db, admin: Admin, new: users.NewUser) -> Invitation:
    user = users.create_user(session, new)
    return _invitation(request, user, users.password_link(session, user, admin))


@router.get("/users/{user_id}")
def read_user(session: Db, _: Admin, user_id: Id) -> UserView:
    return UserView.model_validate(found(session.get(User, user_id), "user"))


@router.patch("/users/{user_id}")
def change_user(session: Db, admin: Admin, user_id: Id, changes: users.UserChanges) -> UserView:
    """Fields that are left out stay as they are. `study_ids` replaces the user's grants."""
    user = found(session.get(User, user_id), "user")
    users.change_user(session, admin, user, changes)
    return UserView.model_validate(user)


@router.delete("/users/{user_id}", status_code=204)
def delete_user(session: Db, admin: Admin, user_id: Id) -> None:
    users.delete_user(session, admin, found(session.get(User, user_id), "user"))


@router.post("/users/{user_id}/password-reset")
def reset_password(request: Request, session: Db, admin: Admin, user_id: Id) -> Invitation:
    """Takes away the user's password, sessions and API tokens."""
    if user_id == admin.id:
        raise InputError("Change your own password on your account page.")
    user = found(session.get(User, user_id), "user")
    return _invitation(request, user, users.reset_password(session, user, admin))


@router.get("/me")
def read_me(user: CurrentUser) -> UserView:
    return UserView.model_validate(user)


@router.put("/me/password", status_code=204)
def change_password(request: Request, session: Db, user: CurrentUser, change: PasswordChange) -> Response:
    """Signs out every other browser. API tokens keep working."""
    if not authenticate(session, user.email, change.current_password, client_address(request)):
        raise InputError(Problem("This is not your current password.", field="current_password"))
    set_password(session, user, change.new_password)
    audit(session, "password.changed")
    response = Response(status_code=204)
    return start_session(request, session, user, response) if SESSION_COOKIE in request.cookies else response


@router.get("/me/tokens")
def list_tokens(session: Db, user: CurrentUser, paging: Paging) -> Page[TokenView]:
    return paging.of(session, api_tokens(user), TokenView.model_validate)


@router.post("/me/tokens", status_code=201)
def create_token(session: Db, user: CurrentUser, new: NewToken) -> IssuedToken:
    """The token can do all that its user can."""
    token, secret = issue_token(session, "api", user, timedelta(days=new.days) if new.days else None, new.name)
    return IssuedToken(**dict(TokenView.model_validate(token)), token=secret)


@router.delete("/me/tokens/{token_id}", status_code=204)
def revoke_token(session: Db, user: CurrentUser, token_id: Id) -> None:
    session.delete(token := found(session.scalar(api_tokens(user).where(Token.id == token_id)), "token"))
    audit(session, "token.revoked", detail=token.name)
