"""The float64 likelihood of a block when people share their coefficients, with its derivatives."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from menusim.core.arrays import Floats, Ints
from menusim.inference.logit.blocks import Answers, Block, pack
from menusim.kernels.logit import FIXED
from menusim.study.baskets import distinct_rows

CELLS_IN_PIECE = 2_000_000
ROWS_IN_PIECE = 4096  # so that a narrow piece stays in the processor's cache
# With more columns, tasks seldom repeat.
COLUMNS_WORTH_MERGING = 10


class _Piece:
    """Some answers to one question. Tasks with the same features and answer are one row."""

    def __init__(self, block: Block, answers: Answers, rows: slice) -> None:
        logits, columns = pack([answers.question])
        tasks, chosen = answers.tasks[rows], answers.chosen[rows]
        span = block.choices.features[columns, tasks[0] : tasks[-1] + 1]
        self.features = span if span.shape[1] == len(tasks) else span.take(tasks - tasks[0], axis=1)  # [column, row]
        row: Ints = np.arange(len(tasks))
        first = row
        if len(columns) <= COLUMNS_WORTH_MERGING:
            first, row, _ = distinct_rows(np.vstack([self.features, chosen]).T)
            self.features = np.ascontiguousarray(self.features[:, first])
        self.answered = (chosen[first], np.arange(len(first)))
        person = block.choices.person[tasks]
        self.people = slice(person[0], person[-1] + 1)
        self.counts = csr_array((np.ones(len(tasks)), (person - person[0], row)))
        self.counts_by_row = self.counts.T

        alternatives = len(answers.question)
        alternative = np.repeat(np.arange(alternatives), np.diff(logits.first_term))
        self.shape = (alternatives, len(columns))
        self.cell, self.term_parameter = alternative * len(columns) + logits.column, logits.parameter

        free = logits.parameter != FIXED
        self.parameters, local = np.unique(logits.parameter[free], return_inverse=True)
        self.square = np.ix_(self.parameters, self.parameters)
        self.free_cell, self.free_parameter = self.cell[free], local
        column, alternative = logits.column[free].astype(int), alternative[free]
        # An effect is a parameter with one of its columns. Many alternatives may hold the same effect.
        effects, effect = np.unique(np.stack([local, column]), axis=1, return_inverse=True)
        self.effect_column = effects[1]
        self.effects_of_alternatives = _incidence(effect, alternative, (effects.shape[1], alternatives))
        self.parameters_of_effects = _incidence(
            effects[0], np.arange(effects.shape[1]), (len(self.parameters), effects.shape[1])
        )
        cuts = np.searchsorted(alternative, np.arange(1, alternatives))
        self.terms = [
            (index, np.ix_(parameters, parameters), own_columns)
            for index, (parameters, own_columns) in enumerate(
                zip(np.split(local, cuts), np.split(column, cuts), strict=True)
            )
            if len(parameters)
        ]

    def _utilities(self, coefficients: Floats) -> Floats:
        """[alternative, row], with the highest at 0."""
        values = np.append(coefficients, 1.0)[self.term_parameter]
        utilities = np.bincount(self.cell, values, self.shape[0] * self.shape[1]).reshape(self.shape) @ self.features
        utilities -= utilities.max(axis=0)
        return np.asarray(utilities)

    def log_likelihoods(self, coefficients: Floats) -> Floats:
        utilities = self._utilities(coefficients)
        return np.asarray(utilities[self.answered] - np.log(np.exp(utilities).sum(axis=0)))

    def probabilities(self, coefficients: Floats) -> Floats:
        weights = np.exp(self._utilities(coefficients))
        weights /= weights.sum(axis=0)
        return weights

    def mixed_features(self, shares: Floats) -> Floats:
        """[parameter, row]: each parameter's feature, summed over the alternatives with these shares."""
        effects = (self.effects_of_alternatives @ shares) * self.features[self.effect_column]
        return np.asarray(self.parameters_of_effects @ effects)

    def surprise(self, probabilities: Floats) -> Floats:
        surprise = -probabilities
        surprise[self.answered] += 1.0
        return surprise

    def gradient(self, probabilities: Floats, weights: Floats) -> Floats:
        by_cell = ((self.surprise(probabilities) * weights) @ self.features.T).ravel()
        return np.bincount(self.free_parameter, by_cell[self.free_cell], len(self.parameters)).astype(float)

    def information(self, probabilities: Floats, weights: Floats) -> Floats:
        expected = self.mixed_features(probabilities) * np.sqrt(weights)
        information = -(expected @ expected.T)
        for alternative, square, columns in self.terms:
            features = self.features[columns]
            np.add.at(information, square, (features * (weights * probabilities[alternative])) @ features.T)
        return information


def _incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Floats:
    if shape[0] * shape[1] > 1000:
        return csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)  # type: ignore[no-any-return]
    # For a small matrix, SciPy's overhead is most of the cost of a product.
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape).astype(float)


class Pooled:
    def __init__(self, block: Block) -> None:
        self.block = block
        self._pieces = [_Piece(block, answers, rows) for answers in block.answers for rows in _row_ranges(answers)]
        self._last: tuple[bytes, Floats, Floats] | None = None

    def log_likelihoods(self, coefficients: Floats) -> Floats:
        """[person]"""
        total = np.zeros(self.block.choices.people)
        for piece in self._pieces:
            total[piece.people] += piece.counts @ piece.log_likelihoods(coefficients)
        return total

    def derivatives(self, coefficients: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The gradient and the negative Hessian, with a weight for each person."""
        # The solver asks again at the point where it stopped.
        key = coefficients.tobytes() + weights.tobytes()
        if self._last is None or self._last[0] != key:
            self._last = (key, *self._derivatives(coefficients, weights))
        return self._last[1].copy(), self._last[2].copy()

    def _derivatives(self, coefficients: Floats, weights: Floats) -> tuple[Floats, Floats]:
        gradient, information = np.zeros(len(self.block)), np.zeros((len(self.block), len(self.block)))
        for piece in self._pieces:
            probabilities, row_weights = (
                piece.probabilities(coefficients),
                piece.counts_by_row @ weights[piece.people],
            )
            gradient[piece.parameters] += piece.gradient(probabilities, row_weights)
            information[piece.square] += piece.information(probabilities, row_weights)
        return gradient, information

    def scores(self, coefficients: Floats) -> Floats:
        """[person, parameter]: the gradient of each person's log-likelihood."""
        scores = np.zeros((self.block.choices.people, len(self.block)))
        for piece in self._pieces:
            by_row = piece.mixed_features(piece.surprise(piece.probabilities(coefficients)))
            scores[piece.people, piece.parameters] += piece.counts @ by_row.T
        return scores


def _row_ranges(answers: Answers) -> Iterator[slice]:
    width = len(answers.question) + len({term for terms in answers.question for term in terms})
    size = min(max(CELLS_IN_PIECE // width, 1), ROWS_IN_PIECE * max(40 // width, 1))
    return (slice(start, start + size) for start in range(0, len(answers.tasks), size))
