"""Loaded fits. Each process keeps those last used, within a memory limit."""

from collections.abc import Hashable
from threading import Condition
from typing import NamedTuple

from cachetools import Cache, LRUCache, cached
from sqlalchemy.orm import Session

from app.blobs import read_blob
from app.database import settings_of
from app.fits.lookup import finished
from app.fits.rows import FitChunk, FitRow
from app.settings import MEGABYTE
from menusim.forecast.simulator import Simulator
from menusim.models.fit import Fit
from menusim.models.fit_file import read_fit

# A fit's predictor holds a second, rearranged copy of its draws.
COPIES_IN_MEMORY = 2


class _Loaded(NamedTuple):
    simulator: Simulator
    part_of_limit: float  # at most 1, so that a fit larger than the limit is kept too, alone


_loaded = LRUCache[Hashable, _Loaded](1, getsizeof=lambda each: each.part_of_limit)
_changed = Condition()


# With a condition, a crowd that opens the same study reads it once, and kept fits answer meanwhile.
@cached(_loaded, key=lambda session, row: (row.id, row.created_at, row.deleted_variables), condition=_changed)
def _load(session: Session, row: FitRow) -> _Loaded:
    with read_blob(session, FitChunk, row.id) as file:
        fit = read_fit(file, row.name)
    return _Loaded(Simulator(fit), min(_size(fit) / max(settings_of(session).fit_cache_mb * MEGABYTE, 1), 1))


def loaded_simulator(session: Session, row: FitRow) -> Simulator:
    """Its segments, calibrations and recent forecasts are kept with it, and go with it."""
    return _load(session, finished(row)).simulator


def loaded_fit(session: Session, row: FitRow) -> Fit:
    return loaded_simulator(session, row).fit


def cached_bytes() -> int:
    with _changed:
        # `Cache.__getitem__` does not count as a use.
        return sum(_size(Cache.__getitem__(_loaded, key).simulator.fit) for key in _loaded)


def _size(fit: Fit) -> int:
    arrays = [*fit.estimate.arrays.values(), *fit.estimate.traces.values()]
    return COPIES_IN_MEMORY * sum(array.nbytes for array in arrays)
