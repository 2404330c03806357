"""Proposes a mapping from the files. A proposal only fills in the mapping, and says where it had to guess."""

from contextlib import suppress

from pydantic import BaseModel, Field

from menusim.core.errors import InputError
from menusim.importing.files import Tables
from menusim.importing.mapping import Mapping
from menusim.importing.proposing.concepts import propose_profile_columns
from menusim.importing.proposing.draft import Draft
from menusim.importing.proposing.menus import propose_menu_columns
from menusim.importing.proposing.respondents import propose_respondent_columns, propose_rows, propose_variables
from menusim.study.menu import Menu


class Proposal(BaseModel):
    mapping: Mapping
    source: str | None = Field(description="The survey tool or package whose layout was recognised")
    doubts: list[str] = Field(description="Guesses that a person should check")
    answer_values: list[str] = Field(description="The values that the columns of choices hold")


def propose_mapping(tables: Tables, given: Mapping, menu: Menu | None) -> Proposal:
    """The fields that are set in `given` stay as they are."""
    draft = Draft(tables, given, menu)
    # What cannot be read is reported, with its place, when the mapping is applied.
    with suppress(InputError):
        propose_rows(draft)
        propose_respondent_columns(draft)
        (propose_menu_columns if draft.mapping.kind == "menu" else propose_profile_columns)(draft)
        propose_variables(draft)
    mapping = Mapping.model_construct(**dict(draft.mapping))
    return Proposal(mapping=mapping, source=draft.source, doubts=draft.doubts, answer_values=draft.answer_values)
