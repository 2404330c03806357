"""How precisely a survey on a menu design would forecast what a price rise does to revenue.

Simulated customers answer the design. The basket model is fitted to the first 200, 400 and 800 of them, and each fit's
forecast has the interval that the simulator would show.
"""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.special import ndtr, ndtri

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import InputError, refusal
from menusim.core.names import position_of, quoted
from menusim.core.running import Run
from menusim.core.wording import listed
from menusim.design.designs import Design, MenuDesign
from menusim.design.spec import Label, MenuPrior
from menusim.evaluation.dry_run.answers import check_sample, simulated_study
from menusim.evaluation.dry_run.customers import Customers, customers_of, revenues
from menusim.forecast.market import Market, Uncertain
from menusim.models.fit import Fit
from menusim.models.fitting import fit_study
from menusim.study.study import MenuStudy

Scope = Literal["menu", "section", "item"]

SAMPLE_SIZES = (200, 400, 800)
DEVIATIONS_IN_MARGIN = float(ndtri(0.95))
# Fewer customers buy from a section or an item, so their margins may be these multiples of the menu's.
LENIENCE: dict[Scope, float] = {"menu": 1, "section": 2.5, "item": 5}
ADVICE_STEP = 50


class Trial(BaseModel):
    """What a dry run asks."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    prior: MenuPrior | None = Field(None, description="Empty: that of the design's spec")
    rise: float = Field(0.1, ge=0.01, le=0.5, description="As a fraction of the base price")
    target: float = Field(0.02, ge=0.001, le=0.5, description="The widest margin wanted for a rise in all prices")
    section: Label | None = Field(None, description="Empty: the one with the most revenue")
    item: Label | None = Field(None, description="Empty: the one with the most revenue")
    seed: int = Field(0, ge=0, lt=2**32)


class RisePrecision(BaseModel):
    """Changes and margins are fractions of the revenue of the items whose prices rise."""

    scope: Scope
    name: str
    change: float = Field(description="What the rise does among the simulated customers")
    forecasts: list[float] = Field(description="Of that change, from a simulated survey of each sample size")
    margins: list[float] = Field(description="For each: half the width of the forecast's 90% interval")
    right_sign: list[float] = Field(description="For each: the chance that a forecast has the change's sign")
    target: float
    respondents_needed: int = Field(description="For a margin within the target")


class DryRun(BaseModel):
    rise: float
    sample_sizes: list[int]
    rises: list[RisePrecision]
    advised_respondents: int = Field(description="To meet every target")
    notes: list[str]


class Rise(NamedTuple):
    scope: Scope
    name: str
    raised: Bools  # [item]


def dry_run(design: Design, fit: Fit | None = None, *, run: Run | None = None, **options: Any) -> DryRun:
    """The options are the fields of `Trial`. An earlier fit takes the place of the prior."""
    trial, run = Trial(**options), run or Run()
    design, customers, rises = checked_trial(design, fit, trial)
    study = simulated_study(design, customers, SAMPLE_SIZES[-1], trial.seed)
    ends, found = np.cumsum([0, *SAMPLE_SIZES]) / sum(SAMPLE_SIZES), []
    for size, part in zip(SAMPLE_SIZES, map(run.part, ends, ends[1:]), strict=False):
        # Each sample is a part of the next, so that their margins differ by size more than by chance.
        found.append(
            forecast_rises(study.keep_tasks(study.tasks.respondent < size), rises, trial.rise, _named(part, size))
        )
    precisions = [
        _precision(rise, customers.revenue_change(design.menu.base_prices, rise.raised, trial.rise), own, trial.target)
        for rise, *own in zip(rises, *found, strict=True)
    ]
    notes = []
    if fit is None and not (trial.prior or design.spec.prior or MenuPrior()).shares:
        notes.append("No shares were given, so the items of a section are taken as equally popular.")
    if design.menu.features:
        notes.append("The simulated customers choose by price alone, so this does not judge the features' effects.")
    if fixed := np.flatnonzero(~rises[0].raised & (design.menu.base_prices > 0) & design.menu.ours).tolist():
        notes.append(f"No rise includes {listed([quoted(design.menu.names[at]) for at in fixed])}: its price is fixed.")
    needed = max(each.respondents_needed for each in precisions)
    return DryRun(
        rise=trial.rise,
        sample_sizes=list(SAMPLE_SIZES),
        rises=precisions,
        advised_respondents=ADVICE_STEP * math.ceil(needed / ADVICE_STEP),
        notes=notes,
    )


def _named(run: Run, size: int) -> Run:
    """A fit of its own: it names its sample in the progress, and shares no checkpoints with the others."""
    return Run(lambda fraction, _: run.progress(fraction, f"Fitting {size} simulated respondents"), run.threads)


def checked_trial(design: Design, fit: Fit | None, trial: Trial) -> tuple[MenuDesign, Customers, list[Rise]]:
    """Refuses at once what a dry run cannot answer."""
    if not isinstance(design, MenuDesign):
        raise InputError("A dry run needs the design of a menu. A pick-one design's evaluation has its precision.")
    check_sample(design, SAMPLE_SIZES[-1])
    menu, customers = design.menu, customers_of(design.menu, trial.prior or design.spec.prior, fit)
    prices = design.prices[~design.questionnaire.holdout]
    tested = (np.fmax.reduce(prices) > np.fmin.reduce(prices)) & (menu.base_prices > 0) & menu.ours
    if not tested.any():
        raise InputError("The design varies no price that a customer pays, so there is no rise to forecast.")
    earned = customers.revenues(menu.base_prices) * tested
    section, item = int(np.bincount(menu.section_index, earned).argmax()), int(earned.argmax())
    if trial.section:
        section = position_of(trial.section, menu.sections, "a section", "section")
    if trial.item:
        item = position_of(trial.item, menu.names, "on the menu", "item")
    rises = [
        Rise("menu", "All prices", tested),
        Rise("section", menu.sections[section], tested & (menu.section_index == section)),
        Rise("item", menu.names[item], tested & (np.arange(len(menu)) == item)),
    ]
    for rise in (each for each in rises if not each.raised.any()):
        raise refusal(f"The design does not vary the price of {quoted(rise.name)}. Choose another.", rise.scope)
    return design, customers, [each for each in rises if each.scope != "section" or len(menu.sections) > 1]


def forecast_rises(study: MenuStudy, rises: list[Rise], by: float, run: Run | None = None) -> list[Uncertain]:
    """Each rise's relative change in the revenue of its items, by a fit of the study."""
    market, base = Market(fit_study(study, None, run), run=run), study.menu.base_prices

    def earned(prices: Floats) -> Uncertain:
        return market.shares(prices).map(lambda rows: revenues(study.menu, rows, prices))

    before, changes = earned(base), []
    for rise in rises:
        after, own = earned(base * (1 + by * rise.raised)), rise.raised
        ratios = after.value @ own / (before.value @ own), after.replicates @ own / (before.replicates @ own)
        changes.append(Uncertain(*ratios).map(lambda ratio: ratio - 1))
    return changes


def _precision(rise: Rise, change: float, forecasts: list[Uncertain], target: float) -> RisePrecision:
    margins = np.array([np.ptp(each.interval()) / 2 for each in forecasts])
    return RisePrecision(
        scope=rise.scope,
        name=rise.name,
        change=change,
        forecasts=[float(each.value) for each in forecasts],
        margins=margins.tolist(),
        right_sign=ndtr(DEVIATIONS_IN_MARGIN * abs(change) / margins).tolist(),
        target=LENIENCE[rise.scope] * target,
        respondents_needed=respondents_for(LENIENCE[rise.scope] * target, margins),
    )


def respondents_for(target: float, margins: Floats) -> int:
    """Precision, which is one over the margin squared, is interpolated between the samples and then grows with size.

    A smaller sample than the first is never advised: its margins would mostly be the model's prior.
    """
    precisions = np.minimum.accumulate(margins[::-1] ** -2)[::-1]
    if target**-2 > precisions[-1]:
        return math.ceil(SAMPLE_SIZES[-1] * target**-2 / float(precisions[-1]))
    return math.ceil(float(np.interp(target**-2, precisions, SAMPLE_SIZES)))
