"""What an admin is shown of some files before they become a study."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field

from menusim.importing.columns import column_of
from menusim.importing.files import Role, Tables
from menusim.importing.ledger import Ledger
from menusim.importing.personal import personal_columns
from menusim.importing.proposing import Proposal
from menusim.importing.reading import Export
from menusim.study.menu import Menu
from menusim.study.overview import Overview, TaskAnswers, task_answers
from menusim.study.pick_one.overview import PickOneOverview
from menusim.study.study import MenuStudy
from menusim.study.waves import WaveOverview, Waves

EXAMPLES, ROWS_WITH_EXAMPLES, LONGEST_EXAMPLE = 3, 200, 40


class FileColumn(BaseModel):
    name: str
    question: str | None
    examples: list[str] = Field(description="Empty for a personal column")
    personal: bool


class FileOutline(BaseModel):
    role: Role
    name: str
    rows: int
    sheet: str | None
    sheets: list[str]
    code_page: str | None = Field(None, description="Of a text file that is not in Unicode")
    columns: list[FileColumn]


class Outline(Proposal):
    """A proposed mapping, and the columns that it could use."""

    files: list[FileOutline]


def outline_of(tables: Tables, proposal: Proposal) -> Outline:
    files, mapping = [], proposal.mapping
    id_names = {"responses": mapping.respondent, "demographics": mapping.demographics_id}
    for role, table in tables:
        id_name = id_names.get(role)
        id_column = table.header.index(id_name) if id_name and id_name in table.header else None
        personal = personal_columns(table, id_column) if role in id_names else {}
        columns = [
            FileColumn(
                name=name,
                question=table.descriptions.get(name),
                examples=[] if at in personal else _examples(column_of(table, at).head(ROWS_WITH_EXAMPLES).distinct()),
                personal=at in personal,
            )
            for at, name in enumerate(table.header)
            if name
        ]
        outline = {"name": table.file, "rows": len(table), "sheet": table.sheet, "sheets": table.sheets}
        files.append(
            FileOutline.model_validate({"role": role, "code_page": table.code_page, "columns": columns} | outline)
        )
    return Outline(**dict(proposal), files=files)


def _examples(texts: list[str]) -> list[str]:
    return [text[:LONGEST_EXAMPLE] for text in texts[:EXAMPLES]]


class Preview(BaseModel):
    """What was understood."""

    overview: Overview | PickOneOverview
    menu: Menu | None = None
    example: TaskAnswers | None = Field(None, description="A pick-one study's is in its overview")
    times_chosen: dict[str, int] = Field({}, description="By item")
    wave: WaveOverview | None = None
    ledger: Ledger = Ledger()


def preview_of(export: Export, waves: Waves[Any] | None = None) -> Preview:
    study, wave = export.study, waves.overview() if waves else None
    if not isinstance(study, MenuStudy):
        return Preview(overview=study.overview(export.notes), wave=wave, ledger=export.ledger)
    if waves:
        study = replace(waves.later, respondents=study.respondents)  # Its answers must keep the study's rules.
    tasks = study.tasks
    task = int(tasks.chosen.any(axis=1).argmax())
    return Preview(
        overview=study.overview(export.notes, export.rows),
        menu=study.menu,
        example=task_answers(study, task),
        times_chosen=dict(zip(study.menu.names, tasks.chosen.sum(axis=0).tolist(), strict=True)),
        wave=wave,
        ledger=export.ledger,
    )
