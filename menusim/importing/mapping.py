"""How an export is laid out. The wizard, the API and the command line all use this one value."""

from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from menusim.core.errors import InputError, Problem
from menusim.core.numbers import MAX_PRICE, DecimalMark
from menusim.core.validation import plain_message
from menusim.study.attributes import DesignRules
from menusim.study.menu import MAX_ITEMS
from menusim.tables.sources import MAX_COLUMNS, Source, known_encoding, open_source

MAX_TASKS = 1_000
MAX_FEATURES = 30

Kind = Literal["menu", "pick-one"]
Rows = Literal["respondent", "task", "option"]
Answer = Literal["chosen", "not chosen", "not shown"]

Text = Annotated[str, StringConstraints(max_length=1_000, pattern=r"^[^\x00]*$")]
Texts = Annotated[tuple[Text, ...], Field(max_length=MAX_COLUMNS)]
# A column's name, in which {task}, {item}, {concept} and {attribute} stand for each of those in turn. Where a row
# holds a whole interview, it can also be a list with a name for each task.
Columns = Text | Texts
ItemColumns = Columns | Annotated[dict[Text, Columns], Field(max_length=MAX_ITEMS)]
Code = Annotated[Literal["1", "2"], BeforeValidator(str)]
Levels = Annotated[tuple[Annotated[float, Field(ge=0, le=MAX_PRICE)], ...], Field(max_length=1_000)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Picks(_Part):
    """A column that names what was chosen: one item, or several joined by commas, semicolons or bars."""

    columns: Columns
    items: Texts = Field(
        (), description="What the codes 1, 2, ... stand for, with '' for nothing. Empty: cells hold names"
    )


class FileFields(_Part):
    """What the files hold, and how their cells are written."""

    kind: Kind = Field("menu", description="Whether a task takes any number of items, or one concept")
    rows: Rows = Field("task", description="What a row of the responses holds. An option is an item or a concept")
    sheet: Text | None = Field(None, description="The workbook's sheet that holds the responses")
    encoding: Annotated[Text, AfterValidator(known_encoding)] | None = Field(
        None, description="The code page of text files that are not in Unicode, such as windows-1250"
    )
    decimal_mark: DecimalMark | None = Field(None, description="Only needed to settle numbers such as 1.250")
    missing: Texts = Field((), description="Values that count as an empty cell, such as -99")


class TaskFields(_Part):
    """Who saw and chose which option in which task."""

    respondent: Text | None = Field(None, description="The respondent's id. Without it, each row is a respondent")
    task: Columns | None = Field(None, description="The task's id. Without it, tasks are numbered in order")
    tasks: Texts = Field((), max_length=MAX_TASKS, description="What {task} stands for, where a row is a respondent")
    option: Text | None = Field(None, description="The item or concept, in the design file if there is one")
    shown: ItemColumns | None = Field(None, description="Whether an item or concept was on offer")
    chosen: ItemColumns | None = Field(None, description="Whether an item or concept was chosen")
    answers: dict[Text, Answer] = Field(
        {}, max_length=1_000, description="What values of 'chosen' mean, beyond 0/1, yes/no and ticks. '' is a blank"
    )
    other_answers: Literal["refuse", "units", "quantities", "chosen"] = Field(
        "refuse",
        description="Any other value is an error, a number of units, a quantity that counts once, or a tick",
    )


class DesignFields(_Part):
    """How a design file joins the responses."""

    version: Text | None = Field(None, description="The design version that the respondent saw")
    design_version: Text | None = Field(None, description="The version, in the design file")
    design_task: Text | None = Field(None, description="The task, in the design file")
    fixed_tasks: Texts = Field((), description="Those of 'tasks' that come from the design's version 0, in its order")


class MenuFields(_Part):
    """Only for a menu study."""

    items: dict[Text, Text] = Field(
        {}, max_length=2 * MAX_ITEMS, description="The item behind each code or {item}, or '' to leave it out"
    )
    price: ItemColumns | None = Field(None, description="The price shown, in the design file if there is one")
    prices: Literal["money", "codes"] = Field("money", description="Codes count levels from 1, and 0 is not shown")
    price_levels: dict[Text, Levels] = Field({}, max_length=MAX_ITEMS, description="Each item's prices, in code order")
    fixed_prices: Texts = Field((), description="Items with no price column, always shown at their base price")
    not_shown_prices: Texts = Field((), description="Prices that stand for not shown, such as 0 or 999")
    picks: tuple[Picks, ...] = Field((), max_length=MAX_ITEMS, description="Pick-one and multi-select columns")
    features: dict[Text, ItemColumns] = Field(
        {}, max_length=MAX_FEATURES, description="The columns of each feature, in the design file if there is one"
    )


class PickOneFields(_Part):
    """Only for a pick-one study."""

    choice: Columns | None = Field(None, description="Which concept was chosen. Empty or 0 is unanswered")
    choices: dict[Text, Text] = Field({}, max_length=1_000, description="The concept, or 'none', behind each label")
    none: bool | Text = Field(
        False, description="Whether tasks had a none option, coded after the last concept, or a 0/1 column that says"
    )
    would_buy: Columns | None = Field(None, description="A dual response's second answer")
    would_buy_yes: Code = Field("1", description="Where 'would_buy' holds 1 and 2, the code for yes")
    attributes: dict[Text, Columns] | None = Field(
        None, max_length=1_000, description="Each attribute's column. Without it, every column that has no other use"
    )
    attribute_name: Text | None = Field(None, description="Where the order varies: the attribute in a place")
    attribute_level: Text | None = Field(None, description="Where the order varies: a concept's level in that place")
    level_codes: bool | Texts = Field(
        False, description="Whether the attributes hold codes from 1, with 0 for absent, or which of them do"
    )
    constants: bool = Field(False, description="Whether concepts have names, such as bus, that each get a utility")
    design_rules: DesignRules | None = Field(None, description="The prohibitions and interactions of the design")


class InterviewFields(_Part):
    """Which interviews count, and what else is known of them."""

    finished: Text | None = Field(None, description="Whether the interview was finished")
    finished_values: Texts = Field((), description="The values that mean finished. Empty: 1, true or yes")
    keep_unfinished: bool = Field(False, description="Keep the answered tasks of unfinished interviews")
    leave_out: dict[Text, Text | Texts] = Field(
        {}, max_length=100, description="By column, the values that mark interviews to leave out, such as previews"
    )
    sample: Text | None = Field(None, description="'holdout' keeps the respondent out of fits")
    holdout_task: Columns | None = Field(None, description="1 keeps the task out of fits")
    holdout_tasks: Texts = Field((), description="The ids of tasks to keep out of fits")
    weight: Text | None = Field(None, description="The survey weight")
    seconds: Columns | None = Field(None, description="The time taken by a task, or by the row's whole interview")
    demographics_id: Text | None = Field(None, description="The respondent's id, in the demographics file")
    variables: Texts | None = Field(
        None,
        description="Columns that describe respondents. Without it, all that have no other use and are not personal",
    )


# The JSON is flat, and lists the fields of the last group first.
class Mapping(InterviewFields, PickOneFields, MenuFields, DesignFields, TaskFields, FileFields):
    """Fields that are left out are proposed from the files."""

    proposed: str | None = Field(
        None,
        max_length=100_000,
        pattern=r"^[0-9a-f ]*$",
        description="Checksums of the values that menusim proposed. Those still unchanged are proposed afresh",
    )

    @property
    def designs_are_personal(self) -> bool:
        """Whether the design is joined by the respondent's id."""
        return self.version is not None and self.version == self.respondent

    @property
    def stated(self) -> list[str]:
        """The fields that do not have their default."""
        fields = type(self).model_fields.items()
        return [name for name, field in fields if name != "proposed" and getattr(self, name) != field.default]

    def without(self, fields: Collection[str]) -> "Mapping":
        """With these fields unset."""
        return Mapping.model_construct(**{name: getattr(self, name) for name in self.model_fields_set - {*fields}})


def parse_mapping(text: str | bytes, file: str | None = None) -> Mapping:
    try:
        return Mapping.model_validate_json(text)
    except ValidationError as error:
        raise _refusal(error, file) from error


def updated(mapping: Mapping, **fields: Any) -> Mapping:
    """With those of the fields that are not None, once they are checked."""
    try:
        changes = Mapping(**{name: value for name, value in fields.items() if value is not None})
    except ValidationError as error:
        raise _refusal(error, None) from error
    return mapping.model_copy(update={name: getattr(changes, name) for name in changes.model_fields_set})


def _refusal(error: ValidationError, file: str | None) -> InputError:
    # A field that takes several types fails once for each.
    faults = {str(next(iter(each["loc"]), "")): plain_message(each).rstrip(".") for each in reversed(error.errors())}
    return InputError(
        [
            Problem(f"In the mapping{name and f', {name!r}'}: {message}. Correct it.", file, field="mapping")
            for name, message in faults.items()
        ]
    )


def read_mapping(source: Source) -> Mapping:
    file = open_source(source)
    return parse_mapping(file.decode()[0], file.name)


def mapping_error(message: str, field: str) -> InputError:
    return InputError(Problem(f"{message} (The mapping's field is '{field}'.)", field=f"mapping.{field}"))
