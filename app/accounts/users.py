"""Adding and changing users. Nobody chooses another's password: each user sets theirs through a one-time link."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, StringConstraints
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts.rows import Grant, Role, SignInAttempt, Token, User
from app.accounts.tokens import issue_token
from app.audit.log import audit
from app.studies.rows import StudyRow
from app.web.dependencies import Body, Id, Name
from menusim.core.errors import InputError, Problem

LINK_LIFETIME = timedelta(days=7)

TypedEmail = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=254)]


def _check_email(email: str) -> str:
    name, _, domain = email.partition("@")
    if not (name and domain and email.isprintable()) or "@" in domain or " " in email:
        raise ValueError("Give an email address, such as name@example.com.")
    return email


Email = Annotated[TypedEmail, AfterValidator(_check_email)]


class NewUser(Body):
    email: Email
    name: Name | None = None
    role: Role = "viewer"
    study_ids: tuple[Id, ...] = ()


class UserChanges(Body):
    name: Name | None = None
    role: Role | None = None
    study_ids: tuple[Id, ...] | None = None


def create_user(session: Session, new: NewUser) -> User:
    if session.scalar(select(User.id).where(User.email == new.email)):
        raise InputError(Problem(f"{new.email} already has an account.", field="email"))
    user = User(email=new.email, name=new.name or new.email.partition("@")[0], role=new.role)
    _grant(session, user, new.study_ids)
    session.add(user)
    session.flush()
    audit(session, "user.added", detail=_access(user))
    return user


def change_user(session: Session, admin: User, user: User, changes: UserChanges) -> None:
    if user.id == admin.id and changes.role not in (None, "admin"):
        raise InputError(Problem("You cannot lower your own role. Ask another admin.", field="role"))
    user.name = changes.name or user.name
    user.role = changes.role or user.role
    if changes.study_ids is not None:
        _grant(session, user, changes.study_ids)
    audit(session, "user.changed", detail=_access(user))


def delete_user(session: Session, admin: User, user: User) -> None:
    if user.id == admin.id:
        raise InputError("You cannot delete your own account. Ask another admin.")
    session.delete(user)
    audit(session, "user.deleted", detail=user.email)


def user_by_email(session: Session, email: str) -> User:
    user = session.scalar(select(User).where(User.email == email.strip().lower()))
    if user is None:
        raise InputError(f"No user has the address {email}. Add one with 'menusim add-user'.")
    return user


def reset_password(session: Session, user: User) -> str:
    """Takes away the user's password, sessions and API tokens. Returns the path of the link that sets a new one."""
    if user.has_password:
        audit(session, "password.reset", detail=user.email)
    user.password_hash = None
    session.execute(delete(Token).where(Token.user_id == user.id))
    session.execute(delete(SignInAttempt).where(SignInAttempt.email == user.email))
    return f"/password/{issue_token(session, 'password', user, LINK_LIFETIME)[1]}"


def has_admin(session: Session) -> bool:
    return session.scalar(select(User.id).where(User.role == "admin").limit(1)) is not None


def setup_link(session: Session) -> str | None:
    """The path of the link that creates the first admin, for as long as there is none."""
    return None if has_admin(session) else f"/setup/{issue_token(session, 'setup', None, LINK_LIFETIME)[1]}"


def _access(user: User) -> str:
    studies = "all" if user.is_analyst else ", ".join(map(str, user.study_ids)) or "none"
    return f"{user.email}: {user.role}, studies: {studies}"


def _grant(session: Session, user: User, study_ids: Sequence[int]) -> None:
    wanted = set(study_ids)
    if unknown := wanted - set(session.scalars(select(StudyRow.id))):
        raise InputError(Problem(f"There is no study {min(unknown)}.", field="study_ids"))
    kept = {grant.study_id: grant for grant in user.grants}
    user.grants = [kept.get(study_id) or Grant(study_id=study_id) for study_id in wanted]
