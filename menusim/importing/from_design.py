"""A design's side of a study: the files that its answers import against."""

from itertools import zip_longest
from typing import Any

from menusim.core.errors import InputError, refusal
from menusim.design.designs import Design, ProfileDesign
from menusim.design.reading import read_design
from menusim.design.writing import design_sheets
from menusim.importing.files import Role
from menusim.importing.mapping import Mapping
from menusim.importing.origins import decisions_in
from menusim.study.attributes import DesignRules
from menusim.tables.sheets import Sheet, csv_bytes
from menusim.tables.sources import File, Source


def pick_one(design: Design) -> ProfileDesign:
    if not isinstance(design, ProfileDesign):
        raise InputError("This needs the design of a pick-one study, and this is that of a menu.")
    return design


def with_design(
    files: dict[Role, Source | None], mapping: Mapping, design: Design, spec: object = None
) -> tuple[dict[Role, Source | None], Mapping]:
    """An import's files and mapping, with all that the design settles."""
    own, settled = import_parts(pick_one(design))
    return files | own, Mapping(**settled | decisions_in(mapping).model_dump(exclude_unset=True))


def with_design_spec(
    files: dict[Role, Source | None], mapping: Mapping, spec: Source
) -> tuple[dict[Role, Source | None], Mapping]:
    """The same, for a design file among the files and the spec that it was made from."""
    if (design := files.get("design")) is None:
        raise refusal("A design's spec needs the design file too.", "design")
    return with_design(files, mapping, read_design(design, spec))


def import_parts(design: ProfileDesign) -> tuple[dict[Role, Source | None], dict[str, Any]]:
    """The files that stand for the design in an import, and the fields of the mapping that it settles."""
    attributes, questionnaire = design.coding.attributes, design.questionnaire
    levels = [() if each.amounts else each.levels for each in attributes]
    labels = Sheet("Levels", [each.name for each in attributes], zip_longest(*levels))
    files: dict[Role, Source | None] = {
        "design": File("design.csv", csv_bytes(design_sheets(design)[0])),
        "labels": File("levels.csv", csv_bytes(labels)) if any(levels) else None,
    }
    held_out = set(questionnaire.numbers[questionnaire.holdout]) - set(questionnaire.numbers[~questionnaire.holdout])
    settled = {"kind": "pick-one", "level_codes": False, "holdout_tasks": tuple(map(str, sorted(held_out)))}
    rules = DesignRules(prohibitions=design.spec.prohibitions, interactions=design.spec.interactions)
    return files, settled | {"none": design.coding.none_option, "design_rules": rules}
