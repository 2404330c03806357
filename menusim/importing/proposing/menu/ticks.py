"""Proposes a menu study's tick boxes, and the items and tasks that their numbers stand for."""

from collections import Counter
from collections.abc import Sequence

from menusim.core.names import bare_key, name_key, quoted
from menusim.core.wording import listed
from menusim.importing import vocabulary
from menusim.importing.designs import FIXED_VERSION
from menusim.importing.mapping import Columns
from menusim.importing.patterns import filled
from menusim.importing.proposing.answers import propose_answers
from menusim.importing.proposing.draft import Draft, are_whole, without_gaps
from menusim.importing.proposing.families import SAMPLED, Family, ItemFinder, breadth, counting, has_gaps

MOST_TICK_VALUES = 12


def propose_ticks(draft: Draft, ticks: Family | None, prices: Family | None, listed_items: Sequence[str]) -> list[str]:
    """Also names the items that the files only number. Returns the keys of those that have ticks."""
    if ticks and draft.mapping.rows == "respondent":
        count_tasks(draft, ticks)
    numbered = [each for each in (ticks, prices) if each and not each.named]
    descriptions = {
        parts["item"]: text
        for each in reversed(numbered)
        for name, parts in each.members.items()
        if (text := draft.table.descriptions.get(name))
    }
    if not draft.mapping.items:
        codes = [part for each in numbered for part in each.parts("item")] or listed_items
        named = (
            prices.parts("item") if prices and prices.named else [each for each in listed_items if each not in codes]
        )
        number_items(draft, codes, descriptions, named)
    if ticks is None:
        return []
    draft.claimed |= set(ticks.members)
    draft.set(chosen=for_tasks(draft, ticks))
    items = {name: draft.mapping.items.get(parts["item"], parts["item"]) for name, parts in ticks.members.items()}
    propose_answers(draft, items)
    return [bare_key(item) for item in items.values()]


def tick_family(
    draft: Draft, candidates: list[Family], prices: Family | None, names: Sequence[str], is_exact: bool
) -> Family | None:
    """Numbers say nothing about which items they stand for, so if `is_exact` every item must have one."""
    sections = set(map(name_key, draft.menu.sections if draft.menu else ()))

    def most_values(family: Family) -> int:
        return max(len(draft.texts(name)) for name in list(family.members)[:SAMPLED])

    def could_be(family: Family) -> bool:
        count, wanted = len(family.parts("item")), len(names) or len((prices or family).parts("item"))
        is_close = most_values(family) <= 2 and wanted <= 2 * count <= 4 * wanted
        fits = family.named or (count == wanted if is_exact else is_close)
        are_sections = set(map(name_key, family.parts("item"))) <= sections and count < len(names)
        return fits and 0 < most_values(family) <= MOST_TICK_VALUES and not are_sections

    def rank(family: Family) -> tuple[object, ...]:
        """Ticks have fewer values than ratings."""
        return family.pattern == draft.preferred_ticks, most_values(family) <= 2, *breadth(family, names)

    if "chosen" in draft.given:
        pattern = draft.mapping.chosen
        first = next(iter(pattern), None) if isinstance(pattern, tuple) else None
        return next(
            (each for each in candidates if pattern == each.pattern or (first and _first_task(each) == first)), None
        )
    worded = [each for each in candidates if vocabulary.CHOSEN_WORD.search(each.pattern) and each.named]
    ranked = sorted(worded or filter(could_be, candidates), key=lambda each: breadth(each, names), reverse=True)
    # A family that covers much less than the widest is a part of another, or a single grid of the questionnaire.
    ranked = sorted((each for each in ranked if 2 * len(each.members) > len(ranked[0].members)), key=rank, reverse=True)
    if not ranked:
        return None
    family = ranked[0]
    rivals = [each for each in ranked if each.members.keys().isdisjoint(family.members)]
    draft.rival_ticks = list({frozenset(each.members): each.pattern for each in reversed(rivals)}.values())[::-1]
    if rivals or not vocabulary.CHOSEN_WORD.search(family.pattern):
        others = f" It could also be {listed([*map(quoted, draft.rival_ticks)], 3)}." if rivals else ""
        draft.set(f"The columns {quoted(family.pattern)} are taken as the choices.{others}", chosen=family.pattern)
    return family


def count_tasks(draft: Draft, family: Family) -> None:
    """Where the prices and the choices are numbered alike, a task that only one of them has is kept, to be named."""
    asked, priced = family.parts("task"), draft.mapping.tasks
    sizes = Counter(version for version, _ in draft.screens())
    designed = counting(0 if FIXED_VERSION in sizes else min(sizes.values(), default=0))
    if priced:
        draft.set(tasks=without_gaps(asked) if {*priced} < {*asked} else priced)
    else:
        draft.set(tasks=designed if has_gaps(asked, designed) else counting(len(asked)))


def _first_task(family: Family) -> str:
    return filled(family.pattern, task=next(iter(family.parts("task")), ""))


def for_tasks(draft: Draft, family: Family) -> Columns:
    """Questions may be numbered otherwise than their tasks."""
    tasks = family.parts("task")
    draft.note_order(family)
    if tasks == draft.mapping.tasks or len(tasks) != len(draft.mapping.tasks):
        return family.pattern
    return tuple(filled(family.pattern, task=task) for task in tasks)


def number_items(draft: Draft, codes: Sequence[str], descriptions: dict[str, str], priced: Sequence[str]) -> None:
    """Gives names to items that the file only numbers. Without a menu, the items that are `priced` by name serve."""
    names, codes = draft.menu.names if draft.menu else priced, sorted(set(codes), key=lambda code: (len(code), code))
    if not codes or not all(map(str.isdecimal, codes)) or any(code in names for code in codes):
        return
    if names:
        finder = ItemFinder(names)
        described = [finder.named_in(descriptions.get(code, "")) for code in codes]
    else:
        described = [descriptions.get(code, "").rpartition(" - ")[2].strip() or None for code in codes]
    found = {code: name for code, name in zip(codes, described, strict=True) if name}
    # A box such as "None of these" is no item.
    if len({*found.values()}) == len(found) >= min(len(codes), len(names) or len(codes)):
        draft.set(items=found)
    elif not names:
        draft.set(items={code: f"Item {code}" for code in codes})
    elif are_whole(codes, 1, len(names)) or {*codes} > {*counting(len(names))}:
        order = "the menu's order" if draft.menu else "the order of their prices"
        doubt = f"The items are taken to be numbered in {order}, with {quoted(names[0])} as 1."
        draft.set(doubt, items=dict(zip(counting(len(names)), names, strict=True)))
