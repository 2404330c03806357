"""How many draws a fit stores, and the specifications that are too large to fit."""

from menusim.estimation.logits import link_questions
from menusim.models.blocks.compiling import Compiled
from menusim.models.blocks.groups import refusal
from menusim.models.blocks.layout import Layout
from menusim.models.spec import Spec
from menusim.studies.study import Study

DRAWS = range(20, 101)
STORED_COEFFICIENTS = 40_000_000  # 80 MB in float16
TERMS_IN_FORECAST = 400_000_000  # about a tenth of a second
MOST_JOINT_PARAMETERS = {"hb": 1000, "logit": 2000, "latent-class": 500}
MOST_BYTES = 4e9


def draws_to_store(layout: Layout, people: int) -> int:
    """Even, and fewer where they would make the file large or a what-if slow."""
    terms = sum(len(terms) for question in layout.questions() for terms in question)
    affordable = min(STORED_COEFFICIENTS // len(layout.parameters), TERMS_IN_FORECAST // terms) // people
    return min(max(affordable, DRAWS[0]), DRAWS[-1]) // 2 * 2


def check_size(compiled: Compiled, study: Study, spec: Spec) -> None:
    layout, people, tasks = compiled.layout, len(study.respondents), len(study.tasks)
    if not layout.parameters:
        raise refusal("model", "The model keeps no combination but the empty order. Keep more, or check the choices.")
    fewer = _ways_to_shrink(spec)
    classes = spec.classes or 1
    if classes > people // 2:
        raise refusal("classes", f"{people} respondents cannot form {classes} classes. Ask for at most {people // 2}.")
    squares = 0
    for parameters, questions in link_questions([each.question for each in compiled.answers], len(layout.parameters)):
        size, answers = len(parameters), sum(len(compiled.answers[index].tasks) for index in questions)
        name, limit = layout.parameters[parameters[0]].name, MOST_JOINT_PARAMETERS[spec.method]
        if size > limit:
            raise refusal("model", f"{size:,} parameters would be fitted jointly, and the limit is {limit:,}. {fewer}")
        # A rare upgrade may have fewer answers than its constant and slope. The prior holds those, with a note.
        if size * classes > max(answers, 2 * classes) and (spec.model != "sce" or answers >= tasks / 2):
            raise refusal(
                "model",
                f"{size * classes:,} parameters, starting with '{name}', cannot be identified from {answers:,} "
                f"answers. {fewer}",
            )
        squares += size**2
    needed = _bytes_needed(compiled, spec, people, tasks, squares)
    if needed > MOST_BYTES:
        raise refusal(
            "model",
            f"This fit would need about {needed / 1e9:.0f} GB of memory, and the limit is {MOST_BYTES / 1e9:.0f} GB. "
            f"{fewer}",
        )


def _bytes_needed(compiled: Compiled, spec: Spec, people: int, tasks: int, squares: int) -> float:
    layout = compiled.layout
    size = len(layout.parameters)
    columns = (1 + len(layout.item_terms) + len(layout.columns)) * (2 if spec.sampled_combinations else 1)
    # Each question keeps its own copy of the columns that it uses.
    copied = sum(
        len({column for terms in each.question for _, column in terms}) * len(each.tasks) for each in compiled.answers
    )
    data = 16.0 * columns * tasks + 8.0 * copied
    if spec.method == "logit":
        return data + 24.0 * people * size + 40.0 * squares
    draws = 8.0 * draws_to_store(layout, people) * people * size
    if spec.method == "latent-class":
        return data + draws + 32.0 * people * size + 24.0 * size**2
    kept = spec.iterations // spec.thinning if spec.iterations and spec.thinning else 1000
    traces = 24.0 * kept * size * (2 + 3 * len(spec.covariates))
    return data + draws + spec.chains * (16.0 * people * size + 24.0 * squares + traces)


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
