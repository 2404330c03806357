"""Pick-one studies: one logit block over the features of the concepts."""

from dataclasses import replace

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.names import quoted
from menusim.core.running import Run
from menusim.core.wording import listed
from menusim.inference.logit.blocks import Parameter
from menusim.models.covariates import code_covariates
from menusim.models.fit import Estimate, Fit, Utilities
from menusim.models.logit.estimates import class_chances, estimate_logits, people_draws, people_means
from menusim.models.logit.limits import check_size
from menusim.models.pick_one.choices import answers_of, choices_of
from menusim.models.pick_one.coding import ProductCoding
from menusim.models.pick_one.factors import with_factors
from menusim.models.pick_one.model import Model, build_model
from menusim.models.pick_one.predictor import PickOnePredictor
from menusim.models.spec import Spec
from menusim.study.pick_one.study import PickOneStudy

DRAWS = range(20, 201)
STORED_COEFFICIENTS = 30_000_000  # 60 MB in float16
EXAMPLE_PRODUCTS, EXAMPLE_TASKS = 4, 300
SMALLER = "To make it smaller, use fewer interactions or classes, merge levels, or ignore an attribute."


def check(study: PickOneStudy, spec: Spec) -> None:
    code_covariates(study.respondents, spec.covariates)
    model, tasks, people = build_model(study, spec), study.tasks, len(study.respondents)
    features, stored = 12.0 * tasks.chosen.size * model.coding.size, _draws_to_store(model, study, spec)
    check_size(answers_of(tasks, model.coding), _parameters(model), people, stored, spec, SMALLER, features)


def _parameters(model: Model) -> list[Parameter]:
    return [Parameter(owner, 1.0, sign) for owner, sign in zip(model.owners, model.signs, strict=True)]


def _draws_to_store(model: Model, study: PickOneStudy, spec: Spec) -> int:
    people = 1 if spec.method == "logit" else len(study.respondents)
    affordable = STORED_COEFFICIENTS // (model.coding.size * people)
    return min(max(affordable, DRAWS[0]), DRAWS[-1]) // 4 * 4


def estimate(study: PickOneStudy, spec: Spec, run: Run) -> Estimate:
    run.progress(0.0, "Preparing the model")
    model = build_model(study, spec)
    coding = with_factors(model.coding, study)
    choices, stored = choices_of(study, model), _draws_to_store(model, study, spec)
    result = estimate_logits(choices, _parameters(model), study.respondents, spec, run, stored, model.readout)
    figures = np.array([each.mean for each in result.summary.coefficients[: len(model.readout)]])
    readout = np.array(list(model.readout.values()))
    lengths = np.linalg.norm(readout, axis=1)
    means = np.linalg.lstsq(readout / lengths[:, None], figures / lengths)[0]
    coding = coding.model_copy(update={"example": _example(study, coding, means)})
    notes = (*result.summary.notes, *model.notes, *_doubts(model, coding, result.arrays["undecided"], means))
    return replace(
        result,
        summary=replace(result.summary, notes=notes),
        arrays=result.arrays | {"readout": readout},
        structure=coding.model_dump(mode="json") | {"readout": list(model.readout)},
    )


def _doubts(model: Model, coding: ProductCoding, undecided: Bools, means: Floats) -> list[str]:
    notes = []
    if owners := list(dict.fromkeys(quoted(model.owners[index]) for index in np.flatnonzero(undecided))):
        notes.append(
            f"The answers put no limit on {listed(owners)}: something was never or always chosen. "
            "A wide prior keeps these utilities finite, so do not rely on their size."
        )
    for factor in coding.factors:
        if factor.attributes == (coding.price,) and coding.average_slope(factor) @ means > 0:
            notes.append(
                f"A higher {quoted(factor.name)} raises demand, on average. If it cannot be a sign of quality, "
                "name it in 'decreasing'."
            )
    return notes


def _example(study: PickOneStudy, coding: ProductCoding, means: Floats) -> tuple[tuple[float | None, ...], ...]:
    """The concepts of a task that is a close contest. Being real, they keep the design's prohibitions."""
    tasks = study.tasks
    sizes = np.minimum(tasks.shown.sum(axis=1), EXAMPLE_PRODUCTS)
    rows = np.flatnonzero(sizes == sizes.max())[:EXAMPLE_TASKS]
    products = np.array(coding.products_in(tasks.values[rows, : sizes.max()]))
    for factor in coding.factors:
        if factor.options[-1] != (None,):
            for attribute, filler in zip(factor.attributes, factor.values[len(factor.options) // 2], strict=True):
                np.nan_to_num(products[attribute], copy=False, nan=filler)
    utilities = np.tensordot(means, coding.encode(products), 1)
    above_none = utilities.mean(axis=1) - means @ coding.none_features if coding.none_option else 0.0
    has_twins = (np.diff(np.sort(utilities)) < 1e-9).any(axis=1)
    best = np.lexsort((np.ptp(utilities, axis=1) + np.abs(np.minimum(above_none, 0.0)), has_twins))[0]
    return tuple(tuple(None if value != value else value for value in each) for each in products[:, best].T.tolist())


def predictor(fit: Fit) -> PickOnePredictor:
    coefficients = [np.ascontiguousarray(each.T, dtype=np.float32) for each in people_draws(fit)]
    return PickOnePredictor(ProductCoding.model_validate(fit.estimate.structure), coefficients)


def utilities(fit: Fit) -> Utilities:
    chances, estimate = class_chances(fit), fit.estimate
    values = np.hstack([chances.values, people_means(fit) @ estimate.arrays["readout"].T])
    return Utilities((*chances.names, *estimate.structure["readout"]), values)
