from sqlalchemy import select

from app.designs.rows import DesignRow
from app.designs.store import load_design, spec_of
from menusim.core.errors import Cancelled
from menusim.design.evaluation import evaluate
from menusim.design.generate import generate
from menusim.design.packing import pack_design
from worker.work import Work

SEARCH_SHARE = 0.9


def run_design(work: Work) -> None:
    with work.database.begin() as session:
        row = session.scalar(select(DesignRow).where(DesignRow.job_id == work.job.id))
        if row is None:
            raise Cancelled
        spec, uploaded = spec_of(row), load_design(row) if row.uploaded else None
    design = uploaded or generate(spec, work.run.part(0, SEARCH_SHARE))
    evaluation = evaluate(design, spec, work.run.part(0 if uploaded else SEARCH_SHARE, 1))
    with work.finish() as (session, job):
        row = session.get_one(DesignRow, row.id)
        row.arrays, row.evaluation = pack_design(design), evaluation.model_dump(mode="json")
        job.result = {"design_id": row.id}
