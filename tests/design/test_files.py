import csv
import io
import json

import numpy as np
import openpyxl
import pytest

from menusim.core.errors import InputError
from menusim.design.evaluation import evaluate_design
from menusim.design.generate import generate
from menusim.design.reading import design_from
from menusim.design.spec_files import parse_spec
from menusim.design.writing import design_sheets
from menusim.tables.sheets import csv_bytes, workbook_bytes
from menusim.tables.sources import File

SPEC = {
    "tasks": 6,
    "versions": 3,
    "concepts": 2,
    "effort": 0.001,
    "holdout_tasks": 2,
    "constant_attributes": 1,
    "hide_constants": True,
    "attributes": {"Brand": ["=1+1", "Café, bar", "None"], "Size": ["2", "1"], "Change": [-5, 0, 2.5]},
}
TOML = 'tasks = 6\nconcepts = 2\neffort = 0.01\n[attributes]\nx = ["a", "b"]\ny = ["c", "d", "e"]\n'


@pytest.fixture(scope="module")
def design():
    return generate(parse_spec(SPEC))


@pytest.fixture(scope="module")
def shown():
    return generate(parse_spec(SPEC | {"hide_constants": False}))


@pytest.mark.parametrize("layout", ["standard", "sawtooth", "qualtrics"])
@pytest.mark.parametrize("save", [lambda sheets: csv_bytes(sheets[0]), workbook_bytes])
def test_each_layout_is_read_back(design, shown, layout, save):
    design = shown if layout == "qualtrics" else design
    read = design_from(File("design", save(design_sheets(design, layout))), SPEC)
    assert (read.levels == design.levels).all()
    assert (read.questionnaire.versions == design.questionnaire.versions).all()
    assert (read.questionnaire.holdout == (design.questionnaire.holdout & (layout != "qualtrics"))).all()


def test_the_layouts_have_their_columns(design, shown):
    standard, sawtooth = (design_sheets(design, each)[0] for each in ("standard", "sawtooth"))
    qualtrics = design_sheets(shown, "qualtrics")[0]
    assert [row[3:] for row in qualtrics.rows] == (shown.levels + 1).reshape(-1, 3).tolist()
    with pytest.raises(InputError, match="this one hides some"):
        design_sheets(design, "qualtrics")
    assert standard.header == ["version", "task", "concept", "holdout_task", "Brand", "Size", "Change"]
    assert qualtrics.header == ["question_set", "question", "choice", "Brand", "Size", "Change"]
    rows = np.array(list(sawtooth.rows))
    assert rows[:5, :3].tolist() == [[0, 1, 1], [0, 1, 2], [0, 2, 1], [0, 2, 2], [1, 1, 1]]
    assert (rows[4:6, 3:] == design.levels[0] + 1).all()
    assert len(rows) == 2 * (2 + 18)


def test_a_level_never_becomes_a_formula_and_a_number_stays_one(design):
    text = csv_bytes(design_sheets(design)[0]).decode()
    assert ",'=1+1," in text
    assert ",-5\r\n" in text
    book = openpyxl.load_workbook(io.BytesIO(workbook_bytes(design_sheets(design))))
    assert {cell.data_type for sheet in book for row in sheet for cell in row} <= {"s", "n"}


@pytest.mark.parametrize("cells", [("1", "2"), ("1.0", "2.0"), ("2", "3")])
def test_a_qualtrics_file_holds_codes_unless_they_can_only_be_levels(cells):
    rows = "question_set,question,choice,x\n1,1,1,{}\n1,1,2,{}\n".format(*cells)
    assert design_from(File("d.csv", rows.encode()), {"attributes": {"x": [2, 3]}}).levels.ravel().tolist() == [0, 1]


def test_rows_in_any_order_and_tasks_of_unequal_size():
    rows = b"Task;Concept;x\n20;2;b\n3;1;a\n20;1;C\n3;3;c\n3;2;b\n"
    read = design_from(File("d.csv", rows))
    assert read.spec.attributes[0].levels == ("b", "a", "C")
    assert read.levels[..., 0].tolist() == [[1, 0, 2], [2, 0, -1]]
    assert read.shown.tolist() == [[True] * 3, [True, True, False]]


@pytest.mark.parametrize("spec", [None, {"attributes": {"x": ["-", "a"], "price": [999.5, 1250]}}])
def test_european_numbers_and_missing_values_in_a_design(spec):
    rows = b"task;concept;x;price\n1;1;-;1.250\n1;2;a;999,5\n2;1;a;NA\n2;2;-;NA\n"
    assert design_from(File("d.csv", rows), spec).levels.tolist() == [[[0, 1], [1, 0]], [[1, -1], [0, -1]]]


def test_a_real_design_workbook(reference_data):
    read = design_from(reference_data / "exports/eggs_spss/eggs_design.xlsx")
    assert (read.spec.tasks, read.spec.concepts, read.coding.level_counts.tolist()) == (8, 3, [4, 2, 2, 3, 2, 3, 5])


def test_a_level_that_only_one_profile_lacks_is_noted():
    rows = b"task,concept,x,y\n1,1,a,c\n1,2,b,\n2,1,a,*\n2,2,b,*\n3,1,a,d\n3,2,b,c\n"
    notes = evaluate_design(design_from(File("d.csv", rows))).notes
    assert notes == ["A profile lacks a level that another has in 1 task, and counts as average."]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("task,x\n1,a", "column 'concept' is missing"),
        ("task,concept,y\n1,1,a\n1,2,b", "column 'x' is missing"),
        ("task,concept,x\n1,1,a\n1,2,q", "row 3, column 'x': 'q' is not a level"),
        ("task,concept,x\n1,1,a\n1,1,b", "row 3, column 'task': An earlier row"),
        ("task,concept,x\n1,1,a\n1,2,b\n2,1,a", "row 4, column 'task': The task has one profile"),
        ("task,concept,x\n1,1,a\n,2,b", "row 3, column 'task': The cell is empty"),
        ("task,concept,holdout_task,x\n1,1,1,a\n1,2,1,b", "Every task is held out"),
    ],
)
def test_a_faulty_design_file_is_explained(rows, message):
    with pytest.raises(InputError, match=message):
        design_from(File("d.csv", rows.encode()), {"attributes": {"x": ["a", "b"]}})


def test_the_commands_make_and_judge_a_design(menusim, tmp_path):
    (tmp_path / "spec.toml").write_text(TOML)
    assert menusim("design", "spec.toml", "--out", "design.csv", "--seed", "3").out == ""
    text = (tmp_path / "design.csv").read_text()
    assert next(csv.reader(io.StringIO(text))) == ["task", "concept", "x", "y"]
    assert menusim("design", "spec.toml", "--seed", "3").out == text
    menusim("design", "spec.toml", "--out", "coded.xlsx", "--layout", "sawtooth")
    judging = ["evaluate-design", "design.csv", "--spec", "spec.toml"]
    found = json.loads(menusim(*judging, "--against", "coded.xlsx", "--json").out)
    assert found["relative_efficiency"] == pytest.approx(1)
    assert [each["counts"] for each in found["balance"]] == [[6, 6], [4, 4, 4]]
    assert "with 40 respondents" in menusim(*judging, "--respondents", "40").out
    assert "Task 6" in menusim(*judging, "--preview", "1").out


@pytest.mark.parametrize("layout", ["sawtooth", "qualtrics"])
def test_a_survey_tool_gets_codes_and_the_exact_text(menusim, tmp_path, layout):
    (tmp_path / "spec.toml").write_text(TOML.replace('"a", "b"', '"-10%", "=1+1"'))
    menusim("design", "spec.toml", "--out", "design.csv", "--layout", layout)
    assert all(
        cell.isdecimal() for row in (tmp_path / "design.csv").read_text().split()[-12:] for cell in row.split(",")
    )
    column = openpyxl.load_workbook(tmp_path / "design-labels.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in column[:3]] == [("x", "s"), ("-10%", "s"), ("=1+1", "s")]


def test_the_commands_make_and_judge_a_menu_design(menusim, tmp_path):
    (tmp_path / "spec.toml").write_text("tasks = 9\n[availability]\nTea = 0.67\n")
    (tmp_path / "menu.csv").write_text("item,section,base_price\nTea,Drinks,2\nIced tea,Drinks,3\n")
    menusim("design", "spec.toml", "--menu", "menu.csv", "--out", "design.csv")
    lines = (tmp_path / "design.csv").read_text().splitlines()
    assert [lines[0], *lines[-3:]] == [
        "task,holdout_task,price_Tea,price_Iced tea",
        "10,1,1.8,2.7",
        "11,1,2.0,3.0",
        "12,1,2.2,3.3",
    ]
    found = json.loads(menusim("evaluate-design", "design.csv", "--json").out)
    assert [each["counts"] for each in found["balance"]] == [[2, 2, 2], [3, 3, 3]]
    coded = menusim("design", "spec.toml", "--menu", "menu.csv", "--layout", "codes").out.splitlines()
    assert {line.split(",")[2] for line in coded[1:]} == {"0", "1", "2", "3"}


def test_bad_input_exits_with_two_and_writes_nothing(menusim, tmp_path):
    (tmp_path / "spec.toml").write_text(TOML.replace("6", "2"))
    assert "spec.toml: 2 tasks of 2 profiles cannot" in menusim("design", "spec.toml", "--out", "d.csv", status=2).err
    assert "overwritten" in menusim("design", "spec.toml", "--out", "spec.toml", status=2).err
    assert not (tmp_path / "d.csv").exists()
