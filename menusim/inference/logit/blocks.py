"""Logit blocks: what the Newton solver, the latent-class EM and the sampler all fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from menusim.core.arrays import Floats, Ints
from menusim.kernels.logit import FIXED, Logits

NOT_ASKED = -1

Term = tuple[int, int]  # parameter or FIXED, and feature column
Question = Sequence[Sequence[Term]]  # the terms of each alternative


class Parameter(NamedTuple):
    name: str
    # Features carry no currency, so that priors do not depend on it. This factor gives the reported coefficient.
    unit: float = 1.0
    sign: int = 0


@dataclass(frozen=True, eq=False)
class Answers:
    """The tasks in which one question was asked, and the position of the alternative that was chosen in each."""

    question: Question
    tasks: Ints
    chosen: Ints


@dataclass(frozen=True, eq=False)
class ChoiceData:
    """Everything that is fitted. Tasks are in the order of their people."""

    answers: Sequence[Answers]
    features: Floats  # [column, task]
    person: Ints  # [task]
    people: int
    signs: Ints  # [parameter]: 1 or -1 where the sign is constrained, else 0


@dataclass(frozen=True, eq=False)
class Block:
    """Questions that share parameters with each other and with no other block. Terms index `parameters`."""

    choices: ChoiceData
    parameters: Ints  # positions among all parameters
    answers: Sequence[Answers]

    def __len__(self) -> int:
        return len(self.parameters)

    @cached_property
    def signs(self) -> Ints:
        return self.choices.signs[self.parameters]

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        return np.where(self.signs > 0, 0.0, -np.inf), np.where(self.signs < 0, 0.0, np.inf)


def link_questions(questions: Sequence[Question], parameter_count: int) -> list[tuple[Ints, Ints]]:
    """The parameters and the questions of each block."""
    pairs = [
        (parameter, parameter_count + index)
        for index, question in enumerate(questions)
        for parameter in {parameter for terms in question for parameter, _ in terms} - {FIXED}
    ]
    size = parameter_count + len(questions)
    links = coo_array((np.ones(len(pairs)), tuple(np.array(pairs).T)), shape=(size, size))
    of_parameters, of_questions = np.split(connected_components(links, directed=False)[1], [parameter_count])
    return [
        (np.flatnonzero(of_parameters == label), np.flatnonzero(of_questions == label))
        for label in np.unique(of_parameters)
    ]


def split_into_blocks(choices: ChoiceData) -> list[Block]:
    blocks = []
    for parameters, questions in link_questions([each.question for each in choices.answers], len(choices.signs)):
        local = {int(parameter): index for index, parameter in enumerate(parameters)} | {FIXED: FIXED}
        answers = [_localised(choices.answers[index], local, choices.features) for index in questions]
        blocks.append(Block(choices, parameters, answers))
    return blocks


def _localised(answers: Answers, local: dict[int, int], features: Floats) -> Answers:
    """With the block's own parameter numbers, and without terms that are 0 in every task."""
    columns = {column for terms in answers.question for _, column in terms}
    used = {column for column in columns if features[column, answers.tasks].any()}
    question = [[(local[p], column) for p, column in terms if column in used] for terms in answers.question]
    return Answers(question, answers.tasks, answers.chosen)


def pack(questions: Sequence[Question]) -> tuple[Logits, Ints]:
    """The questions as flat arrays, and the feature columns that their terms now index."""
    alternatives = [terms for question in questions for terms in question]
    parameter, column = np.array([term for terms in alternatives for term in terms], dtype=np.int32).reshape(-1, 2).T
    columns, position = np.unique(column, return_inverse=True)
    logits = Logits(starts(questions), starts(alternatives), parameter.copy(), position.astype(np.uint32))
    return logits, columns


def starts(groups: Sequence[Sequence[object]]) -> Ints:
    """Where each group begins when all are joined, and where the last one ends."""
    return np.cumsum([0, *map(len, groups)], dtype=np.uint32)
