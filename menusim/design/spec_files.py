"""Specs from files and requests, with each fault named as its writer would know it."""

import json
import tomllib
from dataclasses import asdict
from typing import Any

from pydantic import ValidationError

from menusim.core.errors import InputError, Problem, refusal
from menusim.core.names import quoted, suggestion
from menusim.core.validation import plain_message
from menusim.design.menus.plan import make_menu_plan
from menusim.design.spec import Belief, DesignSpec, ItemSpec, MenuPrior, MenuSpec, PriorSpec, ProfileSpec
from menusim.study.discount_file import read_discounts
from menusim.study.menu import Menu
from menusim.study.menu_file import read_menu
from menusim.tables.sources import File, Source, open_source

MAX_SPEC_BYTES = 50 * 2**20


def spec_data(spec: Source | None, menu: Source | None = None, discounts: Source | None = None) -> dict[str, Any]:
    """The keys of a TOML or JSON file. A menu file supplies the `items`, and a discounts file the `discounts`."""
    data = _keys(open_source(spec)) if spec else {}
    if menu:
        data["items"] = items_of(read_menu(menu))
    if discounts:
        data["discounts"] = _discounts(discounts, data)
    return data


def _discounts(file: Source, data: dict[str, Any]) -> list[dict[str, Any]]:
    if "items" not in data:
        raise refusal("Discounts belong to a menu. Give the menu too.", "discounts")
    spec = parse_spec({"items": data["items"], "tasks": 1})
    assert isinstance(spec, MenuSpec)
    rows = map(asdict, read_discounts(file, make_menu_plan(spec).menu))
    return [{"discount": row.pop("name")} | row for row in rows]


def items_of(menu: Menu) -> list[dict[str, Any]]:
    fields = [name for name in ItemSpec.model_fields if name not in ("item", "min_picks", "max_picks")]
    limits = {each.section: {"min_picks": each.minimum, "max_picks": each.maximum} for each in menu.limits}
    return [
        {"item": item.name} | {name: getattr(item, name) for name in fields} | limits.pop(item.section, {})
        for item in menu.items
    ]


def _keys(file: File) -> dict[str, Any]:
    if len(file.data) > MAX_SPEC_BYTES:
        raise file.error(f"A design spec can be at most {MAX_SPEC_BYTES // 2**20} MB. Use fewer draws.")
    text = file.decode()[0]
    is_json = text.lstrip().startswith("{")
    try:
        return dict(json.loads(text)) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise file.error(f"This is not valid {'JSON' if is_json else 'TOML'}: {error}.") from error


def spec_model(data: dict[str, Any]) -> type[MenuSpec | ProfileSpec]:
    return MenuSpec if data.get("kind") == "menu" or "items" in data else ProfileSpec


def parse_spec(data: dict[str, Any], file: str | None = None) -> DesignSpec:
    model = spec_model(data)
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems: dict[str, Problem] = {}
        for each in error.errors():
            # A union reports once for each of its members, with the member's type in the path.
            path = [str(part) for part in each["loc"] if not set(str(part)) & set("[-")]
            field = ".".join(path)
            if any(other.startswith(f"{field}.") for other in problems):
                continue
            message = f"{plain_message(each).removesuffix('.')}."
            if each["type"] == "extra_forbidden":
                known = [*model.model_fields, *PriorSpec.model_fields, *Belief.model_fields, *MenuPrior.model_fields]
                message = f"There is no such setting here.{suggestion(path[-1], set(known) - {path[-1]})}"
            problems.setdefault(field, Problem(f"{quoted(_readable(path, data))}: {message}", file, field=field))
        raise InputError(list(problems.values())) from error


def _readable(path: list[str], data: dict[str, Any]) -> str:
    """The path with an attribute's name in place of its position."""
    if len(path) > 1 and path[0] == "attributes" and isinstance(data["attributes"], dict):
        path = [path[0], str(list(data["attributes"])[int(path[1])]), *path[2:]]
    return ".".join(path)
