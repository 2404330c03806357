"""Proposes how a pick-one study's attributes are read, once their columns are known."""

import re

import numpy as np

from menusim.core.arrays import Bools, Ints
from menusim.core.names import id_key, name_key, quoted
from menusim.core.wording import listed
from menusim.importing import vocabulary
from menusim.importing.labels import labels_in
from menusim.importing.pick_one.attribute_columns import fixed_by_name, is_none_name
from menusim.importing.pick_one.concepts import Concepts
from menusim.importing.proposing.draft import Draft, are_whole

MOST_LEVEL_CODES = 100
MOST_NAMED_CONCEPTS = 30
# A name that only gives a concept's place on the screen, or its id.
_PLACE = re.compile(
    r"([^\W\d]*[\W_]*\d[\d\W_]*)|((alt|alternative|choice|concept|option|product|profile|card|offer)[\W_]*)?[a-z]"
    r"|left|right|middle|cent(er|re)|top|bottom|first|second|third|fourth",
    re.I,
)


def propose_constants(draft: Draft, concepts: Concepts) -> None:
    names = [name for name in concepts.names.distinct() if not is_none_name(name)]
    if 1 < len(names) <= MOST_NAMED_CONCEPTS and not all(map(_PLACE.fullmatch, names)):
        draft.set(constants=fixed_by_name(concepts.names, concepts.attributes) is None)


def propose_level_codes(draft: Draft, concepts: Concepts, is_sure: bool) -> None:
    """Codes count from 1 with no gaps, and 0 is absent. But a count such as stops has a 0 that is an amount."""
    labels = {name_key(name): each for name, each in labels_in(draft.tables.labels).items()}
    values = {name: column.distinct() for name, column in concepts.attributes.items()}
    labelled, unsure, flags = list[str](), list[str](), list[str]()
    for name, texts in values.items():
        own = labels.get(name_key(name), [])
        highest = MOST_LEVEL_CODES if own else min(len(set(texts) - {"0"}), MOST_LEVEL_CODES)
        if are_whole(texts, 0, highest) and not set(texts) <= set(own):
            (labelled if own else flags if are_whole(texts, 0, 1) else unsure).append(name)
    with_zeros = _with_stray_zeros(concepts, draft.frame().task_of_row[concepts.rows], unsure)
    is_all_codes = len(labelled + unsure + flags) == len(values) and bool(labelled + unsure)
    counts = [name for name in with_zeros if not is_all_codes or (vocabulary.COUNT_WORD.search(name) and not is_sure)]
    unsure = [name for name in unsure if name not in counts]
    # Zeros and ones are a yes-or-no attribute, unless every other column holds codes.
    coded = [name for name in values if name in labelled + unsure or (is_all_codes and not counts)]
    doubts = (
        [f"The numbers of {listed([*map(quoted, unsure)])} are taken as level codes, not amounts."] if unsure else []
    )
    if absent := [quoted(name) for name in with_zeros if name in unsure]:
        doubts.append(f"In {listed(absent)}, 0 is then not shown.")
    if unclear := [quoted(name) for name in counts if not vocabulary.COUNT_WORD.search(name)]:
        doubts.append(f"The numbers of {listed(unclear)} start at 0, and are taken as amounts, not level codes.")
    if coded or doubts:
        level_codes = len(coded) == len(values) or tuple(coded) or False
        draft.set(None if is_sure else " ".join(doubts), level_codes=level_codes)


def _with_stray_zeros(concepts: Concepts, task: Ints, names: list[str]) -> list[str]:
    """Those that are 0 for one concept beside others. A none option and a partial profile have zeros in any coding."""
    zeros: dict[str, Bools] = {
        name: column.lookup(lambda text: id_key(text) in ("0", ""), bool)
        for name, column in concepts.attributes.items()
    }
    is_real = ~np.logical_and.reduce(list(zeros.values())) | (len(zeros) == 1)

    def has_stray_zero(name: str) -> bool:
        is_zero = zeros[name] & ~concepts.attributes[name].blank & is_real
        return bool(((np.bincount(task, is_zero) > 0) & (np.bincount(task, ~zeros[name]) > 0)).any())

    return list(filter(has_stray_zero, names))
