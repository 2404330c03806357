import io
import math
import zipfile

import pandas
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from menusim.core.errors import InputError
from menusim.core.numbers import parse_number, readings
from menusim.tables import sources
from menusim.tables.formats import zips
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


MENUS = {
    "cp1252": ["Piña colada", "Crème brûlée", "Café €"],
    "cp1250": ["Żurek", "Gołąbki", "Śledź"],
    "cp1251": ["Борщ", "Пельмени", "Блины"],
    "cp1254": ["Şiş kebap", "Yoğurt", "İskender"],
    "cp932": ["ラーメン", "寿司", "天ぷら"],
    "gbk": ["宫保鸡丁", "饺子", "炒饭"],
}


@pytest.mark.parametrize("encoding", MENUS)
def test_a_code_page_is_read_and_named(encoding):
    rows = [[item, "3.50"] for item in MENUS[encoding]]
    table = read_table(text_file([["item", "price"], *rows], encoding=encoding))
    assert cells_of(table) == rows
    assert table.code_page == sources.known_encoding(encoding)
    assert table.code_page in table.notes[0]


def test_the_user_sets_the_code_page_of_files_that_are_not_unicode():
    rows = [["item", "price"], ["Café", "3"]]
    assert cells_of(read_table(text_file(rows, encoding="mac_roman"), encoding="macintosh")) == rows[1:]
    for unicode in ("utf-8", "utf-16"):
        table = read_table(text_file(rows, encoding=unicode), encoding="macintosh")
        assert (cells_of(table), table.notes) == (rows[1:], [])
    with pytest.raises(ValueError, match="not a known encoding"):
        sources.known_encoding("zlib")


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return File("export.zip", data.getvalue())


def test_a_zip_file_gives_the_table_that_is_asked_for():
    file = zipped(
        {
            "__MACOSX/._answers.csv": b"\0\5",
            "answers.csv": "id;task\n1;1,5\n".encode("utf-16"),
            "menu.xlsx": workbook_file({"Menu": [["item", "price"], ["Tea", 2]]}).data,
            "survey.pdf": b"%PDF",
        }
    )
    answers = read_table(file, ["id", "task"])
    assert (answers.file, cells_of(answers)) == ("answers.csv", [["1", "1,5"]])
    assert cells_of(read_table(file, ["item", "price"])) == [["Tea", "2"]]
    with pytest.raises(InputError, match=r"'may\.csv' and 'june\.csv' have the same columns"):
        read_table(zipped({"may.csv": "a,b\n1,2", "june.csv": "a,b\n3,4"}))
    with pytest.raises(InputError, match="holds 0 tables"):
        read_table(zipped({"survey.pdf": b"%PDF"}))


def test_spss_user_missing_values_are_kept_until_their_column_has_a_use(tmp_path):
    pyreadstat.write_sav(
        pandas.DataFrame({"choice": [1.0, 9.0, None], "age": [30.0, 999.0, 998.0]}),
        tmp_path / "survey.sav",
        variable_value_labels={"choice": {1: "First", 9: "None of these"}},
        missing_ranges={"choice": [9], "age": [{"lo": 900, "hi": 999}]},
    )
    table = read_table(tmp_path / "survey.sav")
    assert cells_of(table) == [["First", "30"], ["None of these", "999"], ["", "998"]]
    assert table.user_missing == {"choice": ["None of these"], "age": ["999", "998"]}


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


def test_a_formula_with_no_stored_result_is_refused_in_the_sheet_that_is_read():
    file = workbook_file({"Prices": [["a", "b"], [1, "=3.8*1.1"]], "Other": [["c", "d"], [1, 2]]})
    with pytest.raises(InputError, match="Cell B2 of the sheet 'Prices' is a formula with no stored result"):
        read_table(file, ["a", "b"])
    assert cells_of(read_table(file, ["c", "d"])) == [["1", "2"]]
    with pytest.raises(InputError, match="Cell D5"):  # XlsxWriter stores 0 in place of a result.
        read_table(workbook_with(lambda sheet: sheet.write_formula(4, 3, "=3.8*1.1")))
    table = read_table(workbook_with(lambda sheet: sheet.write_formula(4, 3, "=3.8*1.1", None, 4.18)))
    assert table.cell(0, table.find("b")) == "4.18"


def test_a_stray_cell_is_named_and_a_merely_formatted_one_is_no_fault():
    with pytest.raises(InputError, match="Cell CQ1048576 of the sheet 'Sheet1' is far from the others"):
        read_table(workbook_with(lambda sheet: sheet.write("CQ1048576", 1)))
    with xlsxwriter.Workbook(data := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["a", "b"])
        sheet.write_row(1, 0, [1, 2])
        sheet.write_blank("XFD1048576", None, workbook.add_format({"bold": True}))
    assert cells_of(read_table(File("book.xlsx", data.getvalue()))) == [["1", "2"]]
    content = (
        '<t:table xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0" t:name="Far">'
        '<t:table-row t:number-rows-repeated="1048575"/><t:table-row>'
        '<t:table-cell t:number-columns-repeated="94"/><t:table-cell><p>x</p></t:table-cell></t:table-row></t:table>'
    )
    with pytest.raises(InputError, match="Cell CQ1048576 of the sheet 'Far'"):
        read_table(zipped({"mimetype": "", "content.xml": content}))


def test_limits_are_refused_before_the_work(monkeypatch):
    with pytest.raises(InputError, match="more than 5,000 columns"):
        read_table(text_file([[f"c{at}" for at in range(5001)], [1] * 5001]))
    with pytest.raises(InputError, match="A line is over 4 MB"):
        read_table(File("line.csv", b"a," * 3_000_000))
    monkeypatch.setattr(sources, "MAX_ROWS", 10)
    with pytest.raises(InputError, match="more than 10 rows"):
        read_table(text_file([["a", "b"], *[[1, 2]] * 11]))
    monkeypatch.setattr(zips, "MAX_UNPACKED_BYTES", 2**20)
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
