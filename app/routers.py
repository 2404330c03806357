"""Every router. Only those in OPEN can be reached without signing in."""

from fastapi import APIRouter

import app.jobs.api
import app.jobs.pages

OPEN: list[APIRouter] = []
PAGES: list[APIRouter] = [
    app.jobs.pages.router,
]
API: list[APIRouter] = [
    app.jobs.api.router,
]
