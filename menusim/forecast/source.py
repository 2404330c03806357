"""What a set of numbers rests on, and what puts it in doubt."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from menusim.forecast.calibration import Calibration
from menusim.forecast.market import Population
from menusim.forecast.segments import BaseSize, base_size
from menusim.models.pick_one.predictor import Rule

FIRST_CHOICE_RULE = "First choice: in each draw, each respondent buys the product with the highest utility"
NO_DRAWS = "This fit keeps no draws, so its intervals cover only who was sampled, and are too narrow."
EVERYONE_ALIKE = "This fit treats all respondents alike, so segments cannot differ. Use a hierarchical Bayes fit."
ONE_WINNER = "This fit has few distinct tastes, so first choice gives extreme shares. Use a hierarchical Bayes fit."


@dataclass(frozen=True)
class Source:
    """What made a set of numbers. Show the warnings wherever the numbers go."""

    model: str
    method: str
    share_rule: str
    draws: int
    converged: bool
    calibrated: bool
    calibration_label: str  # what was calibrated, or empty
    segment: dict[str, list[str]]
    base_size: BaseSize
    warnings: tuple[str, ...]
    facts: dict[str, str]  # all that the numbers rest on, in words and by label

    def stating(self, facts: Mapping[str, str]) -> "Source":
        """With these facts first."""
        return replace(self, facts={**facts, **self.facts, **facts})

    def warning(self, *warnings: str) -> "Source":
        return replace(self, warnings=tuple(dict.fromkeys((*self.warnings, *warnings))))


def describe_segment(segment: Mapping[str, list[str]]) -> str:
    return "; ".join(f"{name}: {', '.join(groups)}" for name, groups in segment.items()) or "Everyone"


def source_of(
    population: Population, segment: dict[str, list[str]], calibration: Calibration | None, rule: Rule
) -> Source:
    fit = population.fit
    size = base_size(fit.respondents.weights, population.members)
    share_rule = fit.summary.share_rule if rule == "draws" else FIRST_CHOICE_RULE
    worth = f", worth {size.effective_respondents:.0f} after weighting"
    weighted = worth if size.effective_respondents < size.respondents - 0.5 else ""
    doubts = {
        NO_DRAWS: len(population.draws) == 1,
        EVERYONE_ALIKE: bool(segment) and population.people == 1,
        f"Small base (n = {size.respondents}{weighted}). Read these numbers as a rough guide.": size.small,
        ONE_WINNER: rule != "draws" and fit.spec.method != "hb",
    }
    return Source(
        model=fit.spec.model,
        method=fit.spec.method,
        share_rule=share_rule,
        draws=len(population.draws),
        converged=fit.summary.converged,
        calibrated=calibration is not None,
        calibration_label=calibration.label if calibration else "",
        segment=segment,
        base_size=size,
        warnings=(*fit.warnings, *(text for text, applies in doubts.items() if applies)),
        facts={
            "Share rule": share_rule,
            "Draws": str(len(population.draws)),
            "Segment": f"{describe_segment(segment)} (n = {size.respondents})",
            "Calibration": calibration.description if calibration else "None",
            "Intervals": "90%, for the population that the respondents stand for",
        },
    )
