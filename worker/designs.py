from sqlalchemy import select

from app.designs.rows import DesignRow
from app.designs.store import load_design, spec_of
from app.fits.cache import loaded_fit
from app.fits.rows import FitRow
from menusim.core.errors import Cancelled, InputError
from menusim.design.evaluation import evaluate_design
from menusim.design.generate import generate
from menusim.design.packing import pack_design
from menusim.evaluation.dry_run.precision import dry_run
from worker.work import Work

SEARCH_SHARE = 0.9


def run_design(work: Work) -> None:
    with work.database.begin() as session:
        row = session.scalar(select(DesignRow).where(DesignRow.job_id == work.job.id))
        if row is None:
            raise Cancelled
        spec, uploaded = spec_of(row), load_design(row) if row.uploaded else None
    design = uploaded or generate(spec, work.run.part(0, SEARCH_SHARE))
    evaluation = evaluate_design(design, work.run.part(0 if uploaded else SEARCH_SHARE, 1))
    with work.finish() as (session, job):
        row = session.get_one(DesignRow, row.id)
        row.arrays, row.evaluation = pack_design(design), evaluation.model_dump(mode="json")
        job.result = {"design_id": row.id}


def run_dry_run(work: Work) -> None:
    options = dict(work.parameters["trial"])
    fit_id = options.pop("fit_id")
    with work.database.begin() as session:
        row, earlier = session.get(DesignRow, work.parameters["design_id"]), fit_id and session.get(FitRow, fit_id)
        if row is None or (fit_id and earlier is None):
            raise InputError("The design or the earlier fit was deleted before the dry run began.")
        design, fit = load_design(row), earlier and loaded_fit(session, earlier)
    found = dry_run(design, fit, run=work.run, **options)
    with work.finish() as (_, job):
        job.result = found.model_dump(mode="json") | {"trial": work.parameters["trial"]}
