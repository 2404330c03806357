"""What an evaluation says of a design of either kind."""

import math
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from menusim.design.priors import Criterion

USUAL_RESPONDENTS = 300
SampleSize = Annotated[int, Field(ge=1, le=10_000_000)]
Target = Annotated[float, Field(ge=1e-4, le=1000)]


class Balance(BaseModel):
    """How an attribute's levels or an item's prices are used, holdouts apart."""

    name: str
    levels: list[str]
    counts: list[int]
    overlap: float | None = Field(None, description="Share of tasks in which two profiles have the same level")
    constant: float | None = Field(None, description="Share of tasks in which all profiles have")
    shown: float | None = Field(None, description="Share of tasks that show the item")


class EffectError(BaseModel):
    """A level's utility, a numeric attribute's from the middle of its range to the top, or an item's elasticity."""

    name: str
    standard_error: float


class Precision(BaseModel):
    respondents: int
    effects: list[EffectError] = Field(description="With that many respondents")
    target: float = Field(description="The largest standard error wanted")
    respondents_needed: int | None = Field(description="To bring every effect within the target")


class Evaluation(BaseModel):
    kind: Literal["profiles", "menu"]
    versions: int
    tasks: float = Field(description="In each version, on average, apart from holdouts")
    holdouts: float
    parameters: int
    efficiency: float | None = Field(
        description="Against the best full profiles that a short search finds, or for a menu against unrelated prices"
    )
    balance: list[Balance]
    effects: list[EffectError] = Field(description="For one respondent. Empty if some cannot be estimated")
    notes: list[str]

    criterion: Criterion | None = None
    panel: bool = Field(False, description="The criterion is the panel mixed logit's")
    value: float | None = Field(None, description="The D criterion: the expected log determinant of the information")
    d_error: float | None = Field(None, description="For one respondent")

    largest_correlation: float | None = Field(None, description="Between two items' prices")
    level_variation: float | None = Field(
        None, description="The variance of the menu's average price change, as a multiple of unrelated prices'"
    )
    assumed_share: float | None = Field(None, description="Of tasks in which an item is chosen, for standard errors")

    def precision(self, respondents: int = USUAL_RESPONDENTS, target: float | None = None) -> Precision:
        target = target or (0.05 if self.kind == "profiles" else 0.5)
        scaled = [
            EffectError(name=each.name, standard_error=each.standard_error / respondents**0.5) for each in self.effects
        ]
        worst = max((each.standard_error for each in self.effects), default=None)
        needed = None if worst is None else max(math.ceil((worst / target) ** 2), 1)
        return Precision(respondents=respondents, effects=scaled, target=target, respondents_needed=needed)

    @property
    def headlines(self) -> list[tuple[str, str, str]]:
        """The main figures for people: a label, a value and what it means."""
        efficiency = "–" if self.efficiency is None else f"{self.efficiency:.1%}"
        holdouts = f", and {self.holdouts:.3g} held out" if self.holdouts else ""
        size = ("Versions", f"{self.versions:,}", f"of {self.tasks:.3g} tasks{holdouts}")
        if self.kind == "menu":
            return [
                size,
                ("Efficiency", efficiency, "against unrelated prices"),
                ("Largest correlation", f"{self.largest_correlation:.2f}", "between two prices"),
                ("Overall price level", f"{self.level_variation:.1f}×", "the variance under unrelated prices"),
            ]
        name = {"neutral": "utility-neutral", "local": "local", "bayesian": "Bayesian"}[self.criterion or "neutral"]
        model = f"{name}{' panel' * self.panel}, {self.parameters} parameters"
        return [
            size,
            ("Efficiency", efficiency, "against full profiles from a short search"),
            ("D criterion", "–" if self.value is None else f"{self.value:.3f}", model),
            ("D-error", "–" if self.d_error is None else f"{self.d_error:.3g}", "for one respondent"),
        ]
