"""Argon2 passwords, and the limit on guessing them."""

import unicodedata
from datetime import timedelta
from threading import Semaphore
from typing import Annotated

from fastapi import HTTPException
from pwdlib import PasswordHash
from pydantic import StringConstraints
from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from app.accounts.rows import SignInAttempt, Token, User
from app.database import now

MIN_PASSWORD_LENGTH = 10
THROTTLE_MINUTES = 15
# The tight limit is on the pair, so that a stranger cannot lock a user out with a few guesses.
MAX_FAILURES_OF_PAIR = 10
MAX_FAILURES_OF_EITHER = 100

NewPassword = Annotated[str, StringConstraints(min_length=MIN_PASSWORD_LENGTH, max_length=200)]

_argon2 = PasswordHash.recommended()
_hashing = Semaphore(2)  # Each hash takes 64 MB.


def set_password(session: Session, user: User, password: str) -> None:
    """Signs the user out of every browser."""
    with _hashing:
        user.password_hash = _argon2.hash(_normalised(password))
    session.execute(delete(Token).where(Token.user_id == user.id, Token.kind != "api"))


def authenticate(session: Session, email: str, password: str, address: str) -> User | None:
    """The user, if the password is theirs. Commits the attempt first, so that guesses sent together all count."""
    same_email, same_address = SignInAttempt.email == email, SignInAttempt.address == address
    session.execute(delete(SignInAttempt).where(SignInAttempt.created_at < now() - timedelta(minutes=THROTTLE_MINUTES)))
    session.add(attempt := SignInAttempt(email=email, address=address))
    session.commit()

    def count(*which: ColumnElement[bool]) -> int:
        return session.scalar(select(func.count()).select_from(SignInAttempt).where(*which)) or 0

    either = max(count(same_email), count(same_address))
    if count(same_email, same_address) > MAX_FAILURES_OF_PAIR or either > MAX_FAILURES_OF_EITHER:
        session.delete(attempt)
        session.commit()
        message = f"Too many wrong passwords. Wait {THROTTLE_MINUTES} minutes, then try again."
        raise HTTPException(429, message, {"Retry-After": str(THROTTLE_MINUTES * 60)})
    user = session.scalar(select(User).where(User.email == email))
    if not _matches(_normalised(password), user.password_hash if user else None):
        return None
    session.execute(delete(SignInAttempt).where(same_email, same_address))
    return user


def _matches(password: str, password_hash: str | None) -> bool:
    with _hashing:
        if password_hash is None:
            _argon2.hash(password)  # Takes as long as a check, so the time does not tell who has an account.
            return False
        return _argon2.verify(password, password_hash)


def _normalised(password: str) -> str:
    # Keyboards differ in how they compose accented letters.
    return unicodedata.normalize("NFKC", password)
