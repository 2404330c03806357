"""Proposes what the values in columns of ticks mean."""

from collections.abc import Mapping

from menusim.core.names import id_key
from menusim.importing.answers import UNKNOWN, state_of
from menusim.importing.columns import column_of
from menusim.importing.pick_one.attribute_columns import share_differing
from menusim.importing.proposing.draft import Draft, are_whole
from menusim.study.menu import MAX_QUANTITY

MOST_VALUES = 30
LARGEST_QUANTITY = 999


def only_ticks(draft: Draft) -> str | None:
    """The one column of yeses and noes that differs between the options of a task."""
    frame = draft.frame()
    return draft.only(
        lambda name: draft.holds_flags(name) and share_differing(frame.column(name, "chosen"), frame.task_of_row)
    )


def propose_answers(draft: Draft, items_of_columns: Mapping[str, str]) -> None:
    draft.note_missing(list(items_of_columns))
    plain = draft.mapping.model_copy(update={"answers": {}, "other_answers": "refuse"})
    values: dict[str, None] = {}
    unknown: dict[str, list[str]] = {}
    for name, item in items_of_columns.items():
        pairs = zip(draft.texts(name), draft.codes(name), strict=True)
        is_labelled = name in draft.table.label_codes
        texts = [code if is_labelled and state_of(text, plain, item) == UNKNOWN else text for text, code in pairs]
        values |= dict.fromkeys(text for text in texts if text != item)
        unknown[name] = [text for text in texts if state_of(text, plain, item) == UNKNOWN]
    draft.answer_values = sorted(values, key=lambda text: (len(text), text))[:MOST_VALUES]
    strange = {id_key(text) for texts in unknown.values() for text in texts}
    # Where the menu declares quantities, a number in another item's column is a slip.
    if not strange or draft.given & {"answers", "other_answers"} or (draft.menu and draft.menu.has_quantities):
        return
    if strange == {"2"} and ("0" not in map(id_key, values) or _twos_outnumber_ones(draft, list(unknown))):
        answers = {"1": "chosen", "2": "not chosen"} | ({"0": "not shown"} if "0" in map(id_key, values) else {})
        meanings = ", ".join(f"{value} as {meaning}" for value, meaning in answers.items())
        draft.set(f"Among the choices, {meanings.replace(' as', ' is taken as', 1)}.", answers=answers)
    elif draft.mapping.kind == "menu" and are_whole(strange, 2, MAX_QUANTITY):
        draft.set("Numbers over 1 are taken as quantities: the number of units ordered.", other_answers="units")
    elif are_whole(strange, 2, LARGEST_QUANTITY):
        draft.set("Numbers over 1 are taken as quantities, which count as chosen.", other_answers="quantities")
    elif all(len(texts) <= 1 and len(draft.texts(name)) <= 2 for name, texts in unknown.items()):
        draft.set("A column's label is taken as a tick, and a blank as not chosen.", other_answers="chosen")


def _twos_outnumber_ones(draft: Draft, names: list[str]) -> bool:
    columns = (column_of(draft.table, at) for at in draft.table.require(*names))
    return sum(int(column.lookup(lambda text: {"2": 1, "1": -1}.get(id_key(text), 0)).sum()) for column in columns) > 0
