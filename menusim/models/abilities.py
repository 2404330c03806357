"""What a menu may ask of a model beyond prices, and the refusal of a model that cannot give it."""

from collections.abc import Callable

from menusim.core.errors import refusal
from menusim.study.menu import Menu

NEEDS: dict[str, Callable[[Menu], object]] = {
    "quantities": lambda menu: menu.has_quantities,
    "rivals": lambda menu: menu.has_rivals,
    "a requirement of any of several items": lambda menu: any(len(options) > 1 for options in menu.required),
    "items that exclude one another": lambda menu: any(item.excludes for item in menu.items),
    "a bundle beside its part": lambda menu: any(item.beside for item in menu.items),
    "discounts": lambda menu: menu.discounts,
    "features": lambda menu: menu.features,
}
LACKING = {"basket": (), "thesis": ("quantities", "discounts")}


def refuse_needs(menu: Menu, model: str) -> None:
    is_basket = model == "basket"
    if needed := [name for name in LACKING["basket" if is_basket else "thesis"] if NEEDS[name](menu)]:
        remedy = "Take that out of the menu." if is_basket else "Choose the model 'basket'."
        raise refusal(f"The model '{model}' cannot hold {', or '.join(needed)}. {remedy}", "model")
