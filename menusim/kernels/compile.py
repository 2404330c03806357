"""The one way that Numba compiles and caches the hot loops."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

SHARED = Path(__file__).parent


@cache
def _cache_folder(package: Path) -> str | None:
    """Numba misses edits to a helper in another file, so the folder is named after the helpers' text."""
    sources = {*SHARED.glob("*.py"), *(package.glob("*.py") if "kernels" in package.parts[-2:] else ())}
    helpers = b"".join(path.read_bytes() for path in sorted(sources))
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("menusim"))
    folder = root / hashlib.sha256(helpers).hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return str(folder) if os.access(folder, os.W_OK) else None


def kernel(function: Function) -> Function:
    """Compiles on first call and releases the GIL.

    A kernel calls only what is in its own file, in this package, or beside it in another package of kernels.
    """
    folder = _cache_folder(Path(function.__code__.co_filename).parent)
    previous = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = folder or previous
    try:
        # Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
        options = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc"}}
        return cast(Function, numba.njit(cache=folder is not None, **options)(function))
    finally:
        numba.config.CACHE_DIR = previous


def helper(function: Function) -> Function:
    """A small function that is inlined into the kernels that call it."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True)(function))
