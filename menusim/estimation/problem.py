"""What every estimator of logit blocks starts from, and the summary that each ends with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from menusim.arrays import Array, Bools, Floats
from menusim.estimation.logits import Block, Choices, split_into_blocks
from menusim.estimation.newton import Aggregate, fit_aggregate
from menusim.estimation.pooled import Pooled
from menusim.estimation.readout import Readout
from menusim.fits.fit import Estimate, Summary
from menusim.models.spec import Spec
from menusim.running import Run
from menusim.studies.study import Respondents


@dataclass(frozen=True, eq=False)
class Reporting:
    """What a family of models wants from an estimator."""

    readout: Readout
    stored_draws: Callable[[int], int]  # for a number of people. Even
    # Adds the family's structure and notes. It also gets each figure's mean, and whether it is undecided.
    finish: Callable[[Estimate, Floats, Bools], Estimate]


@dataclass(frozen=True, eq=False)
class Problem:
    """Logit blocks with their aggregate fit, which the other estimators start from."""

    respondents: Respondents
    reporting: Reporting
    blocks: list[Block]
    pooled: list[Pooled]  # empty for HB, which has no more use for them
    weights: Floats  # [person], with mean 1
    mean_weight: float  # in the file. Reported log-likelihoods are on that scale, as other programs' are
    aggregates: list[Aggregate]
    null_log_likelihood: float

    @property
    def readout(self) -> Readout:
        return self.reporting.readout

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.blocks))

    @cached_property
    def undecided(self) -> Bools:
        """[parameter]: whether only the prior holds it."""
        return self.joined([each.undecided for each in self.aggregates])

    def joined(self, of_blocks: Sequence[Array]) -> Array:
        """Arrays whose last axis is a block's parameters, as one array over all parameters."""
        result = np.empty((*of_blocks[0].shape[:-1], self.size), dtype=of_blocks[0].dtype)
        for block, values in zip(self.blocks, of_blocks, strict=True):
            result[..., block.parameters] = values
        return result

    def estimate(
        self, means: Floats, notes: list[str], arrays: dict[str, Array], traces: dict[str, Floats], **fields: Any
    ) -> Estimate:
        """`means` is [figure], and `fields` are the summary's."""
        fields.setdefault("parameters", self.size)
        fields["log_likelihood"] *= self.mean_weight
        summary = Summary(notes=tuple(notes), null_log_likelihood=self.null_log_likelihood * self.mean_weight, **fields)
        undecided = abs(self.readout.matrix) @ self.undecided > 0
        return self.reporting.finish(Estimate(summary, traces, arrays), means, undecided)


def pose_logits(choices: Choices, respondents: Respondents, reporting: Reporting, spec: Spec, run: Run) -> Problem:
    blocks = split_into_blocks(choices)
    # HB describes each respondent, and forecasts weigh them afterwards.
    given = np.ones(len(respondents)) if spec.method == "hb" else respondents.weights
    weights = given / given.mean()
    pooled, aggregates, null = [], [], 0.0
    for index, block in enumerate(blocks):
        likelihood = Pooled(block)
        report = partial(run.progress, index / len(blocks), "Aggregate logit")
        aggregates.append(fit_aggregate(likelihood, weights, report))
        null += float(weights @ likelihood.log_likelihoods(np.zeros(len(block))))
        pooled += [] if spec.method == "hb" else [likelihood]
    return Problem(respondents, reporting, blocks, pooled, weights, float(given.mean()), aggregates, null)
