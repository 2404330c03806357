"""Proposes the columns that name the chosen concept, and what their values mean."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from menusim.core.arrays import Ints
from menusim.core.names import id_key, name_key, quoted
from menusim.core.numbers import BLANKS
from menusim.core.wording import listed
from menusim.importing import vocabulary
from menusim.importing.columns import column_of
from menusim.importing.proposing.draft import SEEN_BUT_UNANSWERED, Draft, are_whole
from menusim.importing.proposing.evidence import CLEAR, shown_in
from menusim.importing.proposing.families import Family
from menusim.importing.proposing.pick_one.blocks import Block, apart, blocks_in

_NONE = re.compile(
    r"\b(none|neither|nothing|no choice|opt.?out|would(n't| not)|kein\w* (davon|von|diese\w)|aucune? d\w*|ningun[oa]"
    r"|nenhuma? d\w+|nessun[oa] d\w+|geen van|żad\w+ z)\b",
    re.I,
)
_LAST_WORD = re.compile(r"(?:^|[\s_#]|(?<=[a-z])(?=\d))([A-Za-z]|\d{1,3})$")
# What a cell holds, besides the number of a concept or of the none option after them.
UNANSWERED, NO_CHOICE = 0, -1
# The share of cells that may be slips. Columns that are named like choices are believed sooner.
MOST_SLIPS, MOST_SLIPS_IF_NAMED = 0.02, 0.5


def propose_choice_columns(draft: Draft, concepts: Sequence[str]) -> None:
    """`concepts` are their names, in order."""
    if draft.mapping.choice is None and "choice" not in draft.given:
        _guess_choice_columns(draft, concepts)
    if draft.mapping.choice is not None:
        names = draft.frame().names(draft.mapping.choice, "choice")
        draft.claim(names)
        propose_choices(draft, names, concepts)


def _guess_choice_columns(draft: Draft, concepts: Sequence[str]) -> None:
    table, frame, count = draft.table, draft.frame(), len(concepts)

    @cache
    def numbers(name: str) -> Ints:
        if name not in table.header:
            return np.full(len(table), UNANSWERED)
        return column_of(table, table.header.index(name)).lookup(lambda text: _number_of(draft, name, text, concepts))

    def fits(names: Sequence[str], slips: float = MOST_SLIPS) -> bool:
        held = np.concatenate([numbers(name) for name in names])
        # Zeros and ones are more likely to answer another question, unless there are only two concepts.
        is_flags = count > 2 and held.max() <= 1 and "0" in draft.codes(names[0])
        return bool(held.max() > 0 and (held == NO_CHOICE).mean() <= slips and not is_flags)

    def family_fits(family: Family) -> bool:
        return fits(list(family.members), MOST_SLIPS_IF_NAMED if _is_named(family.pattern) else MOST_SLIPS)

    blocks = blocks_in(draft.answers(), frame.task_names, lambda name: fits([name]), family_fits)
    if not blocks:
        return
    shown = (found := draft.concepts()) and shown_in(found, found.rows)
    held = {block: np.column_stack([numbers(name) for name in block.names]).ravel() for block in blocks}
    evidence = {block: shown.choice_evidence(held[block] - 1) if shown else 0.0 for block in blocks}

    def is_named(block: Block) -> bool:
        return block.family is not None and _is_named(block.family.pattern)

    def rank(block: Block) -> tuple[float, ...]:
        is_clear, highest = evidence[block] > CLEAR, held[block].max()
        has_one_coding = len({frozenset(table.label_codes.get(name, {})) for name in block.names}) == 1
        codes = (highest >= count, has_one_coding, block.is_regular, highest == count)
        return is_clear, is_named(block), evidence[block] * is_clear, *codes, block.family is not None

    best, *others = apart(sorted(blocks, key=rank, reverse=True))
    rivals = [each for each in others if each.is_regular or evidence[each] > CLEAR]
    strong = [each for each in rivals if is_named(each) or evidence[each] > CLEAR or held[each].max() >= count]
    is_sure = is_named(best) and not any(
        is_named(each) or evidence[each] > CLEAR or evidence[best] <= CLEAR for each in strong if each.family
    )
    doubt = f"{best} {'are' if len(best.names) > 1 else 'is'} taken as the choices"
    doubt += ", as the answers depend on what was shown." if evidence[best] > CLEAR else "."
    doubt += f" It could also be {listed([*map(str, rivals)], 3)}." if rivals else ""
    if further := [quoted(name) for name in best.continued_in(draft.answers()) if fits([name])]:
        doubt += f" The choices seem to go on in {listed(further)}, for which the files show no concepts."
    if best.family:
        draft.note_order(best.family)
    draft.set(None if is_sure else doubt, choice=best.columns(frame.task_names))


def _is_named(pattern: str) -> bool:
    return bool(vocabulary.CHOSEN_WORD.search(pattern)) or pattern == "C{task}"


def _number_of(draft: Draft, name: str, text: str, concepts: Sequence[str]) -> int:
    meaning = _concept_of(text, concepts)
    if meaning == "none":
        return len(concepts) + 1
    if draft.is_missing(name, text) or text == SEEN_BUT_UNANSWERED or text.casefold() in BLANKS:
        return UNANSWERED
    code = meaning or id_key(draft.table.label_codes.get(name, {}).get(text, text))
    return int(code) if are_whole([code], 0, len(concepts) + 1) else NO_CHOICE


def _concept_of(label: str, concepts: Sequence[str]) -> str | None:
    """The number, or "none", that a label such as "Bus", "Option B" or "None of these" stands for."""
    keys = list(map(name_key, concepts))
    if name_key(label) in keys and not label.isdecimal():
        return str(keys.index(name_key(label)) + 1)
    if _NONE.search(label):
        return "none"
    if not (match := _LAST_WORD.search(label)):
        return None
    if match[1].isalpha() and all(len(key) == 1 and key.isalpha() for key in keys):
        return str(keys.index(match[1].casefold()) + 1) if match[1].casefold() in keys else None
    number = int(match[1]) if match[1].isdigit() else ord(match[1].upper()) - ord("A") + 1
    return str(number) if 1 <= number <= len(concepts) else None


def propose_choices(draft: Draft, names: Sequence[str], concepts: Sequence[str]) -> None:
    draft.note_missing(names)
    count, known = len(concepts), set(map(id_key, concepts))
    pairs = {pair for name in names for pair in zip(draft.texts(name), draft.codes(name), strict=True)}
    choices = {
        text: concept
        for text, code in sorted(pairs)
        if not id_key(text).isdecimal() and id_key(text) not in known
        if (concept := _concept_of(text, concepts) or (code if code.isdecimal() else None))
    }
    missing = {text for name in names for text in draft.table.user_missing.get(name, ())}
    choices |= {text: "none" for text in sorted(missing) if _NONE.search(text) or text == str(count + 1)}
    draft.answer_values = sorted({text for text, _ in pairs} | missing)[: count + 10]
    doubt, numbers = None, {code for text, code in pairs if text not in choices}
    if "0" in numbers - known and str(count) not in numbers and are_whole(numbers, 0, count):
        choices |= {str(number): str(number + 1) for number in range(count)}
        doubt = f"The choice is never {count}, so the concepts are taken to be counted from 0."
    elif "0" in numbers - known and draft.mapping.rows != "option":
        doubt = "The choice 0 is taken as unanswered. If it means none of the concepts, map it to none."
    elif "none" not in choices.values() and (
        labels := [quoted(each) for each in sorted(missing) if each[:1].isalpha()]
    ):
        doubt = f"SPSS marks {listed(labels)} as missing, so that is taken as unanswered. Map a choice of none to none."
    if not any(map(str.isdecimal, known)):
        named = {str(number): name for number, name in enumerate(concepts, 1)}
        counted = {code: code for code in sorted(numbers) if code in named} | choices
        choices = {text: named.get(number, number) for text, number in counted.items()}
        if named.keys() & {*counted.values()} and list(map(name_key, concepts)) != list("abcdefghij"[:count]):
            doubt = f"The choices are taken to count the concepts in this order: {listed([*map(quoted, concepts)])}."
    draft.set(doubt, choices=choices)
    meanings = {draft.mapping.choices.get(text, code) for text, code in pairs} | {*draft.mapping.choices.values()}
    if "none" in meanings - known:
        draft.set(none=True)
    elif str(count + 1) in meanings - known:
        doubt = f"The choice {count + 1}, after the last concept, is taken as a none option."
        draft.set(None if draft.source else doubt, none=True)
