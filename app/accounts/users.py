"""Adding and changing users. Nobody chooses another's password: each user sets theirs through a one-time link."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from fastapi import HTTPException
from pydantic import AfterValidator, Field, StringConstraints
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.accounts.rows import Grant, Role, SignInAttempt, Token, User
from app.accounts.tokens import issue_token
from app.audit.log import audit
from app.scenarios.rows import ShareLink
from app.studies.rows import StudyRow
from app.web.dependencies import Body, Id, Name, found
from app.web.rendering import moment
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
    version: Id | None = Field(
        None, description="As you last read it. If the user has changed since, the answer is 409"
    )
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
    audit(session, "user.added", detail=f"{user.email}: {_access(session, user)}")
    return user


def change_user(session: Session, admin: User, user: User, changes: UserChanges) -> None:
    if user.id == admin.id and changes.role not in (None, "admin"):
        raise InputError(Problem("You cannot lower your own role. Ask another admin.", field="role"))
    _lock_admins(session, admin)
    this = update(User).filter_by(id=user.id).values(version=User.version + 1)
    version = found(session.scalar(this.returning(User.version)), "user")
    if changes.version not in (None, version - 1):
        raise HTTPException(409, f"Someone has changed {user.email} since you last looked. Reload, and try again.")
    session.refresh(user)
    before = f"{user.name}, {_access(session, user)}"
    user.name = changes.name or user.name
    user.role = changes.role or user.role
    if changes.study_ids is not None:
        _grant(session, user, changes.study_ids)
    if not user.is_admin:
        _withdraw_password_links(session, user)
    if not user.is_analyst:
        _revoke_links_beyond_grants(session, user)
    if (after := f"{user.name}, {_access(session, user)}") != before:
        audit(session, "user.changed", detail=f"{user.email}: {after}. Before: {before}")


def delete_user(session: Session, admin: User, user: User) -> None:
    if user.id == admin.id:
        raise InputError("You cannot delete your own account. Ask another admin.")
    _lock_admins(session, admin)
    _withdraw_password_links(session, user)
    session.delete(user)
    audit(session, "user.deleted", detail=user.email)


def user_by_email(session: Session, email: str) -> User:
    user = session.scalar(select(User).where(User.email == email.strip().lower()))
    if user is None:
        raise InputError(f"No user has the address {email}. Add one with 'menusim add-user'.")
    return user


def password_link(session: Session, user: User, admin: User | None = None) -> str:
    """The path at which the user sets a password. It stops when `admin`, who passes it on, stops being one."""
    token, secret = issue_token(session, "password", user, LINK_LIFETIME)
    token.issuer_id = admin.id if admin else None
    return f"/password/{secret}"


def reset_password(session: Session, user: User, admin: User | None = None) -> str:
    """Takes away the user's password, sessions and API tokens. Returns the path of the link that sets a new one."""
    audit(session, "password.reset", detail=user.email)
    user.password_hash = None
    session.execute(delete(Token).where(Token.user_id == user.id))
    session.execute(delete(SignInAttempt).where(SignInAttempt.email == user.email))
    _withdraw_password_links(session, user)
    return password_link(session, user, admin)


def has_admin(session: Session) -> bool:
    return session.scalar(select(User.id).where(User.role == "admin").limit(1)) is not None


def setup_link(session: Session) -> str | None:
    """The path of the link that creates the first admin, for as long as there is none."""
    return None if has_admin(session) else f"/setup/{issue_token(session, 'setup', None, LINK_LIFETIME)[1]}"


def study_labels(session: Session) -> dict[int, str]:
    """By id, in the order of the names. Studies with the same name, such as a copy and its original, are told apart."""
    studies = session.execute(select(StudyRow.id, StudyRow.name, StudyRow.created_at).order_by("name", "id")).all()
    uses = Counter(name for _, name, _ in studies)
    return {
        study_id: name if uses[name] == 1 else f"{name} (study {study_id}, added {moment(added)})"
        for study_id, name, added in studies
    }


def _access(session: Session, user: User) -> str:
    if user.is_analyst:
        return user.role
    granted = [f"“{label}”" for study_id, label in study_labels(session).items() if study_id in user.study_ids]
    return f"viewer of {', '.join(granted) or 'no study'}"


def _lock_admins(session: Session, admin: User) -> None:
    """Of two admins who remove each other at once, the second is refused. An update locks rows in both databases."""
    admins = select(User.id).filter_by(role="admin").order_by(User.id).with_for_update(key_share=True)
    locking = update(User).where(User.id.in_(admins)).values(role="admin").returning(User.id)
    if admin.id not in session.scalars(locking).all():
        raise HTTPException(403, "You are no longer an admin.")


def _withdraw_password_links(session: Session, issuer: User) -> None:
    for email in session.scalars(select(User.email).join(Token).where(Token.issuer_id == issuer.id)).all():
        audit(session, "invitation.withdrawn", detail=f"For {email}, made by {issuer.email}")
    session.execute(delete(Token).filter_by(issuer_id=issuer.id))


def _revoke_links_beyond_grants(session: Session, viewer: User) -> None:
    beyond = select(ShareLink).where(ShareLink.user_id == viewer.id, ShareLink.study_id.not_in(viewer.study_ids))
    for link in session.scalars(beyond).all():
        session.delete(link)
        audit(session, "link.revoked", link.study_id, f"{link.name}, as {viewer.email} lost access to the study")


def _grant(session: Session, user: User, study_ids: Sequence[int]) -> None:
    wanted = set(study_ids)
    if unknown := wanted - set(session.scalars(select(StudyRow.id))):
        raise InputError(Problem(f"There is no study {min(unknown)}.", field="study_ids"))
    kept = {grant.study_id: grant for grant in user.grants}
    user.grants = [kept.get(study_id) or Grant(study_id=study_id) for study_id in wanted]
