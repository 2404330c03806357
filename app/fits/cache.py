"""Loaded fits. A fit never changes, so each process keeps those last used, within a memory limit."""

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock

from sqlalchemy.orm import Session

from app.blobs import read_blob
from app.database import settings_of
from app.fits.lookup import finished
from app.fits.rows import FitChunk, FitRow
from app.settings import MEGABYTE
from menusim.models.fit import Fit
from menusim.models.fit_file import read_fit

# A fit's predictor holds a second, rearranged copy of its draws.
COPIES_IN_MEMORY = 2

_fits: OrderedDict[Hashable, Fit] = OrderedDict()
_changing = Lock()
_loading = Lock()


def loaded_fit(session: Session, row: FitRow) -> Fit:
    """The same object for as long as it is kept, so a `WeakKeyDictionary` can hold what is derived from it."""
    key = (finished(row).id, row.created_at)
    if fit := _kept(key):
        return fit
    # One load at a time: a crowd that opens the same study reads it once, and kept fits answer meanwhile.
    with _loading:
        if fit := _kept(key):
            return fit
        with read_blob(session, FitChunk, row.id) as file:
            fit = read_fit(file, row.name)
        _keep(key, fit, settings_of(session).fit_cache_mb * MEGABYTE)
        return fit


def cached_bytes() -> int:
    with _changing:
        return sum(map(_size, _fits.values()))


def _kept(key: Hashable) -> Fit | None:
    with _changing:
        if key in _fits:
            _fits.move_to_end(key)
        return _fits.get(key)


def _keep(key: Hashable, fit: Fit, limit: int) -> None:
    with _changing:
        _fits[key] = fit
        while len(_fits) > 1 and sum(map(_size, _fits.values())) > limit:
            _fits.popitem(last=False)


def _size(fit: Fit) -> int:
    arrays = [*fit.estimate.arrays.values(), *fit.estimate.traces.values()]
    return COPIES_IN_MEMORY * sum(array.nbytes for array in arrays)
