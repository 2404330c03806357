"""Finds the attributes of concepts that stand side by side in one row, as in `price_1` or `time_bus`."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from menusim.core.names import quoted
from menusim.core.wording import listed
from menusim.importing import vocabulary
from menusim.importing.proposing.draft import Draft, are_whole
from menusim.importing.proposing.families import ItemFinder, families
from menusim.study.pick_one.study import MAX_CONCEPTS

# SPSS and R put other marks in place of the dashes.
_SCRIPTED = re.compile(r"([FK])([-._])(\d+)\2(\d+)\2\d+")
_QUALTRICS = re.compile(r"(.+)\.(\d+)\.(\d+)_CBCONJOINT")
# A placeholder, with the word or letter that says what it counts.
_PLACE = re.compile(r"(?:(?<![^\W_])(?:[a-z]|alt|choice|concept|option|profile|task))?\{\w+\}", re.I)
_ENDS = (re.compile(r"(?P<stem>.+)[\s_.-](?P<word>[^\W\d_]+)"), re.compile(r"(?P<word>[^\W\d_]+)[\s_.-](?P<stem>.+)"))


@dataclass(frozen=True)
class SideBySide:
    fields: dict[str, Any]  # of the mapping
    columns: set[str]
    concepts: list[str]
    tasks: Sequence[str] = ()
    doubt: str | None = None
    has_labels: bool = False  # whether cells hold what respondents read, and so no level codes


def side_by_side(draft: Draft) -> SideBySide | None:
    found = _by_survey_tool(draft.table.header)
    if found or draft.mapping.rows == "respondent":
        return found or _numbered(draft)
    choice = draft.mapping.choice if isinstance(draft.mapping.choice, str) else draft.find(vocabulary.CHOSEN)
    chosen = draft.texts(choice or "")
    names = [text for text in chosen if not text.isdecimal()][:MAX_CONCEPTS]
    return _named(draft, names, is_sure=True) or _numbered(draft) or _named(draft, _shared_words(draft, chosen), False)


def _by_survey_tool(header: Sequence[str]) -> SideBySide | None:
    fields: dict[str, Any]
    if found := [match for name in header if (match := _SCRIPTED.fullmatch(name))]:
        letter, mark = found[0].group(1, 2)
        fields = {
            "attribute_name": mark.join([letter, "{task}", "{attribute}"]),
            "attribute_level": mark.join([letter, "{task}", "{concept}", "{attribute}"]),
        }
    elif found := [match for name in header if (match := _QUALTRICS.fullmatch(name))]:
        fields = {"attributes": {each[1]: f"{each[1]}.{{task}}.{{concept}}_CBCONJOINT" for each in found}}
    else:
        return None
    tasks, concepts = (sorted({each.groups()[at] for each in found}, key=int) for at in (-2, -1))
    return SideBySide(fields, {each[0] for each in found}, concepts, tasks, has_labels=True)


def _numbered(draft: Draft) -> SideBySide | None:
    by_respondent = draft.mapping.rows == "respondent"
    groups = [
        each
        for each in families(draft.unclaimed(), ["task", "concept"][not by_respondent :])
        if (each.task_comes_first if by_respondent else any(map(draft.may_be_about_tasks, each.members)))
    ]
    shapes = Counter((each.parts("task"), each.parts("concept")) for each in groups)
    if not shapes:
        return None
    tasks, concepts = max(shapes, key=lambda each: shapes[each] * max(len(each[0]), 1) * len(each[1]))
    # A family that has lost a column is still an attribute, so that the reader can name the gap.
    groups = [
        each
        for each in groups
        if {*each.parts("task")} <= {*tasks} and {*each.parts("concept")} <= {*concepts}
        if 2 * len(each.members) > max(len(tasks), 1) * len(concepts)
    ]
    attributes = _by_name([each.pattern for each in groups])
    doubt = f"The columns {listed([quoted(each.pattern) for each in groups])} are taken as attributes."
    columns = {name for each in groups for name in each.members}
    return SideBySide({"attributes": attributes}, columns, list(concepts), tasks, doubt) if groups else None


def _named(draft: Draft, concepts: Sequence[str], is_sure: bool) -> SideBySide | None:
    """Where concepts have names such as A or bus. An attribute may belong to only one of them."""
    finder, found = ItemFinder(concepts), defaultdict[str, dict[str, str]](dict)
    for name in filter(draft.may_be_about_tasks, draft.unclaimed()):
        if match := finder.search(name):
            found[f"{name[: match.start()]}{{concept}}{name[match.end() :]}"][name] = match[0]
    if not (widest := max(found.values(), key=len, default={})) or len(widest) < 2:
        return None
    patterns = [each for each, names in found.items() if len(names) > 1 or draft.is_about_tasks(next(iter(names)))]
    doubt = None if is_sure else f"The columns {listed([*map(quoted, patterns)])} are taken as attributes."
    columns = {name for each in patterns for name in found[each]}
    return SideBySide({"attributes": _by_name(patterns)}, columns, list(widest.values()), (), doubt, has_labels=True)


def _shared_words(draft: Draft, choices: Sequence[str]) -> list[str]:
    """Where choices are numbers or labels: the words that start or end several columns, one for each concept."""
    count = (
        max(map(int, choices))
        if choices and all(map(str.isdecimal, choices)) and are_whole(choices, 0, 99)
        else len(choices)
    )
    support = defaultdict[tuple[str, ...], float](float)
    for end in _ENDS:
        stems = defaultdict[str, dict[str, str]](dict)
        for match in filter(None, map(end.fullmatch, filter(draft.may_be_about_tasks, draft.unclaimed()))):
            stems[match["stem"]][match["word"]] = match[0]
        for columns in stems.values():
            if len(columns) > 1 and abs(len(columns) - count) <= 1 and not any(map(_names_an_attribute, columns)):
                support[tuple(columns)] += 1 + _likeness(draft, list(columns.values()))
    return list(max(support, key=lambda words: (len(words) == count, support[words]), default=()))


def _names_an_attribute(word: str) -> bool:
    return bool(vocabulary.PRICE_WORD.search(word) or vocabulary.AVAILABLE.fullmatch(word))


def _likeness(draft: Draft, names: Sequence[str]) -> float:
    """From 0 to 1. An attribute has like values for each concept, and a concept's attributes do not."""
    values = [set(draft.texts(name)) for name in names]
    return 1 - len(set().union(*values)) / max(sum(map(len, values)), 1)


def _by_name(patterns: Sequence[str]) -> dict[str, str]:
    named = {re.sub(r"[\s_.-]{2,}", "_", _PLACE.sub("_", each)).strip(" _.-") or each: each for each in patterns}
    return named if len(named) == len(patterns) else {each: each for each in patterns}
