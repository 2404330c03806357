from app.imports.importing import ALREADY, Confirmation, finish_import
from app.imports.rows import ImportRow
from app.imports.uploads import load_tables
from app.studies.store import load_menu
from menusim.core.errors import InputError
from menusim.importing.mapping import Mapping
from menusim.importing.reading import menu_in, read_mapped
from worker.work import Work


def run_import(work: Work) -> None:
    work.run.progress(0.05, "Loading the files")
    with work.database.begin() as session:
        row = session.get(ImportRow, work.parameters["import_id"])
        if row is None or row.confirmed:
            raise InputError(ALREADY)
        tables, mapping = load_tables(session, row.id), Mapping.model_validate(row.mapping)
        menu = load_menu(session, row.study_id) if row.study_id and mapping.kind == "menu" else menu_in(tables, mapping)
    work.run.progress(0.2, "Checking the answers")
    export = read_mapped(tables, mapping, menu)
    work.run.progress(0.5, "Storing the answers")
    with work.finish() as (session, job):
        study = finish_import(session, row, export, Confirmation.model_validate(work.parameters["choices"]))
        job.result, job.result_url = {"study_id": study.id}, f"/studies/{study.id}"
