"""The calls of `import menusim` that take files and keyword options, for either kind of study."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from menusim.core.numbers import DecimalMark
from menusim.core.running import Run
from menusim.design.designs import Design
from menusim.design.generate import generate
from menusim.design.spec_files import parse_spec, spec_data
from menusim.evaluation import comparing, configurations
from menusim.evaluation.leaderboard import Entry
from menusim.evaluation.task_file import tasks_in
from menusim.forecast.pick_one.products import Lineup
from menusim.forecast.prices import Prices
from menusim.forecast.scenario_file import read_any_scenarios
from menusim.importing import proposing
from menusim.importing.files import Role
from menusim.importing.mapping import Mapping
from menusim.importing.reading import Files, open_files, read_export
from menusim.models.fit import Fit
from menusim.models.fitting import fit_study, spec_for
from menusim.models.menu_limits import with_limit_notes, within_limits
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
    export = with_limit_notes(read_export(responses, menu, **options))
    _warn(export.notes)
    return export.study


def fit(study: MenuStudy | PickOneStudy, *, run: Run | None = None, **options: Any) -> Fit:
    """The options are the fields of `Spec`, such as `model`, `method` and `seed`."""
    result = fit_study(study, spec_for(study.kind, options), run)
    _warn([*result.summary.notes, *result.warnings])
    return result


def propose_mapping(responses: Source, menu: Source | Menu | None = None, **options: Any) -> Mapping:
    """For an export whose layout must be guessed. Each guess is a `Note`. The options are those of `read_export`."""
    files = _opened(responses, menu, **options)
    proposal = proposing.propose_mapping(files.tables, files.given, files.menu)
    _warn(f"Check this guess. {doubt}" for doubt in proposal.doubts)
    return proposal.mapping


def _opened(
    responses: Source,
    menu: Source | Menu | None,
    *,
    design: Source | None = None,
    demographics: Source | None = None,
    labels: Source | None = None,
    discounts: Source | None = None,
    **options: Any,
) -> Files:
    others: dict[Role, Source | None] = {"design": design, "demographics": demographics, "labels": labels}
    return open_files(responses, menu, others | {"discounts": discounts}, **options)


def read_tasks(fit: Fit, responses: Source, **options: Any) -> MenuStudy | PickOneStudy:
    """Tasks to predict, whose choices need not be there. The options are those of `read_export`."""
    return tasks_in(fit, _opened(responses, fit.menu_if_any, **options))


def read_scenarios(
    fit: Fit, file: Source, decimal_mark: DecimalMark | None = None
) -> dict[str, Prices] | dict[str, Lineup]:
    """By name: prices for `simulate` and `simulate_many`, or products for `simulate_market`."""
    return read_any_scenarios(file, fit, decimal_mark)


def compare(
    study: MenuStudy | PickOneStudy,
    *,
    published: bool = False,
    quick: bool = False,
    only: Sequence[str] = (),
    seed: int = 0,
    selection: Selection | dict[str, Any] | None = None,
    run: Run | None = None,
) -> list[Entry]:
    """The usual models, or the 28 published configurations, with the best on the holdouts first."""
    held_out = configurations.with_holdouts(study, Selection.model_validate(selection or {}))
    offered = (configurations.published if published else configurations.usual)(study, held_out, quick)
    accepted, refused = configurations.screen(study, comparing.narrowed(offered, only, seed))
    _warn(f"Left out '{each.name}'. {each.reason}" for each in refused)
    return comparing.compare(study, accepted, run)


def generate_design(
    spec: Source | None = None,
    menu: Source | None = None,
    discounts: Source | None = None,
    *,
    run: Run | None = None,
    **options: Any,
) -> Design:
    """From a spec file, a menu's files or both. The options are the spec's keys, and replace those in the file."""
    return generate(within_limits(parse_spec(spec_data(spec, menu, discounts) | options)), run)
