"""Long requests give way to what-ifs, stop when their caller leaves, and can report their progress."""

import asyncio
import json
import threading
import time

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from menusim.core.errors import Cancelled
from menusim.core.running import Host, current_host

# While what-ifs never stop, all other work together still runs for one slice after each pause.
PAUSE_SECONDS, SLICE_SECONDS = 0.05, 0.005
# Long requests run one at a time, each for this long. One alone can use every core.
SHIFT_SECONDS = 0.02
PROGRESS_TYPE = "application/x-ndjson"
PROGRESS_SECONDS = 0.5


class RightOfWay:
    """The what-ifs in progress. The event loop adds and removes them, and the threads of other work wait for them."""

    def __init__(self) -> None:
        self._holders: set[Host] = set()
        self._is_clear = threading.Event()
        self._queue = threading.Lock()
        self._thread = threading.local()

    def take(self, request: Host) -> None:
        self._is_clear.clear()
        self._holders.add(request)

    def give_up(self, request: Host) -> None:
        self._holders.discard(request)
        if not self._holders:
            self._is_clear.set()

    def is_held_by(self, request: Host) -> bool:
        return request in self._holders

    def wait(self) -> None:
        if self._holders and time.monotonic() > getattr(self._thread, "slice_end", 0):
            with self._queue:
                is_clear = self._is_clear.wait(PAUSE_SECONDS)
            if not is_clear:
                self._thread.slice_end = time.monotonic() + SLICE_SECONDS


class Rota:
    """Gives long requests their shifts. All at once, their threads would keep a what-if from the processor."""

    def __init__(self) -> None:
        self._lock, self._booked_until = threading.Lock(), 0.0

    def wait(self, request: "Pace") -> None:
        with self._lock:
            now = time.monotonic()
            if request.shift_start is None:
                # The first needs no booking, so a short request neither waits nor makes others wait.
                request.shift_start = now
            elif now > request.shift_start + SHIFT_SECONDS:
                request.shift_start = max(now, self._booked_until)
                self._booked_until = request.shift_start + SHIFT_SECONDS
            early = request.shift_start - now
        if early > 0:
            time.sleep(early)


right_of_way, rota = RightOfWay(), Rota()


class Pace(Host):
    """One request, as its work sees it."""

    def __init__(self) -> None:
        self.is_abandoned = False
        self.shift_start: float | None = None
        self.report: dict[str, object] | None = None

    def give_way(self) -> None:
        if self.is_abandoned:
            raise Cancelled
        if not right_of_way.is_held_by(self):
            rota.wait(self)
            right_of_way.wait()

    def hear(self, fraction: float, stage: str) -> None:
        self.report = {"progress": round(float(fraction), 4), "stage": stage}


class Pacer:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        current_host.set(pace := Pace())
        messages: asyncio.Queue[Message] = asyncio.Queue(1)

        async def relay() -> None:
            """Reads one message ahead of the app, which stops listening once it has the body."""
            while True:
                message = await receive()
                pace.is_abandoned = message["type"] == "http.disconnect"
                await messages.put(message)

        tasks = [asyncio.create_task(relay())]
        if PROGRESS_TYPE in Headers(scope=scope).get("accept", ""):
            lines = ProgressLines(pace, send)
            send = lines.send_answer
            tasks.append(asyncio.create_task(lines.keep_reporting()))
        try:
            await self.app(scope, messages.get, send)
        finally:
            for task in tasks:
                task.cancel()


class ProgressLines:
    """A quick answer is sent as it is. A slow one becomes the last line, after a line of JSON for each report."""

    def __init__(self, pace: Pace, send: Send) -> None:
        self._pace, self._send = pace, send
        self._is_reporting = self._is_answering = False

    async def keep_reporting(self) -> None:
        while True:
            await asyncio.sleep(PROGRESS_SECONDS)
            if self._is_answering:
                return
            if self._pace.report:
                await self._report()

    async def _report(self) -> None:
        if not self._is_reporting:
            self._is_reporting = True
            # The last keeps nginx from holding the lines back.
            headers = {"content-type": PROGRESS_TYPE, "cache-control": "no-store", "x-accel-buffering": "no"}
            await self._send({"type": "http.response.start", "status": 200, "headers": Headers(headers).raw})
        line = f"{json.dumps(self._pace.report)}\n".encode()
        await self._send({"type": "http.response.body", "body": line, "more_body": True})

    async def send_answer(self, message: Message) -> None:
        self._is_answering = True
        if not (self._is_reporting and message["type"] == "http.response.start"):
            await self._send(message)
