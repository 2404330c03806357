"""How many draws a fit of a menu stores, and how to make one smaller."""

from menusim.core.errors import refusal
from menusim.models.logit.limits import check_size
from menusim.models.menu_logit.compiling import Compiled
from menusim.models.menu_logit.layout import LogitLayout
from menusim.models.spec import Spec
from menusim.study.study import MenuStudy

DRAWS = range(20, 101)
STORED_COEFFICIENTS = 40_000_000  # 80 MB in float16
TERMS_IN_FORECAST = 400_000_000  # about a tenth of a second


def draws_to_store(layout: LogitLayout, study: MenuStudy, spec: Spec) -> int:
    """Even, and fewer where they would make the file large or a what-if slow."""
    people = 1 if spec.method == "logit" else len(study.respondents)
    terms = sum(len(terms) for question in layout.questions() for terms in question)
    affordable = min(STORED_COEFFICIENTS // len(layout.parameters), TERMS_IN_FORECAST // terms) // people
    return min(max(affordable, DRAWS[0]), DRAWS[-1]) // 2 * 2


def check_model(compiled: Compiled, study: MenuStudy, spec: Spec) -> None:
    layout = compiled.layout
    if not layout.parameters:
        raise refusal("The model keeps no combination but the empty order. Keep more, or check the choices.", "model")
    columns = layout.width * (2 if spec.sampled_combinations else 1)
    stored, features = draws_to_store(layout, study, spec), 16.0 * columns * len(study.tasks)
    check_size(compiled.answers, layout.parameters, len(study.respondents), stored, spec, _advice(spec), features)


def _advice(spec: Spec) -> str:
    ways = [
        spec.model != "sce" and not spec.sampled_combinations and "keep fewer combinations",
        spec.cross_effects != "none" and "use fewer cross effects",
        spec.price in ("part-worth", "piecewise") and "use a linear price",
        spec.effects != "item" and spec.model != "ea" and "use item effects",
        spec.classes and "use fewer classes",
        spec.method != "logit" and "use aggregate logit",
    ]
    return f"To make it smaller, {' or '.join(way for way in ways if way) or 'use fewer items'}."
