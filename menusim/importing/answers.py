"""What the cells that record choices mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from menusim.core.arrays import Bools
from menusim.core.names import id_key, name_key, quoted, suggestion
from menusim.core.numbers import readings
from menusim.importing.columns import Column
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame
from menusim.importing.mapping import Columns, Mapping
from menusim.tables.cells import BLANK_FLAG, UNKNOWN_FLAG, flag_of

# The first three are also the codes of FLAGS.
BLANK, NOT_CHOSEN, CHOSEN, NOT_SHOWN, QUANTITY, UNKNOWN = range(6)
FLAGS = ("", "0", "1")
_STATES = {"chosen": CHOSEN, "not chosen": NOT_CHOSEN, "not shown": NOT_SHOWN}
_JOINERS = re.compile(r"([,;|\n]| \+ )")
_SPACED_CODES = re.compile(r"\d+( +\d+)+")
_BRACKETED_LIST = re.compile(r"\[(.*)\]", re.S)
# The price in an answer's label, as in "Latte ($3.40)" or "Latte - 3,40 €", or the field that piped it in.
_PRICE_IN_LABEL = re.compile(
    r" [-\u2013(]? ?(?:[$€£]?\$\{[^}]{1,99}\}|[$€£] ?\d{1,6}(?:[.,]\d\d)?|\d{1,6}(?:[.,]\d\d)? ?[$€£])\)?"
)
# An item's name may itself hold this many joiners.
MOST_JOINERS_IN_NAME = 5


def state_of(text: str, mapping: Mapping, item: str = "", counted: bool = False) -> int:
    """Where answers are `counted`, any other number is a quantity, which is checked once its item is known."""
    for value, answer in mapping.answers.items():
        if id_key(value) == id_key(text) and text:
            return _STATES[answer]
    if (flag := flag_of(text)) >= BLANK_FLAG:
        return flag + 1
    if counted and readings(text) != (None, None):
        return QUANTITY
    if name_key(text) == name_key(item) or mapping.other_answers == "chosen":
        return CHOSEN
    amount = readings(text).under(".") or 0.0
    return QUANTITY if mapping.other_answers == "quantities" and amount > 0 and amount.is_integer() else UNKNOWN


@dataclass(frozen=True, eq=False)
class Ticks:
    """Whether one option was chosen, in each row of the frame."""

    flags: Column  # of FLAGS
    not_shown: Bools
    filled: Bools
    has_noes: bool  # Among ticks a blank is a no. Among zeros and ones it is a lost answer.
    quantities: Column | None  # the cells that hold a number other than 0 and 1, if there are any


def ticks_in(
    frame: Frame, findings: Findings, columns: Columns, item: str = "", optional: bool = False, counted: bool = False
) -> Ticks:
    mapping = frame.mapping
    # A tick box's label could be anything, such as "NO TO: Tea", so only a known one outranks its code.
    strict = mapping.model_copy(update={"other_answers": "refuse"})
    column = findings.use(
        frame.column(columns, "chosen", lambda text: state_of(text, strict, item) != UNKNOWN, optional)
    )
    states = column.lookup(lambda text: state_of(text, mapping, item, counted), np.int8)
    counts = np.bincount(states, minlength=UNKNOWN + 1)
    filled = (states != BLANK) & (states != NOT_SHOWN)
    quantities = column.emptied(states != QUANTITY) if counts[QUANTITY] else None

    def unknown(text: str, _: int) -> str:
        if mapping.kind == "menu" and id_key(text).isdecimal():
            return undeclared_quantity(text)
        return f"{quoted(text)} is not 0 or 1. Use 1 for yes and 0 for no, or map what it means."

    findings.suspect(column, states == UNKNOWN, unknown)
    if "" in mapping.answers:
        states[states == BLANK] = _STATES[mapping.answers[""]]
    not_shown = states == NOT_SHOWN
    if counts[NOT_SHOWN:].any() or "" in mapping.answers:
        states = np.array([BLANK, NOT_CHOSEN, CHOSEN, BLANK, CHOSEN, BLANK], np.int8)[states]
    flags = replace(column, codes=states, values=FLAGS)
    return Ticks(flags, not_shown, filled, bool(counts[NOT_CHOSEN]), quantities)


def undeclared_quantity(text: str) -> str:
    return (
        f"{quoted(text)} is not 0 or 1. If it is the number ordered, give the item a 'max_quantity' in the menu file, "
        "or set the mapping's 'other_answers' to 'units'."
    )


def is_flag(text: str) -> bool:
    return flag_of(text) >= 0


def on_offer(findings: Findings, shown: Column) -> Bools:
    """[row]: whether a column of availability says yes."""
    flags = findings.use(shown).lookup(flag_of)
    findings.suspect(shown, flags == UNKNOWN_FLAG, lambda text, _: f"{quoted(text)} is not 1 for shown, or 0.")
    return np.asarray(flags == 1)


def picked(findings: Findings, column: Column, names: dict[str, str], items: Sequence[str]) -> dict[str, Bools]:
    """For each of `items`, the rows whose cell names it. `names` gives the item, or "", for a name's or code's key."""
    cells = {text: _named_items(text, names) for text in column.distinct()}

    def message(text: str, _: int) -> str:
        if re.fullmatch(r"\d+\.\d+", text):
            return f"{quoted(text)} is a list of codes that a spreadsheet took for a number. Export the file again."
        return f"{quoted(text)} does not name items of this question. Map its codes.{suggestion(text, items)}"

    positions, texts = column.numbered()
    found = [cells.get(text, set()) for text in texts]
    findings.suspect(column, np.array([each is None for each in found])[positions], message)
    place = {item: at for at, item in enumerate(items)}
    holds = np.zeros((len(items), len(texts)), dtype=bool)
    for at, each in enumerate(found):
        holds[[place[item] for item in each or () if item in place], at] = True
    return {item: row[positions] for item, row in zip(items, holds, strict=True)}


def pick_key(text: str) -> str:
    return id_key(name_key(text))


def _named_items(text: str, names: dict[str, str]) -> set[str] | None:
    if (found := _items_in_list(text, names)) is not None:
        return found
    if _SPACED_CODES.fullmatch(text):
        return _items_in_list(text.replace(" ", ","), names)
    if inside := _BRACKETED_LIST.fullmatch(text):
        return _items_in_list(re.sub(r"""(^|,) *["']|["'] *(?=,|$)""", r"\1", inside[1]), names)
    return _items_in_list(_PRICE_IN_LABEL.sub("", text), names)


def _items_in_list(text: str, names: dict[str, str]) -> set[str] | None:
    """Takes the longest name at each step, as a name may hold a comma."""
    pieces, start, found = _JOINERS.split(text), 0, set()
    while start < len(pieces):
        for end in range(min(len(pieces), start + 2 * MOST_JOINERS_IN_NAME + 1), start, -2):
            if (key := pick_key("".join(pieces[start:end]))) in names or not key:
                found.add(names.get(key, ""))
                start = end + 1
                break
        else:
            return None
    return found


def names_items(text: str, items: Sequence[str]) -> bool:
    return bool(_named_items(text, {pick_key(item): item for item in items}))
