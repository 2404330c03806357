"""Proposes the columns of the features that the menu names, and offers others that vary from task to task."""

from menusim.core.names import header_key
from menusim.importing import vocabulary
from menusim.importing.interview_columns import RESERVED
from menusim.importing.mapping import MAX_FEATURES
from menusim.importing.menu.items import ItemNames
from menusim.importing.patterns import expression_for, for_each_task
from menusim.importing.proposing.draft import Draft
from menusim.importing.proposing.families import ItemFinder, families
from menusim.study.menu_file import is_menu_column


def propose_features(draft: Draft) -> None:
    """Call it before the prices and choices are looked for, so that a feature's columns are not taken for those."""
    named = dict.fromkeys(name for item in (draft.menu.items if draft.menu else ()) for name in item.features)
    found = {name: columns for name in named if _may_be_feature(name) and (columns := _columns_of(draft, name))}
    draft.set(features={name: pattern for name, (pattern, _) in list(found.items())[:MAX_FEATURES]})
    for name, pattern in draft.mapping.features.items():
        draft.claim(found[name][1] if name in found else _members(draft, pattern) if isinstance(pattern, str) else ())


def offer_features(draft: Draft) -> None:
    """Of the columns that have no use, those that could be features."""
    design, mapping = draft.tables.design, draft.mapping
    used = (mapping.design_version, mapping.design_task, mapping.option, mapping.price)
    free = [name for name in design.header if name not in used] if design else draft.answers()
    offers = {}
    if mapping.option is None and draft.menu:
        by_task = mapping.rows == "respondent" and not design
        for family in families(free, ["task", "item"] if by_task else ["item"], ItemFinder(draft.menu.names)):
            name = family.pattern.replace("{task}", "").replace("{item}", "").strip(" _.-")
            varies = any(len(draft.texts(column, design)) > 1 for column in family.members)
            if family.named and varies and family.pattern != mapping.price:
                offers[name] = family.pattern
                free = [column for column in free if column not in family.members]
    if design or mapping.rows != "respondent":
        offers |= {name: name for name in free if design or draft.is_about_tasks(name)}
    personal = {draft.table.header[at] for at in draft.frame().personal[draft.table]} if offers else set()
    draft.feature_offers = {
        name: columns for name, columns in offers.items() if _may_be_feature(name) and name not in personal
    }


def _may_be_feature(name: str) -> bool:
    return (
        bool(name) and header_key(name) not in RESERVED and not is_menu_column(name) and name not in vocabulary.VERSION
    )


def _columns_of(draft: Draft, feature: str) -> tuple[str, list[str]] | None:
    design = draft.tables.design
    if draft.mapping.option is None:
        by_task = draft.mapping.rows == "respondent" and not design
        header = design.header if design else draft.unclaimed()
        worded = [name for name in header if header_key(feature) in header_key(name)]
        finder = ItemFinder(draft.menu.names if draft.menu else ())
        others = families(worded, ["task", "item"], finder) if by_task else []
        patterns = [each.pattern for each in others if header_key(feature) in header_key(each.pattern)]
        for pattern in patterns if by_task else (f"{feature}_{{item}}", f"{{item}}_{feature}"):
            if members := _members(draft, pattern):
                return pattern, members
    column = draft.find([feature], design)
    is_free = design is not None or (column in draft.unclaimed() and draft.mapping.rows != "respondent")
    return (column, [column]) if column and is_free else None


def _members(draft: Draft, pattern: str) -> list[str]:
    """The columns of the menu's items that a pattern names."""
    table, items = draft.tables.design or draft.table, ItemNames(draft.mapping, draft.menu)
    if "{item}" not in pattern:
        return for_each_task(pattern, draft.mapping.tasks, "features")
    if "{task}" in pattern:
        return [name for name in table.header if expression_for(pattern, item=".+").fullmatch(name)]
    named = items.columns(table, pattern, "features", (), required=False)
    return [name for item, names in named.items() if items.knows(item) for name in names]
