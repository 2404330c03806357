import pytest

from menusim.core.errors import InputError
from menusim.design.generate import checked_plan
from menusim.design.spec_files import parse_spec, spec_data
from menusim.tables.sources import File

PROFILES = {"tasks": 6, "concepts": 2, "attributes": {"x": ["a", "b"], "y": ["c", "d", "e"], "z": ["f", "g"]}}
MENU = {
    "tasks": 6,
    "items": [
        {"item": "Small", "section": "Drinks", "base_price": 2, "price_levels": [1, 2, 3]},
        {"item": "Large", "section": "Drinks", "base_price": 2.5, "price_levels": [1.5, 2.5, 3]},
    ],
}
CORRELATED = [[1, 0.9, 0.9, 0], [0.9, 1, -0.9, 0], [0.9, -0.9, 1, 0], [0, 0, 0, 1]]
SHRUNK = [[value if value == 1 else 0.555 * value for value in row] for row in CORRELATED]


@pytest.mark.parametrize(
    ("spec", "message", "remedy"),
    [
        (PROFILES | {"tasks": 3}, "Use at least 4 tasks, or 2 versions", {"tasks": 4}),
        (PROFILES | {"tasks": 70}, "Only 66 different tasks", {"tasks": 66}),
        (
            PROFILES | {"prior": {"covariance": CORRELATED}},
            "off its diagonal by 0.555",
            {"prior": {"covariance": SHRUNK}},
        ),
        (
            PROFILES | {"prohibitions": [{"x": "a", "y": "c"}, {"z": ["f", "g"]}]},
            r"no profile at all. Remove prohibition 2 \(z: f or g\)",
            {"prohibitions": [{"x": "a", "y": "c"}]},
        ),
        (
            PROFILES | {"prohibitions": [{"x": "a", "z": "f"}, {"x": "b", "z": "g"}]},
            "effects of 'x', 'z'. Remove prohibition 2",
            {"prohibitions": [{"x": "a", "z": "f"}]},
        ),
        (PROFILES | {"tasks": 5, "constant_attributes": 3}, "Hold at most 2", {"constant_attributes": 2}),
        (PROFILES | {"prior": {"mean": [1]}}, "needs 4, in this order: 'x: a', 'y: c'", {"prior": {"mean": [1] * 4}}),
        (PROFILES | {"prior": {"mean": [40, 0, 0, 0]}}, "Check its unit", {"prior": {"mean": [4, 0, 0, 0]}}),
        (PROFILES | {"avoid_dominance": True}, "give a prior", {"prior": {"mean": [1, 1, 0, 1]}}),
        (PROFILES | {"versions": 5000}, "at most 3,333 versions", {"versions": 3333}),
        (MENU | {"tasks": 2}, "at least 2 versions, or 3 tasks", {"tasks": 3}),
        (MENU | {"ladders": [["Small", "Large"]]}, "Lower its price of 3 to under 3", {"ladders": []}),
        (MENU | {"ladders": [["Small", "Large", "Small"]]}, "below itself", {"ladders": []}),
        (MENU | {"availability": {"Drink": 0.5}}, "Did you mean 'Drinks'", {"availability": {"drinks": 0.5}}),
    ],
)
def test_a_refusal_names_a_change_that_works(spec, message, remedy):
    with pytest.raises(InputError, match=message):
        checked_plan(parse_spec(spec))
    checked_plan(parse_spec(spec | remedy))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tasks = ", "spec.toml: This is not valid TOML"),
        ('tasks = 6\nconcepts = 2\nverions = 2\n[attributes]\nx = ["a", "b"]', "Did you mean 'versions'"),
        ('tasks = 6\nconcepts = 2\n[attributes]\nx = ["a"]', "'attributes.x.levels'"),
        ('tasks = 6\nconcepts = 2\n[attributes]\nx = ["a", "A"]', "lists the level 'A' twice"),
        ('tasks = 6\nconcepts = 2\n[attributes]\nTask = ["a", "b"]', "names a column of the design file"),
    ],
)
def test_a_faulty_spec_file_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        checked_plan(parse_spec(spec_data(File("spec.toml", text.encode()))))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_spec_is_read_as_editors_save_it(encoding):
    text = 'tasks = 2\r\nconcepts = 2\r\n[attributes]\r\nDrink = ["Café", "Thé"]\r\n'
    assert parse_spec(spec_data(File("spec.toml", text.encode(encoding)))).attributes[0].levels == ("Café", "Thé")
