"""What the add-ons that a main item opens are worth. People may choose a plan before they look at those.

One logit over whole orders gives each main item the full worth of its add-ons and of the discounts that they earn. In
a configurator a learnt part of that is taken back, as a nested logit would.
"""

import numpy as np

from menusim.models.basket.circuit import ONE, ZERO, Circuit
from menusim.models.basket.kernels.arguments import Openings
from menusim.models.basket.normaliser import Normaliser
from menusim.study.menu import Menu


def openers(menu: Menu) -> list[int]:
    """The main items that an add-on requires, if the menu has rivals, discounts or a choice of requirements."""
    if not (menu.has_rivals or menu.discounts or any(len(options) > 1 for options in menu.required)):
        return []
    return sorted({option for options in menu.required for option in options if not menu.required[option]})


def openings_of(normaliser: Normaliser, thresholds: tuple[int, ...] | None = None) -> Openings:
    menu, inputs, items = normaliser.menu, normaliser.inputs, openers(normaliser.menu)
    circuit, root = normaliser.build(thresholds=thresholds) if items else (Circuit(inputs.count), ONE)
    varying = [*circuit.inputs[: inputs.utilities], *circuit.inputs[-inputs.shape_terms :]]
    waivers = dict(zip(circuit.inputs[inputs.utilities :], inputs.waivers, strict=False))
    # The item stands alone, so no minimum binds but those on its add-ons.
    alone = {node: ONE for node, (section, _) in waivers.items() if not menu.shared_requirement(section)}
    mains = [item for item, options in enumerate(menu.required) if not options]
    alone |= {circuit.inputs[each]: ZERO for item in mains for each in inputs.of_units(item)}
    bare = dict.fromkeys(waivers, ONE) | dict.fromkeys(circuit.inputs[: inputs.items], ZERO)

    sums, entries = [], []
    for item in items:
        holding = circuit.log_derivatives(root, [circuit.inputs[item]])[0]
        with_add_ons = circuit.replaced(holding, alone | {circuit.inputs[item]: ONE})
        sums += [with_add_ons, circuit.replaced(with_add_ons, bare)]
    for at, node in enumerate(sums):
        entries += [(at, row, each) for row, each in enumerate(circuit.log_derivatives(node, varying)) if each != ZERO]
    of_entry, rows, derivatives = np.array(entries, dtype=np.int64).reshape(-1, 3).T.copy()
    program = circuit.program([ONE, *sums, *derivatives.tolist()])
    return Openings(program, np.array(items, dtype=np.uint32), of_entry, rows)
