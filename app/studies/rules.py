"""Editing a menu's rules after its import. Admins see which answers the new rules would call broken."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.accounts.access import Admin, VisibleStudy
from app.audit.log import audit
from app.imports.waves import lock_study, mark_fits_out_of_date
from app.simulator.bodies import Label
from app.simulator.subjects import of_kind
from app.studies.rows import StudyRow
from app.studies.store import load_answers, load_menu, selection_of, store_menu
from app.web.dependencies import Body, Db
from app.web.rendering import render
from menusim.core.errors import InputError, Problem
from menusim.core.names import position_of
from menusim.models.menu_limits import limit_notes
from menusim.study.discount_file import MAX_DISCOUNTS, discount_faults
from menusim.study.menu import JOINER, MAX_ITEMS, Discount, Menu, PickLimit
from menusim.study.menu_checks import menu_faults
from menusim.study.overview import BrokenRule
from menusim.study.references import names_in, spellings
from menusim.study.rules import with_parts_beside
from menusim.study.selection import RulePolicy, select
from menusim.study.study import MenuStudy

router = APIRouter(prefix="/studies/{study_id}/menu/rules", tags=["studies"])
pages = APIRouter()

NAMES = "Items or sections, joined by |"
LONGEST_LIST = 20_000


def _names(description: str = NAMES) -> str:
    return Field("", max_length=LONGEST_LIST, pattern=r"^[^\x00]*$", description=description)


class ItemRules(Body):
    item: Label
    requires: str = _names(f"{NAMES}, of which an order with this item holds one")
    excludes: str = _names()
    bundle_of: str = _names("Items, joined by |")
    ours: bool = True


class SectionRules(Body):
    section: Label
    min_picks: int = Field(0, ge=0, le=MAX_ITEMS)
    max_picks: int | None = Field(None, ge=0, le=MAX_ITEMS)


class DiscountRules(Body):
    discount: str = _names("Its name")
    items: str = _names(f"{NAMES}. Empty for all of ours")
    at_least: int = 1
    percent: float = 0.0
    amount: float = 0.0
    off: str = _names(f"{NAMES}. Empty for all of ours")


class Rules(Body):
    items: list[ItemRules] = Field([], max_length=MAX_ITEMS, description="Items that are left out keep their rules")
    sections: list[SectionRules] = Field([], max_length=MAX_ITEMS, description="Those left out keep their limits")
    discounts: list[DiscountRules] | None = Field(None, max_length=MAX_DISCOUNTS, description="In place of the menu's")
    rule_breaks: RulePolicy | None = Field(None, description="Required if any answer then breaks a rule")


class RuleCheck(BaseModel):
    broken_rules: list[BrokenRule]
    tasks_breaking_rules: int
    respondents_breaking_rules: int


@pages.get("/studies/{study_id}/rules")
def rules_page(request: Request, session: Db, _: Admin, study: VisibleStudy) -> Response:
    menu, selection = load_menu(session, of_kind(study, "menu").id), selection_of(study)
    return render(
        request, "studies/menu/rules.html", study=study, menu=menu, selection=selection, blank_discount=Discount("")
    )


@router.post("/check")
def check_rules(session: Db, _: Admin, study: VisibleStudy, rules: Rules) -> RuleCheck:
    """Which answers would break these rules. Nothing changes."""
    return _check(_under(session, study, rules))


@router.put("")
def change_rules(session: Db, _: Admin, study: VisibleStudy, rules: Rules) -> Menu:
    """Earlier fits keep the rules of their day, and are marked as out of date."""
    row = lock_study(session, study.id)
    answers, selection = _under(session, row, rules), selection_of(row)
    selection = selection.model_copy(update={"rule_breaks": rules.rule_breaks or selection.rule_breaks})
    select(answers, selection)
    row.selection, row.overview = selection.model_dump(), row.overview | _check(answers).model_dump()
    if answers.menu != load_menu(session, row.id):
        store_menu(session, row, answers.menu)
        mark_fits_out_of_date(session, row)
        audit(session, "study.rules_changed", row)
    return answers.menu


def _check(study: MenuStudy) -> RuleCheck:
    return RuleCheck.model_validate(study.overview(), from_attributes=True)


def _under(session: Session, row: StudyRow, rules: Rules) -> MenuStudy:
    study = load_answers(session, of_kind(row, "menu").id)
    assert isinstance(study, MenuStudy)
    return replace(study, menu=with_parts_beside(_edited(study.menu, rules), study.tasks.ordered))


def _edited(menu: Menu, rules: Rules) -> Menu:
    known, items = spellings(menu.names, menu.sections), list(menu.items)
    limits, places = {limit.section: limit for limit in menu.limits}, dict[int | str, str]()
    for index, given in enumerate(rules.items):
        at = position_of(given.item, menu.names, "on the menu", f"items.{index}.item")
        requires, excludes, parts = (
            names_in(each, known) for each in (given.requires, given.excludes, given.bundle_of)
        )
        items[at] = replace(
            items[at],
            requires=JOINER.join(requires) or None,
            excludes=excludes,
            bundle_of=parts,
            ours=given.ours,
            beside=(),
        )
        places[at] = f"items.{index}"
    for index, limit in enumerate(rules.sections):
        name = menu.sections[position_of(limit.section, menu.sections, "a section", f"sections.{index}.section")]
        limits[name], places[name] = PickLimit(name, limit.min_picks, limit.max_picks), f"sections.{index}"
    kept = (limits[name] for name in menu.sections if name in limits)
    menu = replace(
        menu, items=tuple(items), limits=tuple(each for each in kept if each.minimum or each.maximum is not None)
    )
    if rules.discounts is not None:
        discounts = (
            Discount(
                each.discount.strip(),
                names_in(each.items, known),
                each.at_least,
                each.percent,
                each.amount,
                names_in(each.off, known),
            )
            for each in rules.discounts
        )
        menu = replace(menu, discounts=tuple(discounts))
    problems = []
    for fault in menu_faults(menu):
        place = places.get(items[fault.item].section if fault.column.endswith("_picks") else fault.item)
        problems.append(Problem(fault.message, field=place and f"{place}.{fault.column}"))
    problems += [
        Problem(each.message, field=f"discounts.{each.item}.{each.column}")
        for each in discount_faults(menu, menu.discounts)
    ]
    if problems := problems or [*map(Problem, limit_notes(menu))]:
        raise InputError(problems)
    return menu
