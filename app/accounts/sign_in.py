"""The pages that a visitor can reach before signing in."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from pydantic import BaseModel, ValidationError
from sqlalchemy.orm import Session

from app.accounts.access import SESSION_COOKIE, Visitor
from app.accounts.passwords import MIN_PASSWORD_LENGTH, NewPassword, authenticate, set_password
from app.accounts.rows import User
from app.accounts.tokens import find_token, issue_token, spend_token, token_user
from app.accounts.users import NewUser, TypedEmail, create_user, has_admin
from app.audit.log import act_as, audit
from app.database import settings_of
from app.validation_errors import problems_of
from app.web.dependencies import Db
from app.web.rendering import redirect, render

router = APIRouter()

SPENT_LINK = "This link has been used or has expired. Sign in, or ask an admin for a new link."

Text = Annotated[str, Form()]


class _ChosenPassword(BaseModel):
    password: NewPassword


def client_address(request: Request) -> str:
    return request.client.host if request.client else ""


def start_session(request: Request, session: Session, user: User, response: Response) -> Response:
    settings = settings_of(session)
    lifetime = timedelta(days=settings.session_days)
    response.set_cookie(
        SESSION_COOKIE,
        issue_token(session, "session", user, lifetime)[1],
        max_age=int(lifetime.total_seconds()),
        httponly=True,
        samesite="lax",
        secure=(settings.public_url or str(request.url)).startswith("https:"),
    )
    return response


def _local(path: str) -> str:
    return path if path.startswith("/") and not path.startswith("//") else "/"


@router.get("/sign-in")
def sign_in_page(request: Request, session: Db, user: Visitor, next: str = "/") -> Response:
    if user:
        return redirect(_local(next))
    return render(request, "accounts/sign_in.html", next=next, needs_setup=not has_admin(session))


@router.post("/sign-in")
def sign_in(
    request: Request, session: Db, email: Annotated[TypedEmail, Form()] = "", password: Text = "", next: Text = "/"
) -> Response:
    user = authenticate(session, email, password, client_address(request))
    if user is None:
        error = "The email address or password is wrong."
        return render(request, "accounts/sign_in.html", 422, next=next, email=email, error=error)
    return start_session(request, session, user, redirect(_local(next)))


@router.post("/sign-out")
def sign_out(request: Request, session: Db) -> Response:
    spend_token(session, "session", request.cookies.get(SESSION_COOKIE, ""))
    response = redirect("/sign-in")
    response.delete_cookie(SESSION_COOKIE)
    return response


def _password_page(request: Request, invalid: ValidationError | None = None, **context: object) -> Response:
    errors = {problem.field: problem.message for problem in problems_of(invalid.errors())} if invalid else {}
    status = 422 if invalid else 200
    return render(request, "accounts/password.html", status, errors=errors, shortest=MIN_PASSWORD_LENGTH, **context)


def _sign_in_with_new_password(request: Request, session: Session, user: User, password: str) -> Response:
    set_password(session, user, password)
    act_as(session, user)
    audit(session, "password.set", detail="Through a one-time link")
    return start_session(request, session, user, redirect("/"))


@router.get("/setup/{secret}")
def setup_page(request: Request, session: Db, secret: str) -> Response:
    if has_admin(session) or not find_token(session, "setup", secret):
        raise HTTPException(404, SPENT_LINK)
    return _password_page(request)


@router.post("/setup/{secret}")
def set_up(
    request: Request, session: Db, secret: str, email: Text = "", name: Text = "", password: Text = ""
) -> Response:
    try:
        new = NewUser(email=email, name=name.strip() or None, role="admin")
        _ChosenPassword(password=password)
    except ValidationError as invalid:
        return _password_page(request, invalid, email=email, name=name)
    if not spend_token(session, "setup", secret) or has_admin(session):
        raise HTTPException(404, SPENT_LINK)
    return _sign_in_with_new_password(request, session, create_user(session, new), password)


def _owner_of_link(session: Session, secret: str) -> User:
    owner = token_user(session, "password", secret)
    if owner is None:
        raise HTTPException(404, SPENT_LINK)
    return owner


@router.get("/password/{secret}")
def password_page(request: Request, session: Db, secret: str) -> Response:
    return _password_page(request, owner=_owner_of_link(session, secret))


@router.post("/password/{secret}")
def choose_password(request: Request, session: Db, secret: str, password: Text = "") -> Response:
    owner = _owner_of_link(session, secret)
    try:
        _ChosenPassword(password=password)
    except ValidationError as invalid:
        return _password_page(request, invalid, owner=owner)
    if not spend_token(session, "password", secret):
        raise HTTPException(404, SPENT_LINK)
    return _sign_in_with_new_password(request, session, owner, password)
