import numpy as np
import pytest

from menusim.importing.personal import personal_columns
from menusim.tables.table import read_table
from tests.support.layouts import text_file

PEOPLE, TASKS = 120, 3


def draws(low, high, form="{}"):
    return [form.format(each) for each in np.random.default_rng(low).integers(low, high, PEOPLE)]


def names():
    letters = np.random.default_rng(0).choice(list("aeioulmnrst"), (PEOPLE, 2, 5))
    return [" ".join("".join(word).title() for word in each) for each in letters]


PERSONAL = {
    "Mobile": draws(10**7, 10**8, "+49 170 {}"),
    "Komórka": draws(5 * 10**8, 8 * 10**8),
    "電話": draws(1000, 9999, "090-1234-{}"),
    "Straße": draws(1, 999, "Lindenweg {}"),
    "birthdate": [str(np.datetime64("1950-01-01") + int(day)) for day in draws(0, 20_000)],
    "Geburtstag": draws(19500101, 20051231),
    "Name of respondent": names(),
    "CAP": draws(10_000, 98_000),
    "Código": draws(10_001, 52_000, "{}.0"),
    "Breite": draws(100_000, 999_999, "48.{}"),
    "Kod": draws(10_002, 98_000, "{:,}"),
    "Leitzahl": [each.replace(",", ".") for each in draws(10_003, 98_000, "{:,}")],
    "Q3": draws(1_000, 98_000),
    "NPA": draws(1_001, 9_658),
    "Länge": draws(100_001, 999_999, "1.1{}E+01"),
    "Kunde": [str(70_001 + each) for each in range(PEOPLE)],
    "Rückruf": [*draws(10**7, 10**8, "nach 18 Uhr: {}")[:4], *[""] * (PEOPLE - 4)],
    "Contacto": [*names()[:30], *["no"] * (PEOPLE - 30)],
    "Household": sorted(names()[: PEOPLE // 2] * 2),
}
HARMLESS = {
    "Alter": draws(18, 90),
    "income": draws(20_000, 99_000),
    "Q12": draws(8_000, 250_000),
    "Q13": draws(20, 99, "{}000"),
    "Q14": [*draws(1, 900, "${}.50")[:-5], *["Refused"] * 5],
    "born": draws(1940, 2005),
    "state": draws(1, 51, "State {}"),
    "region": draws(1, 5, "Area {}"),
    "Mobile user": draws(0, 2),
    "interviewed": draws(10, 20, "2026-03-{}"),
}


def found_in(columns, tasks=1):
    rows = [row for row in zip(*columns.values(), strict=True) for _ in range(tasks)]
    table = read_table(text_file([list(columns), *rows]))
    return {table.header[at] for at in personal_columns(table, 0)}


@pytest.mark.parametrize("tasks", [1, TASKS])
def test_columns_that_tell_people_apart_are_personal_and_measures_are_not(tasks):
    assert found_in({"respondent": range(PEOPLE)} | PERSONAL | HARMLESS, tasks) == set(PERSONAL)


def test_a_handful_of_people_may_all_differ_by_chance():
    few = {"id": [1, 2, 3], "region": ["North", "South", "East"], "Tel": PERSONAL["Mobile"][:3]}
    assert found_in(few) == {"Tel"}


@pytest.mark.parametrize(
    ("header", "ids", "is_personal"),
    [
        ("respondent", PERSONAL["Mobile"], True),
        ("respondent", names(), True),
        ("Komórka", PERSONAL["Komórka"], True),
        ("panel_id", PERSONAL["Komórka"], False),
        ("ResponseId", draws(10**8, 10**9, "R_x{}"), False),
        ("Nr", PERSONAL["Kunde"], False),
    ],
)
def test_an_id_is_hashed_only_if_it_is_personal(header, ids, is_personal):
    assert (header in found_in({header: ids, "region": HARMLESS["region"]})) == is_personal
