"""Which items a menu's rules let anyone order, by integer programming."""

import numpy as np

from menusim.core.arrays import Bools
from menusim.study.menu import Menu

SECONDS_FOR_AN_ORDER = 2.0
OUT_OF_TIME = 1


def orderable_items(menu: Menu) -> Bools:
    """[item]: whether some order holds it. Where the search runs out of time, every item gets the benefit."""
    # Imported here, because most menus are read without it and it takes long to load.
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import coo_array

    rules = _inequalities(menu)
    rows, items, factors = zip(*((row, *term) for row, (terms, _) in enumerate(rules) for term in terms), strict=True)
    matrix = coo_array((factors, (rows, items)), shape=(len(rules), len(menu)))
    constraint = LinearConstraint(matrix, ub=[most for _, most in rules])
    found, options = np.zeros(len(menu), dtype=bool), {"time_limit": SECONDS_FOR_AN_ORDER}
    while not found.all():
        # The order with the most items that no earlier one held.
        best = milp(found - 1.0, integrality=1, bounds=Bounds(0, 1), constraints=constraint, options=options)
        if best.status == OUT_OF_TIME:
            return np.ones(len(menu), dtype=bool)
        if best.x is None or found[best.x > 0.5].all():
            break
        found |= best.x > 0.5
    return found


def _inequalities(menu: Menu) -> list[tuple[list[tuple[int, int]], int]]:
    """Each is items with their factors, and the most that they may add up to."""
    rules = [([(item, 1)], 1) for item in range(len(menu))]
    rules += [([(one, 1), (other, 1)], 1) for one, other in menu.exclusions]
    rules += [([(item, 1), *((at, -1) for at in any_of)], 0) for item, any_of in enumerate(menu.required) if any_of]
    for limit in menu.limits:
        picks = menu.picks(limit.section).tolist()
        if limit.maximum is not None:
            rules.append(([(pick, 1) for pick in picks], limit.maximum))
        taken, shared = [(pick, -1) for pick in picks], menu.shared_requirement(limit.section)
        rules += [([*taken, (item, limit.minimum)], 0) for item in shared] or [(taken, -limit.minimum)]
    return rules
