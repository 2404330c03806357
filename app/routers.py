"""Every router. Only those in OPEN and RESPONDENTS can be reached without signing in."""

from fastapi import APIRouter

import app.accounts.api
import app.accounts.pages
import app.accounts.sign_in
import app.archives.api
import app.audit.api
import app.audit.pages
import app.calibrations.api
import app.comparisons.api
import app.comparisons.pages
import app.designs.api
import app.designs.pages
import app.fieldwork.api
import app.fieldwork.pages
import app.fieldwork.public
import app.fits.api
import app.fits.pages
import app.fits.predictions
import app.imports.api
import app.imports.pages
import app.jobs.api
import app.jobs.pages
import app.scenarios.api
import app.scenarios.links
import app.scenarios.pages
import app.simulator.api
import app.simulator.exports
import app.simulator.markets
import app.simulator.pages
import app.simulator.searches
import app.simulator.spreadsheets
import app.studies.analysis
import app.studies.api
import app.studies.pages
import app.studies.rules

RESPONDENTS = app.fieldwork.public.router
OPEN: list[APIRouter] = [
    app.accounts.sign_in.router,
    app.scenarios.pages.open_router,
]
PAGES: list[APIRouter] = [
    app.accounts.pages.router,
    app.audit.pages.router,
    app.comparisons.pages.router,
    app.designs.pages.router,
    app.fieldwork.pages.router,
    app.fits.pages.router,
    app.imports.pages.router,
    app.jobs.pages.router,
    app.scenarios.pages.router,
    app.simulator.pages.router,
    app.studies.pages.router,
    app.studies.rules.pages,
]
API: list[APIRouter] = [
    # Routes are tried in order, and most requests are what-ifs.
    app.simulator.api.router,
    app.simulator.markets.router,
    app.accounts.api.router,
    app.archives.api.router,
    app.audit.api.router,
    app.calibrations.api.router,
    app.comparisons.api.router,
    app.designs.api.router,
    app.fieldwork.api.router,
    app.fits.api.router,
    app.fits.predictions.router,
    app.imports.api.router,
    app.jobs.api.router,
    app.scenarios.api.router,
    app.scenarios.links.router,
    app.simulator.exports.router,
    app.simulator.searches.router,
    app.simulator.spreadsheets.router,
    app.studies.api.router,
    app.studies.analysis.router,
    app.studies.rules.router,
]
