"""The web process, with what runs beside it."""

import gc
import socket
import sys
from contextlib import ExitStack
from ipaddress import ip_address
from threading import Event, Thread

import uvicorn

from app.accounts.users import setup_link
from app.database import Database
from app.demo import add_demo
from app.factory import create_app
from app.jobs.processes import worker_processes
from app.jobs.sweep import keep_sweeping
from menusim.core.errors import MenusimError

SWITCH_SECONDS = 0.0003
OBJECTS_BETWEEN_COLLECTIONS = 20_000


def run_server(database: Database, host: str, port: int, demo: bool) -> None:
    settings = database.settings
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        if database.file:
            database.file.allow_shrinking()
        if not settings.redis_url:
            stack.enter_context(worker_processes(database))
        stop = Event()
        stack.callback(stop.set)
        Thread(target=keep_sweeping, args=(database, stop), daemon=True).start()
        if demo:
            with database.begin() as session:
                add_demo(session)
        app = create_app(settings)
        _avoid_pauses()
        _greet(database, settings.public_url or _address(listener))
        # Not uvicorn's access log: one-time links and share links have their secrets in the path.
        config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=5)
        uvicorn.Server(config).run([listener])


def _avoid_pauses() -> None:
    # A forecast needs the interpreter's lock back after each draw, and would by default wait 5 ms for it each time.
    sys.setswitchinterval(SWITCH_SECONDS)
    # A full collection stops every request while it walks all that the libraries have loaded.
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = "localhost"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _greet(database: Database, url: str) -> None:
    with database.begin() as session:
        path = setup_link(session)
    print(f"menusim is running at {url}", flush=True)
    if path:
        print(f"To create the admin, open this one-time link: {url}{path}", flush=True)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise MenusimError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from error
    # asyncio leaves Nagle's algorithm on for such a socket, and a short answer would wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
