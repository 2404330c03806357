"""SCE, EA and MOD: the models that compile to logit blocks."""

from functools import partial

import numpy as np

from menusim.estimation.estimates import estimate_logits, people_draws, people_utilities
from menusim.fits.fit import Estimate, Fit, Utilities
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


def check(study: Study, spec: Spec) -> None:
    code_covariates(study.respondents, spec.covariates)
    check_size(compile_model(study, spec), study, spec)


def estimate(study: Study, spec: Spec, run: Run) -> Estimate:
    return estimate_logits(partial(pose, study, spec), spec, run)


def predictor(fit: Fit) -> Predictor:
    return BlockPredictor(Layout.model_validate(fit.estimate.structure), fit.menu, *people_draws(fit))


def utilities(fit: Fit) -> Utilities:
    parameters = Layout.model_validate(fit.estimate.structure).parameters
    units = np.array([each.unit for each in parameters])
    return people_utilities(fit, (each.name for each in parameters), lambda coefficients: coefficients * units)
