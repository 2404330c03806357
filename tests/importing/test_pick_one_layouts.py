"""Availability, named alternatives, single tasks, counts, and choices among rival columns."""

from itertools import product

import numpy as np
import pandas
import pyreadstat
import pytest

from menusim.core.errors import InputError
from menusim.importing.mapping import Mapping
from menusim.importing.proposing import propose_mapping
from menusim.importing.reading import open_files, read_export, read_tasks
from tests.support.choices import CONCEPTS, MODES, PEOPLE, TASKS, Trips, block, columns_file, through_mapping
from tests.support.layouts import lines_file

TRIPS = Trips()
NUMBERS = (1, 2, 3)
CHOICES = TRIPS.choices + 1
RATINGS = np.random.default_rng(1).integers(1, 5, (PEOPLE, TASKS))
OTHER_CHOICES = np.random.default_rng(2).integers(1, 4, (PEOPLE, TASKS))


def names_of(study):
    return [each.name for each in study.attributes]


def problems_of(*files, **others):
    with pytest.raises(InputError) as caught:
        through_mapping(*files, **others)
    return [str(each) for each in caught.value.problems]


@pytest.mark.parametrize(
    "responses",
    [
        TRIPS.long({"available": lambda *at: int(TRIPS.available[at])}),
        TRIPS.long({"concept": None, "alt": lambda p, t, c: c + 1, "AV": lambda *at: TRIPS.available[at]}),
        TRIPS.wide("{}{}", NUMBERS, NUMBERS, avail=TRIPS.available),
        TRIPS.wide("{1}.{0}", "ABC", list("ABC"), av=TRIPS.available),
    ],
)
def test_a_concept_that_was_not_on_offer_leaves_its_task(responses):
    export, _ = through_mapping(responses)
    sizes = TRIPS.available.sum(axis=2).ravel()
    assert names_of(export.study) == ["fare", "stops"]
    assert export.study.tasks.shown.sum(axis=1).tolist() == sizes[sizes > 1].tolist()
    assert (
        np.nansum(export.study.tasks.values[..., 0])
        == (TRIPS.fare * TRIPS.available).sum(axis=2).ravel()[sizes > 1].sum()
    )
    assert f"Left out {(sizes == 1).sum()} single-option tasks." in export.notes


def test_an_attribute_may_be_called_availability():
    responses = TRIPS.long({"availability": lambda p, t, c: "yes" if (p + t + c) % 2 else "no"})
    assert names_of(read_export(responses).study) == ["fare", "stops", "availability"]
    with pytest.raises(InputError, match="column 'chosen': This concept was chosen, but is marked as not on offer"):
        read_export(responses, mapping=Mapping(shown="availability"))


@pytest.mark.parametrize(
    "responses",
    [
        TRIPS.long({"concept": lambda p, t, c: MODES[c]}),
        TRIPS.wide("{}_{}", MODES, MODES),
        TRIPS.wide("{1}_{0}", MODES, NUMBERS),
    ],
)
def test_named_alternatives_get_constants_and_so_do_tasks_to_predict(responses):
    export, _ = through_mapping(responses)
    TRIPS.assert_read(export.study)
    assert export.study.attributes[0].levels == MODES
    assert export.study.tasks.values[..., 0].tolist() == [[0, 1, 2]] * PEOPLE * TASKS
    again = read_tasks(open_files(responses, None, {}, export.mapping), export.study.attributes)
    np.testing.assert_array_equal(again.tasks.values, export.study.tasks.values)


@pytest.mark.parametrize("names", ["ABC", ("left", "middle", "right"), ("Option 1", "Option 2", "Option 3")])
def test_places_on_the_screen_get_no_constants(names):
    assert names_of(read_export(TRIPS.long({"concept": lambda p, t, c: names[c]})).study) == ["fare", "stops"]


def test_names_that_an_attribute_already_gives_get_no_constants():
    responses = TRIPS.long({"concept": lambda p, t, c: MODES[c], "mode": lambda p, t, c: MODES[c].upper()})
    assert names_of(read_export(responses).study) == ["fare", "stops", "mode"]


def test_an_attribute_may_belong_to_one_alternative():
    responses = TRIPS.wide(
        "{}_{}",
        MODES,
        MODES,
        drop=("parking_bike", "parking_bus"),
        parking=TRIPS.fare[::-1],
        car_owner=np.arange(PEOPLE) % 2,
    )
    study = read_export(responses).study
    assert (names_of(study), list(study.respondents.variables)) == (
        ["alternative", "fare", "stops", "parking"],
        ["car_owner"],
    )


@pytest.mark.parametrize(
    "responses",
    [
        TRIPS.long({"task": None}, tasks=1),
        TRIPS.long({"task": None, "respondent": None}, tasks=1),
        TRIPS.long({"task": lambda p, t, c: p + 1, "respondent": None}, tasks=1),
        TRIPS.wide("{}{}", NUMBERS, NUMBERS, tasks=1, ids=["id"]),
        TRIPS.wide("{}{}", NUMBERS, NUMBERS, tasks=1, ids=[]),
        TRIPS.wide("{}_{}", MODES, MODES, tasks=1, ids=[]),
    ],
)
def test_one_choice_for_each_person(responses):
    study = through_mapping(responses)[0].study
    TRIPS.assert_read(study, tasks=1)
    assert len(study.respondents) == PEOPLE


@pytest.mark.parametrize("name", ["stops", "escales"])
def test_a_count_that_holds_0_is_an_amount(name):
    responses = TRIPS.long(
        {"chosen": None, "choice": lambda p, t, c: int(TRIPS.choices[p, t] == c), "stops": None}
        | {name: lambda *at: TRIPS.stops[at]}
    )
    study = through_mapping(responses)[0].study
    assert study.attributes[1].numeric
    assert study.tasks.values[..., 1].tolist() == TRIPS.stops.reshape(-1, CONCEPTS).tolist()


@pytest.mark.parametrize(
    "member",
    [
        lambda p, t, c: "yes" if p % 2 else "",
        lambda p, t, c: "yes" if p % 2 and (p + t + c) % 11 else "",
        lambda p, t, c: "NA" if c == 2 else ("gold", "plain")[p % 2],
        lambda p, t, c: "" if (p + t + c) % 3 == 0 else p % 2,
    ],
)
def test_a_column_that_is_constant_for_each_respondent_describes_them_despite_blanks(member):
    study = read_export(TRIPS.long({"member": member})).study
    assert names_of(study) == ["fare", "stops"]
    assert len(set(study.respondents.variables["member"])) == 2


def test_a_tick_on_some_concepts_is_an_attribute():
    study = read_export(TRIPS.long({"offer": lambda p, t, c: "x" if (p + t) % 4 == c else ""})).study
    assert names_of(study) == ["fare", "stops", "offer"]


def test_a_respondents_column_may_be_named_like_an_attribute():
    about = {name: np.arange(PEOPLE) % 3 + 1 for name in ("Q1", "Q2", "Q3")}
    people = columns_file({"respondent": np.arange(PEOPLE) + 1, "stops": np.arange(PEOPLE) % 2}, "people.csv")
    study = through_mapping(TRIPS.wide("{}{}", NUMBERS, NUMBERS, **about), demographics=people)[0].study
    assert names_of(study) == ["fare", "stops"]
    assert list(study.respondents.variables) == ["Q1", "Q2", "Q3", "stops (respondent)"]


def in_turn(*blocks):
    return {
        name: values for columns in zip(*(each.items() for each in blocks), strict=True) for name, values in columns
    }


@pytest.mark.parametrize(
    ("columns", "rival"),
    [
        (block("B{}", RATINGS) | block("D{}", CHOICES), "'B1' to 'B4'"),
        (block("Q2{}", OTHER_CHOICES, "abcd") | block("Q3{}", CHOICES, "abcd"), "'Q2a' to 'Q2d'"),
        (block("Q{}", CHOICES, "2345") | block("Q{}", OTHER_CHOICES, "6789"), "'Q6' to 'Q9'"),
        (in_turn(block("sure{}", OTHER_CHOICES), block("T{}", CHOICES)), "'sure1' to 'sure4'"),
        (block("choice_ease{}", OTHER_CHOICES) | block("T{}", CHOICES), "'choice_ease1' to 'choice_ease4'"),
    ],
)
def test_the_choices_are_the_block_that_depends_on_the_design(columns, rival):
    export, doubts = through_mapping(TRIPS.interviews(**columns), design=TRIPS.design())
    TRIPS.assert_read(export.study)
    assert not export.study.tasks.could_decline.any()
    assert f"It could also be {rival}." in doubts


@pytest.mark.parametrize(
    ("yes", "no", "layout"),
    [
        ("Yes", "No", lambda *each: each[0] | each[1]),
        (1, 0, in_turn),
        (1, 2, in_turn),
        (2, 1, lambda *each: each[0] | each[1]),
    ],
)
def test_a_dual_response_is_proposed_and_its_codes_follow_the_evidence(yes, no, layout):
    columns = layout(block("Q7_{}", CHOICES), block("Q8_{}", np.where(TRIPS.buys, yes, no)))
    export, doubts = through_mapping(TRIPS.interviews(**columns), design=TRIPS.design())
    assert export.study.tasks.would_buy.tolist() == TRIPS.buys.ravel().tolist()
    assert export.study.respondents.variables == {}
    assert ("would_buy_yes" in doubts) == (2 in (yes, no))


def test_codes_1_and_2_are_a_guess_in_the_own_layout_too():
    responses = TRIPS.long({"would_buy": lambda p, t, c: 1 + (p + t) % 2})
    with pytest.raises(InputError, match="If 2 is, set 'would_buy_yes' to 2"):
        read_export(responses)
    tasks = read_export(responses, mapping=lines_file('{"would_buy_yes": 2}', "mapping.json")).study.tasks
    assert tasks.would_buy[:4].tolist() == [0, 1, 0, 1]


def test_a_slip_among_zeros_and_ones_is_named_in_its_cell():
    responses = TRIPS.long(
        {"chosen": None, "choice": lambda p, t, c: int(TRIPS.choices[p, t] == c) if p + t + c else "EUR"}
    )
    (problem,) = problems_of(responses)
    assert "row 2, column 'choice': 'EUR' is not 0 or 1" in problem


def test_lost_columns_are_named():
    choices = block("choice{}", CHOICES)
    lost = TRIPS.interviews(**{name.replace("e3", "ee3"): each for name, each in choices.items()})
    (problem,) = problems_of(lost, design=TRIPS.design())
    assert "'choice3' is missing" in problem
    assert "Did you mean 'choicee3'?" in problem
    shown = {
        f"{name}_{t + 1}_{c + 1}": getattr(TRIPS, name)[:, t, c]
        for name in ("fare", "stops")
        for t, c in np.ndindex(TASKS, CONCEPTS)
    }
    TRIPS.assert_read(through_mapping(TRIPS.interviews(**choices, **shown))[0].study)
    (problem,) = problems_of(TRIPS.interviews(**choices, **{k: v for k, v in shown.items() if k != "stops_2_3"}))
    assert "'stops_2_3' is missing" in problem
    notes = through_mapping(TRIPS.wide("{}{}", NUMBERS, NUMBERS, drop=["stops2"]))[0].notes
    assert "There is no column 'stops2'" in notes[0]


def test_a_task_with_choices_and_no_attributes_is_named():
    shown = {f"fare_{t + 1}_{c + 1}": TRIPS.fare[:, t, c] for t, c in np.ndindex(TASKS - 1, CONCEPTS)}
    (problem,) = problems_of(TRIPS.interviews(**block("choice{}", CHOICES), **shown))
    assert "Task 4 has no attributes" in problem


@pytest.mark.parametrize(
    ("drop", "message"),
    [
        (lambda *at: at == (4, 1, 2), "design.csv, row 53, column 'task': Task 2 of version 5 has 2 concepts"),
        (
            lambda *at: at[:2] == (4, 1),
            "design.csv: Version 5 has 3 tasks, and the responses have 4: task 2 is missing",
        ),
        (lambda *at: at[1] == 3, "design.csv: Version 1 has 3 tasks, and the responses have 4: task 4 is missing"),
    ],
)
def test_a_design_that_lacks_rows_is_blamed(drop, message):
    (problem,) = problems_of(TRIPS.interviews(**block("choice{}", CHOICES)), design=TRIPS.design(drop))
    assert problem.startswith(message)


def test_a_missing_design_is_asked_for():
    (problem,) = problems_of(TRIPS.interviews(**block("choice{}", CHOICES)))
    assert "column 'version': This column refers to a design" in problem


@pytest.mark.parametrize(("cell", "cause"), [(9, "Correct it or empty it"), ("none", "had no none option")])
def test_one_bad_choice_is_named_in_its_cell(cell, cause):
    choices = CHOICES.astype(object)
    choices[5, 2] = cell
    responses = TRIPS.interviews(**block("choice{}", choices))
    (problem,) = problems_of(responses, mapping=Mapping(none=False), design=TRIPS.design())
    assert problem.startswith("responses.csv, row 7, column 'choice3'")
    assert cause in problem


@pytest.mark.parametrize("time", ["0h 2m 4s", "00:02:04", "2m 4s", "124"])
def test_lighthouse_durations(time):
    columns = {
        "sys_RespNum": np.arange(PEOPLE),
        "sys_ElapsedTime": [time] * PEOPLE,
        "sys_CBCVersion_Trip": np.arange(PEOPLE) + 1,
    }
    design = lines_file(TRIPS.design().data.decode().replace("version", "Version (0 = Fixed Task)"), "design.csv")
    study = read_export(columns_file(columns | block("Trip_Random{}", CHOICES)), design=design).study
    TRIPS.assert_read(study)
    assert set(study.tasks.seconds) == {31}


def test_qualtrics_saved_as_spss_loses_its_previews_and_keeps_its_user_missing_nones(tmp_path):
    choices = CHOICES.astype(float)
    choices[10, 0], choices[11, 0] = 98, 99
    columns = {
        "ResponseId": [f"R_{at}" for at in range(PEOPLE)],
        "Status": [1, 8, *[0] * (PEOPLE - 2)],
        "Finished": [1] * PEOPLE,
        "Duration__in_seconds_": [100] * PEOPLE,
        "version": np.arange(PEOPLE) + 1,
        "age": [30, 40, 999] * (PEOPLE // 3),
    } | block("choice{}", choices)
    labels = {1: "Trip A", 2: "Trip B", 3: "Trip C", 98: "None of these", 99: "Refused"}
    pyreadstat.write_sav(
        pandas.DataFrame(columns),
        tmp_path / "survey.sav",
        variable_value_labels={"Status": {0: "IP-Adresse", 1: "Umfragevorschau", 8: "Spam"}}
        | dict.fromkeys(block("choice{}", choices), labels),
        missing_ranges={"age": [999]} | {name: [98, 99] for name in block("choice{}", choices)},
    )
    export = through_mapping(tmp_path / "survey.sav", design=TRIPS.design())[0]
    study = export.study
    assert (len(study.respondents), len(study.tasks)) == (PEOPLE - 2, (PEOPLE - 2) * TASKS - 1)
    assert np.flatnonzero(study.tasks.declined).tolist() == [8 * TASKS]
    assert (set(study.respondents.variables["age"]), set(study.tasks.seconds)) == ({"30", "40", ""}, {25})
    assert "Left out 1 unanswered task." in export.notes


def transport(pattern, modes, choices):
    """A row for each task, with no column that numbers it."""
    columns = {"ID": np.repeat(np.arange(PEOPLE), TASKS), "income": np.repeat(np.arange(PEOPLE) % 3, TASKS)}
    for name, values in {"fare": TRIPS.fare, "stops": TRIPS.stops, "av": np.ones_like(TRIPS.fare)}.items():
        columns |= {pattern.format(name, mode): values[..., at].ravel() for at, mode in enumerate(modes)}
    return columns_file(columns | {name: np.array(each)[TRIPS.choices].ravel() for name, each in choices.items()})


@pytest.mark.parametrize(
    ("responses", "tasks"),
    [
        (transport("{1}_{0}", ("TRAIN", "SM", "CAR"), {"CHOICE": NUMBERS}), TASKS),
        (transport("{}.{}", MODES, {"depvar": MODES}), TASKS),
        (transport("{}{}", NUMBERS, {"choice": ("choice1", "choice2", "choice3")}), TASKS),
        (transport("{}_{}", "ABC", {"choice": NUMBERS}), TASKS),
        (TRIPS.long({"task": None, "concept": None, "mode": lambda p, t, c: MODES[c]}, tasks=1), 1),
    ],
)
def test_the_layouts_of_discrete_choice_packages(responses, tasks):
    study = through_mapping(responses)[0].study
    TRIPS.assert_read(study, tasks)
    assert len(study.respondents) == PEOPLE


@pytest.mark.parametrize(("earlier", "later"), [(3, 4), (4, 3)])
def test_an_accepted_list_of_columns_follows_a_waves_tasks(earlier, later):
    def wave(tasks, mapping=None):
        columns = block("Q4{}", CHOICES, "abcd"[:tasks]) | block("Q5{}_buy", TRIPS.buys * 1, "abcd"[:tasks])
        design = TRIPS.design(drop=lambda person, task, concept: task >= tasks)
        return through_mapping(TRIPS.interviews(**columns), mapping=mapping, design=design)

    export, doubts = wave(later, wave(earlier)[0].mapping)
    TRIPS.assert_read(export.study, tasks=later)
    assert export.study.tasks.would_buy.tolist() == TRIPS.buys[:, :later].ravel().tolist()
    assert not doubts


@pytest.mark.parametrize("third", [{"AV": TRIPS.available | True}, {"wait": TRIPS.fare[::-1] + 100}])
def test_alternatives_are_told_from_as_many_attributes(third):
    study = through_mapping(TRIPS.wide("{1}_{0}", MODES, NUMBERS, **third))[0].study
    TRIPS.assert_read(study)
    assert study.attributes[0].levels == MODES


def test_choices_that_go_on_past_the_design_are_named():
    responses = TRIPS.interviews(**block("CBC_{}", CHOICES), CBC_5=OTHER_CHOICES[:, 0])
    assert "seem to go on in 'CBC_5'" in through_mapping(responses, design=TRIPS.design())[1]


def test_ticks_beside_prices_make_a_menu_whatever_they_are_called():
    columns = {"id": np.arange(PEOPLE)}
    for task, (at, item) in product(range(TASKS), enumerate(("Tea", "Soup", "Cake"))):
        columns[f"T{task + 1}_price_{item}"] = TRIPS.fare[:, task, at]
        columns[f"T{task + 1}_wahl_{item}"] = (TRIPS.utility[:, task, at] > -4) * 1
    tables = open_files(columns_file(columns), None, {}).tables
    mapping = propose_mapping(tables, Mapping(), None).mapping
    assert (mapping.kind, mapping.chosen) == ("menu", "T{task}_wahl_{item}")


def test_a_mistyped_column_is_named_before_what_follows_from_it():
    (problem,) = problems_of(TRIPS.long({}), mapping=Mapping(respondent="respondant"))
    assert "The column 'respondant' is missing" in problem


@pytest.mark.parametrize(("label", "nones"), [("Keines davon", 5), ("Hiçbiri", 0)])
@pytest.mark.parametrize("compression", ["compress", "row_compress"])
def test_a_user_missing_label_is_none_or_is_named(label, nones, compression, tmp_path):
    choices = block("choice{}", np.where(np.arange(PEOPLE * TASKS).reshape(PEOPLE, TASKS) < 5, 97, CHOICES))
    pyreadstat.write_sav(
        pandas.DataFrame({"id": range(PEOPLE), "version": np.arange(PEOPLE) + 1} | choices),
        tmp_path / "survey.sav",
        variable_value_labels={name: {97: label} for name in choices},
        missing_ranges={name: [{"lo": 97, "hi": 99}] for name in choices},
        **{compression: True},
    )
    export, doubts = through_mapping(tmp_path / "survey.sav", design=TRIPS.design())
    assert (export.study.tasks.declined.sum(), label in doubts) == (nones, not nones)
