"""Whether a menu's rules make sense together."""

from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from menusim.core.names import quoted, suggestion
from menusim.core.numbers import MAX_PRICE
from menusim.study.menu import MAX_NAME_LENGTH, MAX_QUANTITY, Item, Menu
from menusim.study.possible_orders import orderable_items

MAX_REQUIRES_DEPTH = 10


class MenuFault(NamedTuple):
    item: int
    column: str
    message: str


def menu_faults(menu: Menu) -> list[MenuFault]:
    # Each stage relies on the one before it having found nothing.
    for stage in (_of_items(_item_faults), _requirement_faults, _of_items(_cycles), _of_items(_contradictions)):
        if faults := list(stage(menu)):
            return faults
    return list(_limit_faults(menu)) or list(_impossible_orders(menu))


def _of_items(check: Callable[[Menu, Item], Iterator[tuple[str, str]]]) -> Callable[[Menu], Iterator[MenuFault]]:
    return lambda menu: (MenuFault(at, *fault) for at, item in enumerate(menu.items) for fault in check(menu, item))


def unknown_name(name: str, menu: Menu) -> str:
    known = (*menu.names, *menu.sections)
    return f"{quoted(name)} is not on the menu. Name an item or a section.{suggestion(name, known)}"


def _item_faults(menu: Menu, item: Item) -> Iterator[tuple[str, str]]:
    for column, name in (("item", item.name), ("section", item.section)):
        if len(name) > MAX_NAME_LENGTH:
            yield column, f"The name is longer than {MAX_NAME_LENGTH} characters. Shorten it."
    if not all(0 <= level <= MAX_PRICE for level in item.price_levels):
        yield "price_levels", f"A price level is negative or over {MAX_PRICE:,.0f}. Correct it."
    if not 1 <= item.max_quantity <= MAX_QUANTITY:
        yield "max_quantity", f"Enter a whole number from 1 to {MAX_QUANTITY}, or leave the cell empty for 1."
    for name in item.bundle_of:
        if name not in menu.position:
            yield "bundle_of", f"'{name}' is not on the menu. Name an item from the column 'item'."
    for column, names in (("requires", menu.requirement(item)), ("excludes", item.excludes)):
        for name in names:
            if name not in menu.position and name not in menu.sections:
                yield column, unknown_name(name, menu)
    if item.name in item.excludes:
        yield "excludes", f"'{item.name}' cannot exclude itself. Remove its name."
    if item is menu.items[0] and not menu.ours.any():
        yield "ours", "Every item is a rival's. Enter 1 for those that are ours."


def _requirement_faults(menu: Menu) -> Iterator[MenuFault]:
    try:
        order = list(TopologicalSorter(dict(enumerate(menu.required))).static_order())
    except CycleError as error:
        circle = error.args[1][::-1]
        names = " → ".join(menu.names[item] for item in circle)
        yield MenuFault(circle[0], "requires", f"The requirements go in a circle: {names}. Remove one.")
        return
    depths: dict[int, int] = {}
    for item in order:
        depths[item] = 1 + max((depths[each] for each in menu.required[item]), default=0)
        if depths[item] > MAX_REQUIRES_DEPTH:
            message = f"More than {MAX_REQUIRES_DEPTH} items require one another in a chain. Shorten it."
            yield MenuFault(item, "requires", message)
        elif menu.items[item].requires and not menu.required[item]:
            yield MenuFault(item, "requires", "The section has no other item to require. Name another.")


def _cycles(menu: Menu, item: Item) -> Iterator[tuple[str, str]]:
    inside, unopened = set(), list(item.bundle_of)
    while unopened:
        if (part := unopened.pop()) not in inside:
            inside.add(part)
            unopened += menu.items[menu.position[part]].bundle_of
    if item.name in inside:
        yield "bundle_of", f"'{item.name}' is a part of itself, directly or through another bundle. Remove that part."


def _contradictions(menu: Menu, item: Item) -> Iterator[tuple[str, str]]:
    needed = [menu.items[index] for index in menu.lineage(menu.position[item.name])]
    for bundle in needed:
        for part in (part for part in needed if part.name in bundle.bundle_of and part.name not in bundle.beside):
            yield (
                "requires",
                f"Nobody can order '{item.name}': the order would hold the bundle '{bundle.name}' and its part "
                f"'{part.name}'. Remove the requirement or the part.",
            )


def _limit_faults(menu: Menu) -> Iterator[MenuFault]:
    for limit in menu.limits:
        picks, name = menu.picks(limit.section), f"'{limit.section}'"
        row = int(picks[0])
        if limit.maximum == 0:
            yield MenuFault(row, "max_picks", f"Nobody can order from {name}. Leave the cell empty for no limit.")
        elif limit.maximum is not None and limit.minimum > limit.maximum:
            message = f"{name} needs at least {limit.minimum} picks but allows {limit.maximum}. Change one limit."
            yield MenuFault(row, "min_picks", message)
        elif limit.minimum > len(picks):
            message = f"{name} needs at least {limit.minimum} picks but offers {len(picks)}. Lower the minimum."
            yield MenuFault(row, "min_picks", message)


def _impossible_orders(menu: Menu) -> Iterator[MenuFault]:
    if not menu.has_cross_rules:
        return
    orderable = orderable_items(menu)
    if not orderable.any():
        row = next((int(menu.picks(limit.section)[0]) for limit in menu.limits if limit.minimum), 0)
        message = "The rules allow no order: what must be picked is excluded. Lower a minimum, or remove an exclusion."
        yield MenuFault(row, "min_picks", message)
        return
    for at, item in enumerate(menu.items):
        if not orderable[at]:
            yield MenuFault(
                at,
                "excludes" if item.excludes or not item.requires else "requires",
                f"Nobody can order '{item.name}': every order with it breaks a rule. "
                "Check what it requires against what is excluded, and the limits on picks.",
            )
