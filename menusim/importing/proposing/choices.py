"""Proposes the columns that name the chosen concept, and what their values mean."""

import re
from collections.abc import Sequence

from menusim.core.names import id_key, name_key, quoted
from menusim.importing import vocabulary
from menusim.importing.frame import Frame
from menusim.importing.proposing.draft import Draft, are_whole
from menusim.importing.proposing.families import families
from menusim.tables.cells import flag_of

_NONE = re.compile(r"\b(none|neither|nothing|would(n't| not))\b", re.I)
_LAST_WORD = re.compile(r"(?:^|[\s_#])([A-Za-z]|\d{1,3})$")


def propose_choice_columns(draft: Draft, concepts: int) -> None:
    mapping = draft.mapping
    if mapping.choice is None and "choice" not in draft.given:
        _guess_choice_columns(draft, concepts, max(len(mapping.tasks), 1))
    if draft.mapping.choice is not None:
        frame = Frame(draft.tables, draft.mapping)
        names = frame.names(draft.mapping.choice, "choice")
        draft.claimed |= {
            *names,
            *(frame.names(draft.mapping.would_buy, "would_buy") if draft.mapping.would_buy else ()),
        }
        propose_choices(draft, names, concepts)


def _guess_choice_columns(draft: Draft, concepts: int, count: int) -> None:
    def holds_choices(name: str) -> bool:
        codes = draft.codes(name)
        # Zeros and ones are more likely to answer another question, unless there are only two concepts.
        are_numbers = are_whole(codes, 0 if concepts == 2 or not are_whole(codes, 0, 1) else 1, concepts + 1)
        are_labels = all(_concept_of(text, concepts) for text in draft.texts(name))
        return bool(codes) and (are_numbers or are_labels)

    def is_second_answer(name: str) -> bool:
        return are_whole(draft.codes(name), 0, 2) or all(flag_of(text) >= 0 for text in draft.texts(name))

    names = [name for name in draft.unclaimed() if not vocabulary.SYSTEM.fullmatch(name_key(name))]
    if count == 1 and draft.mapping.rows == "task":
        draft.set(choice=draft.find(vocabulary.CHOSEN), would_buy=draft.find(["would_buy"]))
        if draft.mapping.choice:
            return
    numbered = [
        each
        for each in families(names, ["task"])
        if len(each.members) == count and all(map(holds_choices, each.members))
    ]
    if numbered and not (concepts > 2 and len(numbered) > 1 and is_second_answer(next(iter(numbered[1].members)))):
        family = max(numbered, key=lambda each: bool(vocabulary.CHOSEN_WORD.search(each.pattern)))
        is_sure = len(numbered) == 1 and bool(
            vocabulary.CHOSEN_WORD.search(family.pattern) or family.pattern == "C{task}"
        )
        columns = sorted(family.members, key=lambda name: family.parts("task").index(family.members[name]["task"]))
        draft.note_order(family)
        choice = family.pattern if family.parts("task") == draft.mapping.tasks else tuple(columns)
        draft.set(None if is_sure else f"{_span(columns)} taken as the choices.", choice=choice)
        return
    for start in range(len(names) - count + 1):
        firsts, seconds = (names[start + shift : start + 2 * count : 2] for shift in (0, 1))
        is_dual = concepts > 2 and len(seconds) == count and all(map(is_second_answer, seconds))
        if is_dual and all(map(holds_choices, firsts)) and not all(map(is_second_answer, firsts)):
            doubt = f"{_span(firsts)} taken as the choices, each followed by whether the respondent would buy."
            draft.set(doubt, choice=tuple(firsts), would_buy=tuple(seconds))
            return
        run = names[start : start + count]
        if (
            all(map(holds_choices, run))
            and len({frozenset(draft.table.label_codes.get(name, {})) for name in run}) == 1
        ):
            draft.set(f"{_span(run)} taken as the choices.", choice=tuple(run) if draft.mapping.tasks else run[0])
            return


def _span(names: Sequence[str]) -> str:
    return f"{quoted(names[0])} is" if len(names) == 1 else f"{quoted(names[0])} to {quoted(names[-1])} are"


def _concept_of(label: str, concepts: int) -> str | None:
    """What a label such as "Option B" or "None of these" stands for."""
    if _NONE.search(label):
        return "none"
    if not (match := _LAST_WORD.search(label)):
        return None
    number = int(match[1]) if match[1].isdigit() else ord(match[1].upper()) - ord("A") + 1
    return str(number) if 1 <= number <= concepts else None


def propose_choices(draft: Draft, names: Sequence[str], concepts: int) -> None:
    draft.note_missing(names)
    pairs = {pair for name in names for pair in zip(draft.texts(name), draft.codes(name), strict=True)}
    draft.answer_values = sorted({text for text, _ in pairs})[: concepts + 10]
    known = set(map(id_key, draft.texts(draft.mapping.option, draft.tables.design))) if draft.mapping.option else set()
    choices = {
        text: concept
        for text, code in sorted(pairs)
        if not text.isdecimal() and id_key(text) not in known
        if (concept := _concept_of(text, concepts) or (code if code.isdecimal() else None))
    }
    doubt, numbers = None, {code for text, code in pairs if text not in choices}
    if "0" in numbers - known and str(concepts) not in numbers and are_whole(numbers, 0, concepts):
        choices |= {str(number): str(number + 1) for number in range(concepts)}
        doubt = f"The choice is never {concepts}, so the concepts are taken to be counted from 0."
    elif "0" in numbers - known and draft.mapping.rows != "option":
        doubt = "The choice 0 is taken as unanswered. If it means none of the concepts, map it to none."
    draft.set(doubt, choices=choices)
    meanings = {draft.mapping.choices.get(text, code) for text, code in pairs}
    if "none" in meanings:
        draft.set(none=True)
    elif str(concepts + 1) in meanings:
        doubt = f"The choice {concepts + 1}, after the last concept, is taken as a none option."
        draft.set(None if draft.source else doubt, none=True)
