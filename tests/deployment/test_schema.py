from io import BytesIO

from alembic import command
from sqlalchemy import delete, func, select

from app.blobs import CHUNK_BYTES, read_blob, write_blob
from app.fits.rows import FitChunk, FitRow
from app.jobs.queue import queue_job
from app.schema import alembic_config, migrate
from app.studies.rows import StudyRow


def test_migrations_give_the_tables_that_the_code_expects_and_can_run_twice(site):
    migrate(site.database)
    with site.database.engine.connect() as connection:
        command.check(alembic_config(connection))


def test_a_file_of_several_chunks_comes_back_whole_and_goes_with_its_owner(site):
    content = bytes(range(251)) * (2 * CHUNK_BYTES // 251 + 1)
    with site.database.begin() as session:
        session.add(study := StudyRow(name="Lunch"))
        job = queue_job(session, "fit", {}, title="Fit", user=None)
        session.add(fit := FitRow(study_id=study.id, job=job, name="Fit", spec={}))
        session.flush()
        assert write_blob(session, FitChunk, fit.id, BytesIO(content)) == len(content)
    with site.database.begin() as session, read_blob(session, FitChunk, fit.id) as file:
        assert file.read() == content
        session.execute(delete(StudyRow))
        assert session.scalar(select(func.count()).select_from(FitChunk)) == 0
