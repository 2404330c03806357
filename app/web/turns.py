"""Requests take turns, so that a crowd cannot use up the database's connections, nor one caller the threads."""

from collections.abc import AsyncIterator, Hashable
from weakref import WeakValueDictionary

from anyio import Semaphore
from anyio.lowlevel import RunVar
from fastapi import Depends, Request

# Fewer than the 40 threads that run routes.
MAX_AT_ONCE = 24
MAX_AT_ONCE_OF_CALLER = 4
# More than these only fight over the interpreter's lock, and all end later.
MAX_WHAT_IFS_AT_ONCE = 2

# A semaphore belongs to one event loop, and is kept for as long as a request holds it or waits for it.
_semaphores: RunVar[WeakValueDictionary[Hashable, Semaphore]] = RunVar("semaphores")


def _turns(key: Hashable, count: int) -> Semaphore:
    if (kept := _semaphores.get(None)) is None:
        _semaphores.set(kept := WeakValueDictionary())
    return kept.setdefault(key, Semaphore(count))


async def take_turn(request: Request) -> AsyncIterator[None]:
    """A turn starts once the body has arrived and ends before the answer is sent, so a slow client holds none."""
    caller = request.headers.get("authorization") or request.headers.get("cookie", "")
    async with _turns(("caller", caller), MAX_AT_ONCE_OF_CALLER), _turns("everyone", MAX_AT_ONCE):
        yield


async def _take_what_if_turn() -> AsyncIterator[None]:
    async with _turns("what-ifs", MAX_WHAT_IFS_AT_ONCE):
        yield


# For the short forecasts that pages ask for at every change. They are answered in the order that they came.
IN_TURN = [Depends(_take_what_if_turn, scope="function")]
