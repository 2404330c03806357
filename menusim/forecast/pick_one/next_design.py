"""A fit as the starting point of the next design."""

import re
from typing import Any

import numpy as np

from menusim.core.arrays import Floats
from menusim.design.parameters import basis_profiles, parameters_giving
from menusim.design.plan import build_coding
from menusim.design.spec import ProfileSpec
from menusim.design.spec_files import parse_spec
from menusim.forecast.market import Market
from menusim.models.fit import Fit
from menusim.models.pick_one.coding import Factor, ProductCoding
from menusim.models.pick_one.predictor import pick_one_predictor

# Added to each utility's variance. Few draws leave the covariance singular, and the next sample is a new one.
EXTRA_DEVIATION = 0.05
USUAL_TASKS, USUAL_VERSIONS = 12, 10


def next_design(fit: Fit) -> ProfileSpec:
    """The fit's attributes, interactions and prohibitions, with its posterior as the prior."""
    predictor = pick_one_predictor(fit)
    coding = predictor.coding
    factors = [factor for factor in coding.factors if len(_options(factor)) > 1]
    owner = {attribute: factor.name for factor in factors for attribute in factor.attributes}
    pairs = {tuple(owner.get(index) for index in term.attributes) for term in coding.terms if term.kept}
    data: dict[str, Any] = {
        "attributes": [
            {"name": each.name, "levels": list(_options(each)), "numeric": _has_one_slope(coding, each)}
            for each in factors
        ],
        "interactions": sorted(pair for pair in pairs if len(set(pair)) == 2 and None not in pair),
        "prohibitions": _prohibitions(coding, factors),
        "none_option": coding.none_option,
        "concepts": max(len(coding.example), 2),
        "tasks": USUAL_TASKS,
        "versions": USUAL_VERSIONS,
    }
    translation, scales = _translation(coding, factors, ProfileSpec.model_validate(parse_spec(data)))
    population, matrix = Market(fit), translation.astype(np.float32)
    means = population.average(lambda draw: matrix @ predictor.coefficients[draw])
    covariance = np.atleast_2d(np.cov(means.replicates.T)) + np.diag((EXTRA_DEVIATION / scales) ** 2)
    prior = {"mean": means.value.tolist(), "covariance": covariance.tolist()}
    if predictor.people > 1:
        squares = population.average(lambda draw: (matrix @ predictor.coefficients[draw] - means.value[:, None]) ** 2)
        prior["respondent_sd"] = np.sqrt(squares.value).tolist()
    return ProfileSpec.model_validate(parse_spec(data | {"prior": prior}))


def _has_one_slope(coding: ProductCoding, factor: Factor) -> bool:
    attribute = coding.attributes[factor.attributes[0]]
    return factor.continuous and attribute.width == 1 and not attribute.amounts


def _options(factor: Factor) -> dict[str, int]:
    """Each label's position. A number that is not shown has no place on a slope."""
    kept = (at for at, option in enumerate(factor.options) if not (factor.continuous and None in option))
    return {_label(factor, at): at for at in kept}


def _label(factor: Factor, option: int) -> str:
    """A fourth decimal keeps 1.234 from being read as a thousand."""
    label = factor.labels[option]
    return f"{label}0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", label) and factor.continuous else label


def _prohibitions(coding: ProductCoding, factors: list[Factor]) -> list[dict[str, list[str]]]:
    rules = []
    for prohibition in coding.prohibitions:
        named = [(coding.factors[at], options) for at, options in prohibition.items()]
        rule = {each.name: [label for label, at in _options(each).items() if at in options] for each, options in named}
        if all(factor in factors for factor, _ in named) and all(rule.values()):
            rules.append(rule)
    return rules


def _translation(coding: ProductCoding, factors: list[Factor], spec: ProfileSpec) -> tuple[Floats, Floats]:
    """[design's parameter, fit's parameter], which gives each profile the same utility, and the design's scales."""
    theirs = build_coding(spec)
    levels = basis_profiles(theirs)
    products = np.full((len(coding.attributes), len(levels)), np.nan)
    for factor, own in zip(factors, levels.T, strict=True):
        products[list(factor.attributes)] = factor.values[list(_options(factor).values())][own].T
    return parameters_giving(theirs, coding.encode(products).T - coding.none_features), theirs.scales
