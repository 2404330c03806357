"""Proposes the columns that say which interviews count, and what describes respondents."""

import re

from menusim.core.names import name_key, quoted
from menusim.core.numbers import readings
from menusim.importing import vocabulary
from menusim.importing.origins import never_seen
from menusim.importing.proposing.draft import Draft
from menusim.tables.cells import flag_of

LIGHTHOUSE_COMPLETE = ("5", "Qualified/Complete", "Complete")
COMPLETE = ("complete", "completed", "qualified")
# The response types that are no real respondent's, as labels and as codes.
QUALTRICS_TESTS = re.compile(r".*(preview|test|spam).*|1|2|8|9|12|17|40", re.I)
# A column of words with more values than this is free text, and makes no segments.
MOST_CATEGORIES = 100


def propose_respondent_columns(draft: Draft) -> None:
    demographics = draft.tables.demographics
    anywhere = draft.anywhere
    draft.set(sample=anywhere("sample"), weight=anywhere("weight"))
    if (name := draft.find(vocabulary.HOLDOUT)) and (name == draft.find(["holdout_task"]) or draft.holds_flags(name)):
        draft.set(holdout_task=name)
    is_interview = draft.mapping.rows == "respondent" or not draft.has_repeated_ids
    draft.set(seconds=draft.find(vocabulary.DURATION if is_interview else ["seconds"]))
    if status := anywhere("sys_RespStatus"):
        labels = [text for text in draft.texts(status) if text in LIGHTHOUSE_COMPLETE[1:]]
        draft.set(finished=status, finished_values=(LIGHTHOUSE_COMPLETE[0], *labels))
    elif (
        is_interview
        and (name := draft.find(vocabulary.FINISHED))
        and 1 in map(flag_of, draft.texts(name) + draft.codes(name))
    ):
        draft.set(finished=name)
    _propose_status(draft)
    if demographics is not None:
        if name := draft.find([draft.mapping.respondent or "respondent", *vocabulary.RESPONDENT], demographics):
            draft.set(demographics_id=name)
        else:
            first = demographics.header[0]
            draft.set(f"{quoted(first)} is taken as the id in {demographics.file}.", demographics_id=first)


def _propose_status(draft: Draft) -> None:
    if (draft.mapping.rows != "respondent" and draft.has_repeated_ids) or (status := draft.find(["status"])) is None:
        return
    texts = draft.texts(status)
    if draft.source == vocabulary.QUALTRICS:
        # A label may be in any language, but its code is not.
        pairs = zip(texts, draft.codes(status), strict=True)
        if tests := tuple(text for text, code in pairs if any(map(QUALTRICS_TESTS.fullmatch, (text, code)))):
            draft.set(leave_out={status: tests})
    elif draft.mapping.finished is None and (done := tuple(text for text in texts if name_key(text) in COMPLETE)):
        draft.set(finished=status, finished_values=done)


def propose_variables(draft: Draft) -> None:
    """In the product's own layouts every other column counts. An export also has bookkeeping and free text."""
    mapping = draft.mapping
    if mapping.variables is not None and draft.saved.proposed:
        # A list that was edited for other files gains only the columns that those did not have.
        new = never_seen(draft.saved, variables_on_offer(draft))
        variables = tuple(dict.fromkeys([*filter(draft.anywhere, mapping.variables), *new]))
        draft.mapping = mapping.model_copy(update={"variables": variables})
    elif "variables" not in draft.given and (mapping.rows == "respondent" or draft.source is not None):
        draft.set(variables=tuple(variables_on_offer(draft)))


def variables_on_offer(draft: Draft) -> list[str]:
    mapping, demographics = draft.mapping, draft.tables.demographics
    taken = {
        name_key(name or "") for name in (mapping.demographics_id, mapping.sample, mapping.weight, mapping.version)
    }
    variables = []
    for table, names in ((draft.table, draft.unclaimed()), (demographics, demographics and demographics.header)):
        if table is None or not names:
            continue
        personal = {table.header[at] for at in draft.frame().personal[table]}
        for name in names:
            if not name or name in personal or name_key(name) in taken or vocabulary.SYSTEM.fullmatch(name_key(name)):
                continue
            texts = draft.texts(name, table) if table.header.count(name) == 1 else []
            if len(texts) > 1 and (
                len(texts) <= MOST_CATEGORIES or all(readings(each).point is not None for each in texts)
            ):
                variables.append(name)
    return list(dict.fromkeys(variables))
