"""SCE, EA and MOD: the models that compile to logit blocks."""

import numpy as np

from menusim.fits.fit import Estimate, Fit, Utilities
from menusim.models.blocks.by_classes import estimate_classes, people_in_classes
from menusim.models.blocks.by_people import Sampler
from menusim.models.blocks.compiling import compile_model
from menusim.models.blocks.layout import Layout
from menusim.models.blocks.limits import check_size
from menusim.models.blocks.predictor import BlockPredictor
from menusim.models.blocks.problem import pose
from menusim.models.covariates import code_covariates
from menusim.models.predictor import Predictor
from menusim.models.spec import Spec
from menusim.running import Run
from menusim.studies.study import Study

SHARE_OF_START = 0.04


def check(study: Study, spec: Spec) -> None:
    code_covariates(study.respondents, spec.covariates)
    check_size(compile_model(study, spec), study, spec)


def estimate(study: Study, spec: Spec, run: Run) -> Estimate:
    if spec.method == "logit":
        return estimate_classes(pose(study, spec, run), spec, run)
    problem, run = pose(study, spec, run.part(0, SHARE_OF_START)), run.part(SHARE_OF_START, 1)
    if spec.method == "latent-class":
        return estimate_classes(problem, spec, run)
    sampler = Sampler(problem, spec)
    share = sampler.share_of_burn_in(spec)
    sampler.burn_in(run.part(0, share))
    return sampler.estimate(spec, run.part(share, 1))


def predictor(fit: Fit) -> Predictor:
    layout, arrays = Layout.model_validate(fit.estimate.structure), fit.estimate.arrays
    if fit.spec.method == "hb":
        return BlockPredictor(layout, fit.menu, arrays.get("draws", [arrays["means"]]), len(fit.respondents))
    if len(arrays["classes"]) == 1:
        return BlockPredictor(layout, fit.menu, arrays["class_draws"], 1)
    draws = people_in_classes(arrays["class_draws"], arrays["memberships"])
    return BlockPredictor(layout, fit.menu, draws, len(fit.respondents))


def utilities(fit: Fit) -> Utilities:
    parameters, arrays = Layout.model_validate(fit.estimate.structure).parameters, fit.estimate.arrays
    names, units = tuple(each.name for each in parameters), np.array([each.unit for each in parameters])
    if fit.spec.method == "hb":
        return Utilities(names, arrays["means"] * units)
    memberships = arrays["memberships"].T
    values = memberships @ arrays["classes"] * units
    if fit.spec.method == "logit":
        return Utilities(names, values)
    labels = tuple(f"Chance of class {index + 1}" for index in range(memberships.shape[1]))
    return Utilities((*labels, *names), np.hstack([memberships, values]))
