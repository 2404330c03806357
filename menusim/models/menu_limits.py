"""Checks a menu against the default model's limits when it is first seen, and not only when a fit starts."""

from dataclasses import replace

from menusim.core.errors import InputError
from menusim.design.menus.plan import make_menu_plan
from menusim.design.spec import DesignSpec, MenuSpec
from menusim.importing.reading import Export
from menusim.study.menu import Menu
from menusim.study.study import MenuStudy


def limit_notes(menu: Menu) -> list[str]:
    if not (menu.discounts or menu.has_cross_rules):
        return []
    # Imported here, because loading Numba takes longer than reading most studies does.
    from menusim.models.basket.family import check_menu

    try:
        check_menu(menu)
    except InputError as error:
        return [f"The basket model cannot fit this menu. {error}"]
    return []


def with_limit_notes(export: Export) -> Export:
    study = export.study
    return replace(export, notes=(*limit_notes(study.menu), *export.notes)) if isinstance(study, MenuStudy) else export


def within_limits(spec: DesignSpec) -> DesignSpec:
    """Refuses to design a survey whose answers could not be fitted."""
    if isinstance(spec, MenuSpec) and (notes := limit_notes(make_menu_plan(spec).menu)):
        raise InputError(notes[0])
    return spec
