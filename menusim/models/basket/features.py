"""A menu's features as columns. Each person has a taste for each column, which holds for every item that has it."""

from collections.abc import Iterator

import numpy as np

from menusim.core.arrays import Bools, Floats
from menusim.core.names import quoted
from menusim.core.wording import listed
from menusim.study.features import why_unmeasurable
from menusim.study.menu import Menu
from menusim.study.study import MenuTasks

NUMBER = -1
# These stand in place of a feature, for the columns in which an item is moved by the prices of others: of the bundles
# or parts that it overlaps with, and of the add-ons that it opens.
OVERLAPS, ADD_ONS = -1, -2
_NAMES = {OVERLAPS: "Switching between bundles and their parts", ADD_ONS: "Disregard of add-ons' prices"}


def _both_ways(items: int, pairs: tuple[tuple[int, int], ...]) -> Bools:
    table = np.zeros((items, items), dtype=bool)
    for one, other in pairs:
        table[one, other] = table[other, one] = True
    return table


def _opened_add_ons(menu: Menu) -> Bools:
    """[main item, add-on] of a configurator, where people may choose a plan before they look at what it opens."""
    opened = np.zeros((len(menu), len(menu)), dtype=bool)
    if menu.has_rivals or any(len(options) > 1 for options in menu.required):
        for add_on, options in enumerate(menu.required):
            needed = set(options)
            while further := {option for item in needed for option in menu.required[item]} - needed:
                needed |= further
            opened[[item for item in needed if not menu.required[item]], add_on] = True
    return opened


class FeatureColumns:
    """A number or a pair of levels has one column, and any other feature has one for each level.

    An entry is one column of one item. Those that hold other items' prices come last.
    """

    def __init__(self, menu: Menu, overlaps: tuple[tuple[int, int], ...] = ()) -> None:
        self._menu = menu
        columns = [
            (at, level, f"{feature.name} = {feature.levels[level]}" if feature.levels else f"{feature.name}: one more")
            for at, feature in enumerate(menu.features)
            for level in ([1] if len(feature.levels) == 2 else range(len(feature.levels)) or [NUMBER])
        ]
        self.features, self._levels = (np.array([column[part] for column in columns], dtype=int) for part in (0, 1))
        self.names = [name for _, _, name in columns]
        self.of_entry, self.items = np.nonzero(~np.isnan(menu.base_features[self.features]))
        self._cells, self._entry_levels = (self.features[self.of_entry], self.items), self._levels[self.of_entry]
        # [entry of prices, item]: whose prices it holds.
        self.priced = np.zeros((0, len(menu)), dtype=bool)
        for kind, pairs in ((OVERLAPS, _both_ways(len(menu), overlaps)), (ADD_ONS, _opened_add_ons(menu))):
            if len(items := np.flatnonzero(pairs.any(axis=1))):
                self.priced = np.vstack([self.priced, pairs[items]])
                self.items = np.append(self.items, items)
                self.of_entry = np.append(self.of_entry, np.full(len(items), len(self)))
                self.features = np.append(self.features, kind)
                self.names.append(_NAMES[kind])

    def __len__(self) -> int:
        return len(self.names)

    def values(self, features: Floats) -> Floats:
        """[..., entry] but for those of prices, from features [..., feature, item]."""
        codes = features[..., *self._cells]
        return np.where((self._entry_levels == NUMBER) | np.isnan(codes), codes, codes == self._entry_levels)

    def centres_and_rates(self, tasks: MenuTasks, offered: Bools) -> tuple[Floats, Floats]:
        """Each entry's mean, and each column's offset for one unit, which is 0 where the tasks cannot measure it.

        A number is scaled to vary within items as much as two levels do.
        """
        centres, rates = np.zeros(0), np.ones(len(self))
        if tasks.features is not None:
            values, (features, items) = self.values(tasks.features), self._cells
            seen = offered[:, items] & ~np.isnan(values)
            centres = values.sum(axis=0, where=seen) / np.maximum(seen.sum(axis=0), 1)
            unmeasurable = [at for at, _ in self._unmeasurable(tasks)]
            for column in np.flatnonzero(self._levels == NUMBER):
                changes = (values - centres)[seen & (features == self.features[column])]
                rates[column] = 0.5 / changes.std() if changes.any() and np.ptp(changes) else 0.0
            rates[np.isin(self.features, unmeasurable)] = 0.0
        return centres, rates

    def price_weights(self, tasks: MenuTasks) -> Floats:
        """[entry of prices, item]: the item's mean units. An add-on's are those in orders with the entry's item."""
        first = len(self.items) - len(self.priced)
        orders = tasks.ordered[:, self.items[first:]] | (self.features[self.of_entry[first:]] == OVERLAPS)
        return np.asarray(
            self.priced * (orders.T.astype(np.float32) @ tasks.chosen) / (orders.sum(axis=0)[:, None] + 1)
        )

    def _unmeasurable(self, tasks: MenuTasks) -> Iterator[tuple[int, str]]:
        for at, feature in enumerate(self._menu.features):
            if tasks.features is not None and (why := why_unmeasurable(feature, tasks.features[:, at], tasks.prices)):
                yield at, why

    def warnings(self, tasks: MenuTasks) -> Iterator[str]:
        """Of the features and levels about which the tasks say nothing."""
        reasons = dict(self._unmeasurable(tasks))
        for at, feature in enumerate(self._menu.features):
            if at in reasons:
                yield f"The feature {quoted(feature.name)} has no effect in this fit. {reasons[at]}"
            elif feature.levels and tasks.features is not None:
                seen = np.unique(tasks.features[:, at][~np.isnan(tasks.prices)])
                if unseen := [quoted(level) for code, level in enumerate(feature.levels) if code not in seen]:
                    yield (
                        f"No fitted task showed {quoted(feature.name)} at {listed(unseen)}, so forecasts for that "
                        "rest on the prior alone. Use a level that was shown."
                    )
