"""A slip in a file gives one message, which names that slip."""

import pytest

from menusim.core.errors import InputError
from menusim.tables.sources import File
from tests.support.choices import Trips, through_mapping
from tests.support.layouts import lines_file

MENU = lines_file("item,section,base_price\nSoup,Lunch,4\nPie,Lunch,5", "menu.csv")
DESIGN = "version,task,price_Soup,price_Pie\n1,1,4,5\n1,2,3.5,5.5\n2,1,4.5,4.5\n2,2,4,5.5"
RESPONSES = "id,version,M1r1,M1r2,M2r1,M2r2\na,1,1,0,0,1\nb,2,0,1,1,1\nc,1,0,0,1,0\nd,2,1,1,0,0"


def read(responses=RESPONSES, design=DESIGN, **others):
    return through_mapping(lines_file(responses), MENU, design=lines_file(design, "design.csv"), **others)[0]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"responses": RESPONSES.replace("M2r2", "M2r1")}, "row 1, column 'M2r1': Two columns have this name"),
        ({"responses": RESPONSES + "\nb,2,0,1,1,1"}, "row 6, column 'id': Row 3 has this respondent too"),
        ({"design": DESIGN.replace("3.5,5.5", ",")}, "design.csv, row 3, column 'task': .* it has no prices"),
    ],
)
def test_one_cause_gives_one_message(files, message):
    with pytest.raises(InputError, match=message) as caught:
        read(**files)
    assert len(caught.value.problems) == 1


def test_what_a_design_or_labels_hold_in_vain_is_pointed_out():
    sizes = ("size_Soup", "small", "large", "large", "small")
    design = "\n".join(map(",".join, zip(DESIGN.splitlines(), sizes, strict=True)))
    notes = " ".join(read(design=design, labels=lines_file("colour\nred\nblue", "labels.csv")).notes)
    assert "Not used from design.csv: column 'size_Soup'." in notes
    assert "Not used from labels.csv: column 'colour'." in notes


def test_a_misspelt_column_of_a_concept_is_refused():
    wide = Trips().wide("{}_{}", (1, 2, 3), (1, 2, 3))
    with pytest.raises(InputError, match=r"'stops_2' is missing.* Did you mean 'sotps_2'"):
        through_mapping(File(wide.name, wide.data.replace(b"stops_2", b"sotps_2")))


def test_a_label_that_is_no_price_is_named_at_its_cell():
    design = "version,task,level_Soup,level_Pie\n1,1,1,2\n1,2,2,1\n2,1,1,1\n2,2,2,2"
    with pytest.raises(InputError, match=r"labels.csv, row 3, column 'Pie': '#N/A' is not a price"):
        read(design=design, labels=lines_file("Soup,Pie\n4,5\n4.5,#N/A", "labels.csv"))
