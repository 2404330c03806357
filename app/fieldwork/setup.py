"""All that an admin decides about a survey."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from app.fieldwork.links import Parameter, Redirects
from app.fieldwork.words import LONGEST_LINE, Line, Words
from app.studies.formats import DEFAULT_CURRENCY, DEFAULT_LOCALE, NUMBER_FORMATS, Currency
from app.web.dependencies import Body, Name
from menusim.core.errors import refusal
from menusim.core.names import header_key, position_of, quoted
from menusim.design.designs import Design, MenuDesign
from menusim.importing.interview_columns import RESERVED
from menusim.study.waves import WAVE
from menusim.tables.sources import cell_text

MAX_INTERVIEWS = 200_000


def _distinct(choices: list[str]) -> list[str]:
    if len(set(choices)) < len(choices):
        raise ValueError("List each choice once.")
    return choices


class Question(Body):
    name: Name = Field(description="Of the study's variable")
    text: Line
    choices: Annotated[list[Name], AfterValidator(_distinct)] = Field(min_length=2, max_length=60)
    screen_out: list[Name] = Field([], max_length=60, description="The choices that end the interview")

    @model_validator(mode="after")
    def _lets_someone_in(self) -> Self:
        if not set(self.screen_out) < set(self.choices):
            raise ValueError("Screen out only choices of this question, and not all of them.")
        return self


class Caption(Body):
    label: Line | None = Field(None, description="What respondents read in place of the design's name")
    description: Line | None = None


class Setup(Body):
    cap: int | None = Field(None, ge=1, le=MAX_INTERVIEWS, description="The most complete interviews")
    language: Annotated[str, StringConstraints(pattern=r"^[a-z]{2,3}(-[A-Z][a-z]{3})?(-([A-Z]{2}|[0-9]{3}))?$")] = (
        Field(DEFAULT_LOCALE, description="A tag such as de or pt-BR, for screen readers and the format of prices")
    )
    currency: Currency = DEFAULT_CURRENCY
    words: Words = Words()
    captions: dict[str, Caption] = Field({}, max_length=10_000, description="By subject, such as 'item: Latte'")
    questions: list[Question] = Field([], max_length=12)
    id_parameter: Parameter = Field("id", description="The parameter of the link that holds the panel's id")
    requires_id: bool = Field(False, description="Otherwise a link without an id takes one interview in each browser")
    variables: list[Parameter] = Field([], max_length=20, description="Parameters of the link to keep as variables")
    redirects: Redirects = Redirects()

    @property
    def locale(self) -> str:
        """The nearest of a study's number formats."""
        alike = (code for code in NUMBER_FORMATS if code.split("-")[0] == self.language.split("-")[0])
        return self.language if self.language in NUMBER_FORMATS else next(alike, DEFAULT_LOCALE)


class Subject(NamedTuple):
    """A name of the design that respondents read."""

    kind: str
    name: str
    attribute: str | None = None  # of a level, or the feature of a value

    @property
    def key(self) -> str:
        return ": ".join(filter(None, (self.kind, self.attribute, self.name)))

    @property
    def takes_picture(self) -> bool:
        return self.kind in ("item", "level")


def subjects_of(design: Design) -> Iterator[Subject]:
    if isinstance(design, MenuDesign):
        for section in design.menu.sections:
            yield Subject("section", section)
            yield from (Subject("item", item.name) for item in design.menu.items if item.section == section)
        for feature in design.menu.features:
            yield Subject("feature", feature.name)
            yield from (Subject("value", level, feature.name) for level in feature.levels)
        yield from (Subject("discount", each.name) for each in design.menu.discounts)
        return
    for attribute in design.coding.attributes:
        yield Subject("attribute", attribute.name)
        yield from (Subject("level", level, attribute.name) for level in attribute.levels)


def with_descriptions(setup: Setup, design: Design) -> Setup:
    """A menu file's column `description` gives the first captions."""
    cells = {
        Subject("item", each.item).key: Caption(description=cell_text(cell)[:LONGEST_LINE])
        for each in (design.spec.items if isinstance(design, MenuDesign) else ())
        for column, cell in each.features.items()
        if header_key(column) == "description" and cell_text(cell).strip()
    }
    return setup.model_copy(update={"captions": cells | setup.captions})


def check_setup(setup: Setup, design: Design) -> None:
    subjects = {each.key: each for each in subjects_of(design)}
    for key in setup.captions.keys() - subjects.keys():
        known = list(subjects)[position_of(key, subjects, "a subject of the design", "captions")]
        raise refusal(f"Write {quoted(key)} as {quoted(known)}.", "captions")
    attributes = [each.name for each in subjects.values() if each.kind in ("attribute", "feature")]
    taken = {*RESERVED, WAVE, *map(header_key, attributes)}
    names = [(each.name, f"questions.{at}.name") for at, each in enumerate(setup.questions)]
    for name, field in [*names, *((each, "variables") for each in setup.variables)]:
        if header_key(name) in taken:
            raise refusal(f"The study will already have a column named {quoted(name)}. Choose another name.", field)
        taken.add(header_key(name))
    if setup.id_parameter.casefold() in map(str.casefold, setup.variables):
        raise refusal("The panel's id is stored only as a hash, so it cannot be a variable too.", "variables")
