"""Admin commands that put a design in the field, and bring its answers in."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.serve import DataDir, open_database

IN_ADDRESS = "The number in the address of its page."


def open_survey(
    design: Annotated[int, typer.Argument(min=1, max=2**31 - 1, help=IN_ADDRESS)],
    setup: Annotated[Path | None, typer.Option(help="A TOML or JSON file of words, questions and redirects.")] = None,
    name: Annotated[str | None, typer.Option(help="By default, the design's.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Open a stored design for fieldwork, and print the respondents' link."""
    from pydantic import TypeAdapter

    from app.designs.store import get_design
    from app.fieldwork import surveys
    from app.fieldwork.setup import Setup
    from app.web.dependencies import Name
    from menusim.design.spec_files import spec_data

    wanted, database = Setup.model_validate(spec_data(setup)), open_database(data_dir)
    name = name and TypeAdapter(Name).validate_python(name)
    with database.begin() as session:
        survey = surveys.open_survey(session, get_design(session, design), name, wanted)
    typer.echo(f"{database.settings.public_url or ''}{survey.path}")


def collect(
    survey: Annotated[int, typer.Argument(min=1, max=2**31 - 1, help=IN_ADDRESS)], data_dir: DataDir = None
) -> None:
    """Make a survey's study, or add the later interviews to it, and print the study's number."""
    from app.fieldwork import collecting
    from app.fieldwork.surveys import get_survey

    with open_database(data_dir).begin() as session:
        study = collecting.collect(session, get_survey(session, survey))
    typer.echo(study.id)
