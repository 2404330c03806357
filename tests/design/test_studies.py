"""A study that is made from a design knows that design."""

from itertools import product

import pytest

import menusim
from menusim.design.spec_files import parse_spec
from menusim.forecast.pick_one.next_design import next_design
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.tables.sheets import csv_bytes, workbook_bytes
from menusim.tables.sources import File

SPEC = {
    "tasks": 8,
    "versions": 3,
    "concepts": 3,
    "effort": 0.01,
    "attributes": {"Brand": ["Zed", "Acme", "Core"], "Deal": ["-10%", "None"], "Price": [200, 300, 400]},
    "interactions": [["Brand", "Price"]],
    "prohibitions": [{"Brand": "Zed", "Deal": "-10%", "Price": [200, 300]}],
    "prior": {"beliefs": {"Brand": {"order": "falling"}, "Deal": {"order": "falling"}, "Price": {"order": "falling"}}},
}
PRODUCTS = [
    {"name": "Ours", "attributes": {"Brand": "Core", "Deal": "None", "Price": 400}},
    {"name": "Rival", "ours": False, "attributes": {"Brand": "Acme", "Deal": "None", "Price": 300}},
]


def study_of(spec, known=True):
    design = menusim.generate_design(**spec)
    answers = File("answers.csv", csv_bytes(menusim.simulate_answers(design, respondents=300)))
    file = File("design.xlsx", workbook_bytes(menusim.design_sheets(design)[:1]))
    made_for = File("spec.json", design.spec.model_dump_json().encode()) if known else None
    return menusim.read_export(answers, design=file, design_spec=made_for).study


def aggregate_fit(study, **options):
    return fit_study(study, Spec(model="profiles", method="logit", **options))


def test_a_fit_keeps_the_designs_labels_interactions_and_prohibitions():
    study = study_of(SPEC)
    assert [each.levels for each in study.attributes] == [("Zed", "Acme", "Core"), ("-10%", "None"), ()]
    fit = aggregate_fit(study)
    assert "Brand: Zed × Price" in [each.name for each in fit.summary.coefficients]
    mains = aggregate_fit(study, design_interactions="ignore").summary.coefficients
    assert not [each for each in mains if "×" in each.name]
    search = menusim.ProductSearch(products=PRODUCTS, product="Ours", objective="share", count=50)
    proposed = {tuple(each.attributes.values()) for each in menusim.best_products(fit, search).proposals}
    assert ("Zed", "-10%", 400) in proposed
    assert not proposed & {("Zed", "-10%", 200), ("Zed", "-10%", 300)}
    assert next_design(fit).prohibitions == parse_spec(SPEC).prohibitions
    assert next_design(aggregate_fit(study, ignore=["Price"])).prohibitions == ()


@pytest.mark.parametrize("known", [True, False])
def test_levels_that_never_met_in_a_small_design_are_not_prohibited(known):
    attributes = {name: [f"{name}{level}" for level in range(4)] for name in "abc"}
    study = study_of({"tasks": 10, "concepts": 2, "effort": 0.01, "attributes": attributes}, known)
    shown = {tuple(concept) for concept in study.tasks.values.reshape(-1, 3).tolist()}
    assert any(len({(each[a], each[b]) for each in shown}) < 16 for a, b in product(range(3), repeat=2) if a < b)
    assert next_design(aggregate_fit(study)).prohibitions == ()
