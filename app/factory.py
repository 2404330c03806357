"""Builds the web app."""

import mimetypes
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.staticfiles import StaticFiles

from app import routers
from app.accounts.access import identify, require_user
from app.database import Database
from app.monitoring import api as monitoring
from app.monitoring.requests import Observer
from app.resources import STATIC
from app.schema import import_tables
from app.settings import Settings
from app.web.dependencies import require_whole_characters
from app.web.errors import ErrorResponse, handle_errors
from app.web.pacing import Pacer
from app.web.security import Guard
from app.web.turns import take_respondents_turn, take_turn

# Python takes these from Windows' registry, which often says text/plain. A browser would then refuse the file.
STATIC_TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()
    import_tables()
    # The interactive documentation pages load scripts from other sites, which the content security policy forbids.
    app = FastAPI(title="menusim", version=version("menusim"), docs_url=None, redoc_url=None)
    app.state.database = Database(settings)
    app.add_middleware(Guard, settings)
    app.add_middleware(Pacer)
    app.add_middleware(Observer)
    handle_errors(app)
    for suffix, media_type in STATIC_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.include_router(monitoring.router)
    respondents_turn = Depends(take_respondents_turn, scope="function")
    app.include_router(routers.RESPONDENTS, dependencies=[respondents_turn], include_in_schema=False)
    turn = Depends(take_turn, scope="function")
    for router in routers.API:
        app.include_router(
            router,
            prefix="/api/v1",
            dependencies=[turn, Depends(require_user), Depends(require_whole_characters)],
            responses={"4XX": {"model": ErrorResponse, "description": "The request was refused"}},
        )
    for router in routers.OPEN:
        app.include_router(router, dependencies=[turn, Depends(identify)], include_in_schema=False)
    for router in routers.PAGES:
        app.include_router(router, dependencies=[turn, Depends(require_user)], include_in_schema=False)
    return app
