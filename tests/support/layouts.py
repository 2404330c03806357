"""A menu study written out as survey tools would, by code that shares nothing with the readers."""

import csv
import io

import numpy as np
import openpyxl

from menusim.importing.mapping import Mapping
from menusim.importing.proposing import propose_mapping
from menusim.importing.reading import read_export
from menusim.tables.sources import File


def text_file(rows, name="responses.csv", delimiter=",", encoding="utf-8", newline="\n"):
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=delimiter, lineterminator=newline).writerows(rows)
    return File(name, text.getvalue().encode(encoding))


def lines_file(text, name="responses.csv"):
    return File(name, "\n".join(line.strip() for line in text.strip().splitlines()).encode())


def workbook_file(sheets, name="responses.xlsx"):
    workbook, data = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(data)
    return File(name, data.getvalue())


def read_study(*files):
    return read_export(*files).study


def assert_same_answers(actual, expected, with_ids=True):
    assert actual.menu == expected.menu
    assert actual.respondents.ids == expected.respondents.ids
    assert not with_ids or actual.tasks.ids == expected.tasks.ids
    for name in ("respondent", "prices", "chosen"):
        np.testing.assert_array_equal(getattr(actual.tasks, name), getattr(expected.tasks, name))


def assert_same_study(actual, expected):
    assert_same_answers(actual, expected)
    assert actual.respondents.variables == expected.respondents.variables
    np.testing.assert_array_equal(actual.respondents.holdout, expected.respondents.holdout)
    np.testing.assert_array_equal(actual.respondents.weights, expected.respondents.weights)
    np.testing.assert_array_equal(actual.tasks.holdout, expected.tasks.holdout)


def assert_stable(files, proposal):
    """A saved mapping gives itself again on the same files, and leaves nothing to guess."""
    again = propose_mapping(files.tables, Mapping.model_validate_json(proposal.mapping.model_dump_json()), files.menu)
    assert (again.doubts, again.changes) == ([], [])


class Writer:
    """Every respondent has the same number of tasks."""

    def __init__(self, study):
        self.study, self.names, people = study, study.menu.names, study.respondents
        self.count = len(study.tasks) // len(people)
        self.numbers = range(1, self.count + 1)
        self.prices = [[None if price != price else price for price in row] for row in study.tasks.prices.tolist()]
        self.chosen = study.tasks.chosen.tolist()
        self.about_header = ["sample", *people.variables]
        self.about = [
            ["holdout" if people.holdout[at] else "estimation", *(each[at] for each in people.variables.values())]
            for at in range(len(people))
        ]

    def start(self, task):
        tasks, person = self.study.tasks, self.study.tasks.respondent[task]
        return [self.study.respondents.ids[person], tasks.ids[task], int(tasks.holdout[task]), *self.about[person]]

    def tasks(self, price=lambda value, item: value, tick=lambda value, item: int(value), header=None):
        names = header or [f"{kind}_{name}" for kind in ("price", "chosen") for name in self.names]
        rows = [["respondent", "task", "holdout_task", *self.about_header, *names]]
        for task, (prices, chosen) in enumerate(zip(self.prices, self.chosen, strict=True)):
            cells = [None if value is None else price(value, item) for item, value in enumerate(prices)]
            rows.append([*self.start(task), *cells, *(tick(value, item) for item, value in enumerate(chosen))])
        return rows

    def items(self, name=None):
        rows = [["respondent", "task", "holdout_task", *self.about_header, "item", "price", "chosen"]]
        for task, (prices, chosen) in enumerate(zip(self.prices, self.chosen, strict=True)):
            for item, price in enumerate(prices):
                if price is not None:
                    rows.append([*self.start(task), name(item) if name else self.names[item], price, int(chosen[item])])
        return rows

    def with_order_cells(self, header, cells):
        """A row for each task, whose choices are `cells(chosen items)`."""
        rows = [row[: -len(self.names)] for row in self.tasks()]
        orders = [cells(np.flatnonzero(chosen).tolist()) for chosen in self.chosen]
        return [row + extra for row, extra in zip(rows, [header, *orders], strict=True)]

    def interviews(self, header, cells, id_name="respondent"):
        """`header(task number)` and `cells(task)` give each task's columns."""
        holdouts = [f"holdout_task{number}" for number in self.numbers]
        rows = [
            [id_name, "version", *self.about_header, *holdouts, *(each for n in self.numbers for each in header(n))]
        ]
        for person, name in enumerate(self.study.respondents.ids):
            own = range(person * self.count, (person + 1) * self.count)
            flags = [int(self.study.tasks.holdout[task]) for task in own]
            rows.append(
                [
                    name,
                    self.version(person),
                    *self.about[person],
                    *flags,
                    *(each for task in own for each in cells(task)),
                ]
            )
        return rows

    def version(self, person):
        return len(self.about) - person

    def design(self, long=False, price=lambda value, item: value):
        rows = [["Version", "Task", *(["Item", "Price"] if long else [f"price_{name}" for name in self.names])]]
        for task, prices in reversed(list(enumerate(self.prices))):
            start = [self.version(task // self.count), task % self.count + 1]
            if long:
                rows += [
                    [*start, self.names[item], price(value, item)]
                    for item, value in enumerate(prices)
                    if value is not None
                ]
            else:
                rows.append(
                    [*start, *(None if value is None else price(value, item) for item, value in enumerate(prices))]
                )
        return rows

    def code(self, price, item):
        return self.study.menu.items[item].price_levels.index(price) + 1
