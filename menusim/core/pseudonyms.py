"""What stands in for an id that is itself personal, such as an email address or a phone number.

A plain hash would not do: there are so few phone numbers that anyone can hash them all.
"""

import hashlib
import hmac
import os
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from menusim.core.errors import InputError
from menusim.core.names import respelled

SECRET_VARIABLE = "MENUSIM_ID_SECRET"
PSEUDONYM = re.compile(r"anon-[0-9a-f]{20}")
# What older databases, fits and converted files hold. It is the first step of a pseudonym, so it can be made one.
PLAIN_HASH = re.compile(r"anon-[0-9a-f]{16}\b")


def new_secret() -> str:
    return secrets.token_hex(32)


def pseudonym(text: str, secret: str | None = None) -> str:
    """The same wherever the secret is, so that repeated respondents are found. By default it is this computer's."""
    if not text or PSEUDONYM.match(text):
        return text
    if plain := PLAIN_HASH.match(text):
        hashed, ending = plain[0], text[plain.end() :]
    else:
        hashed, ending = f"anon-{hashlib.sha256(text.casefold().encode()).hexdigest()[:16]}", ""
    key = secret or os.environ.get(SECRET_VARIABLE) or _secret_in(Path.home() / ".menusim")
    return f"anon-{hmac.digest(key.encode(), hashed.encode(), 'sha256').hex()[:20]}{ending}"


def is_hashed(text: str) -> bool:
    return bool(PSEUDONYM.match(text) or PLAIN_HASH.match(text))


def matched_ids(ids: Sequence[str], known: Sequence[str], secret: str | None = None) -> tuple[str, ...]:
    """Distinct ids as `known` has them, whether either side holds them as written or hashed."""
    if any(map(is_hashed, (*ids, *known))):
        hashed = partial(pseudonym, secret=secret)
        spellings = {hashed(each): each for each in known}
        ids = [spellings.get(hashed(each), each) for each in ids]
    return respelled(ids, known)


@cache
def _secret_in(folder: Path) -> str:
    file = folder / "id-secret"
    try:
        if not file.exists():
            folder.mkdir(mode=0o700, exist_ok=True)
            # A link makes the file appear whole, and of two programs that start at once, only one makes it.
            with TemporaryDirectory(dir=folder) as scratch, suppress(FileExistsError):
                (draft := Path(scratch, file.name)).write_text(new_secret(), "ascii")
                file.hardlink_to(draft)
        return file.read_text("ascii").strip()
    except OSError as error:
        problem = f"Personal ids are hashed with a secret, which cannot be kept in {file}."
        raise InputError(f"{problem} Set {SECRET_VARIABLE} to a long random text.") from error
