"""The calls of `import menusim` that take files and keyword options, for either kind of study."""

import warnings
from collections.abc import Iterable
from typing import Any

from menusim.core.running import Run
from menusim.design.designs import Design
from menusim.design.generate import generate
from menusim.design.spec_files import parse_spec, spec_data
from menusim.evaluation import comparing, configurations
from menusim.evaluation.leaderboard import Entry
from menusim.evaluation.task_file import tasks_in
from menusim.importing.reading import open_files, read_export
from menusim.models.fit import Fit
from menusim.models.fitting import fit_study, spec_for
from menusim.study.menu import Menu
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.selection import Selection
from menusim.study.study import MenuStudy
from menusim.tables.sources import Source


class Note(UserWarning):
    """Something that was left out or assumed, or that puts a fit in doubt."""


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, Note, stacklevel=3)


def read_study(responses: Source, menu: Source | Menu | None = None, **options: Any) -> MenuStudy | PickOneStudy:
    """Without a menu, a pick-one study. The options are those of `read_export`."""
    export = read_export(responses, menu, **options)
    _warn(export.notes)
    return export.study


def fit(study: MenuStudy | PickOneStudy, *, run: Run | None = None, **options: Any) -> Fit:
    """The options are the fields of `Spec`, such as `model`, `method` and `seed`."""
    result = fit_study(study, spec_for(study.kind, options), run)
    _warn([*result.summary.notes, *result.warnings])
    return result


def read_tasks(
    fit: Fit, responses: Source, *, design: Source | None = None, **options: Any
) -> MenuStudy | PickOneStudy:
    """Tasks to predict, whose choices need not be there. The options are `mapping` and `decimal_mark`."""
    return tasks_in(fit, open_files(responses, fit.menu_if_any, {"design": design}, **options))


def compare(
    study: MenuStudy | PickOneStudy, *, published: bool = False, quick: bool = False, run: Run | None = None
) -> list[Entry]:
    """The usual models, or the 28 published configurations, with the best on the holdouts first."""
    selection = configurations.with_holdouts(study, Selection())
    offered = (configurations.published if published else configurations.usual)(study, selection, quick)
    accepted, refused = configurations.screen(study, offered)
    _warn(f"Left out '{each.name}'. {each.reason}" for each in refused)
    return comparing.compare(study, accepted, run)


def generate_design(
    spec: Source | None = None, menu: Source | None = None, *, run: Run | None = None, **options: Any
) -> Design:
    """From a spec file, a menu file or both. The options are the spec's keys, and replace those in the file."""
    return generate(parse_spec(spec_data(spec, menu) | options), run)
