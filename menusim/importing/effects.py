"""Finds the fields of a mapping that can have no effect."""

from collections.abc import Iterable

from menusim.core.errors import InputError
from menusim.importing.files import Tables
from menusim.importing.mapping import DesignFields, Mapping, MenuFields, PickOneFields, mapping_error
from menusim.importing.origins import is_unstamped


def idle_fields(mapping: Mapping, tables: Tables) -> dict[str, str]:
    """By field, the reason."""
    is_menu, is_long, has_design = mapping.kind == "menu", mapping.rows == "option", tables.design is not None
    is_scripted = bool(mapping.attribute_name and mapping.attribute_level)
    script = ["attribute_name", "attribute_level"]
    rules: list[tuple[bool, Iterable[str], str]] = [
        (is_menu, PickOneFields.model_fields, "in a menu study"),
        (not is_menu, MenuFields.model_fields, "in a pick-one study"),
        (not has_design, DesignFields.model_fields, "without a design file. Add the design"),
        (tables.demographics is None, ["demographics_id"], "without a demographics file. Add that file"),
        (not tables.responses.sheets, ["sheet"], "where the responses have no sheets"),
        (mapping.rows != "respondent", ["tasks", "fixed_tasks"], "unless 'rows' is 'respondent'"),
        (not is_long and not has_design, ["option"], "unless 'rows' is 'option' or there is a design"),
        (is_long, ["picks", "fixed_prices", *script], "where 'rows' is 'option'"),
        (mapping.prices != "codes", ["price_levels"], "unless 'prices' is 'codes'"),
        (not is_menu and mapping.choice is not None, ["chosen"], "beside 'choice'"),
        (not is_menu and not is_long, ["chosen"], "in a pick-one study, unless 'rows' is 'option'. Use 'choice'"),
        (mapping.chosen is None, ["answers", "other_answers"], "without 'chosen'"),
        (mapping.choice is None, ["choices"], "without 'choice'"),
        (mapping.would_buy is None, ["would_buy_yes"], "without 'would_buy'"),
        (has_design, script, "beside a design file"),
        (not is_scripted, script, "without both 'attribute_name' and 'attribute_level'"),
        (is_scripted and not (is_long or has_design), ["attributes"], "beside 'attribute_name'"),
        (mapping.finished is None, ["finished_values", "keep_unfinished"], "without 'finished'"),
    ]
    stated = mapping.stated
    return {name: why for holds, names, why in reversed(rules) if holds for name in names if name in stated}


def refuse_idle_fields(mapping: Mapping, tables: Tables) -> None:
    if is_unstamped(mapping):
        return
    by_reason: dict[str, list[str]] = {}
    for name, why in idle_fields(mapping, tables).items():
        by_reason.setdefault(why, []).append(name)
    errors = [
        mapping_error(f"There is no use for {' and '.join(map(repr, names))} {why}{_remedy(why)}", names[0])
        for why, names in by_reason.items()
    ]
    if errors:
        raise InputError([problem for error in errors for problem in error.problems])


def _remedy(why: str) -> str:
    return f"{', or change' if '. ' in why else '. Change'} the mapping."
