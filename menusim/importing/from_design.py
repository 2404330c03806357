"""A design's side of a study: the files that its answers import against, and what it settles of their mapping."""

from itertools import zip_longest

from menusim.core.errors import InputError, refusal
from menusim.design.designs import Design, ProfileDesign
from menusim.design.reading import read_design
from menusim.design.writing import design_sheets
from menusim.importing.files import Role
from menusim.importing.mapping import Mapping
from menusim.importing.origins import decisions_in
from menusim.tables.sheets import Sheet, csv_bytes
from menusim.tables.sources import File, Source

Sources = dict[Role, Source | None]


def with_design(files: Sources, mapping: Mapping, design: Design) -> tuple[Sources, Mapping]:
    """An import's files and mapping, with all that the design settles. What a person decided in the mapping stays."""
    if not isinstance(design, ProfileDesign):
        raise InputError("This needs the design of a pick-one study, and this is that of a menu.")
    attributes, questionnaire, spec = design.coding.attributes, design.questionnaire, design.spec
    levels = [() if each.amounts else each.levels for each in attributes]
    labels = Sheet("Levels", [each.name for each in attributes], zip_longest(*levels))
    own: Sources = {
        "design": File("design.csv", csv_bytes(design_sheets(design)[0])),
        "labels": File("levels.csv", csv_bytes(labels)) if any(levels) else None,
    }
    held_out = set(questionnaire.numbers[questionnaire.holdout]) - set(questionnaire.numbers[~questionnaire.holdout])
    settled = {
        "kind": "pick-one",
        "level_codes": False,
        "holdout_tasks": tuple(map(str, sorted(held_out))),
        "none": spec.none_option,
        "design_rules": design.rules,
    }
    return files | own, Mapping(**settled | decisions_in(mapping).model_dump(exclude_unset=True))


def with_design_spec(files: Sources, mapping: Mapping, spec: Source) -> tuple[Sources, Mapping]:
    """The same, for a design file among the files and the spec that it was made from."""
    if (design := files.get("design")) is None:
        raise refusal("A design's spec needs the design file too.", "design")
    return with_design(files, mapping, read_design(design, spec))
