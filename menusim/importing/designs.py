"""Joins a design file to the tasks that respondents answered."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Ints
from menusim.core.errors import InputError
from menusim.core.names import id_key, quoted
from menusim.core.wording import counted, listed
from menusim.importing.columns import NO_ROW, Column, first_of_groups, places_in_groups
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame, no_label
from menusim.importing.mapping import mapping_error
from menusim.tables.table import Table

FIXED_VERSION = "0"
ONLY_VERSION = "1"

Versions = dict[str, dict[str, int]]  # by version and task, the screen


@dataclass(frozen=True, eq=False)
class Screens:
    """A screen is one task of one version of the design."""

    table: Table
    version: Column  # [row of the design]
    task: Column  # [row of the design]
    of_row: Ints  # [row of the design]
    of_task: Ints  # [row of the frame], or NO_ROW

    def describe(self, row: int) -> str:
        return f"Task {self.task.text(row)} of version {self.version.text(row)}"

    def rows_by_option(self, frame: Frame, option: Column) -> Ints:
        """[screen, place]: each screen's rows, then NO_ROW. Refuses an option that a screen has twice."""
        options, names = option.numbered(id_key)
        pairs = np.unique(self.of_row * len(names) + options, return_inverse=True)[1]
        earlier = first_of_groups(pairs)[pairs]
        remedy = "" if self.version.sources else " If the design has several versions, map their column."
        if problems := option.problems(
            earlier != np.arange(len(pairs)),
            lambda _, row: (
                f"This repeats row {self.table.row_numbers[earlier[row]]}, in the same version and task.{remedy}"
            ),
        ):
            raise InputError(problems[:1] if remedy else problems)
        places = places_in_groups(self.of_row)
        shape = (int(self.of_row.max()) + 2, int(places.max()) + 1)
        frame.check_room(shape[1], shape[0])
        # The spare last screen is the one that NO_ROW picks.
        rows = np.full(shape, NO_ROW)
        rows[self.of_row, places] = np.arange(len(places))
        return rows

    def in_tasks(self, column: Column, among: Ints | None = None) -> Column:
        """Each task's cell from its screen's only row, or from the only one that is in `among`."""
        among = np.arange(len(self.table)) if among is None else among
        rows = np.full(int(self.of_row.max()) + 2, NO_ROW)
        rows[self.of_row[among]] = among
        return column.take(rows[self.of_task])


def screens_of(frame: Frame, findings: Findings, table: Table) -> Screens:
    mapping = frame.mapping
    if mapping.rows == "option":
        message = "A design joins rows of tasks or of respondents. Rows of options must say what was shown."
        raise mapping_error(f"{message} Leave out the design.", "rows")
    if mapping.design_task is None:
        message = "No column holds the task. Name one 'task', or give it in the mapping's 'design_task'."
        raise InputError(table.header_problem(message))
    task = findings.use(frame.read(table, mapping.design_task, "design_task", no_label))
    if (name := mapping.design_version) is None:
        version = Column(np.ones(len(table), np.int32), ["", ONLY_VERSION], task.origin)
    elif mapping.designs_are_personal:
        version = frame.ids(table, name, "design_version")
    else:
        version = frame.read(table, name, "design_version", no_label)
    for column in (findings.use(version), task):
        if problems := column.problems(column.blank, lambda *_: "The cell is empty. Fill it in."):
            raise InputError(problems)
    of_row, pairs = _pairs(version, task)
    versions: Versions = {}
    for screen, (version_key, task_key) in sorted(enumerate(pairs), key=lambda each: (len(each[1][1]), each[1][1])):
        versions.setdefault(version_key, {})[task_key] = screen
    of_task = _join(frame, findings, table, versions, first_of_groups(of_row))
    seen = np.isin(of_row, of_task)
    findings.count_rows(table, np.flatnonzero(seen), "what tasks showed", used=True)
    findings.count_rows(table, np.flatnonzero(~seen), "of versions or tasks that nobody saw")
    return Screens(table, version, task, of_row, of_task)


def _join(frame: Frame, findings: Findings, table: Table, versions: Versions, first_rows: Ints) -> Ints:
    mapping = frame.mapping
    if mapping.designs_are_personal:
        version = frame.respondent
    elif mapping.version is not None:
        version = findings.use(frame.about_respondent(mapping.version, "version", no_label))
    elif len(own := [name for name in versions if name != FIXED_VERSION]) <= 1:
        version = frame.constant(next(iter(own), FIXED_VERSION))
    else:
        raise mapping_error("The design has several versions. Name the column that says who saw which.", "version")
    task = frame.task if mapping.task is None else findings.use(frame.column(mapping.task, "task", no_label))
    if frame.task_names and mapping.task is None:
        versions = _by_order(frame, table, versions, first_rows)
    positions, pairs = _pairs(version, task)
    fixed = versions.get(FIXED_VERSION, {})
    found = np.array([versions.get(name, {}).get(key, fixed.get(key, NO_ROW)) for name, key in pairs])[positions]
    unknown = version.lookup(lambda text: id_key(text) not in versions, bool) & (found == NO_ROW)
    remedy = f"in {table.file}. Add its rows there, or check that it is this survey's design."
    findings.suspect(version, unknown, lambda text, _: f"There is no version {quoted(text)} {remedy}", version.codes)
    findings.suspect(
        task,
        ~unknown & (found == NO_ROW),
        lambda text, row: f"Version {quoted(version.text(row))} has no task {quoted(text)} {remedy}",
        positions,
    )
    return np.asarray(found)


def _by_order(frame: Frame, table: Table, versions: Versions, first_rows: Ints) -> Versions:
    """An interview's first task is its version's first, whatever either is called."""
    fixed, asked = [id_key(name) for name in frame.mapping.fixed_tasks], list(map(id_key, frame.task_names))
    if unknown := [name for name in fixed if name not in asked]:
        raise mapping_error(f"{quoted(unknown[0])} is not one of the mapping's 'tasks'. Correct it.", "fixed_tasks")
    others = [key for key in asked if key not in fixed]
    whole = next(
        (tasks for name, tasks in versions.items() if name != FIXED_VERSION and len(tasks) == len(others)), others
    )
    ordered = {}
    for version, tasks in versions.items():
        names = fixed if version == FIXED_VERSION and fixed else others
        if len(tasks) == len(names):
            ordered[version] = dict(zip(names, tasks.values(), strict=True))
        elif version == FIXED_VERSION and not fixed:
            continue
        elif len(tasks) < len(names):
            raise _lacks_tasks(table, version, tasks, names if names is fixed else whole)
        elif whole is not others and names is others:
            extra = next(task for task in tasks if task not in whole)
            message = f"Version {version} has {len(tasks)} tasks, and the responses have {len(names)}."
            remedy = "Correct this row's version and task, or remove the task."
            raise InputError(table.problem(f"{message} {remedy}", int(first_rows[tasks[extra]])))
        else:
            message = f"Version {version} has {len(tasks)} tasks in {table.file}, but {len(names)} are mapped."
            remedy = f"Check that {frame.table.file} has the columns of each, and list them all."
            raise mapping_error(f"{message} {remedy}", "fixed_tasks" if names is fixed else "tasks")
    return ordered


def _lacks_tasks(table: Table, version: str, tasks: Collection[str], whole: Collection[str]) -> InputError:
    lacking = [task for task in whole if task not in tasks]
    which = f": task {listed(lacking)} is missing" if len(lacking) == len(whole) - len(tasks) else ""
    message = f"Version {version} has {counted(len(tasks), 'task')}, and the responses have {len(whole)}{which}."
    return InputError(table.problem(f"{message} Add what is missing, or check that this is the survey's design."))


def _pairs(first: Column, second: Column) -> tuple[Ints, list[tuple[str, str]]]:
    """Each row's position among the distinct pairs of keys."""
    (firsts, first_keys), (seconds, second_keys) = first.numbered(id_key), second.numbered(id_key)
    pairs, positions = np.unique(firsts * len(second_keys) + seconds, return_inverse=True)
    return positions, [
        (first_keys[pair // len(second_keys)], second_keys[pair % len(second_keys)]) for pair in pairs.tolist()
    ]
