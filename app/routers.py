"""Every router. Only those in OPEN can be reached without signing in."""

from fastapi import APIRouter

import app.accounts.api
import app.accounts.pages
import app.accounts.sign_in
import app.jobs.api
import app.jobs.pages

OPEN: list[APIRouter] = [
    app.accounts.sign_in.router,
]
PAGES: list[APIRouter] = [
    app.accounts.pages.router,
    app.jobs.pages.router,
]
API: list[APIRouter] = [
    app.accounts.api.router,
    app.jobs.api.router,
]
