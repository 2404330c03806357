"""One attempt at a job: its parameters, its progress reports and its ending."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from sqlalchemy import Update, select, update
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from app import logs
from app.accounts.rows import User
from app.audit.log import act_as
from app.database import Database, now
from app.jobs.rows import Job, State
from app.studies.rows import StudyRow
from menusim.core.errors import Cancelled
from menusim.core.running import Run
from menusim.core.time_left import TimeLeft
from worker.checkpoints import StoredCheckpoints

HEARTBEAT_SECONDS = 0.5

log = logging.getLogger(__name__)


class Work:
    def __init__(self, database: Database, job: Job) -> None:
        self.database = database
        self.job = job
        self.parameters = job.parameters
        self.checkpoints = StoredCheckpoints(database, job.id, self._own_row())
        self.run = Run(self._report, database.settings.threads, self.checkpoints)
        self.ended = False
        self._latest = (0.0, "Starting")
        self._time_left = TimeLeft()
        self._cancelled = Event()
        self._quiet = Event()

    @contextmanager
    def finish(self) -> Iterator[tuple[Session, Job]]:
        """The transaction that stores the results and marks the job done, so that both happen once or not at all."""
        with self.database.begin() as session:
            # Deleting a study locks it and then its jobs. The same order here rules out a deadlock.
            session.execute(
                select(StudyRow.id).filter_by(id=self.job.study_id).with_for_update(read=True, key_share=True)
            )
            done = self._ending("done").where(~Job.cancel_requested).values(progress=1.0, stage="")
            job = session.scalar(done.returning(Job))
            if job is None:
                raise Cancelled
            self._quiet.set()
            act_as(session, session.get(User, job.user_id) if job.user_id else None)
            yield session, job
        self.ended = True

    def abandon(self, state: State, error: str | None = None) -> None:
        with self.database.begin() as session:
            session.execute(self._ending(state).values(error=error))

    @contextmanager
    def heartbeat(self) -> Iterator[None]:
        thread = Thread(target=self._keep_beating, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._quiet.set()
            thread.join()

    def _own_row(self) -> Update:
        """Matches nothing once the job is deleted or given to another worker."""
        this_attempt = Job.attempts == self.job.attempts, Job.worker == self.job.worker
        return update(Job).where(Job.id == self.job.id, Job.state == "running", *this_attempt)

    def _ending(self, state: State) -> Update:
        return self._own_row().values(state=state, finished_at=now(), seconds_left=None)

    def _report(self, fraction: float, stage: str) -> None:
        if self._cancelled.is_set():
            raise Cancelled
        self._latest = (min(max(float(fraction), 0.0), 1.0), stage)

    def _keep_beating(self) -> None:
        logs.job_id.set(self.job.id)
        while not self._quiet.wait(HEARTBEAT_SECONDS):
            try:
                self._beat()
            except SQLAlchemyError as error:
                log.warning("The job could not report its progress: %s", error)

    def _beat(self) -> None:
        fraction, stage = self._latest
        seconds_left = self._time_left.seconds(time.monotonic(), fraction, stage)
        report = self._own_row().values(heartbeat_at=now(), progress=fraction, stage=stage, seconds_left=seconds_left)
        with self.database.begin_briefly() as session:
            if session.scalar(report.returning(Job.cancel_requested)) is not False:
                self._cancelled.set()
