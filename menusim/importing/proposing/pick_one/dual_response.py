"""Proposes a dual response's second question: whether the respondent would buy what they chose."""

import numpy as np

from menusim.core.names import id_key
from menusim.importing import vocabulary
from menusim.importing.answers import CHOSEN, is_flag
from menusim.importing.columns import first_of_groups, places_in_groups
from menusim.importing.proposing.draft import Draft, are_whole
from menusim.importing.proposing.evidence import shown_in
from menusim.importing.proposing.pick_one.blocks import Block, blocks_in
from menusim.tables.cells import flag_of

# In standard errors. Less overturns the usual coding than it takes to tell blocks of columns apart.
CONTRARY = 2.0


def propose_dual_response(draft: Draft, concepts: int) -> None:
    if draft.mapping.would_buy is None and "would_buy" not in draft.given:
        _propose_columns(draft, concepts)
    if draft.mapping.would_buy is None:
        return
    names = draft.frame().names(draft.mapping.would_buy, "would_buy")
    draft.claim(names)
    draft.note_missing(names)
    codes = {
        code
        for name in names
        for text, code in zip(draft.texts(name), draft.codes(name), strict=True)
        if not is_flag(text)
    }
    if "2" not in codes or "would_buy_yes" in draft.given:
        return
    is_reversed = _evidence_that_one_is_yes(draft) < -CONTRARY
    # Whoever names the columns is told, in the description of the mapping, that 1 is yes.
    if is_reversed or "would_buy" not in draft.given:
        yes, no = ("2", "1") if is_reversed else ("1", "2")
        why = ", as it goes with the better concepts" if is_reversed else ""
        doubt = f"In the second question, {yes} is taken as would buy{why}. If {no} is, set 'would_buy_yes' to {no}."
        draft.set(doubt, would_buy_yes=yes)


def _propose_columns(draft: Draft, concepts: int) -> None:
    frame, header = draft.frame(), draft.table.header
    if not frame.task_names and (name := draft.find(["would_buy"])):
        draft.set(would_buy=name)
        return
    if draft.mapping.none:
        return

    def fits(name: str) -> bool:
        texts = draft.texts(name)
        return bool(texts) and (all(map(is_flag, texts)) or are_whole(draft.codes(name), 0, 2))

    blocks = blocks_in(draft.answers(), frame.task_names, fits, lambda family: all(map(fits, family.members)))
    choices = Block(tuple(frame.names(draft.mapping.choice or "", "choice")))
    places = [header.index(name) if name in header else len(header) for name in choices.names]

    def is_likely(block: Block) -> bool:
        if not frame.task_names:
            name = block.names[0]
            return block.is_named(vocabulary.BUY_WORD) and draft.is_about_tasks(name)
        if block.is_named(vocabulary.BUY_WORD) and block.is_regular:
            return True
        texts = {text for name in block.names for text in draft.texts(name)}
        has_words = all(is_flag(text) and not text.isdecimal() for text in texts)
        # With two concepts, 1 and 2 could as well be a second choice between them.
        if concepts == 2 and "2" in map(id_key, texts):
            return False
        follows_each = list(block.names) == [header[at + 1] for at in places if at + 1 < len(header)]
        follows_all = header[max(places) + 1 :][:1] == block.names[:1] and (has_words or len(places) > 3)
        return follows_each or (block.is_regular and (follows_all or block.question == choices.question))

    if block := next(filter(is_likely, blocks), None):
        doubt = f"{block} {'are' if len(block.names) > 1 else 'is'} taken as whether the respondent would buy."
        draft.set(doubt, would_buy=block.columns(frame.task_names))


def _evidence_that_one_is_yes(draft: Draft) -> float:
    if (found := draft.choices()) is None or found.chosen is None or found.would_buy is None:
        return 0.0
    task = draft.frame().task_of_row[found.concepts.rows]
    chosen = first_of_groups(task, found.chosen.codes == CHOSEN)
    flags = found.would_buy.lookup(flag_of)
    yes = np.where(np.bincount(task, flags >= 0) > 0, np.bincount(task, flags == 1) > 0, np.nan)
    return shown_in(found.concepts, task).liking_evidence(np.where(chosen < 0, -1, places_in_groups(task)[chosen]), yes)
