"""Which code fits a specification."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

if TYPE_CHECKING:
    from menusim.core.running import Run
    from menusim.models.fit import Estimate, Fit, Utilities
    from menusim.models.predictor import Predictor
    from menusim.models.spec import ModelName, Spec
    from menusim.study.study import Kind, Study


class Family(Protocol):
    """The functions of a family's module. `study` holds the estimation tasks alone."""

    def check(self, study: Study[Any], spec: Spec) -> None:
        """Quickly raises `InputError` if the specification cannot be fitted to the study."""

    def estimate(self, study: Study[Any], spec: Spec, run: Run) -> Estimate: ...

    def predictor(self, fit: Fit) -> Predictor: ...

    def utilities(self, fit: Fit) -> Utilities: ...


DEFAULT_MODELS: dict[str, ModelName] = {"menu": "basket", "pick-one": "profiles"}


def default_model(kind: str) -> ModelName:
    return DEFAULT_MODELS[kind]


def kind_of(spec: Spec) -> Kind:
    """The kind of study that the specification's model fits."""
    return "pick-one" if spec.model == "profiles" else "menu"


def family(spec: Spec) -> Family:
    # Imported on first use, because loading Numba takes longer than many commands do.
    package = {"basket": "basket", "profiles": "pick_one"}.get(spec.model, "menu_logit")
    return cast(Family, import_module(f"menusim.models.{package}.family"))
