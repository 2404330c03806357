"""Settles a pick-one study's attributes: from its own columns, or as those of an earlier study."""

from collections.abc import Sequence
from dataclasses import dataclass

from menusim.core.arrays import Bools, Ints
from menusim.core.errors import InputError
from menusim.core.names import header_key, name_key, quoted
from menusim.core.wording import listed
from menusim.importing.columns import Column
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame
from menusim.importing.interview_columns import free_name
from menusim.importing.interviews import Interviews
from menusim.importing.labels import with_levels
from menusim.importing.pick_one.attribute_columns import (
    attribute_in,
    attributes_among,
    fixed_by_name,
    is_none_name,
    none_options,
)
from menusim.importing.pick_one.concepts import Concepts
from menusim.importing.spellings import check_rare_levels, in_one_spelling
from menusim.study.pick_one.study import MAX_ATTRIBUTES, Attribute

# Reserved names that an attribute may have, since it differs within tasks.
ALSO_ATTRIBUTES = frozenset({"weight", "seconds", "price", "item"})
CONSTANTS_NAME = "alternative"


@dataclass(frozen=True, eq=False)
class AttributeColumns:
    columns: dict[Attribute, Column]
    is_none: Bools  # [row]


@dataclass(frozen=True)
class Fitted:
    """What the tasks to predict must be like."""

    attributes: Sequence[Attribute]
    none_option: bool


def own_attributes(frame: Frame, findings: Findings, concepts: Concepts, interviews: Interviews) -> AttributeColumns:
    task = interviews.task_of_row
    candidates, names = _without_none_columns(_candidates(frame, findings, concepts), concepts.names, findings)
    candidates, orders = with_levels(frame, findings, candidates)
    columns = {
        name: in_one_spelling(candidates[name], findings, orders.get(name, ()))
        for name in attributes_among(candidates, names, task, interviews.respondent_of_row)
    }
    if len(columns) > MAX_ATTRIBUTES:
        raise InputError(frame.table.header_problem(f"There are more than {MAX_ATTRIBUTES} attributes. Remove some."))
    if unused := [name for name in concepts.attributes if name in candidates and name not in columns]:
        findings.notes.append(f"Left out, because it never differs within a task: {listed([*map(quoted, unused)])}.")
        for name in unused:
            findings.leave_out(candidates[name].sources, "never differs within a task")
    is_none = _none_options(names, columns, task, True, findings)
    if frame.mapping.constants:
        columns = _constants(frame, findings, names.emptied(is_none), columns) | columns
    if not columns or is_none.all():
        message = "No column differs between the concepts of a task. Add a column for each attribute."
        raise InputError(frame.table.header_problem(message))
    attributes: dict[Attribute, Column] = {}
    for name, column in columns.items():
        is_free = header_key(name) in ALSO_ATTRIBUTES and getattr(interviews.columns, header_key(name), None) is None
        free = name if is_free else free_name(name, (each.name for each in attributes), "attribute")
        attribute = attribute_in(free, column, is_none, orders.get(name))
        attributes[attribute] = findings.use(column)
        if not attribute.numeric:
            check_rare_levels(column.emptied(is_none), findings, orders.get(name, ()))
    return AttributeColumns(attributes, is_none)


def fitted_attributes(
    frame: Frame, findings: Findings, concepts: Concepts, interviews: Interviews, fitted: Fitted
) -> AttributeColumns:
    candidates = _unused_columns(frame, findings, concepts) if frame.mapping.rows == "option" else {}
    candidates, names = _without_none_columns(candidates | concepts.attributes, concepts.names, findings)
    by_key = {header_key(name): column for name, column in with_levels(frame, findings, candidates)[0].items()}
    named = {name_key(name) for name in names.distinct() if not is_none_name(name)}
    columns, problems = {}, []
    for attribute in fitted.attributes:
        key = header_key(attribute.name.removesuffix(" (attribute)"))
        if key in by_key:
            columns[attribute] = in_one_spelling(findings.use(by_key[key]), findings, attribute.levels)
        elif not any(map(str.isdecimal, named)) and named & set(map(name_key, attribute.levels)):
            columns[attribute] = names = in_one_spelling(names, findings, attribute.levels)
        else:
            problems.append((frame.tables.design or frame.table).missing(attribute.name))
    if problems:
        raise InputError(problems)
    own = {attribute.name: column for attribute, column in columns.items() if column is not names}
    is_none = _none_options(names, own, interviews.task_of_row, fitted.none_option, findings)
    if not fitted.none_option:
        findings.report(
            names, is_none, lambda *_: "This is a none option, and the fitted study had none. Remove the row."
        )
    return AttributeColumns(columns, is_none)


def _candidates(frame: Frame, findings: Findings, concepts: Concepts) -> dict[str, Column]:
    mapping = frame.mapping
    if mapping.attributes is not None or mapping.rows != "option":
        return concepts.attributes
    described = set(map(name_key, mapping.variables or ()))
    unused = _unused_columns(frame, findings, concepts)
    return {name: column for name, column in unused.items() if name_key(name) not in described}


def _unused_columns(frame: Frame, findings: Findings, concepts: Concepts) -> dict[str, Column]:
    table = frame.table
    names = [name for at, name in enumerate(table.header) if name and not findings.has_fate((table, at))]
    return {name: frame.read(table, name, "attributes").take(concepts.rows) for name in names}


def _without_none_columns(
    columns: dict[str, Column], names: Column, findings: Findings
) -> tuple[dict[str, Column], Column]:
    """A 0/1 column named like the none option renames the concepts that it marks."""
    for name in filter(is_none_name, columns):
        with findings.cells([findings.use(columns[name])]) as cells:
            marked = cells.flags([0])[:, 0] == 1
        names = names.with_text("none", marked)
    return {name: column for name, column in columns.items() if not is_none_name(name)}, names


def _none_options(
    names: Column, columns: dict[str, Column], task: Ints, zeros_count: bool, findings: Findings
) -> Bools:
    is_none = none_options(names, columns.values(), task, zeros_count)
    if unnamed := [quoted(name) for name in names.emptied(~is_none).distinct() if not is_none_name(name)]:
        findings.notes.append(
            f"Concept {listed(unnamed, 3)} has no attributes, or only zeros, and is read as the none option."
        )
    return is_none


def _constants(frame: Frame, findings: Findings, names: Column, columns: dict[str, Column]) -> dict[str, Column]:
    """An attribute whose levels are the concepts' names, unless another one already goes with them."""
    if fixed := fixed_by_name(names, columns):
        findings.notes.append(f"The concepts get no constants, as {quoted(fixed)} already goes with their names.")
        return {}
    option = frame.mapping.option or CONSTANTS_NAME
    name = option if free_name(option, columns, "") == option else free_name(CONSTANTS_NAME, columns, "constant")
    findings.notes.append(
        f"Each of {listed([*map(quoted, names.distinct())])} gets a constant, as a level of {quoted(name)}."
    )
    return {name: names}
