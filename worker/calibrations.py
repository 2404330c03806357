import json
from urllib.parse import urlencode

from app.calibrations.store import drop_sales_file, kept_sales_file, save_calibration
from app.fits.cache import loaded_fit
from app.fits.rows import FitRow
from menusim.core.errors import InputError
from menusim.forecast.calibration import KnownSales, calibrate
from menusim.forecast.pick_one.products import Lineup
from menusim.forecast.till.learning import TillCalibration, TillReport, calibrate_to_till
from menusim.forecast.till.reading import read_till
from menusim.models.fit import Fit
from menusim.tables.sources import File
from worker.work import Work

FIT_DELETED = "The fit was deleted before its calibration was done."


def run_calibration(work: Work) -> None:
    fit_id, name = work.parameters["fit_id"], work.parameters["name"]
    with work.database.begin() as session:
        if (row := session.get(FitRow, fit_id)) is None:
            raise InputError(FIT_DELETED)
        fit = loaded_fit(session, row)
    found = _learned(work, fit) if work.parameters["file"] else _by_hand(fit, work.parameters["price_scale"])
    with work.finish() as (session, job):
        if (row := session.get(FitRow, fit_id, with_for_update={"of": FitRow, "key_share": True})) is None:
            raise InputError(FIT_DELETED)
        drop_sales_file(session, job.id)
        job.result = {"calibration_id": save_calibration(session, row, name, found).id}
        fragment = urlencode({"content": json.dumps({"calibration": {"saved": name}})})
        job.result_url = f"/studies/{row.study_id}/simulator?fit={fit_id}#{fragment}"


def _learned(work: Work, fit: Fit) -> TillCalibration:
    asked = work.parameters
    lineup = asked["lineup"] and Lineup.model_validate(asked["lineup"])
    work.run.progress(0.0, "Reading the file")
    with work.database.snapshot() as session:
        file = File(asked["file"], kept_sales_file(session, work.job.id))
    till = read_till(file, lineup or fit.menu, asked["decimal_mark"])
    return calibrate_to_till(fit, till, lineup, price_scale=asked["price_scale"], run=work.run.part(0.1, 1))


def _by_hand(fit: Fit, scale: float) -> TillCalibration:
    known = KnownSales().at_scale(scale)
    return TillCalibration(
        calibration := calibrate(fit, known), known, TillReport((), None, (f"{calibration.description}.",))
    )
