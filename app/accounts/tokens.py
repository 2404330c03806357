"""Random secrets that stand for a user or a one-time link."""

import hashlib
import secrets
from datetime import timedelta

from sqlalchemy import ColumnElement, delete, or_, select
from sqlalchemy.orm import Session

from app.accounts.rows import Token, TokenKind, User
from app.audit.log import audit
from app.database import now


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
    return session.scalar(select(Token).where(*_matching(kind, secret)))


def token_user(session: Session, kind: TokenKind, secret: str) -> User | None:
    return session.scalar(select(User).join(Token).where(*_matching(kind, secret)))


def spend_token(session: Session, kind: TokenKind, secret: str) -> bool:
    """Whether the secret was valid. Of two requests that race, one alone gets True."""
    return session.scalar(delete(Token).where(*_matching(kind, secret)).returning(Token.id)) is not None


def _matching(kind: TokenKind, secret: str) -> list[ColumnElement[bool]]:
    unexpired = or_(Token.expires_at.is_(None), Token.expires_at > now())
    return [Token.kind == kind, Token.digest == digest_of(secret), unexpired]


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
