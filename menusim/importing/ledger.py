"""What became of every column, row and mapping field of an import."""

from typing import Literal

from pydantic import BaseModel, Field

Origin = Literal["given", "proposed", "guessed"]


class ColumnEntry(BaseModel):
    """Columns of one file that share a fate."""

    file: str
    columns: list[str]
    used: bool
    fate: str = Field(description="What they are used as, or why they are left out")


class RowEntry(BaseModel):
    """Rows of one file that share a fate. Where a row holds a whole interview, some of its tasks may be left out."""

    file: str
    count: int
    unit: Literal["row", "task"]
    used: bool
    fate: str = Field(description="What they are used as, or why they are left out")
    first_rows: list[int] = Field([], description="Where those that are left out start, as a spreadsheet counts")


class FieldEntry(BaseModel):
    """A field of the mapping that does not have its default value."""

    field: str
    origin: Origin
    fate: str = Field(description="What the field says")


class Ledger(BaseModel):
    """Nothing in the files is dropped without an entry here."""

    columns: list[ColumnEntry] = []
    rows: list[RowEntry] = []
    fields: list[FieldEntry] = []
