"""The fit file: a NumPy `.npz` archive with one JSON header. Nothing in it is pickled."""

import zipfile
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
from pydantic import BaseModel, ValidationError

from menusim.core.errors import InputError, Problem
from menusim.models.fit import Estimate, Fit, Summary, SurveyedMenu
from menusim.models.spec import Spec
from menusim.study.menu import Menu
from menusim.study.study import Respondents

FORMAT_VERSION = 2
MODEL_PREFIX = "model."


class _Version(BaseModel):
    format_version: int


class _Header(_Version):
    spec: Spec
    menu: Menu | None  # version 1 has an empty one in its place
    unshown: tuple[str, ...] = ()
    respondent_ids: tuple[str, ...]
    variables: dict[str, tuple[str, ...]]
    task_count: int
    data_digest: str
    seconds: float
    summary: Summary
    trace_names: tuple[str, ...]
    structure: dict[str, Any]


def write_fit(fit: Fit, file: IO[bytes]) -> None:
    header = _Header(
        format_version=FORMAT_VERSION,
        spec=fit.spec,
        menu=fit.menu_if_any,
        unshown=fit.surveyed.unshown if fit.surveyed else (),
        respondent_ids=fit.respondents.ids,
        variables=fit.respondents.variables,
        task_count=fit.task_count,
        data_digest=fit.data_digest,
        seconds=fit.seconds,
        summary=fit.summary,
        trace_names=tuple(fit.estimate.traces),
        structure=fit.estimate.structure,
    )
    np.savez(
        file,
        allow_pickle=False,
        header=np.frombuffer(header.model_dump_json().encode(), dtype=np.uint8),
        weights=fit.respondents.weights,
        tested_prices=fit.surveyed.tested_prices if fit.surveyed else (),
        traces=np.array(list(fit.estimate.traces.values()), dtype=np.float32),
        **{MODEL_PREFIX + name: array for name, array in fit.estimate.arrays.items()},
    )


def read_fit(file: IO[bytes], name: str = "fit") -> Fit:
    try:
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            text = archive["header"].tobytes()
            if _Version.model_validate_json(text).format_version > FORMAT_VERSION:
                raise InputError(Problem("A newer menusim wrote this fit. Upgrade menusim to open it.", file=name))
            return _assemble(_Header.model_validate_json(text), dict(archive))
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, ValidationError) as error:
        raise InputError(Problem("This is not a whole fit file. Make one with 'menusim fit'.", file=name)) from error


def _assemble(header: _Header, arrays: dict[str, Any]) -> Fit:
    ids = header.respondent_ids
    return Fit(
        spec=header.spec,
        surveyed=SurveyedMenu(header.menu, arrays["tested_prices"], header.unshown) if header.menu else None,
        respondents=Respondents(ids, np.zeros(len(ids), dtype=bool), arrays["weights"], header.variables),
        task_count=header.task_count,
        data_digest=header.data_digest,
        seconds=header.seconds,
        estimate=Estimate(
            summary=header.summary,
            traces=dict(zip(header.trace_names, arrays["traces"], strict=True)),
            arrays={k.removeprefix(MODEL_PREFIX): v for k, v in arrays.items() if k.startswith(MODEL_PREFIX)},
            structure=header.structure,
        ),
    )


def save_fit(fit: Fit, path: str | PathLike[str]) -> None:
    """Replaces the file in one step, so a failed write leaves an earlier fit as it was."""
    partial = Path(f"{Path(path)}.partial")
    try:
        with partial.open("wb") as file:
            write_fit(fit, file)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load_fit(path: str | PathLike[str]) -> Fit:
    with Path(path).open("rb") as file:
        return read_fit(file, Path(path).name)
