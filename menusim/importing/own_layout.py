"""menusim's own layouts, as preset mappings."""

from menusim.importing.files import Tables
from menusim.importing.mapping import Kind, Mapping
from menusim.importing.vocabulary import ITEM_COLUMN
from menusim.tables.table import Table

OPTIONAL = ("sample", "weight", "holdout_task", "seconds")
PICK_ONE = Mapping(
    kind="pick-one", rows="option", respondent="respondent", task="task", option="concept", chosen="chosen"
)
MENU_ITEMS = PICK_ONE.model_copy(update={"kind": "menu", "option": "item", "price": "price"})
MENU_TASKS = Mapping(
    kind="menu", rows="task", respondent="respondent", task="task", price="price_{item}", chosen="chosen_{item}"
)


def preset_for(table: Table) -> Mapping | None:
    """The preset whose columns the table has."""

    def has(*names: str) -> bool:
        return all(table.find(name) is not None for name in names)

    kinds = {match[1].lower() for name in table.header if (match := ITEM_COLUMN.fullmatch(name))}
    if not has("respondent", "task"):
        return None
    if has("concept", "chosen"):
        return PICK_ONE
    if has("item", "price", "chosen"):
        return MENU_ITEMS
    return MENU_TASKS if kinds == {"price", "chosen"} and not has("item") and not has("concept") else None


def own_mapping(tables: Tables, kind: Kind) -> Mapping:
    """The preset that the responses are closest to, with the optional columns that they have."""
    table = tables.responses
    if kind == "pick-one":
        preset, optional = PICK_ONE, [*OPTIONAL, "would_buy"]
    else:
        is_wide = table.find("item") is None and any(map(ITEM_COLUMN.fullmatch, table.header))
        preset, optional = MENU_TASKS if is_wide else MENU_ITEMS, [*OPTIONAL]
    return preset.model_copy(update={name: name for name in optional if table.find(name) is not None})
