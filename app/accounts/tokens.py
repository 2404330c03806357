"""Random secrets that stand for a user or a one-time link."""

import hashlib
import secrets
from datetime import timedelta

from sqlalchemy import bindparam, delete, or_, select
from sqlalchemy.orm import Session

from app.accounts.rows import Token, TokenKind, User
from app.audit.log import audit
from app.database import now

_IS_VALID = (
    Token.kind == bindparam("kind"),
    Token.digest == bindparam("digest"),
    or_(Token.expires_at.is_(None), Token.expires_at > bindparam("now")),
)
# Built once: every request runs it, and building takes longer than running.
_OWNER = select(User).join(Token).where(*_IS_VALID)


def issue_token(
    session: Session, kind: TokenKind, user: User | None, lifetime: timedelta | None = None, name: str = ""
) -> tuple[Token, str]:
    """The row and its secret, which cannot be had again."""
    session.execute(delete(Token).where(Token.expires_at < now()))
    secret = f"msim_{secrets.token_urlsafe(32)}"
    expires_at = now() + lifetime if lifetime else None
    token = Token(kind=kind, digest=digest_of(secret), user_id=user and user.id, name=name, expires_at=expires_at)
    session.add(token)
    session.flush()
    if user and kind == "api":
        audit(session, "token.created", detail=f"{name}, for {user.email}")
    return token, secret


def find_token(session: Session, kind: TokenKind, secret: str) -> Token | None:
    return session.scalar(select(Token).where(*_IS_VALID), _presented(kind, secret))


def token_user(session: Session, kind: TokenKind, secret: str) -> User | None:
    return session.scalar(_OWNER, _presented(kind, secret))


def spend_token(session: Session, kind: TokenKind, secret: str) -> bool:
    """Whether the secret was valid. Of two requests that race, one alone gets True."""
    return session.scalar(delete(Token).where(*_IS_VALID).returning(Token.id), _presented(kind, secret)) is not None


def _presented(kind: TokenKind, secret: str) -> dict[str, object]:
    return {"kind": kind, "digest": digest_of(secret), "now": now()}


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
