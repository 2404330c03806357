"""A design's side of a study: the files that its answers import against, and simulated answers to try it with."""

from itertools import zip_longest
from typing import Any

import numpy as np

from menusim.core.errors import InputError, refusal
from menusim.design.designs import Design, ProfileDesign
from menusim.design.priors import build_prior
from menusim.design.reading import read_design
from menusim.design.spec import DesignSpec, ProfileSpec
from menusim.design.spec_files import spec_data
from menusim.design.writing import design_sheets
from menusim.importing.files import Role
from menusim.importing.mapping import Mapping
from menusim.tables.sheets import Sheet, csv_bytes
from menusim.tables.sources import File, Source, open_source

# In utility, for a prior that does not say how far respondents differ.
USUAL_SPREAD = 0.5
MAX_SIMULATED = 20_000


def pick_one(design: Design) -> ProfileDesign:
    if not isinstance(design, ProfileDesign):
        raise InputError("This needs the design of a pick-one study, and this is that of a menu.")
    return design


def simulated_answers(design: Design, spec: DesignSpec, respondents: int, seed: int = 0) -> Sheet:
    """A row for each respondent, whose utilities spread normally around the prior's mean."""
    design = pick_one(design)
    prior = build_prior(spec.prior if isinstance(spec, ProfileSpec) else None, design.coding)
    coding, questionnaire, generator = design.coding, design.questionnaire, np.random.default_rng(seed)
    spread = USUAL_SPREAD / coding.scales if prior.respondent_sd is None else prior.respondent_sd
    tastes = prior.mean + spread * generator.standard_normal((respondents, coding.size))
    versions = np.arange(respondents) % questionnaire.version_count + 1
    answers = np.zeros((respondents, int(questionnaire.numbers.max())), dtype=object)
    for version in np.unique(versions):
        people, tasks = np.flatnonzero(versions == version), np.flatnonzero(questionnaire.versions == version)
        shown = design.shown[tasks]
        for number, task in enumerate(tasks):
            features = coding.encode_tasks(design.levels[task, shown[number]][None])[0]
            utilities = tastes[people] @ features.T + generator.gumbel(size=(len(people), len(features)))
            names = np.array([*range(1, int(shown[number].sum()) + 1), "none"], dtype=object)
            answers[people, number] = names[utilities.argmax(axis=1)]
    header = ("respondent", "version", *(f"choice{number + 1}" for number in range(answers.shape[1])))
    rows = np.column_stack([np.arange(respondents) + 1, versions, answers]).tolist()
    return Sheet("Simulated answers", header, rows)


def with_design(
    files: dict[Role, Source | None], mapping: Mapping, design: Design, spec: DesignSpec
) -> tuple[dict[Role, Source | None], Mapping]:
    """An import's files and mapping, with all that the design settles."""
    own, settled = import_parts(pick_one(design))
    return files | own, Mapping(**settled | mapping.model_dump(exclude_unset=True))


def with_design_spec(
    files: dict[Role, Source | None], mapping: Mapping, spec: Source
) -> tuple[dict[Role, Source | None], Mapping]:
    """The same, for a design file among the files and the spec that it was made from."""
    if (design := files.get("design")) is None:
        raise refusal("A design's spec needs the design file too.", "design")
    return with_design(files, mapping, *read_design(design, spec_data(spec), open_source(spec).name))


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
    return files, settled | {"none": design.coding.none_option}
