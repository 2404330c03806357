"""SPSS data files. A cell holds its value's label where it has one, and the sheet keeps the code behind it."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

from menusim.tables.sources import Cell, File, Sheet, cell_text

SIGNATURES = (b"$FL2", b"$FL3")


def sheet(file: File) -> Sheet:
    _, about = _read(file, metadataonly=True)
    file.check_shape(about.number_rows or 0, about.number_columns)
    columns, about = _read(file, user_missing=True)
    labels = {name: _distinct_labels(each) for name, each in about.variable_value_labels.items()}

    def rows() -> Iterator[Sequence[Cell]]:
        yield list(columns)
        yield from zip(*(_cells(values, labels.get(name, {})) for name, values in columns.items()), strict=True)

    return Sheet(
        file,
        "spss",
        rows,
        row_numbers=range(1, max(map(len, columns.values()), default=0) + 1),
        descriptions={name: text for name, text in about.column_names_to_labels.items() if text},
        label_codes={name: {label: cell_text(code) for code, label in each.items()} for name, each in labels.items()},
        user_missing={
            name: list(map(cell_text, _cells(_within(columns[name], ranges), labels.get(name, {}))))
            for name, ranges in about.missing_ranges.items()
        },
    )


def _read(file: File, **options: Any) -> tuple[Any, Any]:
    import pyreadstat  # Slow to import, and few files need it.

    try:
        return pyreadstat.read_sav(io.BytesIO(file.data), output_format="dict", **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise file.error(f"This is not a readable SPSS file ({error}). Export it again.") from error


def _within(values: Sequence[Any], ranges: Sequence[dict[str, Any]]) -> list[Any]:
    distinct = (value for value in dict.fromkeys(values) if isinstance(value, str | float))
    return [value for value in distinct if any(each["lo"] <= value <= each["hi"] for each in ranges)]


def _distinct_labels(labels: dict[Any, str]) -> dict[Any, str]:
    """Two codes with one label must stay apart."""
    distinct: dict[str, Any] = {}
    for code, label in labels.items():
        if label := label.strip():
            distinct[f"{label} ({cell_text(code)})" if label in distinct else label] = code
    return {code: label for label, code in distinct.items()}


def _cells(values: Sequence[Any], labels: dict[Any, str]) -> Iterator[Cell]:
    for value in values:
        if value is None or value != value:
            yield ""
        else:
            yield labels.get(value) or (value if type(value) is float else str(value))
