"""From a study and a specification to a layout, and from there to the choices that are fitted."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from menusim.core.names import quoted
from menusim.core.wording import counted, listed
from menusim.inference.logit.blocks import NOT_ASKED, Answers, ChoiceData
from menusim.models.menu_logit.cross_prices import add_cross_prices
from menusim.models.menu_logit.features import add_features
from menusim.models.menu_logit.layout import LogitLayout, PriceCoding
from menusim.models.menu_logit.own_prices import add_own_prices, tested_levels
from menusim.models.menu_logit.parts import add_parts
from menusim.models.menu_logit.sampled import add_all_baskets, sampled_answers
from menusim.models.spec import Spec
from menusim.study.study import MenuStudy, MenuTasks

ESTIMATION_OPTIONS = {"method", "seed", "selection", "chains", "burn_in", "iterations", "thinning", "forecast"}


@dataclass(frozen=True, eq=False)
class Compiled:
    layout: LogitLayout
    answers: list[Answers]  # for each part
    data_used: float
    notes: list[str]


_last: WeakKeyDictionary[MenuTasks, tuple[object, Compiled]] = WeakKeyDictionary()


def compile_model(study: MenuStudy, spec: Spec) -> Compiled:
    """Remembers the last result, since a fit asks after its check, and a comparison asks once for each method."""
    key, last = (study.menu, spec.model_dump(exclude=ESTIMATION_OPTIONS)), _last.get(study.tasks)
    if last is None or last[0] != key:
        last = _last[study.tasks] = key, _compile(study, spec)
    return last[1]


def _compile(study: MenuStudy, spec: Spec) -> Compiled:
    layout = LogitLayout(parameters=[], columns=[], item_terms=[[] for _ in study.menu.items], parts=[])
    if spec.sampled_combinations:
        add_all_baskets(layout, study)
    else:
        add_parts(layout, study, spec)
    modelled = {item for part in layout.parts for option in part.options for item in option.items}
    levels = tested_levels(study)
    notes = add_own_prices(layout, study, spec, levels, modelled)
    if spec.cross_effects != "none":
        notes += add_cross_prices(layout, study, spec, levels, modelled)
    add_features(layout, study.menu, modelled)

    offered, chosen = study.menu.on_offer(study.tasks.prices), study.tasks.chosen
    answers, shares_used = [], []
    for part, question in zip(layout.parts, layout.questions(), strict=True):
        asked, taken = part.asked(chosen) & offered[:, part.items].any(axis=1), part.answers(chosen)
        tasks = np.flatnonzero(asked & (taken != NOT_ASKED))
        answers.append(Answers(question, tasks, taken[tasks]))
        shares_used += [len(tasks) / asked.sum()] if asked.any() else []
    data_used = float(np.mean(shares_used)) if shares_used else 0.0
    return Compiled(layout, answers, data_used, _scope_notes(layout, study, spec, modelled, data_used) + notes)


def choices_to_fit(compiled: Compiled, study: MenuStudy, spec: Spec) -> ChoiceData:
    layout, answers = compiled.layout, compiled.answers
    features = PriceCoding(layout, study.menu).features(study.tasks.prices, study.tasks.features)
    if spec.sampled_combinations:
        generator = np.random.default_rng(spec.seed)
        answers, features = sampled_answers(layout, study, features, spec.sampled_combinations, generator)
    signs = np.array([parameter.sign for parameter in layout.parameters])
    return ChoiceData(answers, features, study.tasks.respondent, len(study.respondents), signs)


def _scope_notes(layout: LogitLayout, study: MenuStudy, spec: Spec, modelled: set[int], data_used: float) -> list[str]:
    """What the model leaves out."""
    menu, notes = study.menu, []
    combinations = counted(sum(len(part.options) for part in layout.parts), "combination")
    if spec.sampled_combinations:
        notes.append(
            f"Forecasts choose among all {combinations} that were observed. The log-likelihood is that of each order "
            f"against {spec.sampled_combinations} sampled ones, so it cannot be compared with other models'."
        )
    elif spec.model != "sce":
        where = f" in {counted(len(layout.parts), 'module')}" if spec.model == "mod" else ""
        rest = " Other orders are left out, so forecasts understate large orders." if data_used < 1 else ""
        notes.append(f"The model keeps {combinations}{where} and uses {data_used:.1%} of the answers.{rest}")
    if spec.modules == "complements":
        groups = [f"({listed([menu.names[item] for item in part.items], 20)})" for part in layout.parts]
        together = [group for group, part in zip(groups, layout.parts, strict=True) if len(part.items) > 1]
        notes.append(f"Modules of complements: {listed(together, 20) or 'none'}. Each other item is a module alone.")
    if missing := [quoted(name) for item, name in enumerate(menu.names) if item not in modelled]:
        reason = (
            "No fitted task allowed that choice."
            if spec.model == "sce"
            else "No kept combination holds them. Keep more, or leave 'combinations' and 'coverage' empty."
        )
        notes.append(f"The model cannot forecast {listed(missing, 12)}, and gives a share of 0. {reason}")
    if spec.model == "sce" and spec.cross_effects == "none":
        notes.append("Without cross effects, changing or removing an item moves no other item, except its upgrades.")
    if spec.model != "ea" and (menu.limits or any(item.bundle_of for item in menu.items)):
        apart = "each item" if spec.model == "sce" else "each module"
        notes.append(
            f"The model forecasts {apart} separately, so it does not hold pick limits or bundles between them."
        )
    return notes
