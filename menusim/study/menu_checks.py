"""Whether a menu's rules make sense together."""

from collections.abc import Iterator
from typing import NamedTuple

from menusim.core.numbers import MAX_PRICE
from menusim.study.menu import MAX_NAME_LENGTH, Item, Menu

MAX_REQUIRES_DEPTH = 10


class MenuFault(NamedTuple):
    item: int
    column: str
    message: str


def menu_faults(menu: Menu) -> list[MenuFault]:
    # Each stage relies on the one before it having found nothing.
    for stage in (_item_faults, _cycles, _contradictions):
        faults = [MenuFault(index, *fault) for index, item in enumerate(menu.items) for fault in stage(menu, item)]
        if faults:
            return faults
    return list(_limit_faults(menu))


def _item_faults(menu: Menu, item: Item) -> Iterator[tuple[str, str]]:
    for column, name in (("item", item.name), ("section", item.section)):
        if len(name) > MAX_NAME_LENGTH:
            yield column, f"The name is longer than {MAX_NAME_LENGTH} characters. Shorten it."
    if not all(0 <= level <= MAX_PRICE for level in item.price_levels):
        yield "price_levels", f"A price level is negative or over {MAX_PRICE:,.0f}. Correct it."
    for column, names in (("requires", [item.requires] if item.requires else []), ("bundle_of", item.bundle_of)):
        for name in names:
            if name not in menu.position:
                yield column, f"'{name}' is not on the menu. Name an item from the column 'item'."


def _cycles(menu: Menu, item: Item) -> Iterator[tuple[str, str]]:
    chain = [item.name]
    while (required := menu.items[menu.position[chain[-1]]].requires) and required not in chain:
        chain.append(required)
        if len(chain) > MAX_REQUIRES_DEPTH:
            yield "requires", f"More than {MAX_REQUIRES_DEPTH} items require one another in a chain. Shorten it."
            return
    if required == item.name:
        yield "requires", f"The requirements go in a circle: {' → '.join([*chain, item.name])}. Remove one."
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
        for part in (part for part in needed if part.name in bundle.bundle_of):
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
