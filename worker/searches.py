from collections.abc import Callable
from typing import cast

from pydantic_core import to_jsonable_python

from app.fits.rows import FitRow
from app.simulator.searches import BundleSearch, DropSearch, PriceSearch, ReachSearch, Search
from app.simulator.subjects import MenuSubject, subject_of
from menusim.core.errors import InputError
from menusim.forecast.simulator import Simulator
from menusim.optimisation.assortment import best_reach, best_to_drop
from menusim.optimisation.bundles import best_bundles
from menusim.optimisation.prices import optimise
from worker.work import Work


def find_prices(work: Work) -> None:
    search = PriceSearch.model_validate(work.parameters["search"])
    _run(work, search, lambda simulator: optimise(simulator, search, search.start, customers=search.customers))


def find_drop(work: Work) -> None:
    search = DropSearch.model_validate(work.parameters["search"])
    _run(work, search, lambda simulator: best_to_drop(simulator, search, search.start, customers=search.customers))


def find_reach(work: Work) -> None:
    search = ReachSearch.model_validate(work.parameters["search"])
    _run(work, search, lambda simulator: best_reach(simulator, search, search.start))


def find_bundles(work: Work) -> None:
    search = BundleSearch.model_validate(work.parameters["search"])
    _run(work, search, lambda simulator: best_bundles(simulator, search, search.start, customers=search.customers))


def _run(work: Work, search: Search, find: Callable[[Simulator], object]) -> None:
    """The result records what made it: the request, and the study's own costs at the time."""
    with work.database.begin() as session:
        row = session.get(FitRow, work.parameters["fit_id"])
        if row is None:
            raise InputError("The fit was deleted before the search began.")
        subject = cast(MenuSubject, subject_of(session, row))
    found = find(subject.simulator(search).with_run(work.run))
    with work.finish() as (_, job):
        job.result = to_jsonable_python(found) | {"search": work.parameters["search"], "study_costs": subject.costs}
