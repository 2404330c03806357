"""Proposes a menu study's columns that name what was chosen."""

import re
from collections.abc import Sequence

from menusim.core.names import quoted
from menusim.importing import vocabulary
from menusim.importing.answers import names_items
from menusim.importing.mapping import Picks
from menusim.importing.proposing.draft import Draft
from menusim.importing.proposing.families import SAMPLED, Family, ItemFinder, families, has_gaps
from menusim.importing.proposing.menu.ticks import count_tasks, for_tasks

_CODE_LIST = re.compile(r"\d+([,;| ]+\d+)*")


def propose_picks(draft: Draft, unticked: list[str], has_ticks: bool) -> None:
    if not unticked and "picks" not in draft.given:
        return
    if draft.mapping.rows == "respondent":
        found = families(draft.unclaimed(), ["task"])
        count = len(draft.mapping.tasks)
        candidates = [
            each
            for each in found
            if not count or len(each.members) == count or has_gaps(each.parts("task"), draft.mapping.tasks)
        ]
    else:
        candidates = [Family(name, {name: {}}, False) for name in draft.unclaimed()]
    menu, groups, doubts = draft.menu, list[Picks](), []
    sections = ItemFinder(menu.sections if menu else ())
    for family in candidates:
        texts = [text for name in family.members for text in draft.texts(name)]
        codes = [code for name in family.members for code in draft.codes(name)]
        section = sections.named_in(family.pattern.replace("{task}", " "))
        of_section = [
            item.name for item in (menu.items if menu else ()) if item.section == section and item.name in unticked
        ]
        are_codes = bool(codes) and all(map(_CODE_LIST.fullmatch, codes))
        items: Sequence[str] | None = None
        if 2 * sum(names_items(text, unticked) for text in texts[:SAMPLED]) > len(texts[:SAMPLED]):
            items = ()
        elif are_codes and of_section:
            items = of_section
        elif are_codes and not (has_ticks or groups) and not all(map(str.isdecimal, codes)):
            items = unticked
        elif not (has_ticks or groups) and vocabulary.CHOSEN_WORD.search(family.pattern):
            items = unticked if are_codes else ()
        if items is None or not draft.claimed.isdisjoint(family.members):
            continue
        if draft.mapping.rows == "respondent" and not draft.mapping.tasks:
            count_tasks(draft, family)
        if items:
            doubts.append(
                f"In {quoted(family.pattern)}, codes are taken to count from {quoted(items[0])}, in the menu's order."
            )
        groups.append(Picks.model_construct(columns=for_tasks(draft, family), items=tuple(items)))
        draft.claimed |= set(family.members)
        draft.note_missing(list(family.members))
    draft.set(" ".join(doubts), picks=tuple(groups))
