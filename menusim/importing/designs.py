"""Joins a design file to the tasks that respondents answered."""

import numpy as np

from menusim.core.arrays import Ints
from menusim.core.errors import InputError
from menusim.core.names import id_key, quoted
from menusim.importing.columns import NO_ROW, Column, first_of_groups, places_in_groups
from menusim.importing.frame import Frame, no_label
from menusim.importing.mapping import mapping_error
from menusim.tables.table import Table

FIXED_VERSION = "0"
ONLY_VERSION = "1"


class Design:
    """A screen is one task of one version."""

    def __init__(self, frame: Frame, table: Table) -> None:
        self.frame, self.table, mapping = frame, table, frame.mapping
        if mapping.rows == "option":
            message = "A design joins rows of tasks or of respondents. Rows of options must say what was shown."
            raise mapping_error(f"{message} Leave out the design.", "rows")
        if mapping.design_task is None:
            raise mapping_error("Name the column of the design that holds the task.", "design_task")
        self._task = frame.read(table, mapping.design_task, no_label)
        version = self._task.convert(lambda _: ONLY_VERSION)
        if mapping.design_version is not None:
            name = mapping.design_version
            version = frame.ids(table, name) if mapping.designs_are_personal else frame.read(table, name, no_label)
        for column in (version, self._task):
            if problems := column.problems(column.blank, lambda *_: "The cell is empty. Fill it in."):
                raise InputError(problems)
        self.screen_of_row, screens = _pairs(version, self._task)
        self._screens: dict[str, dict[str, int]] = {}
        for screen, (name, task) in sorted(enumerate(screens), key=lambda each: (len(each[1][1]), each[1][1])):
            self._screens.setdefault(name, {})[task] = screen
        self.screen_of_task = self._join()

    def _join(self) -> Ints:
        frame, mapping = self.frame, self.frame.mapping
        if mapping.designs_are_personal:
            version = frame.respondent
        elif mapping.version is not None:
            version = frame.about_respondent(mapping.version, "version", no_label)
        elif len(versions := [name for name in self._screens if name != FIXED_VERSION]) <= 1:
            version = frame.beside.convert(lambda _: next(iter(versions), FIXED_VERSION))
        else:
            raise mapping_error("The design has several versions. Name the column that says who saw which.", "version")
        task = frame.task if mapping.task is None else frame.column(mapping.task, "task", no_label)
        by_order = bool(frame.task_names) and mapping.task is None
        screens = self._by_order() if by_order else self._screens
        positions, pairs = _pairs(version, task)
        fixed = screens.get(FIXED_VERSION, {})
        found = np.array([screens.get(name, {}).get(key, fixed.get(key, NO_ROW)) for name, key in pairs])[positions]
        unknown = version.lookup(lambda text: id_key(text) not in screens, bool) & (found == NO_ROW)
        remedy = f"in {self.table.file}. Check that it is this survey's design."
        frame.report(version, unknown, lambda text, _: f"There is no version {quoted(text)} {remedy}")
        frame.report(
            task,
            ~unknown & (found == NO_ROW),
            lambda text, row: f"Version {quoted(version.text(row))} has no task {quoted(text)} {remedy}",
        )
        return np.asarray(found)

    def _by_order(self) -> dict[str, dict[str, int]]:
        """An interview's first task is its version's first, whatever either is called."""
        fixed = [id_key(name) for name in self.frame.mapping.fixed_tasks]
        others = [key for key in map(id_key, self.frame.task_names) if key not in fixed]
        screens = {}
        for version, tasks in self._screens.items():
            names = fixed if version == FIXED_VERSION and fixed else others
            if len(tasks) == len(names):
                screens[version] = dict(zip(names, tasks.values(), strict=True))
            elif version != FIXED_VERSION or fixed:
                message = f"Version {version} has {len(tasks)} tasks in {self.table.file}, but {len(names)} are mapped."
                raise mapping_error(f"{message} List them all.", "fixed_tasks" if names is fixed else "tasks")
        return screens

    def rows_by_option(self, option: Column) -> Ints:
        """[screen, place]: each screen's rows, then NO_ROW. Refuses an option that a screen has twice."""
        options, names = option.numbered(id_key)
        pairs = np.unique(self.screen_of_row * len(names) + options, return_inverse=True)[1]
        earlier = first_of_groups(pairs)[pairs]
        if problems := option.problems(
            earlier != np.arange(len(pairs)),
            lambda _, row: f"This repeats row {self.table.row_numbers[earlier[row]]}, in the same version and task.",
        ):
            raise InputError(problems)
        places = places_in_groups(self.screen_of_row)
        shape = (int(self.screen_of_row.max()) + 2, int(places.max()) + 1)
        self.frame.make_room(shape[0] * shape[1])
        # The spare last screen is the one that NO_ROW picks.
        rows = np.full(shape, NO_ROW)
        rows[self.screen_of_row, places] = np.arange(len(places))
        return rows

    def of_tasks(self, column: Column, among: Ints | None = None) -> Column:
        """Each task's cell from its screen's only row, or from the only one that is in `among`."""
        self.frame.make_room(len(self.frame))
        if among is None:
            self.rows_by_option(self._task)
            among = np.arange(len(self.table))
        rows = np.full(int(self.screen_of_row.max()) + 2, NO_ROW)
        rows[self.screen_of_row[among]] = among
        return column.take(rows[self.screen_of_task])


def _pairs(first: Column, second: Column) -> tuple[Ints, list[tuple[str, str]]]:
    """Each row's position among the distinct pairs of keys."""
    (firsts, first_keys), (seconds, second_keys) = first.numbered(id_key), second.numbered(id_key)
    pairs, positions = np.unique(firsts * len(second_keys) + seconds, return_inverse=True)
    return positions, [
        (first_keys[pair // len(second_keys)], second_keys[pair % len(second_keys)]) for pair in pairs.tolist()
    ]
