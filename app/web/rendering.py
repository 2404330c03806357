"""Pages, redirects and downloads."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import fields
from datetime import datetime
from functools import cache
from typing import IO, Any
from urllib.parse import quote

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response, StreamingResponse
from jinja2 import Environment, FileSystemLoader
from pydantic import TypeAdapter
from pydantic_core import to_json

from app.resources import TEMPLATES
from app.settings import MEGABYTE
from menusim.core.running import give_way
from menusim.tables.sheets import Sheet, csv_bytes, workbook_bytes

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.{1 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def moment(time: datetime) -> str:
    return f"{time.day} {time:%b %Y, %H:%M} UTC"


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters.update(duration=duration, moment=moment, thousands="{:,}".format)
    return jinja


def render(request: Request, template: str, /, status_code: int = 200, **context: Any) -> HTMLResponse:
    """Every template also gets `request` and `user`, who is None unless signed in."""
    user = getattr(request.state, "user", None)
    html = environment().get_template(template).render({"request": request, "user": user} | context)
    return HTMLResponse(html, status_code)


def json_answer(answer: Any) -> Response:
    """A dataclass as FastAPI would send it, but made on the route's own thread and with no check of its types."""
    kind: type = type(answer)
    return Response(_adapter(kind).dump_json(answer), media_type="application/json")


def large_json_answer(answer: Any) -> Response:
    """As `json_answer`, but each entry of a list by itself, since no other request can run during one call."""

    def whole(value: Any) -> bytes:
        give_way()
        return to_json(value, inf_nan_mode="null")

    def in_pieces(value: Any) -> bytes:
        return b"[%b]" % b",".join(map(whole, value)) if isinstance(value, list | tuple) else whole(value)

    members = (b"%b:%b" % (to_json(each.name), in_pieces(getattr(answer, each.name))) for each in fields(answer))
    return Response(b"{%b}" % b",".join(members), media_type="application/json")


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def redirect(url: str) -> Response:
    return RedirectResponse(url, 303)


def absolute_url(request: Request, path: str) -> str:
    """A link to pass on to someone else."""
    return f"{request.app.state.database.settings.public_url or str(request.base_url).rstrip('/')}{path}"


def download(content: bytes | IO[bytes], filename: str) -> Response:
    """An attachment whose name may hold a user's text. A file is closed once it is sent."""
    safe_name = re.sub(r"[^\w .()+-]+", "_", filename).lstrip(". ")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(safe_name)}"}
    media_type = MEDIA_TYPES.get(filename.rpartition(".")[2], "application/octet-stream")
    if isinstance(content, bytes):
        return Response(content, headers=headers, media_type=media_type)
    return StreamingResponse(_pieces(content), headers=headers, media_type=media_type)


def download_table(sheets: Sequence[Sheet], filename: str) -> Response:
    """A workbook if the name ends in .xlsx, and otherwise the first sheet as CSV."""
    return download(workbook_bytes(sheets) if filename.endswith(".xlsx") else csv_bytes(sheets[0]), filename)


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(MEGABYTE), b"")
