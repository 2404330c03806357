"""The steps from a frame to a study, for each kind."""

from dataclasses import dataclass, replace

import numpy as np

from menusim.core.arrays import Ints
from menusim.core.errors import InputError
from menusim.core.names import name_key, quoted
from menusim.core.wording import listed
from menusim.importing.columns import Column
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame
from menusim.importing.interview_columns import InterviewColumns, decimal_mark_of, interview_columns, variable_columns
from menusim.importing.interviews import interviews_in, respondents_of
from menusim.importing.kept_rows import kept_rows
from menusim.importing.mapping import mapping_error
from menusim.importing.menu.columns import menu_columns
from menusim.importing.menu.features import feature_columns, with_features
from menusim.importing.menu.items import ItemNames
from menusim.importing.menu.proposed_menu import proposed_menu
from menusim.importing.menu.tasks import menu_tasks, prices_of
from menusim.importing.pick_one.attribute_columns import share_differing
from menusim.importing.pick_one.attributes import Fitted, fitted_attributes, own_attributes
from menusim.importing.pick_one.choices import chosen_concepts
from menusim.importing.pick_one.concepts import concepts_of
from menusim.importing.pick_one.tasks import pick_one_tasks
from menusim.importing.vocabulary import VERSION, VERSION_WORD
from menusim.study.discount_file import discounts_from
from menusim.study.menu import Menu
from menusim.study.pick_one.study import PickOneStudy
from menusim.study.rules import with_parts_beside, without_idle_rivals
from menusim.study.study import MenuStudy, MenuTasks

# A weight that differs within more of the tasks than this is the product's, not the respondent's.
MOST_TASKS_WITH_SLIPS = 0.2


@dataclass(frozen=True, eq=False)
class Reading:
    study: MenuStudy | PickOneStudy
    rows: Ints  # each task's first row in the responses file


def read_menu_study(frame: Frame, findings: Findings, items: ItemNames, answers: bool = True) -> Reading:
    """Without a menu, one is proposed. Without `answers`, the choices need not be there and nothing is chosen."""
    mapping = frame.mapping
    has_answers = mapping.chosen is not None or bool(mapping.picks)
    _refuse_unmapped(
        frame, "price", mapping.price is not None or bool(mapping.fixed_prices), has_answers or not answers
    )
    columns = menu_columns(frame, findings, items, answers)
    features = feature_columns(frame, findings, items, columns.offers)
    rows = np.flatnonzero(kept_rows(frame, findings, {"unanswered": ~columns.answered}))
    offers = [offer.take(rows) for offer in columns.offers]
    interviews = interviews_in(interview_columns(frame, findings, rows), findings)
    mark = decimal_mark_of(frame, [*(each.price for each in offers), *_amounts(interviews.columns)])
    prices = prices_of(offers, findings, mark)
    menu = items.menu or proposed_menu(frame, findings, rows, offers, prices)
    respondents = respondents_of(interviews, findings, variable_columns(frame, findings, rows), mark)
    menu, tasks, places = menu_tasks(interviews, offers, prices, menu, findings, mapping, mark)
    features = {name: [column.take(rows) for column in each] for name, each in features.items()}
    menu, tasks = with_features(
        menu, tasks, features, places, findings, mark, is_fitted=not answers, is_wave=items.is_wave
    )
    if frame.tables.discounts is not None:
        menu = replace(menu, discounts=discounts_from(frame.tables.discounts, menu, mark))
    menu = _as_ordered(menu, tasks, findings) if answers else menu
    return Reading(MenuStudy(menu, respondents, tasks), interviews.row_numbers)


def _as_ordered(given: Menu, tasks: MenuTasks, findings: Findings) -> Menu:
    """Settles by the answers what a menu file leaves open."""
    menu = without_idle_rivals(with_parts_beside(given, tasks.ordered), tasks.ordered)
    if bundles := [quoted(item.name) for item in menu.items if item.beside]:
        findings.notes.append(
            f"Some orders hold {listed(bundles)} and one of its parts, so such orders are allowed. "
            "To count them as errors, name the parts in the bundle's 'excludes'."
        )
    if narrowed := [
        quoted(new.name) for new, old in zip(menu.items, given.items, strict=True) if new.requires != old.requires
    ]:
        findings.notes.append(
            f"Nobody ordered {listed(narrowed)} with only a rival's item, so each is taken to require one of ours. "
            "If a rival's will do, name it in 'requires'."
        )
    return menu


def read_pick_one_study(frame: Frame, findings: Findings, fitted: Fitted | None = None) -> Reading:
    """With `fitted`, the choices need not be there and nothing is chosen."""
    mapping = frame.mapping
    is_shown = bool(mapping.attributes or mapping.attribute_level or frame.tables.design or mapping.rows == "option")
    _refuse_unmapped(frame, "attributes", is_shown, bool(mapping.choice or mapping.chosen or fitted))
    frame = _with_product_weights(frame, findings, fitted)
    answers = chosen_concepts(frame, findings, concepts_of(frame, findings), answers=fitted is None)
    concepts = answers.concepts
    interviews = interviews_in(interview_columns(frame, findings, concepts.rows), findings)
    if fitted is None:
        attributes = own_attributes(frame, findings, concepts, interviews)
    else:
        attributes = fitted_attributes(frame, findings, concepts, interviews, fitted)
    numbers = [column for attribute, column in attributes.columns.items() if attribute.numeric]
    mark = decimal_mark_of(frame, [*numbers, *_amounts(interviews.columns)])
    variables = variable_columns(frame, findings, concepts.rows, [each.name for each in attributes.columns])
    respondents = respondents_of(interviews, findings, variables, mark)
    tasks = pick_one_tasks(interviews, answers, attributes, findings, mark)
    study = PickOneStudy(
        tuple(attributes.columns), tuple(concepts.names.labels[1]), respondents, tasks, mapping.design_rules
    )
    return Reading(study, interviews.row_numbers)


def _amounts(columns: InterviewColumns) -> list[Column | None]:
    return [columns.weight, columns.seconds]


def _with_product_weights(frame: Frame, findings: Findings, fitted: Fitted | None) -> Frame:
    """Where a row is a concept, a column `weight` or `seconds` may be an attribute."""
    mapping, expected = frame.mapping, [name_key(each.name) for each in (fitted.attributes if fitted else ())]
    if mapping.rows != "option" or (mapping.attributes is not None and not fitted):
        return frame
    claimed = [
        field
        for field in ("weight", "seconds")
        if isinstance(name := getattr(mapping, field), str) and frame.found(name, field).all()
        if name_key(name) in expected
        or share_differing(frame.column(name, field), frame.task_of_row) > MOST_TASKS_WITH_SLIPS
    ]
    findings.notes += [
        f"{quoted(getattr(mapping, each))} differs between concepts, so it is an attribute." for each in claimed
    ]
    return Frame(frame.tables, mapping.without(claimed), frame.secret) if claimed else frame


def _refuse_unmapped(frame: Frame, shown_field: str, is_shown: bool, is_answered: bool) -> None:
    """Names the first thing that the files or the mapping lack, as the others follow from it."""
    mapping, table, design = frame.mapping, frame.table, frame.tables.design
    if not is_shown and design is not None:
        message = "No columns hold the prices. Name them 'price_<item>', or give them in the mapping's 'price'."
        raise InputError(design.header_problem(message))
    version = next((name for name in table.header if VERSION_WORD.search(name) or name_key(name) in VERSION), None)
    if design is None and version and not (is_shown and (is_answered or mapping.kind == "menu")):
        message = "This column refers to a design, which says what each task showed. Add the design file."
        raise InputError(replace(table.header_problem(message, table.header.index(version)), field="design"))
    if not (is_shown and is_answered):
        table.require(*filter(None, table.header))  # A name that two columns have stops the proposal.
    if not is_shown:
        what = "prices" if mapping.kind == "menu" else "prices or attributes"
        raise mapping_error(
            f"No columns hold the {what} that tasks showed. Add the design file, or map them.", shown_field
        )
    if not is_answered and mapping.kind == "menu":
        message = "No columns were found that say what was chosen. Check that the menu has the survey's items"
        raise mapping_error(f"{message}, and name the columns 'chosen_<item>' or map them.", "chosen")
    if not is_answered:
        message = "No columns were found that say which concept was chosen. There must be one for each task"
        raise mapping_error(f"{message}: add any that is missing, or map them.", "choice")
    if mapping.rows == "respondent" and not mapping.tasks:
        raise mapping_error("A row holds a whole interview, so list what {task} stands for in its columns.", "tasks")
