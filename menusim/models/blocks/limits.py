"""How many draws a fit stores, and the specifications that are too large to fit."""

from menusim.estimation.limits import Size, check_limits
from menusim.models.blocks.compiling import Compiled
from menusim.models.blocks.groups import refusal
from menusim.models.blocks.layout import Layout
from menusim.models.spec import Spec
from menusim.studies.study import Study

DRAWS = range(20, 101)
STORED_COEFFICIENTS = 40_000_000  # 80 MB in float16
TERMS_IN_FORECAST = 400_000_000  # about a tenth of a second


def draws_to_store(layout: Layout, people: int) -> int:
    """Even, and fewer where they would make the file large or a what-if slow."""
    terms = sum(len(terms) for question in layout.questions() for terms in question)
    affordable = min(STORED_COEFFICIENTS // len(layout.parameters), TERMS_IN_FORECAST // terms) // people
    return min(max(affordable, DRAWS[0]), DRAWS[-1]) // 2 * 2


def check_size(compiled: Compiled, study: Study, spec: Spec) -> None:
    layout, people, tasks = compiled.layout, len(study.respondents), len(study.tasks)
    if not layout.parameters:
        raise refusal("model", "The model keeps no combination but the empty order. Keep more, or check the choices.")
    columns = (1 + len(layout.item_terms) + len(layout.columns)) * (2 if spec.sampled_combinations else 1)
    names = [each.name for each in layout.parameters]
    size = Size(compiled.answers, names, people, tasks, columns, draws_to_store(layout, people))
    check_limits(size, spec, _ways_to_shrink(spec))


def _ways_to_shrink(spec: Spec) -> str:
    ways = [
        spec.model != "sce" and not spec.sampled_combinations and "keep fewer combinations",
        spec.cross_effects != "none" and "use fewer cross effects",
        spec.price in ("part-worth", "piecewise") and "use a linear price",
        spec.effects != "item" and spec.model != "ea" and "use item effects",
        spec.classes and "use fewer classes",
        spec.method != "logit" and "use aggregate logit",
    ]
    return f"To make it smaller, {' or '.join(way for way in ways if way) or 'use fewer items'}."
