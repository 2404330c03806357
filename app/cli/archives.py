"""Admin commands that copy data into and out of the database."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.serve import DataDir, open_database

NewFile = Annotated[Path, typer.Argument(help="The file to write.")]


def backup(file: NewFile, data_dir: DataDir = None) -> None:
    """Copy the whole database to one file. The server may go on running."""
    from app.archives.backups import back_up

    back_up(open_database(data_dir, migrating=False), file)
    typer.echo(f"Wrote {file}. It holds all data and password hashes, so keep it private.", err=True)


def restore(file: Annotated[Path, typer.Argument(help="A file from 'backup'.")], data_dir: DataDir = None) -> None:
    """Fill an empty SQLite or PostgreSQL database from a backup."""
    from app.archives import backups

    backups.restore(open_database(data_dir), file)
    typer.echo("The backup is restored.", err=True)


def export_study(
    study: Annotated[int, typer.Argument(min=1, max=2**31 - 1, help="The number in the address of the study's page.")],
    file: NewFile,
    published_only: Annotated[bool, typer.Option("--published-only", help="Leave out the other fits.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Write a study, with its answers, fits and scenarios, to one archive."""
    from app.archives import studies
    from app.audit.log import audit

    database = open_database(data_dir, migrating=False)
    with database.snapshot() as session:
        studies.export_study(session, study, file, not published_only)
    with database.begin() as session:
        audit(session, "study.exported", study)
    typer.echo(f"Wrote {file}.", err=True)


def import_study(file: Annotated[Path, typer.Argument(help="A study archive.")], data_dir: DataDir = None) -> None:
    """Make a new study from an archive, and print its number."""
    from app.archives import studies

    with file.open("rb") as archive, open_database(data_dir).begin() as session:
        study = studies.import_study(session, archive, file.name)
    typer.echo(study.id)
