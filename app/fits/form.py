"""The fields of the fit form. They come from `Spec`, so a new option appears without more work."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from menusim.models.spec import METHOD_NAMES, MODEL_NAMES, Spec, needs

OTHER_NAMES = {"fdr": "False discovery rate", "item": "Item-specific", "inverse-wishart": "Inverse Wishart"}
CHOICE_NAMES = MODEL_NAMES | METHOD_NAMES | OTHER_NAMES
LABELS = {"effects": "Price effects", "price": "Price coding", "burn_in": "Burn-in", "own_price_sign": "Own-price sign"}
# The study's Cleaning tab sets this one.
ELSEWHERE = ("selection",)


@dataclass(frozen=True)
class FormField:
    name: str
    label: str
    hint: str
    type: str  # of JSON Schema
    default: Any
    choices: list[tuple[str, str]]
    minimum: float | None
    maximum: float | None
    needs: dict[str, list[str]]


@cache
def form_fields(kind: str = "menu") -> list[FormField]:
    """A pick-one study's form has controls of its own for the options that name attributes."""
    model, *rest = _all_fields()
    if kind == "menu":
        others = [field for field in rest if field.needs.get("model") != ["profiles"]]
        return [replace(model, choices=[each for each in model.choices if each[0] != "profiles"]), *others]
    shared = [field for field in rest if "profiles" in field.needs.get("model", []) or set(field.needs) <= {"method"}]
    return [field for field in shared if field.needs != {"model": ["profiles"]} or field.choices]


@cache
def _all_fields() -> list[FormField]:
    schemas = Spec.model_json_schema()["properties"]
    return [_field(name, schema) for name, schema in schemas.items() if name not in ELSEWHERE]


def _field(name: str, schema: dict[str, Any]) -> FormField:
    value = schema.get("anyOf", [schema])[0]
    return FormField(
        name=name,
        label=LABELS.get(name, _sentence(name.replace("_", " "))),
        hint=schema["description"],
        type=value["type"],
        default=schema["default"],
        choices=[(choice, _sentence(CHOICE_NAMES.get(choice, choice))) for choice in value.get("enum", ())],
        minimum=value.get("minimum", value.get("exclusiveMinimum")),
        maximum=value.get("maximum"),
        needs=needs(name),
    )


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def settings_used(spec: dict[str, Any]) -> list[tuple[str, str]]:
    """The label and value of each option that counted in a stored fit."""
    spec = Spec.model_validate(spec).model_dump(mode="json")
    used = [field for field in _all_fields() if all(spec.get(name) in values for name, values in field.needs.items())]
    return [(field.label, _text(field, spec[field.name])) for field in used if spec.get(field.name) not in (None, [])]


def _text(field: FormField, value: Any) -> str:
    if isinstance(value, list):
        return ", ".join("|".join(part) if isinstance(part, list) else str(part) for part in value)
    return dict(field.choices).get(value, str(value))
