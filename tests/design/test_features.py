"""Menu designs with features, quantities, rules and discounts."""

import io
from collections import Counter

import numpy as np
import pytest

import menusim
from menusim.core.errors import InputError
from menusim.design.answers import Answer, Interview, study_of
from menusim.design.packing import pack_design, unpack_design
from menusim.design.preview import tasks_of_version
from menusim.design.reading import design_from
from menusim.models.fit_file import read_fit, write_fit
from menusim.models.fitting import fit_study
from menusim.models.spec import Spec
from menusim.study.menu_file import read_menu
from menusim.study.rules import keeps_rules
from menusim.tables.sheets import csv_bytes
from menusim.tables.sources import File
from tests.support.plans import DISCOUNTS, FEATURES, MENU

FILES = {"menu": File("menu.csv", MENU), "discounts": File("discounts.csv", DISCOUNTS)}
PROHIBITIONS = [{"contract": "None", "speed": 500}, {"item": "Basic", "contract": "24 months", "price": 22}]


def design_of(**spec):
    return menusim.generate_design(**FILES, **{"tasks": 6, "versions": 60, "features": FEATURES} | spec)


def shown(design, item, holdouts=False):
    """(price, contract, speed) in each task that shows the item."""
    tasks = (task for version in range(60) for task in tasks_of_version(design, version + 1))
    offers = (offer for task in tasks if holdouts or not task.holdout for offer in task.offers)
    return [(each.price, each.features["contract"], each.features["speed"]) for each in offers if each.item == item]


def test_the_design_keeps_all_that_the_files_say():
    menu, read = design_of().menu, read_menu(FILES["menu"], discounts=FILES["discounts"])
    for name in ("required", "exclusions", "discounts", "limits"):
        assert getattr(menu, name) == getattr(read, name)
    assert [(each.max_quantity, each.ours, each.cost) for each in menu.items] == [
        (each.max_quantity, each.ours, each.cost) for each in read.items
    ]
    assert [each.features for each in menu.items[:4]] == [
        {"contract": "12 months", "speed": 50},
        {"contract": "12 months", "speed": 250},
        {"contract": "None"},
        {},
    ]


def test_values_are_even_and_unrelated_to_prices_and_to_one_another():
    design = design_of()
    fast = shown(design, "Fast")
    for version in range(60):
        assert set(Counter(contract for _, contract, _ in fast[6 * version : 6 * version + 6]).values()) == {2}
    for first, second, cells in ((0, 1, 9), (0, 2, 6), (1, 2, 6)):
        counts = Counter((each[first], each[second]) for each in fast)
        assert len(counts) == cells
        assert np.ptp(list(counts.values())) <= 4
    others = np.column_stack([design.prices, design.features[:, 1, 0]])[~design.questionnaire.holdout]
    assert np.abs(np.corrcoef([float(each[2]) for each in fast], others.T)[0, 1:]).max() < 0.04
    evaluation, plain = menusim.evaluate_design(design), menusim.evaluate_design(design_of(features={}))
    assert evaluation.efficiency == pytest.approx(plain.efficiency, abs=0.005)
    assert not evaluation.notes
    assert {each.name: each.counts for each in evaluation.balance}["Fast: speed"] == [180, 180]


def test_prohibitions_hold_in_every_task_and_are_reported_in_a_file_that_breaks_them():
    at_base = {"item": "Fast", "contract": "12 months", "price": 36}
    design = design_of(prohibitions=[*PROHIBITIONS, at_base], availability={"Fast": 0.8})
    fast, basic = (set(shown(design, item, holdouts=True)) for item in ("Fast", "Basic"))
    assert (len(fast), len(basic)) == (18 - 3 - 2, 18 - 2)
    assert not [each for each in fast if each[1:] == ("None", "500") or each[:2] == (36, "12 months")]
    assert not [each for each in basic if each[:2] == (22, "24 months")]
    assert not menusim.evaluate_design(design).notes

    def read_back(source):
        return design_from(File("design.csv", csv_bytes(menusim.design_sheets(source)[0])), design.spec.model_dump())

    for copy in (read_back(design), unpack_design(pack_design(design), design.spec)):
        np.testing.assert_array_equal(copy.features, design.features)
    free = design_of()
    broken = sum(each[1:] == ("None", "500") for each in shown(free, "Fast"))
    broken += sum(each[:2] == (36, "12 months") for each in shown(free, "Fast", holdouts=True))
    assert f"'Fast' has a prohibited form in {broken} tasks." in menusim.evaluate_design(read_back(free)).notes


def test_the_coded_file_and_its_labels_give_the_standard_file():
    design = design_of(availability={"Fast": 0.8})
    standard, coded, labels = (
        dict(zip(sheet.header, zip(*sheet.rows, strict=True), strict=True))
        for sheet in (
            *(menusim.design_sheets(design, each)[0] for each in ("standard", "codes")),
            menusim.labels_sheet(design),
        )
    )
    assert tuple((None, *labels["contract_Fast"])[code] for code in coded["contract_Fast"]) == standard["contract_Fast"]
    assert coded["speed_Fast"] == standard["speed_Fast"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"features": {"colour": ["Red", "Blue"]}}, "No item has a value of 'colour'"),
        ({"features": {"price": {"Fast": [1, 2]}}}, "names a column"),
        ({"features": {"contract": {"Fast": ["None", "24 months"]}}}, "The base contract of 'Fast' is '12 months'"),
        ({"features": {"speed": {"Fast": [250]}}}, "never varies"),
        ({"prohibitions": [{"contract": "None"}]}, "joins a feature's value"),
        ({"prohibitions": [{"contract": "Weekly", "speed": 50}]}, "not a value of 'contract'"),
        ({"prohibitions": [{"contract": "None", "price": 23}]}, "No item is tested with what prohibition 1"),
        ({"prohibitions": [{"speed": [250, 500], "price": 44}]}, "no form of 'Fast' at 44"),
        ({"prohibitions": [{"speed": [250, 500], "contract": "None"}]}, "never let 'Fast' have 'None'"),
        ({"versions": 2}, "and the features"),
    ],
)
def test_refusals(spec, message):
    with pytest.raises(InputError, match=message):
        design_of(**spec)


def test_simulated_answers_import_with_the_designs_features_and_keep_its_rules():
    design = design_of(prohibitions=PROHIBITIONS)
    answers = File("answers.csv", csv_bytes(menusim.simulate_answers(design, respondents=60)))
    study = menusim.read_export(answers, **FILES).study
    assert keeps_rules(design.menu, study.tasks.prices, study.tasks.chosen).all()
    assert study.tasks.chosen.max() > 1
    np.testing.assert_array_equal(study.tasks.features[:, 1], design.features[:, 1])


@pytest.fixture(scope="module")
def prohibiting_fit():
    """Basic, on its base contract, was never shown at its highest price. Nobody minds what it costs."""
    prohibitions = [{"item": "Basic", "contract": "12 months", "price": 22}, PROHIBITIONS[0]]
    plans = File("menu.csv", b"\n".join(MENU.splitlines()[:4]))
    design = menusim.generate_design(menu=plans, tasks=6, versions=60, features=FEATURES, prohibitions=prohibitions)
    random = np.random.default_rng(0)
    tasks = len(design.questionnaire.rows_of(1))
    interviews = [
        Interview(str(at), at + 1, [Answer(order={plan: 1}) for plan in random.choice(design.menu.names, tasks)])
        for at in range(60)
    ]
    write_fit(fit_study(study_of(design, interviews), Spec(model="sce", method="logit")), file := io.BytesIO())
    file.seek(0)
    return read_fit(file)


def test_best_prices_keep_to_the_designs_prohibitions(prohibiting_fit):
    def best_price(**form):
        goal = menusim.PriceGoal(objective="revenue", locked=prohibiting_fit.menu.names[1:], caution=0)
        found = menusim.optimise(prohibiting_fit, goal, {"Basic": {"price": 20, **form}})
        return found.forecast["Basic"].price

    assert best_price(contract="24 months") == 22
    assert best_price() == 20


def test_a_prohibited_form_is_marked_as_untested(prohibiting_fit):
    def is_marked(item, **terms):
        forecast = menusim.simulate(prohibiting_fit, {item: terms})
        return [each.item for each in forecast.items if each.extrapolated] == [item]

    assert [is_marked("Basic", price=price) for price in (18, 19, 20, 21, 22)] == [False, False, False, True, True]
    assert not is_marked("Basic", price=22, contract="None")
    assert is_marked("Fast", contract="None", speed=500)
    assert not is_marked("Fast", contract="None", speed=250)
