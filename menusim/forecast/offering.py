"""The simulator for a question whose prices may hold new bundles."""

from collections.abc import Iterable

import numpy as np

from menusim.core.errors import refusal
from menusim.core.names import name_key, quoted
from menusim.forecast.new_bundles import NewBundle, named_parts, new_bundles
from menusim.forecast.prices import Prices
from menusim.forecast.simulator import Simulator, as_simulator
from menusim.models.fit import Fit

MAX_NEW_BUNDLES = 10
NEEDS_BASKETS = "Only the basket model can infer a bundle that was not surveyed. Fit the study with it."


def offering(subject: Fit | Simulator, **price_lists: Prices | None) -> Simulator:
    """Its menu ends with the new bundles of the price lists, which are named by their fields in a request."""
    simulator = as_simulator(subject)
    fit = simulator.fit
    parts = {} if fit.inferred else parts_by_name(fit, new_bundles(price_lists))
    if not parts:
        return simulator
    # Imported late, since other models do without the basket model's kernels.
    from menusim.models.bundles.fit import with_bundles

    costs = simulator.scenario().costs
    costs = np.append(costs, [costs[list(each)].sum() for each in parts.values()])
    return simulator.extended(tuple(parts.items()), lambda: with_bundles(fit, parts), costs)


def assumptions(fit: Fit) -> tuple[str, ...]:
    """What the forecast of each new bundle rests on."""
    return fit.warnings[len(fit.warnings) - len(fit.inferred) :]


def parts_by_name(fit: Fit, bundles: Iterable[tuple[str, str, NewBundle]]) -> dict[str, tuple[int, ...]]:
    """Raises `InputError` for a bundle that this fit cannot forecast."""
    found: dict[str, tuple[int, ...]] = {}
    for field, name, bundle in bundles:
        parts = checked_parts(fit, name, bundle, field)
        if sorted(found.setdefault(name, parts)) != sorted(parts):
            raise refusal(f"{quoted(name)} has other parts in the base. Give one of the two another name.", field)
        if len({name_key(each) for each in found}) < len(found):
            raise refusal(f"Another new bundle is named like {quoted(name)}. Choose another name.", field)
        if len(found) > MAX_NEW_BUNDLES:
            raise refusal(f"A scenario and its base may have at most {MAX_NEW_BUNDLES} new bundles.", field)
    return found


def checked_parts(fit: Fit, name: str, bundle: NewBundle, field: str) -> tuple[int, ...]:
    if fit.spec.model != "basket":
        raise refusal(NEEDS_BASKETS, field)
    from menusim.models.bundles.fit import go_together

    parts = named_parts(fit.menu, name, bundle, field)
    if unshown := [fit.menu.names[part] for part in parts if fit.menu.names[part] in fit.unshown]:
        raise refusal(f"No fitted task showed {quoted(unshown[0])}, so it cannot be a part of a bundle.", field)
    if not go_together(fit, parts):
        raise refusal(f"The menu's rules allow no order with all the parts of {quoted(name)}. Change a part.", field)
    return parts
