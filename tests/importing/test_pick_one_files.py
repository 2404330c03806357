import numpy as np
import pytest

from menusim.core.errors import InputError
from menusim.importing.pick_one_writing import profile_sheet
from menusim.importing.reading import read_export
from menusim.study.pick_one.counts import count_profiles
from menusim.study.pick_one.joining import aligned
from menusim.study.pick_one.overview import profile_overview, shown_task
from menusim.study.pick_one.study import Attribute, amounts_of
from menusim.tables.sheets import csv_bytes
from menusim.tables.sources import File
from tests.support.surveys import as_file, study_of, survey

HEADER = "respondent,task,concept,chosen,brand,price\n"
SMALL = HEADER + "a,1,1,1,Acme,2\na,1,2,0,Bolt,3\nb,7,1,0,Bolt,2\nb,7,2,0,Acme,-1\nb,7,3,1,None,3.5\n"


def shown(study):
    return [shown_task(study, row) for row in range(len(study.tasks))]


def test_reads_text_as_levels_and_numbers_as_numbers_in_tasks_of_unequal_size():
    study = study_of(SMALL)
    assert study.attributes == (Attribute("brand", ("Acme", "Bolt", "None")), Attribute("price"))
    np.testing.assert_array_equal(study.tasks.values, [[[0, 2], [1, 3], [np.nan] * 2], [[1, 2], [0, -1], [2, 3.5]]])
    assert study.tasks.chosen.tolist() == [[True, False, False], [False, False, True]]
    assert study.tasks.ids == ("1", "7")
    assert not study.tasks.could_decline.any()


@pytest.mark.parametrize(
    "none_row", ["none,{},,", "3,{},,", "3,{},0,0", "3,{},NA,NA", "3,{},none,0", "None of these,{},x,y"]
)
def test_recognises_the_none_option_however_it_is_written(none_row):
    tasks = [f"a,{t},1,{1 - t},Acme,2\na,{t},2,0,Bolt,3\na,{t},{none_row.format(t)}\n" for t in (0, 1)]
    study = study_of(HEADER + "".join(tasks))
    assert study.attributes == (Attribute("brand", ("Acme", "Bolt")), Attribute("price"))
    assert study.tasks.declined.tolist() == [False, True]
    assert study.tasks.could_decline.all()


def test_a_concept_that_happens_to_be_all_zeros_is_a_product():
    header = "respondent,task,concept,chosen,a,b\n"
    study = study_of(header + "r,1,1,1,0,0\nr,1,2,0,1,0\nr,2,1,0,1,1\nr,2,2,1,0,1\nr,3,1,0,0,1\nr,3,2,1,0,0\n")
    assert not study.tasks.could_decline.any()


def test_columns_that_never_differ_within_a_respondent_describe_them():
    study = study_of(survey(4, 3))
    assert [each.name for each in study.attributes] == ["brand", "size", "eco", "price"]
    assert study.respondents.variables == {"region": ("South", "North", "South", "North")}


def test_a_weight_that_differs_between_concepts_is_an_attribute():
    reading = read_export(as_file(SMALL.replace("price", "weight")))
    assert reading.study.attributes[1] == Attribute("weight")
    assert reading.study.respondents.weights.tolist() == [1, 1]


def test_levels_that_differ_in_case_are_one_and_sort_by_their_numbers():
    study = study_of(HEADER + "a,1,1,1,16 GB,2\na,1,2,0,8 GB,3\nb,1,1,0,8 gb ,2\nb,1,2,1,8 GB,1\n")
    assert study.attributes[0].levels == ("8 GB", "16 GB")


def test_a_slip_in_a_column_of_numbers_is_refused_and_does_not_make_it_categorical():
    rows = survey(20, 5)
    rows[41]["price"] = "1O"
    with pytest.raises(InputError, match="row 43, column 'price': '1O' is not a number"):
        study_of(rows)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a,1,1,1", "a,1,1,0", "row 2, column 'chosen': In task '1' of respondent 'a', no concept is chosen"),
        (
            "b,7,1,0",
            "b,7,1,1",
            "row 4, column 'chosen': In task '7' of respondent 'b', more than one concept is chosen",
        ),
        ("b,7,2,0", "b,7,1,0", "row 5, column 'concept': This repeats concept '1' in task '7' of respondent 'b'"),
        ("a,1,2,0,Bolt,3\n", "", "In task '1' of respondent 'a', there is nothing to choose between"),
        ("a,1,1,1", "a,1,1,2", "row 2, column 'chosen': '2' is not 0 or 1"),
        ("chosen", "picked", "The column 'chosen' is missing"),
        ("brand,price", "price,Price", "Two columns have this name"),
    ],
)
def test_bad_input_is_named_with_its_place(old, new, message):
    with pytest.raises(InputError, match=message):
        study_of(SMALL.replace(old, new))


@pytest.mark.parametrize("ending", ["none", "dual", "forced"])
def test_a_written_study_reads_back_the_same(ending):
    rows = [
        row | {"weight": 1 + len(row["respondent"]), "holdout_task": int(row["task"] == 2)}
        for row in survey(12, 4, (2, 4), ending)
    ]
    study = study_of(rows)
    again = read_export(File("again.csv", csv_bytes(profile_sheet(study)))).study
    assert shown(again) == shown(study)
    assert again.respondents.weights.tolist() == study.respondents.weights.tolist() == [3] * 10 + [4] * 2
    assert profile_overview(study).dual_response == (ending == "dual")


def test_waves_with_other_levels_and_sizes_keep_their_answers_when_aligned():
    waves = study_of(SMALL), study_of("respondent,task,concept,chosen,Price,brand\nc,1,x,1,4,bolt\nc,1,y,0,5,Ace\n")
    first, second = aligned(*waves)
    assert first.attributes == second.attributes
    assert first.tasks.values.shape[1:] == second.tasks.values.shape[1:]
    assert shown(first) == shown(waves[0])
    assert [each.attributes for each in shown(second)[0].concepts] == [
        {"brand": "Bolt", "price": 4},
        {"brand": "Ace", "price": 5},
    ]


@pytest.mark.parametrize(
    ("levels", "amounts"),
    [
        (("$9.99 a month", "$12.50 a month", "Free"), (9.99, 12.5, 0)),
        (("900 €", "1.200 €"), (900, 1200)),
        (("0,99 €", "1,250 €"), (0.99, 1.25)),
        (("1 200 kr", "$.50"), (1200, 0.5)),
        (("2 to 3 days", "5 days"), ()),
        (("8 GB", "8 TB"), ()),
    ],
)
def test_amounts_in_labels(levels, amounts):
    assert amounts_of(Attribute("price", levels)) == amounts


def test_counts_equal_a_hand_count():
    counts = count_profiles(study_of(SMALL), ["brand", "price"])
    brand = counts.tables[0]
    assert [(each.shown, each.chosen) for each in brand.counts] == [(2, 1), (2, 0), (1, 1)]
    expected = np.array([1 / 2 + 1 / 3, 1 / 2 + 1 / 3, 1 / 3])
    assert brand.chi_square == pytest.approx((([1, 0, 1] - expected) ** 2 / expected).sum())
    assert {tuple(each.levels) for each in counts.joint.counts if each.chosen} == {("Acme", "2"), ("None", "3.5")}


def test_slips_in_single_cells_are_noted_and_a_rare_feature_stays_an_attribute():
    rows = [row | {"offer": 0} for row in survey(20, 5, ending="forced")]
    rows[0]["region"], rows[4]["price"], rows[7]["offer"] = "South.", "n/a", 1
    reading = read_export(as_file(rows))
    assert [each.name for each in reading.study.attributes] == ["brand", "size", "eco", "price", "offer"]
    assert "'price' has no value in row 6" in reading.notes[1]
    assert "more than one value there: column 'region'" in reading.notes[0]
