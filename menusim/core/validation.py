"""Pydantic's errors in words for someone who fills in a form or writes a file."""

from collections.abc import Mapping
from typing import Any

from menusim.core.numbers import number_text

# For each message, the types of error that get it. Braces hold keys of the error's context.
WORDING = {
    "This is required.": ("missing",),
    "There is no such field.": ("extra_forbidden", "unexpected_keyword_argument"),
    "Enter a whole number.": ("int_type", "int_parsing", "int_from_float", "int_parsing_size"),
    "Enter a number.": ("float_type", "float_parsing", "finite_number"),
    "Enter a number above {gt}.": ("greater_than",),
    "Enter {ge} or more.": ("greater_than_equal",),
    "Enter a number below {lt}.": ("less_than",),
    "Enter {le} or less.": ("less_than_equal",),
    "Enter text.": ("string_type", "string_unicode"),
    "Use at least {min_length} characters.": ("string_too_short",),
    "Use at most {max_length} characters.": ("string_too_long",),
    "Give at least {min_length}.": ("too_short",),
    "Give at most {max_length}.": ("too_long",),
    "Choose {expected}.": ("literal_error", "enum"),
    "Choose {expected_tags} for {discriminator}.": ("union_tag_invalid",),
    "Give {discriminator}.": ("union_tag_not_found",),
    "Give true or false.": ("bool_type", "bool_parsing"),
    "Give a list.": ("list_type", "tuple_type", "set_type", "frozen_set_type"),
    "Give names with their values.": ("dict_type", "model_type", "model_attributes_type", "dataclass_type"),
    "This is not valid JSON: {error}.": ("json_invalid",),
}
MESSAGES = {kind: message for message, kinds in WORDING.items() for kind in kinds}


def plain_message(error: Mapping[str, Any]) -> str:
    context = error.get("ctx", {})
    if error["type"] == "string_too_short" and context["min_length"] == 1:
        return "This cannot be empty."
    if error["type"] == "string_pattern_mismatch" and r"[^\x00" in context["pattern"]:
        return "Remove the control characters."
    if error["type"] not in MESSAGES:
        return str(error["msg"]).removeprefix("Value error, ")
    written = {key: number_text(value) if isinstance(value, float) else value for key, value in context.items()}
    return MESSAGES[error["type"]].format_map(written)
