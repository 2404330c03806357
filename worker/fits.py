from sqlalchemy import select

from app.fits.rows import FitRow
from app.fits.store import fit_file, store_results
from app.studies.store import load_answers
from menusim.core.errors import Cancelled
from menusim.core.running import Run
from menusim.evaluation.measures import measure
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from worker.work import Work

FITTING_SHARE = 0.95


def run_fit(work: Work) -> None:
    with work.database.snapshot() as session:
        row = session.scalar(select(FitRow).where(FitRow.job_id == work.job.id))
        if row is None:
            raise Cancelled
        study = load_answers(session, row.study_id)
    # A later wave may have been added since an earlier attempt.
    work.checkpoints.depend_on(f"{len(study.tasks)} tasks")
    fit = fit_study(study, Spec.model_validate(row.spec), work.run.part(0, FITTING_SHARE))
    checking = Run(lambda *_: work.run.progress(FITTING_SHARE, "Checking against the holdouts"), work.run.threads)
    checking.progress(0, "")
    measures = measure(fit, study, checking)
    with fit_file(fit) as file, work.finish() as (session, _):
        store_results(session, session.get_one(FitRow, row.id), fit, file, measures)
