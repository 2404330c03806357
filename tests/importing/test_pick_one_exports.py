"""One pick-one study in each tool's layout, and three real exports."""

import csv

import numpy as np
import pyreadstat
import pytest
from python_calamine import CalamineWorkbook
from scipy.optimize import minimize
from scipy.special import log_softmax

from menusim.core.errors import InputError
from menusim.importing.mapping import Mapping
from menusim.importing.proposing import propose_mapping
from menusim.importing.reading import open_files, read_export, read_mapped
from menusim.study.pick_one.overview import shown_task
from menusim.tables.sources import File
from tests.support.layouts import assert_stable, lines_file, text_file

PEOPLE, TASKS, CONCEPTS, VERSIONS = 8, 4, 3, 2
LEVELS = {"Brand": ["Zeta", "None", "NA"], "Size": ["S", "M", "L", "XL"]}
RANDOM = np.random.default_rng(0)
DESIGN = np.stack(
    [RANDOM.permuted(np.tile([1, 2, 3], (VERSIONS, TASKS, 1)), axis=2), RANDOM.integers(1, 5, (VERSIONS, TASKS, 3))], -1
)
VERSION = np.arange(PEOPLE) % VERSIONS
SHOWN = DESIGN[VERSION]
CHOICES = RANDOM.integers(1, CONCEPTS + 1, (PEOPLE, TASKS))
WITH_NONE = np.where(RANDOM.random(CHOICES.shape) < 0.3, CONCEPTS + 1, CHOICES)
BUYS = RANDOM.integers(1, 3, CHOICES.shape)
LABELS = text_file([list(LEVELS), *zip([*LEVELS["Brand"], ""], LEVELS["Size"], strict=True)], "labels.csv")
NUMBERS = range(1, TASKS + 1)


def texts(codes):
    return [levels[code - 1] for levels, code in zip(LEVELS.values(), codes, strict=True)]


def proposed(responses, given=None, **others):
    files = open_files(responses, None, others, given)
    proposal = propose_mapping(files.tables, files.given, None)
    assert_stable(files, proposal)
    return read_mapped(files.tables, proposal.mapping, None).study, proposal


def assert_answers(study, choices=CHOICES, buys=None):
    assert len(study.tasks) == PEOPLE * TASKS
    for row, (person, task) in enumerate(np.ndindex(PEOPLE, TASKS)):
        shown = shown_task(study, row)
        expected = [dict(zip(LEVELS, texts(codes), strict=True)) for codes in SHOWN[person, task]]
        assert [each.attributes for each in shown.concepts] == expected + [{}] * int(choices.max() > CONCEPTS)
        assert [each.chosen for each in shown.concepts].index(True) + 1 == choices[person, task]
        assert shown.would_buy == (None if buys is None else buys[person, task] == 1)


def concept_rows(header, cells):
    return [header, *(cells(*place) for place in np.ndindex(PEOPLE, TASKS, CONCEPTS))]


def design_file(header=("Version", "Task", "Concept", "Att 1", "Att 2"), fixed=False):
    rows = [[v + 1, t + 1, c + 1, *DESIGN[v, t, c]] for v, t, c in np.ndindex(VERSIONS, TASKS, CONCEPTS)]
    extra = [[0, 1, concept + 1, concept + 1, 1] for concept in range(CONCEPTS)] * fixed
    return text_file([header, *extra, *rows], "design.csv")


def test_sawtooth_one_file_is_read_by_position():
    rows = concept_rows(
        ["Nr", "Aufgabe", "Konzept", "A1", "A2", "Antwort"],
        lambda p, t, c: [p + 1, t + 1, c + 1, *SHOWN[p, t, c], int(CHOICES[p, t] == c + 1)],
    )
    study, proposal = proposed(text_file(rows, delimiter=";"), labels=LABELS)
    assert_answers(study)
    assert study.attributes[0].levels == ("Zeta", "None", "NA")
    assert proposal.doubts


def test_level_0_is_an_absent_attribute():
    rows = "Resp,Set,Alt,a,b,Response\n1,1,1,1,0,1\n1,1,2,2,1,0\n1,2,1,0,2,0\n1,2,2,1,1,1\n1,2,3,2,2,0"
    study, _ = proposed(lines_file(rows))
    assert [each.attributes for each in shown_task(study, 0).concepts] == [{"a": "1"}, {"a": "2", "b": "1"}]
    assert study.tasks.shown.sum(axis=1).tolist() == [2, 3]


@pytest.mark.parametrize("choices", [CHOICES, WITH_NONE])
def test_choicemodelr_has_the_choice_on_the_first_row(choices):
    rows = concept_rows(
        ["ID", "Set", "Alt", "X1", "X2", "y"],
        lambda p, t, c: [p + 1, 10 * t + 10, c + 1, *SHOWN[p, t, c], 0 if c else choices[p, t]],
    )
    assert_answers(proposed(text_file(rows), labels=LABELS)[0], choices)


def test_cbctools_needs_no_mapping():
    rows = concept_rows(
        ["", "profileID", "respID", "qID", "altID", "obsID", *LEVELS, "choice"],
        lambda p, t, c: [
            7,
            c * t,
            p + 1,
            t + 1,
            c + 1,
            p * TASKS + t,
            *texts(SHOWN[p, t, c]),
            int(CHOICES[p, t] == c + 1),
        ],
    )
    assert_answers(read_export(text_file(rows)).study)


@pytest.mark.parametrize("choices", [CHOICES, WITH_NONE])
def test_sawtooth_two_files(choices):
    rows = [
        ["ID", "Version", *(f"Task{n}" for n in NUMBERS)],
        *([p + 1, VERSION[p] + 1, *choices[p]] for p in range(PEOPLE)),
    ]
    assert_answers(proposed(text_file(rows), design=design_file(), labels=LABELS)[0], choices)


def task_rows(header, concepts, choice):
    rows = (
        [p + 1, t + 1, *(cell for c in range(CONCEPTS) for cell in texts(SHOWN[p, t, c])), choice(CHOICES[p, t] - 1)]
        for p, t in np.ndindex(PEOPLE, TASKS)
    )
    return text_file(
        [["ID", "task", *(header.format(name, each) for each in concepts for name in LEVELS), "choice"], *rows]
    )


@pytest.mark.parametrize("concepts", ["ABC", ("car", "bus", "rail")])
def test_concepts_may_have_names(concepts):
    responses = task_rows("{1}_{0}", concepts, concepts.__getitem__)
    assert_answers(read_export(responses, mapping=Mapping(constants=False)).study)


def test_a_choice_of_0_is_never_dropped_without_asking():
    study, proposal = proposed(task_rows("{}{}", "123", int))
    assert_answers(study)
    assert "counted from 0" in proposal.doubts[-1]


def test_level_codes_beside_amounts_stay_codes():
    rows = concept_rows(
        ["id", "task", "alt", *LEVELS, "price", "choice"],
        lambda p, t, c: [p, t, c, *SHOWN[p, t, c], 299 + 100 * ((p + c) % 3), int(CHOICES[p, t] == c + 1)],
    )
    with pytest.raises(InputError, match="'Brand', 'Size' are taken as level codes"):
        read_export(text_file(rows))
    attributes = read_export(text_file(rows), labels=LABELS).study.attributes
    assert [list(each.levels) for each in attributes] == [*LEVELS.values(), []]


def test_labels_follow_their_names_and_may_have_a_row_for_each_level():
    rows = [[name, code, level] for name in ("Size", "Brand") for code, level in enumerate(LEVELS[name], 1)]
    answers = [
        ["ID", "Version", *(f"choice{n}" for n in NUMBERS)],
        *([p, VERSION[p] + 1, *CHOICES[p]] for p in range(PEOPLE)),
    ]
    design = design_file(("Version", "Task", "Concept", "Att 1 - Brand", "Att 2 - Size"))
    labels = text_file([["Attribute", "Code", "Label"], *rows])
    assert_answers(read_export(text_file(answers), design=design, labels=labels).study)


def test_a_dual_response_follows_each_choice():
    header = ["ID", "Version", *(name for n in NUMBERS for name in (f"Task{n}", f"Buy{n}"))]
    rows = [[p + 1, VERSION[p] + 1, *np.column_stack([CHOICES[p], BUYS[p]]).ravel()] for p in range(PEOPLE)]
    assert_answers(proposed(text_file([header, *rows]), design=design_file(), labels=LABELS)[0], buys=BUYS)


def test_lighthouse_holds_out_fixed_tasks_and_leaves_out_unfinished_interviews():
    header = ["sys_RespNum", "sys_RespStatus", "sys_CBCVersion_CBC", "CBC_Fixed1", *(f"CBC_Random{n}" for n in NUMBERS)]
    rows = [[p + 1, 5, VERSION[p] + 1, 2, *WITH_NONE[p]] for p in range(PEOPLE)] + [[99, 2, 1, 1, 1, "", "", ""]]
    study = read_export(text_file([header, *rows]), design=design_file(fixed=True), labels=LABELS).study
    assert_answers(study.for_estimation(), WITH_NONE)
    fixed = shown_task(study, TASKS)
    assert (fixed.holdout, [each.attributes.get("Brand") for each in fixed.concepts]) == (
        True,
        [*LEVELS["Brand"], None],
    )


def qualtrics_file(header, rows):
    header = ["ResponseId", "Finished", *header]
    ids = [f'{{"ImportId":"{name}"}}' for name in header]
    return text_file([header, header, ids, *([f"R_{at}", "True", *row] for at, row in enumerate(rows))])


def test_qualtrics_conjoint_with_level_texts_or_a_design():
    places = list(np.ndindex(TASKS, CONCEPTS))
    header = [*(f"C{n}" for n in NUMBERS), "vers_CBCONJOINT"]
    header += [f"{name}.{t + 1}.{c + 1}_CBCONJOINT" for t, c in places for name in LEVELS]
    rows = [
        [*CHOICES[p], VERSION[p] + 1, *(text for t, c in places for text in texts(SHOWN[p, t, c]))]
        for p in range(PEOPLE)
    ]
    assert_answers(read_export(qualtrics_file(header, rows)).study)
    design = design_file(("question_set", "question", "choice", *LEVELS))
    assert_answers(read_export(qualtrics_file(header, rows), design=design, labels=LABELS).study)


def test_a_row_for_each_task_with_a_column_for_each_concept():
    header = ["respondent", "task", *(f"{name}_{c + 1}" for name in LEVELS for c in range(CONCEPTS)), "choice"]
    rows = [
        [
            p + 1,
            t + 1,
            *(texts(SHOWN[p, t, c])[at] for at in range(2) for c in range(CONCEPTS)),
            f"Option {'ABC'[CHOICES[p, t] - 1]}",
        ]
        for p, t in np.ndindex(PEOPLE, TASKS)
    ]
    assert_answers(proposed(text_file([header, *rows]))[0])


def cho_file(choices=CHOICES, none=0):
    lines = []
    for person in range(PEOPLE):
        lines += [f"{person + 1} 2 2 {TASKS} {none}", f"300 {person % 2}"]
        for task in range(TASKS):
            lines += [f"{CONCEPTS} 1", *(f" {a}\t{b}" for a, b in SHOWN[person, task])]
            lines.append(f"{choices[person, task]} 12" + f" {BUYS[person, task]} 3" * (none == 2))
    return File("study.CHO", "\r\n".join(lines).encode())


def test_cho_files():
    assert_answers(read_export(cho_file(), labels=LABELS).study)
    assert_answers(read_export(cho_file(WITH_NONE, 1), labels=LABELS).study, WITH_NONE)
    assert_answers(proposed(cho_file(none=2), labels=LABELS)[0], buys=BUYS)
    unanswered = read_export(cho_file(CHOICES * (np.arange(TASKS) > 0)))
    assert (unanswered.study.tasks.ids[:3], unanswered.notes) == (("2", "3", "4"), ("Left out 8 unanswered tasks.",))
    with pytest.raises(InputError, match=r"row \d+: The choice is '4', but the task has 3 concepts"):
        read_export(cho_file(WITH_NONE))


def test_a_damaged_cho_file_gets_a_message_and_never_a_crash():
    random, lines, refused = np.random.default_rng(1), cho_file(WITH_NONE, 1).data.split(b"\r\n"), 0
    scraps = [
        b"",
        b"0",
        b"-1",
        b"1 1",
        b"0 0 0 0 0",
        b"9" * 5000,
        b"1e9 1",
        b"1.5 2",
        b"\xff\x00",
        b"99999 1",
        b"1 0 2 0 0",
        b"- .",
    ]
    for _ in range(400):
        damaged = list(lines[: random.choice([len(lines), random.integers(1, len(lines))])])
        for at in random.integers(len(damaged), size=random.integers(1, 3)):
            damaged[at] = (
                scraps[random.integers(len(scraps))] if random.random() < 0.7 else lines[random.integers(len(lines))]
            )
        try:
            assert len(read_export(File("fuzz.cho", b"\n".join(damaged))).study.tasks) <= PEOPLE * TASKS
        except InputError:
            refused += 1
    assert refused > 300


def test_a_choice_beyond_the_concepts_is_reported_in_its_cell():
    rows = [["ID", "Version", *(f"choice{n}" for n in NUMBERS)], [1, 1, 1, 2, 3, 1], [2, 2, 1, 7, 3, 1]]
    with pytest.raises(InputError, match="row 3, column 'choice2': '7' is not one of the task's 3 concepts"):
        read_export(text_file(rows), design=design_file(), mapping=Mapping(choice="choice{task}", level_codes=True))


def test_the_cruise_study_has_its_known_log_likelihood(reference_data):
    study = read_export(reference_data / "exports" / "cruise_cho" / "Training.cho").study
    tasks = study.tasks
    assert (len(study.respondents), *tasks.chosen.shape) == (600, 600 * 15, 4)
    dummies = [
        tasks.values[..., at] == level
        for at, each in enumerate(study.attributes)
        for level in range(1, len(each.levels))
    ]
    features = np.stack(dummies, axis=-1).astype(float)

    def loss(coefficients):
        logs = log_softmax(features @ coefficients, axis=1)
        return -logs[tasks.chosen].sum(), np.einsum("tc,tcp->p", np.exp(logs) - tasks.chosen, features)

    best = minimize(loss, np.zeros(len(dummies)), jac=True, method="L-BFGS-B", options={"ftol": 1e-13})
    assert -best.fun == pytest.approx(-11371.8382, abs=1e-3)


def test_the_eggs_study_matches_its_files_cell_by_cell(reference_data):
    folder = reference_data / "exports" / "eggs_spss"
    study, _ = proposed(folder / "eggs.sav", design=folder / "eggs_design.xlsx")
    answers, _ = pyreadstat.read_sav(folder / "eggs.sav", output_format="dict")
    sheet = CalamineWorkbook.from_path(folder / "eggs_design.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    header, *design = sheet.to_python()
    assert study.tasks.chosen.shape == (380 * 8, 3)
    assert "BLANK" in study.attributes[1].levels
    for row, (person, task) in enumerate(np.ndindex(380, 8)):
        first, concepts = 3 * int(answers[f"task{task + 1}"][person] - 1), shown_task(study, row).concepts
        assert [each.attributes for each in concepts] == [
            dict(zip(header[4:], each[4:], strict=True)) for each in design[first : first + 3]
        ]
        assert concepts[int(answers[f"Q{task + 5}"][person]) - 1].chosen
    assert set(study.respondents.variables["Q14"]) == {"Male", "Female"}


def test_the_housing_study_matches_its_file_cell_by_cell(reference_data):
    path = reference_data / "exports" / "housing_qualtrics" / "export.csv"
    study, _ = proposed(path)
    with path.open(encoding="utf-8", newline="") as file:
        answered = [row for row in list(csv.DictReader(file))[2:] if row["Q4.2"]]
    assert study.respondents.ids == tuple(row["ResponseId"] for row in answered)
    assert study.tasks.values.shape == (114 * 8, 2, 7)
    for at, (person, task) in enumerate(np.ndindex(114, 8)):
        row = answered[person]
        for place, concept in enumerate(shown_task(study, at).concepts):
            expected = {
                row[f"K-{task + 1}-{a}"].strip(): row[f"K-{task + 1}-{place + 1}-{a}"].strip() for a in range(1, 8)
            }
            assert concept.attributes == expected
            assert concept.chosen == (row[f"Q4.{task + 2}"] == f"Community {'AB'[place]}")
