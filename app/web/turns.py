"""Requests take turns, so that a crowd cannot use up the database's connections, nor one caller the threads."""

from collections.abc import AsyncIterator
from weakref import WeakValueDictionary

from anyio import Semaphore
from anyio.lowlevel import RunVar
from fastapi import Request

# Fewer than the 40 threads that run routes.
MAX_AT_ONCE = 24
MAX_AT_ONCE_OF_CALLER = 4

# A semaphore belongs to one event loop, and is kept for as long as a request holds it or waits for it.
_semaphores: RunVar[WeakValueDictionary[str | None, Semaphore]] = RunVar("semaphores")


def _turns(caller: str | None, count: int) -> Semaphore:
    if (kept := _semaphores.get(None)) is None:
        _semaphores.set(kept := WeakValueDictionary())
    return kept.setdefault(caller, Semaphore(count))


async def take_turn(request: Request) -> AsyncIterator[None]:
    """A turn starts once the body has arrived and ends before the answer is sent, so a slow client holds none."""
    caller = request.headers.get("authorization") or request.headers.get("cookie", "")
    async with _turns(caller, MAX_AT_ONCE_OF_CALLER), _turns(None, MAX_AT_ONCE):
        yield
