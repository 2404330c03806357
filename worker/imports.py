from app.imports.drafts import check_draft, store_check
from app.imports.importing import ALREADY, Confirmation, finish_import
from app.imports.reading import stored_files
from app.imports.rows import ImportRow
from menusim.core.errors import InputError
from menusim.importing.reading import read_mapped
from worker.work import Work


def run_check(work: Work) -> None:
    import_id, revision, design_id = (work.parameters[name] for name in ("import_id", "revision", "design_id"))
    work.run.progress(0.1, "Checking the files")
    with work.database.snapshot() as session:
        check = check_draft(session, import_id, design_id)
    work.run.progress(0.8, "Keeping what was understood")
    with work.finish() as (session, _):
        store_check(session, import_id, revision, check)


def run_import(work: Work) -> None:
    work.run.progress(0.05, "Loading the files")
    with work.database.snapshot() as session:
        row = session.get(ImportRow, work.parameters["import_id"])
        if row is None or row.confirmed or row.revision != work.parameters.get("revision", 0):
            raise InputError(ALREADY)
        files = stored_files(session, row)
    work.run.progress(0.2, "Checking the answers")
    export = read_mapped(files.tables, files.given, files.menu, files.secret, files.is_wave)
    work.run.progress(0.5, "Storing the answers")
    with work.finish() as (session, job):
        study = finish_import(session, row, export, Confirmation.model_validate(work.parameters["choices"]))
        job.result, job.result_url = {"study_id": study.id}, f"/studies/{study.id}"
