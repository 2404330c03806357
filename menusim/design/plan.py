"""A profile spec with its names resolved into positions and arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import InputError, Problem, refusal
from menusim.core.names import header_key, name_key, quoted
from menusim.core.numbers import parse_number
from menusim.design.designs import HIDDEN_MARK
from menusim.design.parameters import coding_of, effects_coded
from menusim.design.priors import Prior, build_prior
from menusim.design.rules import Allowed, Prohibition, allowed_profiles, preference_ranks
from menusim.design.spec import MAX_PARAMETERS, AttributeSpec, ProfileSpec
from menusim.study.attributes import Coded, Coding

# The columns that a design file has before its attributes, in each layout.
RESERVED_NAMES = ("version", "task", "concept", "holdout_task", "question_set", "question", "choice")


@dataclass(frozen=True, eq=False)
class Plan:
    spec: ProfileSpec
    coding: Coding
    prior: Prior
    prohibitions: list[Prohibition]
    fixed_tasks: Ints  # [task, concept, attribute]

    @cached_property
    def allowed(self) -> Allowed:
        return allowed_profiles(self.coding.level_counts, self.prohibitions)

    @cached_property
    def ranks(self) -> Floats:
        return preference_ranks(self.coding, self.prior.mean)

    @property
    def task_count(self) -> int:
        return self.spec.tasks * self.spec.versions

    @property
    def rows(self) -> int:
        """The independent comparisons in a task."""
        return self.spec.concepts - 1 + self.spec.none_option

    @property
    def constant_levels_matter(self) -> bool:
        """If not, tasks that differ only in the level of a constant attribute ask the same question."""
        return not self.spec.constant_attributes or self.spec.none_option or bool(self.spec.interactions)


def refuse_repeats(names: Iterable[str], message: str, field: str) -> None:
    seen = set()
    for name in names:
        if name_key(name) in seen:
            raise InputError(Problem(message.format(quoted(name)), field=field))
        seen.add(name_key(name))


def make_plan(spec: ProfileSpec) -> Plan:
    coding = build_coding(spec)
    prohibitions = []
    for named in spec.prohibitions:
        if not named:
            raise refusal("A prohibition is empty. Name the levels that must not appear together.", "prohibitions")
        prohibition: Prohibition = {}
        for name, levels in named.items():
            index = coding.attribute(name, "prohibitions")
            prohibition[index] = [coding.attributes[index].level(level, "prohibitions") for level in levels]
        prohibitions.append(prohibition)
    return Plan(spec, coding, build_prior(spec.prior, coding), prohibitions, _fixed_tasks(spec, coding))


def build_coding(spec: ProfileSpec) -> Coding:
    refuse_repeats((each.name for each in spec.attributes), "Two attributes are named {}. Rename one.", "attributes")
    attributes = tuple(_attribute(each, index) for index, each in enumerate(spec.attributes))
    mains, pairs = coding_of(attributes, (), False), {}
    for names in spec.interactions:
        first, second = (mains.attribute(name, "interactions") for name in names)
        if first == second:
            raise refusal(f"{quoted(names[0])} cannot interact with itself. Name two attributes.", "interactions")
        pairs[frozenset((first, second))] = (first, second)
    coding = coding_of(attributes, pairs.values(), spec.none_option)
    if coding.size > MAX_PARAMETERS:
        message = f"The model has {coding.size:,} parameters, and the limit is {MAX_PARAMETERS}."
        raise refusal(f"{message} Drop levels or interactions, or make attributes numeric.", "attributes")
    return coding


def _attribute(spec: AttributeSpec, index: int) -> Coded:
    field = f"attributes.{index}"
    name, of_levels = quoted(spec.name).replace("{", "{{").replace("}", "}}"), f"{field}.levels"
    if header_key(spec.name) in map(header_key, RESERVED_NAMES):
        raise refusal(f"{quoted(spec.name)} names a column of the design file. Rename the attribute.", f"{field}.name")
    refuse_repeats(spec.levels, f"{name} lists the level {{}} twice. Remove one.", of_levels)
    if HIDDEN_MARK in spec.levels:
        message = f"In a design file, {HIDDEN_MARK} marks an attribute that is left out. Use ★ in {quoted(spec.name)}."
        raise refusal(message, of_levels)
    if not spec.numeric:
        return effects_coded(spec.name, index, spec.levels)
    try:
        values = tuple(parse_number(level) for level in spec.levels)
    except InputError as error:
        raise refusal(f"{quoted(spec.name)} is numeric, but {error}", of_levels) from error
    if len(set(values)) < len(values) or not 1e-9 <= max(values) - min(values) <= 1e12:
        raise refusal(f"The levels of {quoted(spec.name)} must be different numbers of ordinary size.", of_levels)
    return effects_coded(spec.name, index, spec.levels, values)


def _fixed_tasks(spec: ProfileSpec, coding: Coding) -> Ints:
    field = "fixed_tasks"
    levels = np.zeros((len(spec.fixed_tasks), spec.concepts, len(coding.attributes)), dtype=np.intp)
    for task, profiles in enumerate(spec.fixed_tasks):
        if len(profiles) != spec.concepts:
            raise refusal(f"Fixed task {task + 1} needs {spec.concepts} profiles, not {len(profiles)}.", field)
        for concept, profile in enumerate(profiles):
            given = {coding.attribute(name, field): level for name, level in profile.items()}
            for index, attribute in enumerate(coding.attributes):
                if index not in given:
                    place = f"Profile {concept + 1} of fixed task {task + 1}"
                    raise refusal(f"{place} has no level for {quoted(attribute.name)}. Add one.", field)
                levels[task, concept, index] = attribute.level(given[index], field)
    return levels
