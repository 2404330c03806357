"""Which rows of a till's file belong together: the columns that tell its stores and its periods apart."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from menusim.core.arrays import Ints
from menusim.core.names import name_key, quoted
from menusim.core.wording import counted
from menusim.tables.table import Table

_TIME = re.compile(
    r"week|date|month|period|year|quarter|woche|datum|monat|jahr|semaine|semana|fecha|settimana|\b(wk|kw|day|tag|time)\b"
)
_PLACE = re.compile(r"store|shop|site|branch|location|outlet|restaurant|filiale|magasin|tienda")
# A column of no known name counts if it parts this many repeats of an item, and leaves the groups this full.
LEAST_GAIN, LEAST_FULLNESS = 1.3, 0.3
# In an average group. A column of amounts leaves each row alone.
FEWEST_OFFERS = 1.5


@dataclass(frozen=True, eq=False)
class Occasions:
    of_row: Ints
    stores: Ints  # [occasion]
    periods: Ints  # [occasion]
    period_names: tuple[str, ...]
    note: str


def occasions_in(table: Table, rows: Ints, offers: Ints, taken: Collection[int | None]) -> Occasions:
    """`offers` has the offer of each of the `rows`, and the columns that are `taken` hold something else."""
    titles = [re.sub(r"[\W\d_]+", " ", name_key(name)) for name in table.header]
    others = [column for column in range(len(titles)) if column not in taken]
    others.sort(key=lambda column: not (_TIME.search(titles[column]) or _PLACE.search(titles[column])))
    of_row: Ints = np.zeros(len(rows), dtype=np.intp)
    cells, used = len(np.unique(offers)), list[int]()
    for column in others:
        finer = _joined(of_row, _first_spellings(table, rows, column))
        finer_cells = int(_joined(finer, offers).max()) + 1
        is_named = bool(_TIME.search(titles[column]) or _PLACE.search(titles[column]))
        before, after = cells / (of_row.max() + 1), finer_cells / (finer.max() + 1)
        is_telling = finer_cells >= LEAST_GAIN * cells and after >= max(LEAST_FULLNESS * before, FEWEST_OFFERS)
        if is_telling or (is_named and finer_cells > cells and after >= min(before / 2, FEWEST_OFFERS)):
            of_row, cells, used = finer, finer_cells, [*used, column]
    times = [column for column in used if _TIME.search(titles[column])]
    if not times and len(used) > 1 and not _PLACE.search(titles[used[-1]]):
        times = used[-1:]
    places = [column for column in used if column not in times]
    first_rows = rows[np.unique(of_row, return_index=True)[1]]
    stores, _ = _labelled(table, first_rows, places)
    periods, names = _labelled(table, first_rows, times)

    def described(count: int, noun: str, columns: Sequence[int]) -> str:
        headers = " and ".join(quoted(table.header[column]) for column in columns)
        return f"{counted(count, noun)}{f' (by {headers})' * bool(columns)}"

    note = f"The file has {described(stores.max() + 1, 'store', places)} and {described(len(names), 'period', times)}."
    order = np.lexsort((periods, stores))
    return Occasions(np.argsort(order)[of_row], stores[order], periods[order], names, note)


def _first_spellings(table: Table, rows: Ints, column: int) -> Ints:
    """The cells' codes, with one for all the ways of writing a name."""
    codes, first = table.codes[rows, column], dict[str, int]()
    lookup = np.zeros(len(table.values), dtype=np.intp)
    for code in np.flatnonzero(np.bincount(codes)).tolist():
        lookup[code] = first.setdefault(name_key(table.text(code)).rstrip("."), code)
    return np.asarray(lookup[codes])


def _joined(groups: Ints, codes: Ints) -> Ints:
    return np.unique(groups * (int(codes.max()) + 1) + codes, return_inverse=True)[1]


def _labelled(table: Table, rows: Ints, columns: Sequence[int]) -> tuple[Ints, tuple[str, ...]]:
    """Each row's place among the labels. They are in the order of their numbers, or else in that of the file."""
    columns = sorted(columns, key=lambda column: "year" not in name_key(table.header[column]))
    codes = [_first_spellings(table, rows, column) for column in columns]
    labels = [tuple(table.text(each[at]) for each in codes) for at in range(len(rows))]
    distinct = list(dict.fromkeys(labels[at] for at in np.argsort(rows)))
    numbers = {label: [int(part) for part in re.findall(r"\d{1,9}", " ".join(label))] for label in distinct}
    # 03/04/2026 could be in either month.
    if all(len(each) == 1 or (each and each[0] > 31) for each in numbers.values()):
        distinct.sort(key=numbers.__getitem__)
    position = {label: at for at, label in enumerate(distinct)}
    names = tuple(" ".join(label).removesuffix(" 00:00:00") for label in distinct)
    return np.array([position[label] for label in labels]), names
