"""Options that several commands share. Those of `Spec` and `Selection` are made from the models' own fields."""

from __future__ import annotations

import inspect
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, get_origin

import typer
from typer.core import TyperCommand

from app.cli import text
from menusim.core.errors import InputError, Problem

if TYPE_CHECKING:
    from pydantic import BaseModel
    from pydantic.fields import FieldInfo

    from menusim.core.numbers import DecimalMark
    from menusim.importing.files import Role
    from menusim.importing.reading import Export, Files
    from menusim.models.spec import Spec
    from menusim.study.menu import Menu
    from menusim.study.selection import Selection
    from menusim.tables.sources import Source

Model = TypeVar("Model", bound="BaseModel")

Responses = Annotated[Path, typer.Argument(metavar="RESPONSES", help="The responses: CSV, Excel, SPSS or .cho.")]
MenuFile = Annotated[Path, typer.Option("--menu", help="The menu, as CSV or Excel.")]
AnyMenu = Annotated[Path | None, typer.Option("--menu", help="The menu. A pick-one study has none.")]
FitFile = Annotated[Path, typer.Argument(metavar="FIT", help="A file that 'menusim fit' wrote.")]
Decimal = Annotated[
    Literal[".", ","] | None, typer.Option("--decimal-mark", help="Only needed to settle numbers such as 1.250.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


EXPORT_FILES = {
    "mapping": "How the export is laid out, as 'menusim mapping' or the import page saved it.",
    "discounts": "The menu's discounts, with a row for each.",
    "design": "The design, if the responses only name each respondent's version.",
    "design_spec": "The spec that menusim made the design from, so that the study knows its rules.",
    "demographics": "A row for each respondent, by id.",
    "labels": "What level codes stand for, in a column for each attribute, item or feature.",
}


class ExportCommand(TyperCommand):
    """Adds options, but only when the command is used: importing the models behind some of them slows `--help`."""

    def kinds(self) -> dict[str, Any]:
        files = {name: Annotated[Path | None, typer.Option(help=about)] for name, about in EXPORT_FILES.items()}
        encoding = typer.Option(help="The code page of text files that are not in Unicode, such as windows-1250.")
        return files | {"encoding": Annotated[str | None, encoding]}

    @cached_property
    def _options(self) -> list[Any]:
        def declaration() -> None: ...

        kinds = self.kinds()
        parameters = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in kinds.items()
        ]
        declaration.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        declaration.__annotations__ = kinds
        holder = typer.Typer(add_completion=False, rich_markup_mode=None)
        holder.command()(declaration)
        return list(typer.main.get_command(holder).params)

    def get_params(self, ctx: Any) -> list[Any]:
        own = super().get_params(ctx)
        return [*own[: len(self.params)], *self._options, *own[len(self.params) :]]

    def invoke(self, ctx: Any) -> Any:
        values = {option.name: ctx.params.pop(option.name) for option in self._options}
        ctx.obj = {name: value for name, value in values.items() if value not in (None, (), [])}
        return super().invoke(ctx)


class SelectionCommand(ExportCommand):
    """Also adds an option for each field."""

    def fields(self) -> dict[str, FieldInfo]:
        from menusim.study.selection import Selection

        return dict(Selection.model_fields)

    def kinds(self) -> dict[str, Any]:
        clean = Annotated[bool, typer.Option("--clean", help="Use --speeder-fraction 0.4 and --empty-fraction 0.75.")]
        options = {name: _option(name, field) for name, field in self.fields().items()}
        return super().kinds() | options | {"clean": clean}


class SpecCommand(SelectionCommand):
    def fields(self) -> dict[str, FieldInfo]:
        from menusim.models.spec import Spec

        return {name: field for name, field in Spec.model_fields.items() if name != "selection"} | super().fields()


def _option(name: str, field: FieldInfo) -> Any:
    """Values stay text, which the model converts and checks."""
    many, choice = get_origin(field.annotation) is tuple, get_origin(field.annotation) is Literal
    kind: Any = list[str] if many else field.annotation if choice else str
    option = typer.Option(
        _flag(name),
        help=f"{field.description}.{' Repeat the option for each.' if many else ''}",
        metavar=None if choice else "VALUE",
        show_default=False if field.default in (None, ()) else str(field.default),
    )
    return Annotated[kind | None, option]


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def files_of(context: typer.Context, responses: Path, menu: Path | Menu | None, mark: DecimalMark | None) -> Files:
    """For a command that is registered with `cls=ExportCommand`, or a class below it."""
    from menusim.importing.reading import open_files

    others: dict[Role, Source | None] = {
        role: context.obj.get(role) for role in ("design", "demographics", "labels", "discounts")
    }
    options = {name: context.obj.get(name) for name in ("encoding", "design_spec")}
    return open_files(responses, menu, others, context.obj.get("mapping"), mark, **options)


def export_of(context: typer.Context, responses: Path, menu: Path | Menu | None, mark: DecimalMark | None) -> Export:
    """Reads the study, and prints what was left out or assumed."""
    from menusim.importing.reading import read_unattended
    from menusim.models.menu_limits import with_limit_notes

    export = with_limit_notes(read_unattended(files_of(context, responses, menu, mark)))
    text.notes(export.notes)
    return export


def selection_of(context: typer.Context) -> Selection:
    """For a command that is registered with `cls=SelectionCommand`."""
    from menusim.study.selection import Selection

    selection = _validate(Selection, context.obj)
    return selection.with_usual_cleaning() if context.obj.get("clean") else selection


def spec_of(context: typer.Context, **defaults: Any) -> Spec:
    """For a command that is registered with `cls=SpecCommand`."""
    from menusim.models.spec import Spec

    return _validate(Spec, defaults | context.obj | {"selection": selection_of(context)})


def _validate(model: type[Model], given: dict[str, Any]) -> Model:
    from pydantic import ValidationError

    from app.validation_errors import problems_of

    try:
        return model(**{name: value for name, value in given.items() if name in model.model_fields})
    except ValidationError as error:
        named = [
            (each.field.partition(".")[0] if each.field else "", each.message) for each in problems_of(error.errors())
        ]
        raise InputError([Problem(f"{_flag(name)}: {why}" if name else why) for name, why in named]) from error


def check_output(path: Path, *inputs: Path | None, context: typer.Context | None = None) -> None:
    """Before any long work, and so that no input is overwritten. `context` adds an export's other files."""
    inputs += tuple(Path(context.obj[name]) for name in EXPORT_FILES if context and name in context.obj)
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(Problem("Name a file in a folder that exists.", str(path)))
    if path.exists() and any(each and each.exists() and path.samefile(each) for each in inputs):
        raise InputError(Problem("This is also an input, and would be overwritten. Choose another name.", str(path)))
