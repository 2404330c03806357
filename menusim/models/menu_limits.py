"""Checks a menu against the default model's limits when it is first seen, and not only when a fit starts."""

from dataclasses import replace

from menusim.core.errors import InputError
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
