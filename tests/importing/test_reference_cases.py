"""Small simulated files with the layouts of real ones, whose log-likelihoods come from an independent logit."""

import pytest

from menusim.core.errors import InputError
from tests.support.choices import log_likelihood, through_mapping


@pytest.fixture
def read(reference_data):
    def read(case, responses="answers.csv", **files):
        folder = reference_data.parent / "cases" / case
        if not folder.is_dir():
            pytest.skip("The cases are not beside the reference data.")
        present = {role: f"{role}.csv" for role in ("menu", "design") if (folder / f"{role}.csv").exists()}
        paths = {role: name and folder / name for role, name in (present | files).items()}
        return through_mapping(folder / responses, **paths)[0].study

    return read


@pytest.mark.parametrize(
    ("case", "files", "expected"),
    [
        ("pick-one-shown-ignored", {"mapping": "mapping.json"}, -212.15),
        ("pick-one-shown-ignored", {}, -212.15),
        ("named-alternatives-no-constants", {"responses": "long.csv"}, -184.25),
        ("named-alternatives-no-constants", {"responses": "wide.csv"}, -184.25),
        ("named-alternatives-no-constants", {"responses": "wide.csv", "mapping": "wide.json"}, -184.25),
        ("rating-grid-taken-as-choices", {}, -115.16),
        ("count-taken-as-level-codes", {}, -73.88),
        ("one-choice-per-person-long", {}, -75.48),
    ],
)
def test_log_likelihoods(read, case, files, expected):
    assert log_likelihood(read(case, **files)) == pytest.approx(expected, abs=0.005)


def test_counts(read):
    assert len(read("lighthouse-version-header").tasks) == 120
    assert len(read("scripted-qualtrics-blank-profiles", mapping="mapping.json").tasks) == 58
    assert (read("dual-response-not-proposed").tasks.would_buy >= 0).all()
    assert read("pick-any-without-prices", mapping="mapping.json").tasks.chosen.sum(axis=0).tolist() == [10, 8, 9]
    people = read("demographic-named-like-attribute", demographics="people.csv").respondents
    assert people.variables["gender (respondent)"][:2] == ("Female", "Male")


@pytest.mark.parametrize(
    ("case", "files", "messages"),
    [
        ("lost-columns", {"responses": "ticks.csv"}, ["'Q3r5' is missing"]),
        ("lost-columns", {"responses": "zeros_and_ones.csv"}, ["'Q3r5' is missing"]),
        ("lost-columns", {"responses": "last_prices.csv", "design": None}, ["Task 12 has choices and no prices"]),
        ("blank-item-phantom-errors", {}, ["The cell is empty", "The cell is empty", "'EUR' is not a number"]),
    ],
)
def test_messages(read, case, files, messages):
    with pytest.raises(InputError) as caught:
        read(case, **files)
    assert all(text in each.message for text, each in zip(messages, caught.value.problems, strict=True))
