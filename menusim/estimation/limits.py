"""Refuses logit blocks that are too large to fit."""

from collections.abc import Sequence
from dataclasses import dataclass

from menusim.errors import InputError, Problem
from menusim.estimation.logits import Answers, link_questions
from menusim.models.spec import Spec

MOST_JOINT_PARAMETERS = {"hb": 1000, "logit": 2000, "latent-class": 500}
MOST_BYTES = 4e9


@dataclass(frozen=True, eq=False)
class Size:
    answers: Sequence[Answers]
    names: Sequence[str]  # of the parameters
    people: int
    tasks: int
    columns: int  # of features
    stored_draws: int


def _refusal(field: str, message: str) -> InputError:
    return InputError(Problem(message, field=field))


def check_limits(model: Size, spec: Spec, fewer: str) -> None:
    """`fewer` is a sentence on how to make the model smaller."""
    asked, names, people, tasks = model.answers, model.names, model.people, model.tasks
    classes = spec.classes or 1
    if classes > people // 2:
        raise _refusal("classes", f"{people} respondents cannot form {classes} classes. Ask for at most {people // 2}.")
    squares = 0
    for parameters, questions in link_questions([each.question for each in asked], len(names)):
        size, answers = len(parameters), sum(len(asked[index].tasks) for index in questions)
        name, limit = names[parameters[0]], MOST_JOINT_PARAMETERS[spec.method]
        if size > limit:
            raise _refusal("model", f"{size:,} parameters would be fitted jointly, and the limit is {limit:,}. {fewer}")
        # A rare upgrade may have fewer answers than its constant and slope. The prior holds those, with a note.
        if size * classes > max(answers, 2 * classes) and (spec.model != "sce" or answers >= tasks / 2):
            raise _refusal(
                "model",
                f"{size * classes:,} parameters, starting with '{name}', cannot be identified from {answers:,} "
                f"answers. {fewer}",
            )
        squares += size**2
    needed = _bytes_needed(model, spec, squares)
    if needed > MOST_BYTES:
        raise _refusal(
            "model",
            f"This fit would need about {needed / 1e9:.0f} GB of memory, and the limit is {MOST_BYTES / 1e9:.0f} GB. "
            f"{fewer}",
        )


def _bytes_needed(model: Size, spec: Spec, squares: int) -> float:
    asked, people, size = model.answers, model.people, len(model.names)
    # Each question keeps its own copy of the columns that it uses.
    copied = sum(len({column for terms in each.question for _, column in terms}) * len(each.tasks) for each in asked)
    data = 16.0 * model.columns * model.tasks + 8.0 * copied
    if spec.method == "logit":
        return data + 24.0 * people * size + 40.0 * squares
    draws = 8.0 * model.stored_draws * people * size
    if spec.method == "latent-class":
        return data + draws + 32.0 * people * size + 24.0 * size**2
    kept = spec.iterations // spec.thinning if spec.iterations and spec.thinning else 1000
    traces = 24.0 * kept * size * (2 + 3 * len(spec.covariates))
    return data + draws + spec.chains * (16.0 * people * size + 24.0 * squares + traces)
