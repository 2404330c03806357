"""A job's checkpoints, kept in SQL so that any worker can go on from them."""

import json
import logging
import time
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import IO, Any

import numpy as np
from sqlalchemy import Update, delete, select
from sqlalchemy.exc import SQLAlchemyError

from app.blobs import read_blob, scratch_file, write_blob
from app.database import Database, now
from app.jobs.rows import Checkpoint, CheckpointChunk, Job
from menusim.core.running import Checkpoints

# A large state is saved less often, so that saving takes at most this share of its strand's time.
SHARE_OF_TIME = 0.02
VALUES = ".values"

log = logging.getLogger(__name__)


class StoredCheckpoints(Checkpoints):
    def __init__(self, database: Database, job_id: int, own_row: Update) -> None:
        """`own_row` matches the job only while it belongs to this worker."""
        self._database, self._job_id, self._own_row = database, job_id, own_row
        self._interval = database.settings.checkpoint_seconds
        self._first_due = time.monotonic() + self._interval
        self._due: dict[str, float] = {}
        # Another version may lay its state out differently.
        self._prefix = f"{version('menusim')}/"

    def depend_on(self, inputs: str) -> None:
        """From here on, uses only checkpoints that were saved with the same `inputs`."""
        self._prefix += f"{inputs}/"

    def load(self, key: str) -> dict[str, Any] | None:
        with self._database.snapshot() as session:
            saved = session.scalar(select(Checkpoint.id).filter_by(job_id=self._job_id, key=self._prefix + key))
            if saved is None:
                return None
            with read_blob(session, CheckpointChunk, saved) as file:
                log.info("Going on from a checkpoint", extra={"fields": {"key": key}})
                return _read_state(file)

    def offer(self, key: str, state: Callable[[], Mapping[str, Any]]) -> None:
        started = time.monotonic()
        if started < self._due.get(key, self._first_due):
            return
        try:
            self._save(self._prefix + key, state())
        except (SQLAlchemyError, OSError) as error:
            log.warning("A checkpoint could not be saved, and the job goes on without it: %s", error)
        ended = time.monotonic()
        self._due[key] = ended + max(self._interval, (ended - started) / SHARE_OF_TIME)

    def _save(self, key: str, state: Mapping[str, Any]) -> None:
        with scratch_file() as file:
            _write_state(file, state)
            with self._database.begin_briefly() as session:
                if session.scalar(self._own_row.values(heartbeat_at=now()).returning(Job.id)) is None:
                    return
                session.execute(delete(Checkpoint).filter_by(job_id=self._job_id, key=key))
                session.add(row := Checkpoint(job_id=self._job_id, key=key))
                session.flush()
                write_blob(session, CheckpointChunk, row.id, file)


def _write_state(file: IO[bytes], state: Mapping[str, Any]) -> None:
    arrays = {name: value for name, value in state.items() if isinstance(value, np.ndarray)}
    values = json.dumps({name: state[name] for name in state.keys() - arrays}, default=np.generic.item)
    np.savez(file, allow_pickle=False, **arrays, **{VALUES: np.frombuffer(values.encode(), np.uint8)})


def _read_state(file: IO[bytes]) -> dict[str, Any]:
    with np.load(file, allow_pickle=False) as archive:
        arrays = dict(archive)
    values: dict[str, Any] = json.loads(arrays.pop(VALUES).tobytes())
    return values | arrays
