"""Results as aligned text for people, and notes on standard error."""

from collections.abc import Iterable, Sequence

import typer


def heading(title: str) -> None:
    typer.echo(f"\n{_printable(title)}")


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    """Columns after the first `text_columns` are aligned right. An empty header is left out."""
    from rich.cells import cell_len

    lines = [[_printable(cell) for cell in row] for row in (header, *rows) if row]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [
            cell + gap if at < text_columns else gap + cell
            for at, (cell, gap) in enumerate(zip(line, gaps, strict=True))
        ]
        typer.echo(f"  {'  '.join(cells)}".rstrip())


def facts(values: dict[str, str]) -> None:
    table((), values.items(), text_columns=2)


def figure(value: float | None, decimals: int = 2, unit: str = "") -> str:
    return "-" if value is None else f"{value:,.{decimals}f}{unit}"


def notes(texts: Iterable[str], err: bool = True) -> None:
    for text in texts:
        typer.echo(f"Note: {_printable(text)}", err=err)


def _printable(text: str) -> str:
    """A name from a file must not move the cursor or change the terminal's colours."""
    return "".join(character if character.isprintable() else " " for character in text)
