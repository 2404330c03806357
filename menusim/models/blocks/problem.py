"""What every estimator starts from, and the summary that each ends with."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from menusim.arrays import Array, Floats
from menusim.estimation.logits import Block, split_into_blocks
from menusim.estimation.newton import Aggregate, fit_aggregate
from menusim.estimation.pooled import Pooled
from menusim.fits.fit import Coefficient, Estimate, Summary
from menusim.models.blocks.compiling import Compiled, choices_to_fit, compile_model
from menusim.models.blocks.layout import ONES
from menusim.models.spec import Spec
from menusim.reading.names import quoted
from menusim.running import Run
from menusim.studies.study import Study
from menusim.wording import listed


@dataclass(frozen=True, eq=False)
class Problem:
    """A compiled model with its aggregate fit, which the other estimators start from."""

    study: Study
    compiled: Compiled
    blocks: list[Block]
    pooled: list[Pooled]  # empty for HB, which has no more use for them
    weights: Floats  # [person], with mean 1
    aggregates: list[Aggregate]
    null_log_likelihood: float

    @cached_property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.compiled.layout.parameters]

    @cached_property
    def units(self) -> Floats:
        return np.array([parameter.unit for parameter in self.compiled.layout.parameters])

    @cached_property
    def order(self) -> list[int]:
        """For reports: block by block."""
        return [int(parameter) for block in self.blocks for parameter in block.parameters]

    def joined(self, of_blocks: Sequence[Array]) -> Array:
        """Arrays whose last axis is a block's parameters, as one array over all parameters."""
        result = np.empty((*of_blocks[0].shape[:-1], len(self.names)), dtype=of_blocks[0].dtype)
        for block, values in zip(self.blocks, of_blocks, strict=True):
            result[..., block.parameters] = values
        return result

    def coefficients(
        self, means: Floats, errors: Floats, deviations: Floats | None = None, prefix: str = ""
    ) -> list[Coefficient]:
        """In the units of the study's prices."""
        return [
            Coefficient(
                prefix + self.names[index],
                float(means[index] * self.units[index]),
                float(errors[index] * self.units[index]),
                None if deviations is None else float(deviations[index] * self.units[index]),
            )
            for index in self.order
        ]

    def estimate(
        self, means: Floats, notes: list[str], arrays: dict[str, Array], traces: dict[str, Floats], **summary: Any
    ) -> Estimate:
        summary.setdefault("parameters", len(self.names))
        return Estimate(
            Summary(
                notes=(*notes, *self.compiled.notes, *self._doubts(means)),
                null_log_likelihood=self.null_log_likelihood,
                data_used=self.compiled.data_used,
                **summary,
            ),
            traces=traces,
            arrays=arrays,
            structure=self.compiled.layout.model_dump(mode="json"),
        )

    def _doubts(self, means: Floats) -> list[str]:
        undecided = self.joined([each.undecided for each in self.aggregates])
        layout, notes = self.compiled.layout, []
        if undecided.any():
            names = listed([quoted(self.names[index]) for index in self.order if undecided[index]])
            notes.append(
                f"The answers put no limit on {names}: a choice was never or always made, or a price separates the "
                "choices perfectly. A wide prior keeps these finite, so do not rely on their size."
            )
        own = {parameter for terms in layout.item_terms for parameter, column in terms if column != ONES}
        if rising := [quoted(self.names[index]) for index in sorted(own) if means[index] > 0 and not undecided[index]]:
            notes.append(
                f"A higher price raises demand in {listed(rising)}. That is usually noise: "
                "set 'own_price_sign' to negative to rule it out."
            )
        return notes


def pose(study: Study, spec: Spec, run: Run) -> Problem:
    run.progress(0.0, "Preparing the model")
    compiled = compile_model(study, spec)
    blocks = split_into_blocks(choices_to_fit(compiled, study, spec))
    # HB describes each respondent, and forecasts weigh them afterwards.
    weights = np.ones(len(study.respondents)) if spec.method == "hb" else study.respondents.weights
    weights = weights / weights.mean()
    pooled, aggregates, null = [], [], 0.0
    for index, block in enumerate(blocks):
        likelihood = Pooled(block)
        report = partial(run.progress, index / len(blocks), "Aggregate logit")
        aggregates.append(fit_aggregate(likelihood, weights, report))
        null += float(weights @ likelihood.log_likelihoods(np.zeros(len(block))))
        pooled += [] if spec.method == "hb" else [likelihood]
    return Problem(study, compiled, blocks, pooled, weights, aggregates, null)
