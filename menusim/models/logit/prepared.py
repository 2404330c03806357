"""What every estimator starts from, and the summary that each ends with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from menusim.core.arrays import Array, Floats
from menusim.core.running import Run
from menusim.inference.logit.blocks import Block, ChoiceData, Parameter, split_into_blocks
from menusim.inference.logit.newton import Aggregate, fit_aggregate
from menusim.inference.logit.pooled import Pooled
from menusim.inference.logit.readout import Readout
from menusim.models.fit import Estimate, Summary
from menusim.models.spec import Spec
from menusim.study.study import Respondents


@dataclass(frozen=True, eq=False)
class PreparedLogit:
    """Logit blocks with their aggregate fit, which the other estimators start from."""

    respondents: Respondents
    blocks: list[Block]
    readout: Readout
    pooled: list[Pooled]  # empty for HB, which has no more use for them
    weights: Floats  # [person], with mean 1
    aggregates: list[Aggregate]
    null_log_likelihood: float

    @property
    def size(self) -> int:
        return sum(map(len, self.blocks))

    def joined(self, of_blocks: Sequence[Array]) -> Array:
        """Arrays whose last axis is a block's parameters, as one array over all parameters."""
        result = np.empty((*of_blocks[0].shape[:-1], self.size), dtype=of_blocks[0].dtype)
        for block, values in zip(self.blocks, of_blocks, strict=True):
            result[..., block.parameters] = values
        return result

    def estimate(self, arrays: dict[str, Array], traces: dict[str, Floats], **summary: Any) -> Estimate:
        summary.setdefault("parameters", self.size)
        undecided = self.joined([each.undecided for each in self.aggregates])
        return Estimate(
            Summary(null_log_likelihood=self.null_log_likelihood, **summary), traces, arrays | {"undecided": undecided}
        )


def prepare(
    choices: ChoiceData,
    parameters: Sequence[Parameter],
    respondents: Respondents,
    spec: Spec,
    run: Run,
    rows: Mapping[str, Floats] | None,
) -> PreparedLogit:
    blocks = split_into_blocks(choices)
    # HB describes each respondent, and forecasts weigh them afterwards.
    weights = np.ones(len(respondents)) if spec.method == "hb" else respondents.weights
    # Log-likelihoods are reported on the scale of the file's weights, as other programs report them.
    scale, weights = weights.mean(), weights / weights.mean()
    pooled, aggregates, null = [], [], 0.0
    for index, block in enumerate(blocks):
        likelihood = Pooled(block)
        report = partial(run.progress, index / len(blocks), "Aggregate logit")
        aggregates.append(fit_aggregate(likelihood, weights, report))
        null += float(scale * weights @ likelihood.log_likelihoods(np.zeros(len(block))))
        pooled += [] if spec.method == "hb" else [likelihood]
    readout = Readout.of_rows(rows) if rows else Readout.of_parameters(parameters, blocks)
    return PreparedLogit(respondents, blocks, readout, pooled, weights, aggregates, null)
