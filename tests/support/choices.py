"""A simulated pick-one study to write out in many layouts, and a logit that shares nothing with the product's."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from menusim.importing.mapping import Mapping
from menusim.importing.proposing import propose_mapping
from menusim.importing.reading import Files, open_files, read_unattended
from tests.support.layouts import text_file

PEOPLE, TASKS, CONCEPTS = 60, 4, 3
MODES = ("bike", "bus", "car")


class Trips:
    """Arrays are [person, task, concept], and choices count from 0."""

    def __init__(self, seed=0):
        self.random = random = np.random.default_rng(seed)
        shape = (PEOPLE, TASKS, CONCEPTS)
        self.fare, self.stops = random.choice([15, 20, 25, 30], shape), random.integers(0, 3, shape)
        self.utility = -0.2 * self.fare - 0.7 * self.stops + random.gumbel(size=shape)
        self.choices = self.utility.argmax(axis=2)
        self.buys = self.utility.max(axis=2) > np.median(self.utility.max(axis=2))
        self.available = (random.random(shape) < 0.8) | (np.arange(CONCEPTS) == self.choices[..., None])

    def long(self, columns, **others):
        """Each value is a function of person, task and concept. None drops a column."""
        own = {
            "respondent": lambda p, t, c: p + 1,
            "task": lambda p, t, c: t + 1,
            "concept": lambda p, t, c: c + 1,
            "chosen": lambda p, t, c: int(self.choices[p, t] == c),
            "fare": lambda *at: self.fare[at],
            "stops": lambda *at: self.stops[at],
        }
        cells = {name: cell for name, cell in (own | columns).items() if cell}
        places = np.ndindex(PEOPLE, others.get("tasks", TASKS), CONCEPTS)
        return text_file([list(cells), *([cell(*at) for cell in cells.values()] for at in places)])

    def wide(self, pattern, concepts, choice, tasks=TASKS, ids=("respondent", "task"), drop=(), **arrays):
        """A row for each task. Arrays of one value for each person give one column."""
        columns = dict(zip(ids, np.indices((PEOPLE, TASKS)) + 1, strict=False))
        columns["choice"] = np.array(choice)[self.choices]
        for name, values in ({"fare": self.fare, "stops": self.stops} | arrays).items():
            if values.ndim == 1:
                columns[name] = np.repeat(values[:, None], TASKS, axis=1)
            else:
                columns |= {pattern.format(name, each): values[..., at] * 1 for at, each in enumerate(concepts)}
        return columns_file({name: each[:, :tasks].ravel() for name, each in columns.items() if name not in drop})

    def interviews(self, **blocks):
        """A row for each person, who has a version of their own. Each block is [person, task], or one column."""
        columns = {"id": np.arange(PEOPLE) + 1, "version": np.arange(PEOPLE) + 1}
        return columns_file(columns | blocks)

    def design(self, drop=lambda *at: False):
        rows = [[*np.add(at, 1), self.fare[at], self.stops[at]] for at in np.ndindex(self.fare.shape) if not drop(*at)]
        return text_file([["version", "task", "concept", "fare", "stops"], *rows], "design.csv")

    def assert_read(self, study, tasks=TASKS):
        values = {each.name: study.tasks.values[..., at] for at, each in enumerate(study.attributes)}
        for name in ("fare", "stops"):
            assert values[name].tolist() == getattr(self, name)[:, :tasks].reshape(-1, CONCEPTS).tolist()
        assert study.tasks.chosen.argmax(axis=1).tolist() == self.choices[:, :tasks].ravel().tolist()


def block(pattern, values, parts="1234"):
    return {pattern.format(part): values[:, at] for at, part in enumerate(parts)}


def columns_file(columns, name="responses.csv"):
    return text_file([list(columns), *zip(*columns.values(), strict=True)], name)


def through_mapping(responses, menu=None, mapping=None, **others):
    """The export and the guesses, as after `menusim mapping > saved.json` and then `--mapping saved.json`."""
    files = open_files(responses, menu, others, mapping)
    proposal = propose_mapping(files.tables, files.given, files.menu)
    saved = Mapping.model_validate_json(proposal.mapping.model_dump_json())
    return read_unattended(Files(files.tables, saved, files.menu)), " ".join(proposal.doubts)


def log_likelihood(study):
    """Of a logit, for a study without a none option."""
    tasks, features = study.tasks, []
    for attribute, values in zip(study.attributes, np.moveaxis(tasks.values, -1, 0), strict=True):
        levels = [values == level for level in range(1, len(attribute.levels))]
        features += levels or [np.nan_to_num(values) / np.nanstd(values)]
    design = np.stack(features, axis=-1).astype(float)

    def loss(coefficients):
        return -log_softmax(np.where(tasks.shown, design @ coefficients, -1e9), axis=1)[tasks.chosen].sum()

    return -minimize(loss, np.zeros(len(features))).fun
