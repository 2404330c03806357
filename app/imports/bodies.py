"""What the routes of uploads take and give."""

from datetime import datetime

from fastapi import UploadFile
from pydantic import Field

from app.imports.drafts import Findings
from app.imports.importing import Confirmation
from app.imports.previews import Outline, Preview
from app.jobs.api import JobView
from app.studies.views import StudyView
from app.web.dependencies import Body, Id, View
from menusim.core.numbers import DecimalMark
from menusim.importing.files import Role
from menusim.importing.ledger import Ledger
from menusim.importing.mapping import Mapping
from menusim.study.waves import WaveOverview


class Draft(Body):
    responses: UploadFile
    menu: UploadFile | None = Field(None, description="A later wave needs one only for new items or price levels")
    design: UploadFile | None = Field(None, description="If the responses only name each respondent's version")
    demographics: UploadFile | None = Field(None, description="A row for each respondent, by id")
    labels: UploadFile | None = Field(None, description="A column for each attribute, with its levels in code order")
    discounts: UploadFile | None = Field(None, description="A row for each of a menu's discounts")
    study_id: Id | None = Field(None, description="The study that this is a later wave of")


class Reading(Body):
    mapping: UploadFile | str | None = Field(None, description="A `Mapping` as JSON. What it leaves out is proposed")
    design_id: Id | None = Field(None, description="A pick-one design made here, in place of a design file")


class DraftReading(Reading):
    menu: UploadFile | None = Field(None, description="In place of the draft's own, for this check")


class Upload(Reading, Draft):
    decimal_mark: DecimalMark | None = Field(None, description="Only needed to settle numbers such as 1.250")


class ConfirmedUpload(Upload, Confirmation):
    pass


class ImportView(View):
    id: int
    created_at: datetime
    study_id: int | None
    confirmed: bool
    files: list[str]
    expires_at: datetime | None = Field(description="When it is dropped, unless it has been confirmed")
    mapping: Mapping
    preview: Preview | None = Field(description="Until the import is confirmed")


class NewImport(ImportView):
    outline: Outline


class CheckView(Findings):
    preview: Preview | None = Field(description="Unless there are problems")


class CheckStarted(View):
    job: JobView | None = Field(description="Large files are checked in a job. Without one, the check is done")


class ImportedStudy(StudyView):
    ledger: Ledger
    notes: list[str]
    wave: WaveOverview | None


class UploadView(View):
    id: int
    import_id: int
    role: Role
    name: str
    rows: int
    columns: int
    created_at: datetime
