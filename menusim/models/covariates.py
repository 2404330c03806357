"""Respondent variables as columns of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Floats
from menusim.core.errors import InputError, refusal
from menusim.core.names import name_key, quoted, suggestion
from menusim.core.numbers import parse_number
from menusim.core.wording import listed
from menusim.study.study import Respondents

MOST_CATEGORIES = 20
MOST_COLUMNS = 60


@dataclass(frozen=True, eq=False)
class Covariates:
    labels: tuple[str, ...]
    # [respondent, column], each with mean 0. A number has deviation 1. A category is 1 apart from the commonest one.
    values: Floats


def code_covariates(respondents: Respondents, names: Sequence[str]) -> Covariates:
    """A missing number counts as the mean, and a missing category as one of its own."""
    by_key = {name_key(name): name for name in respondents.variables}
    columns: dict[str, Floats] = {}
    for name in names:
        if name not in respondents.variables and name_key(name) not in by_key:
            known = f"It has {listed(list(by_key.values()))}." if by_key else "It has none."
            hint = suggestion(name, respondents.variables)
            raise refusal(f"The study has no respondent variable {quoted(name)}. {known}{hint}", "covariates")
        name = name if name in respondents.variables else by_key[name_key(name)]
        columns |= _columns(name, respondents.variables[name])
    if len(columns) > MOST_COLUMNS:
        raise refusal(
            f"The covariates need {len(columns)} columns, and the limit is {MOST_COLUMNS}. Use fewer.", "covariates"
        )
    values = np.array(list(columns.values())).reshape(len(columns), len(respondents)).T
    values = values - values.mean(axis=0)
    for count, label in enumerate(columns, start=1):
        if np.linalg.matrix_rank(values[:, :count]) < count:
            raise refusal(
                f"{quoted(label)} follows from the covariates before it. Leave one of them out.", "covariates"
            )
    return Covariates(tuple(columns), values)


def _columns(name: str, texts: Sequence[str]) -> dict[str, Floats]:
    categories, positions, counts = np.unique(np.array(texts, dtype=object), return_inverse=True, return_counts=True)
    try:
        numbers = np.array([parse_number(text) if text else np.nan for text in categories])[positions]
    except InputError:
        numbers = np.full(len(texts), np.nan)
    known = numbers[~np.isnan(numbers)]
    if len(known) and np.ptp(known) > 0:
        return {name: np.nan_to_num((numbers - known.mean()) / known.std())}
    if len(categories) < 2:
        raise refusal(
            f"Every fitted respondent has the same {quoted(name)}. Leave it out of the covariates.", "covariates"
        )
    if len(categories) > MOST_CATEGORIES:
        raise refusal(
            f"{quoted(name)} has {len(categories):,} categories, and the limit is {MOST_CATEGORIES}. "
            "Merge them, or leave it out of the covariates.",
            "covariates",
        )
    others = [index for index in range(len(categories)) if index != counts.argmax()]
    return {f"{name} = {categories[index] or '(missing)'}": (positions == index).astype(float) for index in others}
