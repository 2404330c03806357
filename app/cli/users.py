"""Admin commands, for scripts and for an admin who is locked out."""

from typing import Annotated, Literal

import typer

from app.cli.serve import DEFAULT_PORT, DataDir, open_database

Email = Annotated[str, typer.Argument(help="The user's email address.")]


def add_user(
    email: Email,
    role: Annotated[Literal["viewer", "analyst", "admin"], typer.Option(help="What the user may do.")] = "viewer",
    name: Annotated[str | None, typer.Option(help="The name that pages show.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Add a user, and print the one-time link at which they set a password."""
    from app.accounts import users

    new = users.NewUser(email=email, name=name, role=role)
    database = open_database(data_dir)
    with database.begin() as session:
        path = users.password_link(session, users.create_user(session, new))
    _print_link(database.settings.public_url, path)


def reset_password(email: Email, data_dir: DataDir = None) -> None:
    """Take away a user's password, sessions and API tokens, and print a link that sets a new password."""
    from app.accounts import users

    database = open_database(data_dir)
    with database.begin() as session:
        path = users.reset_password(session, users.user_by_email(session, email))
    _print_link(database.settings.public_url, path)


def token(
    email: Email,
    name: Annotated[str, typer.Option(help="What the token is for.")] = "Command line",
    data_dir: DataDir = None,
) -> None:
    """Print a new API token for a user."""
    from app.accounts.tokens import issue_token
    from app.accounts.users import user_by_email

    with open_database(data_dir).begin() as session:
        _, secret = issue_token(session, "api", user_by_email(session, email), name=name)
    typer.echo(secret)


def _print_link(public_url: str | None, path: str) -> None:
    if public_url is None:
        typer.echo("If the server is at another address, put that at the start of the link.", err=True)
    typer.echo((public_url or f"http://127.0.0.1:{DEFAULT_PORT}") + path)
