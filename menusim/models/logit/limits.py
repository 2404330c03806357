"""The logit blocks that cannot be identified, or are too large to fit."""

from collections.abc import Sequence

from menusim.core.errors import refusal
from menusim.inference.logit.blocks import Answers, Parameter, link_questions
from menusim.inference.logit.hierarchy import HAMILTONIAN_SIZES
from menusim.models.spec import Spec

MOST_JOINT_PARAMETERS = {"hb": 1000, "logit": 2000, "latent-class": 500}
MOST_BYTES = 4e9


def check_size(
    answers: Sequence[Answers],
    parameters: Sequence[Parameter],
    people: int,
    stored: int,
    spec: Spec,
    advice: str,
    other_bytes: float = 0.0,
) -> None:
    """`advice` says how to make the model smaller."""
    classes = spec.classes or 1
    if classes > people // 2:
        raise refusal(f"{people} respondents cannot form {classes} classes. Ask for at most {people // 2}.", "classes")
    squares, most_answers = 0, max(len(each.tasks) for each in answers)
    for linked, questions in link_questions([each.question for each in answers], len(parameters)):
        size, count = len(linked), sum(len(answers[index].tasks) for index in questions)
        if size > (limit := MOST_JOINT_PARAMETERS[spec.method]):
            raise refusal(f"{size:,} parameters would be fitted jointly, and the limit is {limit:,}. {advice}", "model")
        # A rare upgrade may have fewer answers than parameters. The prior holds those, with a note.
        if size * classes > max(count, 2 * classes) and (spec.model != "sce" or count >= most_answers / 2):
            raise refusal(
                f"{size * classes:,} parameters, starting with '{parameters[linked[0]].name}', cannot be identified "
                f"from {count:,} answers. {advice}",
                "model",
            )
        squares += size**2
    needed = other_bytes + _bytes_needed(answers, len(parameters), squares, people, stored, spec)
    if needed > MOST_BYTES:
        raise refusal(
            f"This fit would need about {needed / 1e9:.0f} GB of memory, and the limit is {MOST_BYTES / 1e9:.0f} GB. "
            f"{advice}",
            "model",
        )


def _bytes_needed(answers: Sequence[Answers], size: int, squares: int, people: int, stored: int, spec: Spec) -> float:
    # Each question keeps its own copy of the columns that it uses.
    data = 12.0 * sum(len({term[1] for terms in each.question for term in terms}) * len(each.tasks) for each in answers)
    if spec.method == "logit":
        return data + 24.0 * people * size + 40.0 * squares
    draws = 8.0 * stored * people * size
    if spec.method == "latent-class":
        return data + draws + 32.0 * people * size + 24.0 * size**2
    kept = spec.iterations // spec.thinning if spec.iterations and spec.thinning else 1000
    traces = 24.0 * kept * size * (2 + 3 * len(spec.covariates))
    metrics = 4.0 * people * squares if spec.model == "profiles" and size in HAMILTONIAN_SIZES else 0.0
    return data + draws + spec.chains * (32.0 * people * size + 24.0 * squares + traces + metrics)
