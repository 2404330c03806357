"""Which prices from other parts of the menu enter an option's utility."""

import numpy as np
from scipy.stats import false_discovery_control

from menusim.core.arrays import Bools, Floats
from menusim.core.errors import refusal
from menusim.core.names import quoted
from menusim.core.wording import counted
from menusim.inference.logit.blocks import Parameter
from menusim.models.menu_logit.groups import find_items
from menusim.models.menu_logit.layout import LogitLayout, Option, PriceColumn
from menusim.models.menu_logit.own_prices import price_scale
from menusim.models.menu_logit.parts import option_name
from menusim.models.spec import Spec
from menusim.study.price_tests import price_tests
from menusim.study.study import MenuStudy

MOST_CROSS_EFFECTS = 20_000


def add_cross_prices(
    layout: LogitLayout, study: MenuStudy, spec: Spec, levels: list[Floats], modelled: set[int]
) -> list[str]:
    """An option gets its own effect of each price that affects one of its items. Returns notes."""
    menu, notes = study.menu, list[str]()
    varies = np.array([len(own) > 1 for own in levels])
    allowed = np.outer(np.isin(np.arange(len(menu)), list(modelled)), varies)
    for part in layout.parts:
        allowed[np.ix_(part.items, part.items)] = False
    is_listed = spec.cross_effects == "list"
    affects = _listed(study, spec, allowed, varies) if is_listed else _screened(layout, study, spec, allowed, notes)
    wanted = sum(affects[list(option.items)].any(axis=0).sum() for part in layout.parts for option in part.options)
    if wanted > MOST_CROSS_EFFECTS:
        raise refusal(
            f"This gives {wanted:,} cross effects, and the limit is {MOST_CROSS_EFFECTS:,}. Use a stricter screen.",
            "cross_effects",
        )
    changes = np.nan_to_num(study.tasks.prices - menu.base_prices)
    covariance = np.cov(changes, rowvar=False).reshape(len(menu), len(menu))
    scales = {item: price_scale([levels[item]]) for item in np.flatnonzero(affects.any(axis=0)).tolist()}
    columns = {item: layout.add_column(PriceColumn(item, scale)) for item, scale in scales.items()}

    def with_cross_terms(option: Option) -> Option:
        name, terms = option_name(menu, option.items), list(option.terms)
        others = np.flatnonzero(affects[list(option.items)].any(axis=0)).tolist()
        separate = _adds_variation(covariance, [*option.items, *others])[len(option.items) :]
        for other, is_separate in zip(others, separate, strict=True):
            if is_separate:
                same_section = menu.section_index[other] in menu.section_index[list(option.items)]
                sign = {"free": 0, "positive": 1, "negative": -1, "by-section": int(same_section)}
                label = f"{name}: price of {menu.names[other]}"
                parameter = Parameter(label, 1 / scales[other], sign[spec.cross_price_sign])
                terms.append((layout.add_parameter(parameter), columns[other]))
            elif is_listed:
                raise refusal(
                    f"The price of {quoted(menu.names[other])} always moves with other prices that affect "
                    f"{quoted(name)}, so their effects cannot be told apart. Remove that pair.",
                    "cross_pairs",
                )
        return option._replace(terms=tuple(terms))

    layout.parts = [part._replace(options=tuple(map(with_cross_terms, part.options))) for part in layout.parts]
    return notes


def _listed(study: MenuStudy, spec: Spec, allowed: Bools, varies: Bools) -> Bools:
    if not spec.cross_pairs:
        raise refusal("List at least one cross effect, as 'A|B' for the effect on A of B's price.", "cross_pairs")
    affects = np.zeros_like(allowed)
    for item, other in find_items(study.menu, spec.cross_pairs, "cross_pairs"):
        name, other_name = quoted(study.menu.names[item]), quoted(study.menu.names[other])
        if not allowed[item, other]:
            reason = (
                "that price never varies"
                if not varies[other]
                else "that is its own price"
                if item == other
                else f"they share a module, or no combination holds {name}"
            )
            message = f"{name} cannot have a cross effect from {other_name}: {reason}. Remove that pair."
            raise refusal(message, "cross_pairs")
        affects[item, other] = True
    return affects


def _screened(layout: LogitLayout, study: MenuStudy, spec: Spec, allowed: Bools, notes: list[str]) -> Bools:
    tasks = study.tasks
    possible = study.menu.on_offer(tasks.prices)
    for part in layout.parts:
        possible[:, part.items] &= part.asked(tasks.chosen)[:, None]
    p_values = price_tests(tasks.prices, tasks.chosen, possible).p_value[allowed]
    affects = np.zeros_like(allowed)
    if spec.cross_effects == "fdr":
        affects[allowed] = false_discovery_control(p_values) <= spec.cross_level
        risk = f"at a false discovery rate of {100 * spec.cross_level:g}%."
    else:
        affects[allowed] = p_values <= spec.cross_level
        risk = (
            f"at the {100 * spec.cross_level:g}% level. About {spec.cross_level * len(p_values):,.0f} pass by chance."
        )
    notes.append(f"{affects.sum():,} of {counted(len(p_values), 'cross effect')} passed the chi-square test {risk}")
    return affects


def _adds_variation(covariance: Floats, items: list[int]) -> list[bool]:
    """Whether each item's price varies in a way that the prices before it do not."""
    rest, result = covariance[np.ix_(items, items)], []
    for index, item in enumerate(items):
        result.append(bool(rest[index, index] > 1e-9 * covariance[item, item]))
        if result[-1]:
            rest -= np.outer(rest[index], rest[index] / rest[index, index])
    return result
