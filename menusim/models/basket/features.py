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
# In place of a feature, for the column that holds the prices of the bundles or parts that an item overlaps with.
OVERLAPS = -1


class FeatureColumns:
    """A number or a pair of levels has one column, and any other feature has one for each level.

    An entry is one column of one item. Those of the overlaps come last.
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
        # [overlapping item, item]
        self.overlapping = np.zeros((0, len(menu)), dtype=bool)
        if overlaps:
            pairs, items = np.zeros((len(menu), len(menu)), dtype=bool), np.unique(overlaps)
            pairs[*np.transpose(overlaps)] = True
            self.overlapping = (pairs | pairs.T)[items]
            self.items = np.append(self.items, items)
            self.of_entry = np.append(self.of_entry, np.full(len(items), len(columns)))
            self.features = np.append(self.features, OVERLAPS)
            self.names.append("Switching between bundles and their parts")

    def __len__(self) -> int:
        return len(self.names)

    def values(self, features: Floats) -> Floats:
        """[..., entry] but for the overlaps, from features [..., feature, item]."""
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
