"""Simulated answers to a design of either kind."""

import numpy as np

from menusim.core.errors import refusal
from menusim.design.designs import Design, MenuDesign, ProfileDesign
from menusim.design.priors import build_prior
from menusim.design.spec import MenuPrior, PriorSpec
from menusim.evaluation.dry_run.customers import Customers, customers_of
from menusim.importing.writing import responses_sheet
from menusim.models.fit import Fit
from menusim.study.study import MenuStudy, MenuTasks, Respondents
from menusim.tables.sheets import Sheet

USUAL_RESPONDENTS, MAX_SIMULATED = 300, 20_000
MAX_PRICES = 20_000_000
# In utility, for a prior that does not say how far respondents differ.
USUAL_SPREAD = 0.5


def simulate_answers(
    design: Design,
    prior: MenuPrior | PriorSpec | dict[str, object] | None = None,
    *,
    fit: Fit | None = None,
    respondents: int = USUAL_RESPONDENTS,
    seed: int = 0,
) -> Sheet:
    """A file that imports as the design's answers would. A prior or, for a menu, a fit replaces the spec's prior."""
    if not 2 <= respondents <= MAX_SIMULATED:
        raise refusal(f"Simulate from 2 to {MAX_SIMULATED:,} respondents.", "respondents")
    if isinstance(design, MenuDesign):
        check_sample(design, respondents)
        customers = customers_of(design.menu, MenuPrior.model_validate(prior or design.spec.prior or {}), fit)
        return responses_sheet(simulated_study(design, customers, respondents, seed))
    if fit is not None:
        raise refusal("A pick-one design takes a fit as its prior. Design the next survey from the fit.", "fit_id")
    return _choices(design, PriorSpec.model_validate(prior or design.spec.prior or {}), respondents, seed)


def check_sample(design: MenuDesign, respondents: int) -> None:
    if respondents > (most := MAX_PRICES * design.questionnaire.version_count // design.prices.size):
        raise refusal(f"A design of this size can be simulated for at most {most:,} respondents.", "respondents")


def simulated_study(design: MenuDesign, customers: Customers, respondents: int, seed: int) -> MenuStudy:
    """Versions are dealt in turn."""
    questionnaire = design.questionnaire
    by_version = np.split(np.arange(len(design.prices)), np.flatnonzero(np.diff(questionnaire.versions)) + 1)
    dealt = [by_version[person % len(by_version)] for person in range(respondents)]
    rows, respondent = np.concatenate(dealt), np.repeat(np.arange(respondents), list(map(len, dealt)))
    menu, units = design.menu, customers.orders(design.prices[rows], respondent, np.random.default_rng(seed))
    tasks = MenuTasks(
        respondent=respondent,
        ids=tuple(map(str, questionnaire.numbers[rows].tolist())),
        holdout=questionnaire.holdout[rows],
        seconds=np.full(len(rows), np.nan),
        prices=design.prices[rows],
        chosen=np.minimum(units, menu.max_quantities.astype(np.uint8)) if menu.has_quantities else units > 0,
        features=None if design.features is None else design.features[rows],
    )
    ids = tuple(map(str, range(1, respondents + 1)))
    return MenuStudy(menu, Respondents(ids, np.zeros(respondents, dtype=bool), np.ones(respondents)), tasks)


def _choices(design: ProfileDesign, stated: PriorSpec, respondents: int, seed: int) -> Sheet:
    """A row for each respondent, whose utilities spread normally around the prior's mean."""
    prior = build_prior(stated, design.coding)
    coding, questionnaire, generator = design.coding, design.questionnaire, np.random.default_rng(seed)
    spread = USUAL_SPREAD / coding.scales if prior.respondent_sd is None else prior.respondent_sd
    tastes = prior.mean + spread * generator.standard_normal((respondents, coding.size))
    versions = np.arange(respondents) % questionnaire.version_count + 1
    answers = np.zeros((respondents, int(questionnaire.numbers.max())), dtype=object)
    for version in np.unique(versions):
        people, tasks = np.flatnonzero(versions == version), np.flatnonzero(questionnaire.versions == version)
        shown = design.shown[tasks]
        for number, task in enumerate(tasks):
            features = coding.encode_tasks(design.levels[task, shown[number]][None])[0]
            utilities = tastes[people] @ features.T + generator.gumbel(size=(len(people), len(features)))
            names = np.array([*range(1, int(shown[number].sum()) + 1), "none"], dtype=object)
            answers[people, number] = names[utilities.argmax(axis=1)]
    header = ("respondent", "version", *(f"choice{number + 1}" for number in range(answers.shape[1])))
    rows = np.column_stack([np.arange(respondents) + 1, versions, answers]).tolist()
    return Sheet("Simulated answers", header, rows)
