"""A pick-one study's answers as logit questions."""

import numpy as np

from menusim.core.arrays import Ints
from menusim.inference.logit.blocks import Answers, ChoiceData, Term
from menusim.models.pick_one.model import Model
from menusim.study.attributes import Coding
from menusim.study.pick_one.study import PickOneStudy, PickOneTasks

TASKS_IN_CHUNK = 4096


def answers_of(tasks: PickOneTasks, coding: Coding) -> list[Answers]:
    """A question for each size of task, with and without the none option.

    In a dual response, someone who would buy has chosen their concept over none too. Someone who would not has made
    two choices: their concept among the concepts, and none among everything. That is the exact probability of both
    answers if one set of random utilities lies behind them.
    """
    width = coding.size - coding.none_constant
    sizes, picked, declined = tasks.shown.sum(axis=1), tasks.chosen.argmax(axis=1), tasks.declined
    none: list[Term] = [(width, tasks.chosen.shape[1] * width)] * coding.none_constant
    forced = (~tasks.could_decline | (tasks.would_buy == 0)) & (sizes > 1)
    answers = []

    def ask(question: list[list[Term]], rows: Ints, chosen: Ints) -> None:
        if len(rows):
            answers.append(Answers(question, rows, chosen[rows]))

    for size in np.flatnonzero(np.bincount(sizes)).tolist():
        concepts = [[(index, concept * width + index) for index in range(width)] for concept in range(size)]
        ask(concepts, np.flatnonzero(forced & (sizes == size)), picked)
        ask([*concepts, none], np.flatnonzero(tasks.could_decline & (sizes == size)), np.where(declined, size, picked))
    return answers


def choices_of(study: PickOneStudy, model: Model) -> ChoiceData:
    """The features are each concept's in turn, and then a 1 for the none option."""
    tasks, coding = study.tasks, model.coding
    concepts, width = tasks.chosen.shape[1], coding.size - coding.none_constant
    features = np.ones((concepts * width + 1, len(tasks)))
    by_parameter = features[:-1].reshape(concepts, width, len(tasks)).swapaxes(0, 1)
    for start in range(0, len(tasks), TASKS_IN_CHUNK):
        rows = slice(start, start + TASKS_IN_CHUNK)
        by_parameter[..., rows] = coding.encode(coding.products_in(tasks.values[rows].swapaxes(0, 1)))[:width]
    return ChoiceData(
        answers_of(tasks, coding), features, tasks.respondent, len(study.respondents), np.array(model.signs)
    )
