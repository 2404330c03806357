"""Requests take turns, so that a crowd cannot use up the database's connections, nor one user the threads."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import ExitStack, asynccontextmanager
from weakref import WeakValueDictionary

from anyio import Semaphore
from anyio.lowlevel import RunVar
from fastapi import Depends, Request

from app.accounts.access import sender_of
from app.jobs.crowding import report_crowding
from app.web.pacing import right_of_way
from menusim.core.running import current_host

# What-ifs and respondents have turns of their own, so they never wait for other requests. 40 threads run all routes.
MAX_AT_ONCE, MAX_AT_ONCE_OF_CALLER = 24, 4
MAX_WHAT_IFS, MAX_WHAT_IFS_OF_CALLER = 12, 2
MAX_RESPONDENTS = 4
# More what-ifs than these only fight over the interpreter's lock, and all end later.
MAX_IN_FRONT = 2
# A what-if that takes longer, as one with a new calibration may, then gives way like any other work.
SECONDS_IN_FRONT = 0.25

# A semaphore belongs to one event loop, and is kept for as long as a request holds it or waits for it.
_semaphores: RunVar[WeakValueDictionary[Hashable, Semaphore]] = RunVar("semaphores")


async def _is_a_what_if() -> None:
    pass


# Marks the routes of the short forecasts that pages ask for at every change.
IN_TURN = [Depends(_is_a_what_if)]


async def take_turn(request: Request) -> AsyncIterator[None]:
    """A turn starts once the body has arrived and ends before the answer is sent, so a slow client holds none."""
    is_what_if = IN_TURN[0] in request.scope["route"].dependencies
    async with (_what_if_turn if is_what_if else _ordinary_turn)(request):
        yield


async def take_respondents_turn() -> AsyncIterator[None]:
    async with _turns("respondents", MAX_RESPONDENTS):
        yield


def _turns(key: Hashable, count: int) -> Semaphore:
    if (kept := _semaphores.get(None)) is None:
        _semaphores.set(kept := WeakValueDictionary())
    return kept.setdefault(key, Semaphore(count, fast_acquire=True))


@asynccontextmanager
async def _ordinary_turn(request: Request) -> AsyncIterator[None]:
    """A user's tokens are one caller and their browsers another, so that their scripts do not hold up their pages."""
    async with _turns("everyone", MAX_AT_ONCE):
        user = await sender_of(request)
    caller = user and (user.id, "authorization" in request.headers)
    async with _turns(("caller", caller), MAX_AT_ONCE_OF_CALLER), _turns("everyone", MAX_AT_ONCE):
        yield


@asynccontextmanager
async def _what_if_turn(request: Request) -> AsyncIterator[None]:
    caller = request.headers.get("authorization") or request.headers.get("cookie")
    async with _turns(("what-ifs", caller), MAX_WHAT_IFS_OF_CALLER), _turns("what-ifs", MAX_WHAT_IFS):
        if not (front := _turns("front", MAX_IN_FRONT)).value:
            report_crowding()
        await front.acquire()
        right_of_way.take(this := current_host.get())
        with ExitStack() as in_front:
            in_front.callback(front.release)
            in_front.callback(right_of_way.give_up, this)
            in_front.callback(asyncio.get_running_loop().call_later(SECONDS_IN_FRONT, in_front.close).cancel)
            yield
