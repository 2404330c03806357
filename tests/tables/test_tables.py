import io
import math
import zipfile

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from menusim.core.errors import InputError
from menusim.core.numbers import parse_number, readings
from menusim.tables import sources
from menusim.tables.formats import scanning, workbooks
from menusim.tables.formats import text as text_format
from menusim.tables.sheets import Sheet, csv_bytes, workbook_bytes
from menusim.tables.sources import File
from menusim.tables.table import read_table
from tests.support.layouts import lines_file, text_file, workbook_file

seeded = settings(derandomize=True, deadline=None, database=None)
WORDS = (
    st.text("abcéßЖ漢 ,;|\t\"'\n=+-@0123456789", max_size=8)
    .map(str.strip)
    .filter(lambda text: not text.startswith("'"))
)


def cells_of(table):
    return [[table.cell(row, column) for column in range(len(table.header))] for row in range(len(table))]


@seeded
@given(
    st.lists(st.lists(WORDS, min_size=2, max_size=2), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_any_cells_come_back_from_any_text_file(cells, delimiter, encoding, newline, titled):
    rows = [[f"00{at}", *row] for at, row in enumerate(cells)]
    title = [["Survey results"], []] * titled
    table = read_table(
        text_file([*title, ["id", "a", "b"], *rows], "any.csv", delimiter, encoding, newline), ["id", "a"]
    )
    assert (table.header, cells_of(table)) == (("id", "a", "b"), rows)
    assert table.row_numbers[0] == len(title) + 2


@settings(seeded, max_examples=25)
@given(st.lists(WORDS, min_size=1, max_size=5))
def test_what_the_writers_write_is_read_back(words):
    rows = [[str(at), word] for at, word in enumerate(words)]
    sheet = Sheet("Words", ["id", "word"], rows)
    for data in (csv_bytes(sheet), workbook_bytes([sheet])):
        assert cells_of(read_table(File("words", data), ["id", "word"])) == rows


@pytest.mark.parametrize(
    "text",
    [
        "who;what;paid\n1;1,3,5,7,9;1,60\n2;2,4,6,8,10;2,60",
        "Results, wave 1\n\nwho;what;paid\n1;1,3,5,7,9;1,60\n2;2,4,6,8,10;2,60",
        "sep=;\nwho;what;paid\n1;1,3,5,7,9;1,60\nwho;what;paid\n2;2,4,6,8,10;2,60\n;;\n",
    ],
)
def test_the_delimiter_and_header_are_found_without_known_names(text):
    table = read_table(lines_file(text))
    assert (table.header, cells_of(table)[1]) == (("who", "what", "paid"), ["2", "2,4,6,8,10", "2,60"])


def outcome(file):
    try:
        table = read_table(file, ["id", "a"])
    except InputError as error:
        return str(error)
    return table.header, cells_of(table), table.row_numbers.tolist()


CELLS = st.sampled_from(
    ["", " ", "1", " 1 ", "é", '"a,b"', ' "a""b"', '"x\ny"', '""', 'a"b', "long cell 1", "long cell 2"]
)
FAULTS = st.sampled_from(["", "", "", ",", ",9", '"', '"a"b', "\r", "\n"])


@settings(seeded, max_examples=300)
@given(
    st.lists(st.tuples(st.lists(CELLS, min_size=3, max_size=3).map(",".join), FAULTS).map("".join), max_size=5),
    st.sampled_from(["", "Title\n\n"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8-sig", "utf-16", "cp1252"]),
)
def test_the_fast_scan_agrees_with_the_csv_module(rows, title, newline, encoding):
    file = File("any.csv", (title + newline.join(['"id",a,b', *rows])).encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_format, "SCANNED_BYTES", 0)
        scanned = outcome(file)
    assert scanned == outcome(file)


def test_a_regular_file_is_scanned_up_to_the_limit(monkeypatch):
    codes, cells = scanning.scan(b'Title\r\na;b\r\n\r\n"x;""y""";a\r\n1;', "cp1252", ";", 2, 2)
    assert [[cells[code] for code in row] for row in codes] == [["a", "b"], ["", ""], ['x;"y"', "a"], ["1", ""]]
    monkeypatch.setattr(sources, "MAX_ROWS", 5)
    monkeypatch.setattr(text_format, "SCANNED_BYTES", 0)
    assert len(read_table(text_file([["a", "b"]] + [[1, 2]] * 5))) == 5
    assert "more than 5 rows" in outcome(text_file([["a", "b"]] + [[1, 2]] * 60))


def test_windows_1252_keeps_its_accents():
    rows = [["item", "section"], ["Piña colada", "Bebidas frías"], ["Café €", "Más"]]
    assert cells_of(read_table(text_file(rows, encoding="cp1252"))) == rows[1:]


@pytest.mark.parametrize(
    "extra",
    [
        ["Response ID,Your order?", '"{""ImportId"":""_recordId""}","{""ImportId"":""QID1""}"'],
        ["ResponseID,Your order?"],
    ],
)
def test_qualtrics_header_rows_are_not_answers(extra):
    table = read_table(lines_file("\n".join(["V1,Q1", *extra, "R_1,2"])))
    assert (cells_of(table), table.descriptions["Q1"]) == ([["R_1", "2"]], "Your order?")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows under the header"),
        (b'a,b\n1,"2\n3,4\n', "row 2: The row cannot be split"),
        (b"a,b\n1,2\n1,2,50\n", "row 3: The row has more cells"),
        (b"a,b,c\n" + b"1,2,3\n" * 30 + b"1,2", "row 32: The row has fewer cells"),
        (b"PK\x03\x04 broken", "not a readable workbook"),
        (b"$FL2 broken", "not a readable SPSS file"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "neither text nor a workbook"),
    ],
)
def test_a_broken_file_gets_a_message(data, message):
    with pytest.raises(InputError, match=message):
        read_table(File("broken.csv", data), ["a", "b"])


def test_sheets_with_the_same_columns_are_not_chosen_between():
    file = workbook_file({"May": [["a", "b"], [1, 2]], "June": [["a", "b"], [3, 4]]})
    with pytest.raises(InputError, match="'May' and 'June' have the same columns"):
        read_table(file)
    assert cells_of(read_table(file, sheet_name="June")) == [["3", "4"]]


def workbook_with(write):
    with xlsxwriter.Workbook(data := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(3, 2, ["a", "b"])
        write(sheet)
    return File("book.xlsx", data.getvalue())


def test_an_error_in_a_workbook_is_not_an_empty_cell():
    table = read_table(workbook_with(lambda sheet: sheet.write_formula(4, 3, "=1/0", None, "#DIV/0!")), ["a", "b"])
    assert (table.cell(0, table.find("b")), table.row_numbers[0]) == ("#DIV/0!", 5)


def test_limits_are_refused_before_the_work(monkeypatch):
    with pytest.raises(InputError, match="more than 5,000 columns"):
        read_table(workbook_with(lambda sheet: sheet.write(1_000_000, 16_000, 1)))
    with pytest.raises(InputError, match="more than 5,000 columns"):
        read_table(text_file([[f"c{at}" for at in range(5001)], [1] * 5001]))
    with pytest.raises(InputError, match="A line is over 4 MB"):
        read_table(File("line.csv", b"a," * 3_000_000))
    monkeypatch.setattr(sources, "MAX_ROWS", 10)
    with pytest.raises(InputError, match="more than 10 rows"):
        read_table(text_file([["a", "b"], *[[1, 2]] * 11]))
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 2**20)
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**21))
    with pytest.raises(InputError, match="Unpacked"):
        read_table(File("small.xlsx", data.getvalue()))
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 5)
    with pytest.raises(InputError, match="larger than the limit"):
        read_table(File("long.csv", b"a,b\n1,2"))


@seeded
@given(
    st.integers(0, 10**10),
    st.sampled_from([",.", ".,", " ,", "\u00a0,", "'.", "\u202f,"]),
    st.sampled_from(["{}", "€ {}", "${}", "{} €", "CHF {}", "{} kr", "US${}", "£{}"]),
)
def test_money_is_read_in_any_notation(cents, marks, frame):
    text = f"{cents // 100:,}.{cents % 100:02}".translate(str.maketrans(",.", marks))
    assert parse_number(frame.format(text)) == cents / 100


def test_an_ambiguous_number_needs_its_decimal_mark():
    with pytest.raises(InputError, match=r"could mean 1.25 or 1250"):
        parse_number("1.250")
    assert (parse_number("1.250", "."), parse_number("1.250", ","), parse_number("0.125")) == (1.25, 1250, 0.125)


@settings(seeded, max_examples=1500)
@given(st.text("0123456789.,'-+eE €$kr\u00a0\u2212²٣\uff11", max_size=14) | st.text(max_size=8))
def test_the_number_parser_never_crashes(text):
    assert all(value is None or math.isfinite(value) for value in readings(text))
