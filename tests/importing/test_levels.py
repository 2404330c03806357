"""Slips in levels, availability under any name, and a menu design's codes."""

import numpy as np
import pytest

import menusim
from menusim.core.errors import InputError
from menusim.core.names import level_key
from menusim.design.writing import design_sheets, labels_sheet
from menusim.importing.mapping import Mapping
from menusim.importing.reading import open_files, read_export, read_tasks, read_unattended
from menusim.study.waves import side_by_side
from menusim.tables.sheets import save_sheets
from menusim.tables.sources import File
from tests.support.choices import MODES, Trips, through_mapping
from tests.support.layouts import text_file
from tests.support.plans import FEATURES, MENU

TRIPS = Trips()
NUMBERS = (1, 2, 3)
SEATS = ("window seat", "aisle", "Plan B")


def trips(odd_seat=SEATS[0], **columns):
    """Row 2 has the odd seat."""
    return TRIPS.long({"seat": lambda *at: SEATS[sum(at) % 3] if any(at) else odd_seat} | columns)


def assert_same_tasks(study, clean):
    assert (study.attributes, study.concept_names) == (clean.attributes, clean.concept_names)
    np.testing.assert_array_equal(study.tasks.values, clean.tasks.values)


@pytest.mark.parametrize("slip", ["window seat.", "Window-seat", "windowseat", "window seat,", "'window seat'"])
def test_a_level_with_other_punctuation_is_the_same_level(slip):
    clean, export = read_export(trips()).study, read_export(trips(slip))
    assert_same_tasks(export.study, clean)
    assert any("row 2, column 'seat') is read as 'window seat'" in note for note in export.notes)
    assert_same_tasks(read_tasks(open_files(trips(slip), None, {}), clean.attributes), clean)


def test_so_is_the_name_of_an_alternative():
    def named(ending):
        return read_export(TRIPS.long({"concept": lambda p, t, c: MODES[c] + ending * (p == 3)})).study

    assert_same_tasks(named("."), named(""))


def test_so_is_a_level_of_a_later_wave():
    earlier = read_export(trips()).study
    later = read_export(TRIPS.long({"seat": lambda *at: SEATS[sum(at) % 3] + "."})).study
    assert side_by_side(earlier, later).joined("different-people").attributes == earlier.attributes


@pytest.mark.parametrize(
    "pair",
    [("-10%", "10%"), ("1.5 l", "15 l"), (".5 l", "5 l"), ("A-", "A"), ("4G+", "4G"), ("1-2", "12"), ("5'", '5"')],
)
def test_marks_that_mean_something_keep_levels_apart(pair):
    assert level_key(pair[0]) != level_key(pair[1])


@pytest.mark.parametrize("slip", ["windwo seat", "window seats", "windo seat", "window seat?", "wíndow seat"])
def test_a_rare_level_one_keystroke_from_another_is_refused_at_its_cell(slip):
    with pytest.raises(InputError, match=r"row 2, column 'seat': .* looks like a slip for 'window seat'"):
        read_export(trips(slip))


@pytest.mark.parametrize("level", ["Plan C", "aisle+", "floor"])
def test_any_other_rare_level_is_kept_and_pointed_out(level):
    export = read_export(trips(level))
    assert level in export.study.attributes[-1].levels
    assert any(note.startswith(f"Far rarer than the other levels: '{level}'") for note in export.notes)


def test_one_word_among_the_numbers_of_a_small_file_is_refused():
    responses = TRIPS.long({"fare": lambda *at: TRIPS.fare[at] if any(at) else "2O"}, tasks=1)
    with pytest.raises(InputError, match="row 2, column 'fare'"):
        read_export(responses)


@pytest.mark.parametrize(
    "responses",
    [
        TRIPS.long({"running": lambda *at: int(TRIPS.available[at])}),
        TRIPS.long({"running": lambda *at: "yes" if TRIPS.available[at] else "no"}),
        TRIPS.wide("{}{}", NUMBERS, NUMBERS, running=TRIPS.available),
        TRIPS.wide("{}_{}", MODES, MODES, running=TRIPS.available),
    ],
)
def test_a_column_whose_noes_are_never_chosen_is_guessed_to_say_what_was_on_offer(responses):
    with pytest.raises(InputError, match="only ever chosen where 'running' says yes"):
        read_export(responses)
    study, sizes = through_mapping(responses)[0].study, TRIPS.available.sum(axis=2).ravel()
    assert study.tasks.shown.sum(axis=1).tolist() == sizes[sizes > 1].tolist()
    assert study.attributes[-1].name == "stops"
    assert through_mapping(responses, mapping=Mapping(shown=None))[0].study.attributes[-1].name == "running"


@pytest.mark.parametrize("name", ["available", "running"])
def test_availability_may_be_ticks_or_the_column_of_one_concept(name):
    ticks = TRIPS.long({name: lambda *at: "x" * TRIPS.available[at].item()})
    lone = TRIPS.wide("{}_{}", NUMBERS, NUMBERS, drop=(f"{name}_1", f"{name}_2"), **{name: TRIPS.available})
    for responses, sizes in ((ticks, TRIPS.available.sum(axis=2)), (lone, 2 + TRIPS.available[..., 2])):
        assert through_mapping(responses)[0].study.tasks.shown.sum(axis=1).tolist() == sizes[sizes > 1].tolist()


@pytest.mark.parametrize(("name", "yes", "no"), [("sold_out", 0, 1), ("available", 1, 2)])
def test_availability_in_other_codes_is_named(name, yes, no):
    with pytest.raises(InputError, match=f"No concept is ever chosen where '{name}' is '{no}'"):
        read_export(TRIPS.long({name: lambda *at: yes if TRIPS.available[at] else no}))


def test_a_level_that_rules_a_concept_out_is_pointed_out():
    export = read_export(TRIPS.long({"service": lambda *at: "running" if TRIPS.available[at] else "cancelled"}))
    assert export.notes[0].startswith("No concept is ever chosen where 'service' is 'cancelled'")


def test_a_numbered_question_is_no_concepts_availability():
    responses = TRIPS.wide("{}{}", NUMBERS, NUMBERS, drop=("Q2", "Q3"), Q=TRIPS.stops > 0)
    export, _ = through_mapping(File(responses.name, responses.data.replace(b"Q1", b"Q7")))
    assert export.mapping.shown is None
    TRIPS.assert_read(export.study)


def test_a_few_noes_that_nobody_chose_are_no_evidence():
    responses = TRIPS.long({"wifi": lambda p, t, c: int(p > 2 or t > 0 or c != (TRIPS.choices[p, t] + 1) % 3)})
    assert read_export(responses).study.attributes[-1].name == "wifi"


@pytest.fixture(scope="module")
def design():
    return menusim.generate_design(menu=File("menu.csv", MENU), tasks=6, versions=4, features=FEATURES)


def answers_to(design):
    header = ["respondent", "version", "task", *(f"chosen_{name}" for name in design.menu.names)]
    pairs = zip(design.questionnaire.versions.tolist(), design.questionnaire.numbers.tolist(), strict=True)
    return text_file(
        [header, *([version, version, task, task % 2, 1 - task % 2, 0, 0, 0, 0] for version, task in pairs)]
    )


@pytest.mark.parametrize(("codes", "labels"), [("design.csv", "labels.xlsx"), ("design.xlsx", "design.xlsx")])
def test_answers_import_against_a_menu_designs_codes(design, tmp_path, codes, labels):
    sheets = design_sheets(design, "codes")
    save_sheets(tmp_path / labels, [labels_sheet(design)])
    save_sheets(tmp_path / codes, sheets if codes == labels else sheets[:1])
    export = read_export(answers_to(design), File("menu.csv", MENU), design=tmp_path / codes, labels=tmp_path / labels)
    study = export.study
    np.testing.assert_array_equal(study.tasks.prices, design.prices)
    assert study.tasks.holdout.tolist() == design.questionnaire.holdout.tolist() != [False] * len(study.tasks)
    for at, (read, made) in enumerate(zip(study.menu.features, design.menu.features, strict=True)):
        assert [*map(read.value, study.tasks.features[:, at].flat)] == [*map(made.value, design.features[:, at].flat)]
    assert [each.columns for each in export.ledger.columns if not each.used] == [["description"]]


def test_coded_features_ask_for_their_labels(design, tmp_path):
    for layout in ("standard", "codes"):
        save_sheets(tmp_path / f"{layout}.csv", design_sheets(design, layout)[:1])
    menu = read_export(answers_to(design), File("menu.csv", MENU), design=tmp_path / "standard.csv").study.menu
    mapping = Mapping(prices="codes", price_levels={each.name: each.price_levels for each in design.menu.items})
    for known in (File("menu.csv", MENU), menu):
        with pytest.raises(InputError, match="dd the labels file"):
            read_unattended(open_files(answers_to(design), known, {"design": tmp_path / "codes.csv"}, mapping))
