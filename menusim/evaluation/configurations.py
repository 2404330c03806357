"""What a comparison fits: the usual models, those of Wynimko (2022), or the caller's own."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from menusim.core.errors import InputError, refusal
from menusim.models.fitting import check_fit
from menusim.models.spec import KEPT_DRAWS, Spec
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.selection import Selection, select
from menusim.study.study import Kind, MenuStudy

QUICK_NOTE = "The chains were shortened, so they may not have converged and the figures are a first look."
QUICK_DIVISOR = 10
# In place of a length that the model would have chosen: burn-in, then iterations.
QUICK_LENGTHS = {"basket": (70, 100), "other": (500, 500)}

THESIS_BURN_IN, THESIS_DRAWS, THESIS_THINNING = 20_000, 200, 100
THESIS_BASKETS, THESIS_COVERAGE, THESIS_SEGMENTS = 128, 0.95, 24
# Its Table 9, with each segment starting where the one before it ends.
THESIS_PRICE_EDGES = (
    *(0.6, 0.65, 0.7, 0.75, 1.5, 1.95, 2.4, 2.9, 3.0, 3.4, 3.9, 4.0, 4.4),
    *(4.95, 5.5, 5.95, 6.4, 6.8, 7.05, 7.95, 8.2, 8.75, 9.15, 9.6, 10.55),
)


@dataclass(frozen=True)
class Configuration:
    name: str
    spec: Spec


@dataclass(frozen=True)
class Refusal:
    name: str
    reason: str


USUAL_OPTIONS: dict[Kind, list[dict[str, Any]]] = {
    "menu": [
        {"model": "basket"},
        {"model": "sce"},
        {"model": "sce", "cross_effects": "fdr"},
        {"model": "sce", "method": "latent-class", "classes": 3},
        {"model": "sce", "method": "logit"},
        {"model": "mod"},
        {"model": "mod", "method": "logit"},
        {"model": "ea", "method": "logit"},
    ],
    "pick-one": [{"model": "profiles", "method": method} for method in ("hb", "latent-class", "logit")],
}


def usual(
    study: MenuStudy | PickOneStudy, selection: Selection | None = None, quick: bool = False
) -> list[Configuration]:
    """Each model with its defaults, and the variants that most often differ from them."""
    specs = [Spec(selection=selection or Selection(), **each) for each in USUAL_OPTIONS[study.kind]]
    return [Configuration(spec.label, shortened(spec) if quick else spec) for spec in specs]


def published(
    study: MenuStudy | PickOneStudy, selection: Selection | None = None, quick: bool = False
) -> list[Configuration]:
    """The 28 rows of the thesis's Table 5, in its order and with its settings, and then the basket model."""
    if not isinstance(study, MenuStudy):
        raise refusal("The published configurations are models of menus. Compare the usual ones.", "preset")
    named = [*_thesis_options(study), ("Basket model", {"model": "basket"})]
    specs = [(name, Spec(selection=selection or Selection(), **options)) for name, options in named]
    return [Configuration(name, shortened(spec) if quick else spec) for name, spec in specs]


def _thesis_options(study: MenuStudy) -> Iterator[tuple[str, dict[str, Any]]]:
    # Its cut points suit its own range of prices. Another menu gets as many suggested ones.
    extremes = np.nanmin(study.tasks.prices), np.nanmax(study.tasks.prices)
    same_range = np.allclose(extremes, (THESIS_PRICE_EDGES[0], THESIS_PRICE_EDGES[-1]))
    cuts: dict[str, Any] = {"cut_points": THESIS_PRICE_EDGES[1:-1]} if same_range else {"segments": THESIS_SEGMENTS}
    models: dict[str, dict[str, Any]] = {
        "sce": {"cross_effects": "chi-square"},
        "ea": {"combinations": THESIS_BASKETS},
        "mod": {"cross_effects": "chi-square", "coverage": THESIS_COVERAGE},
    }
    prices: dict[str, dict[str, Any]] = {
        "linear": {},
        "part-worth": {"price": "part-worth"},
        "generic linear": {"effects": "generic"},
        "generic piecewise": {"effects": "generic", "price": "piecewise", **cuts},
    }
    hb = {"prior": "inverse-wishart", "chains": 1, "burn_in": THESIS_BURN_IN, "forecast": "posterior-means"}
    methods: dict[str, dict[str, Any]] = {
        "logit": {"method": "logit"},
        "HB thinned": hb | {"iterations": THESIS_DRAWS * THESIS_THINNING, "thinning": THESIS_THINNING},
        "HB": hb | {"iterations": THESIS_DRAWS, "thinning": 1},
    }
    for model, scope in models.items():
        for price, shape in prices.items():
            for method, estimation in methods.items():
                if "effects" not in shape or model == "ea" or (model == "mod" and method != "HB thinned"):
                    yield f"{model.upper()}, {price}, {method}", {"model": model} | scope | shape | estimation


def shortened(spec: Spec) -> Spec:
    """Long chains are cut to a tenth, and keep as many draws where they can."""
    if spec.method != "hb":
        return spec
    burn_in, iterations = QUICK_LENGTHS.get(spec.model, QUICK_LENGTHS["other"])

    def cut(length: int | None, short: int) -> int:
        return short if length is None else max(length // QUICK_DIVISOR, min(length, short))

    iterations = cut(spec.iterations, iterations)
    kept = (spec.iterations or 0) // (spec.thinning or 1)
    thinning = spec.thinning and min(-(-iterations // kept), iterations // KEPT_DRAWS[0])
    update = {"burn_in": cut(spec.burn_in, burn_in), "iterations": iterations, "thinning": thinning}
    return Spec.model_validate(spec.model_dump() | update)


def has_holdouts(study: MenuStudy | PickOneStudy, selection: Selection) -> bool:
    return bool(selection.hold_out_tasks or selection.hold_out_respondents or study.held_out.any())


def with_holdouts(study: MenuStudy | PickOneStudy, selection: Selection) -> Selection:
    """If nothing is held out, about a fifth of each respondent's tasks are, up to three."""
    if has_holdouts(study, selection):
        return selection
    tasks = round(len(study.tasks) / len(study.respondents))
    if tasks < 2:
        return selection.model_copy(update={"hold_out_respondents": 0.2})
    return selection.model_copy(update={"hold_out_tasks": min(max(round(tasks / 5), 1), 3)})


def screen(
    study: MenuStudy | PickOneStudy, configurations: Iterable[Configuration]
) -> tuple[list[Configuration], list[Refusal]]:
    """Those that can be fitted, and why the others cannot. A fault in the answers themselves is raised, once."""
    accepted, refused, fitted = [], [], dict[Selection, MenuStudy | PickOneStudy]()
    for each in configurations:
        if (selection := each.spec.selection) not in fitted:
            fitted[selection] = select(study, selection).study.for_estimation()
        try:
            check_fit(fitted[selection], each.spec.model_copy(update={"selection": Selection()}))
            accepted.append(each)
        except InputError as error:
            refused.append(Refusal(each.name, str(error)))
    return accepted, refused


def cost(spec: Spec) -> float:
    """A rough guess at a fit's time, in iterations of SCE, for ordering the work and showing progress."""
    if spec.model == "basket":
        return 40.0 * spec.chains * ((spec.burn_in or 70) + (spec.iterations or 300))
    if spec.method != "hb":
        return 1000.0 if spec.method == "logit" else 10_000.0
    joined = spec.effects != "item" and spec.model != "ea"
    return (8.0 if joined else 1.0) * spec.chains * ((spec.burn_in or 1000) + (spec.iterations or 5000))


def costliest_first(configurations: Iterable[Configuration]) -> list[Configuration]:
    """So that no worker is left to finish a long fit alone."""
    return sorted(configurations, key=lambda each: -cost(each.spec))
