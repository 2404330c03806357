"""What an admin is shown of some files before they become a study."""

from pydantic import BaseModel, Field

from menusim.importing.columns import column_of
from menusim.importing.files import Role, Tables
from menusim.importing.personal import personal_columns
from menusim.importing.proposing import Proposal
from menusim.importing.reading import Export
from menusim.study.menu import Menu
from menusim.study.overview import Overview, TaskAnswers, overview_of, task_answers
from menusim.study.pick_one.overview import PickOneOverview, profile_overview
from menusim.study.study import MenuStudy
from menusim.study.waves import WaveOverview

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
    columns: list[FileColumn]


class Outline(Proposal):
    """A proposed mapping, and the columns that it could use."""

    files: list[FileOutline]


def outline_of(tables: Tables, proposal: Proposal) -> Outline:
    files = []
    for role, table in tables:
        personal = personal_columns(table) if role in ("responses", "demographics") else set()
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
        files.append(FileOutline.model_validate({"role": role, "columns": columns} | outline))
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


def preview_of(export: Export, wave: WaveOverview | None = None) -> Preview:
    study = export.study
    if not isinstance(study, MenuStudy):
        return Preview(overview=profile_overview(study, export.notes), wave=wave)
    tasks = study.tasks
    task = int(tasks.chosen.any(axis=1).argmax())
    respondent = study.respondents.ids[tasks.respondent[task]]
    return Preview(
        overview=overview_of(study, export.notes, export.rows),
        menu=study.menu,
        example=task_answers(study.menu, respondent, tasks.ids[task], tasks.prices[task], tasks.chosen[task]),
        times_chosen=dict(zip(study.menu.names, tasks.chosen.sum(axis=0).tolist(), strict=True)),
        wave=wave,
    )
