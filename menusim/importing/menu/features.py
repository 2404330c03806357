"""Reads what each task showed of the items besides their prices."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from menusim.core.arrays import Bools, Floats, Ints
from menusim.core.errors import InputError, Problem
from menusim.core.names import header_key, level_key, name_key, quoted, suggestion
from menusim.core.numbers import DecimalMark, readings
from menusim.core.wording import listed
from menusim.importing.columns import Column, interleaved
from menusim.importing.designs import screens_of
from menusim.importing.findings import Findings
from menusim.importing.frame import Frame
from menusim.importing.interview_columns import RESERVED
from menusim.importing.labels import holds_codes, labelled, labels_named
from menusim.importing.mapping import ItemColumns, mapping_error
from menusim.importing.menu.columns import Offer
from menusim.importing.menu.items import ItemNames
from menusim.importing.pick_one.attribute_columns import attribute_in, is_blank, values_of
from menusim.importing.spellings import check_rare_levels, in_one_spelling
from menusim.study.features import why_unmeasurable
from menusim.study.menu import MAX_NAME_LENGTH, Feature, Menu
from menusim.study.menu_file import is_menu_column
from menusim.study.pick_one.study import Attribute
from menusim.study.study import MenuTasks
from menusim.tables.sources import cell_text

# The level of a blank cell, in a feature such as a badge that is either there or not.
UNMARKED = "none"

Places = tuple[Ints, Ints]  # [row, offer]: the task and the item


def feature_columns(
    frame: Frame, findings: Findings, items: ItemNames, offers: Sequence[Offer]
) -> dict[str, list[Column]]:
    """For each feature, a column for each offer."""
    found: dict[str, list[Column]] = {}
    for name, columns in frame.mapping.features.items():
        is_taken = header_key(name) in RESERVED | {"scenario"} or is_menu_column(name)
        if is_taken or not 0 < len(name) <= MAX_NAME_LENGTH or name_key(name) in map(name_key, found):
            raise mapping_error(f"A feature cannot be called {quoted(name)}. Give it another name.", "features")
        frame.check_room(len(offers) * (len(found) + 1))
        found[name] = _columns(frame, findings, items, [offer.item for offer in offers], name, columns)
    return found


def _columns(
    frame: Frame,
    findings: Findings,
    items: ItemNames,
    offers: Sequence[str | Column],
    feature: str,
    columns: ItemColumns,
) -> list[Column]:
    mapping, design = frame.mapping, frame.tables.design
    table, by_item = design or frame.table, isinstance(columns, dict) or "{item}" in str(columns)
    if (by_item and mapping.option is not None) or (design and not by_item and not isinstance(columns, str)):
        raise mapping_error("With a row for each item, name one column for each feature.", "features")
    names = items.columns(table, columns, "features", () if design else frame.task_names) if by_item else {}
    screens = screens_of(frame, Findings(), design) if design else None

    def read(name: ItemColumns, rows: Ints | None = None) -> Column:
        assert not isinstance(name, dict)
        first = name if isinstance(name, str) else name[0]
        if design is None or screens is None:
            column = frame.column(name, "features", optional=by_item)
        else:
            column = screens.in_tasks(frame.read(design, first, "features"), rows)
        labels = labels_named(frame.tables.labels, findings, first, feature)
        has_codes = labels and holds_codes(column) and not {*column.distinct()} <= {*labels}
        return findings.use(labelled(feature, column, labels)[0] if has_codes else column)

    if by_item:
        return [read(names[str(item)]) if item in names else frame.beside for item in offers]
    if design is None or mapping.option is None:
        return [read(columns)] * len(offers)
    options = frame.read(design, mapping.option, "option").lookup(items.name, object)
    return [read(columns, np.flatnonzero(options == item)) for item in offers]


def with_features(
    menu: Menu,
    tasks: MenuTasks,
    columns: dict[str, list[Column]],
    places: Places,
    findings: Findings,
    mark: DecimalMark | None,
    *,
    is_fitted: bool,
    is_wave: bool,
) -> tuple[Menu, MenuTasks]:
    """The menu with its features settled, and the tasks with their values. A fitted menu stays as it is."""
    by_key = {name_key(name): (name, each) for name, each in columns.items()}
    known = {name_key(feature.name): at for at, feature in enumerate(menu.features)}
    places = (np.broadcast_to(places[0], places[1].shape).ravel(), places[1].ravel()) if columns else places
    settled: list[tuple[Feature, Floats, Floats]] = []
    for key in known if is_fitted else known | by_key:
        earlier = menu.features[known[key]] if key in known else None
        if earlier and key not in by_key:
            base = menu.base_features[known[key]]
            findings.notes.append(f"No column holds the feature {quoted(earlier.name)}: taken as its base values.")
            settled.append((earlier, base, np.broadcast_to(base, tasks.prices.shape)))
            continue
        name, column = earlier.name if earlier else by_key[key][0], interleaved(by_key[key][1])
        reader = _Reader(name, menu, column, places, ~np.isnan(tasks.prices), findings, mark)
        feature, base, values = reader.read(earlier, is_fitted)
        if not (earlier or is_wave) and (why := why_unmeasurable(feature, values, tasks.prices)):
            findings.notes.append(f"Left out the feature {quoted(name)}. {why}")
            findings.leave_out(column.sources, "a feature whose effect cannot be measured")
        else:
            settled.append((feature, base, values))
    findings.check()
    items = tuple(
        replace(
            item,
            features={each.name: value for each, base, _ in settled if (value := each.value(base[at])) is not None},
        )
        for at, item in enumerate(menu.items)
    )
    features = np.stack([values for *_, values in settled], axis=1) if settled else None
    return replace(menu, items=items, features=tuple(each for each, *_ in settled)), replace(tasks, features=features)


class _Reader:
    """Of one feature, whose `column` has an entry for each of the `places`."""

    def __init__(
        self,
        name: str,
        menu: Menu,
        column: Column,
        places: Places,
        shown: Bools,
        findings: Findings,
        mark: DecimalMark | None,
    ) -> None:
        self.name, self.menu, self.places, self.shape = name, menu, places, shown.shape
        self.findings, self.mark, self.is_shown = findings, mark, shown[places]
        self.column = column.emptied(column.lookup(is_blank, bool) | ~self.is_shown)
        cells = [{header_key(key): cell for key, cell in item.features.items()} for item in menu.items]
        self.bases = [each.get(header_key(name)) for each in cells]

    def read(self, earlier: Feature | None, is_fitted: bool) -> tuple[Feature, Floats, Floats]:
        """The feature, its base values [item], and its values [task, item]."""
        items, column = self.places[1], self.column
        is_given = np.bincount(items, ~column.blank, len(self.menu)) > 0
        known = (*(earlier.levels if earlier else ()), *self._texts_of_bases())
        column = in_one_spelling(column, self.findings, known)
        column = self._with_unmarked(column, is_given[items] & self.is_shown, earlier)
        has = np.array([base is not None for base in self.bases])
        if not is_fitted:
            codes, count = column.numbered(name_key)[0], len(self.menu)
            pairs = np.unique((codes * count + items)[~column.blank])
            has |= np.bincount(pairs % count, minlength=count) > has.any()
        column, is_read = column.emptied(~has[items]), has[items] & is_given[items] & self.is_shown
        message = f"The item was shown, so it needs a value of {quoted(self.name)}. Fill it in."
        self.findings.report(column, is_read & column.blank, lambda *_: message)
        attribute = self._attribute(column, ~is_read, earlier, is_fitted)
        if attribute.levels and not is_fitted:
            check_rare_levels(column, self.findings, known)
        given = values_of(attribute, column, ~is_read, self.findings, self.mark)
        self.findings.check()
        values = np.full(self.shape, np.nan)
        values[self.places] = np.where(is_read, given, np.nan)
        base = np.array([self._base(attribute, at, values[:, at]) if has[at] else np.nan for at in range(len(has))])
        if assumed := [quoted(self.menu.names[at]) for at in np.flatnonzero(has) if self.bases[at] is None]:
            self.findings.notes.append(
                f"The menu has no base value of {quoted(self.name)} for {listed(assumed)}, so the commonest is taken."
            )
        values = np.where(np.isnan(values), base, values)
        span = None if attribute.levels or not has.any() else (float(np.nanmin(values)), float(np.nanmax(values)))
        if span and is_read.any():
            span = float(given[is_read].min()), float(given[is_read].max())
        return earlier if earlier and is_fitted else Feature(self.name, attribute.levels, span), base, values

    def _with_unmarked(self, column: Column, wanted: Bools, earlier: Feature | None) -> Column:
        """Where cells hold one word or nothing, nothing is the other level."""
        words = {name_key(text) for text in column.distinct()}
        if len(words) != 1 or not (wanted & column.blank).any() or (earlier and not earlier.levels):
            return column
        others = [*(earlier.levels if earlier else ()), *(cell_text(base) for base in self.bases if base is not None)]
        other = next((text for text in others if name_key(text) not in words), "0" if words == {"1"} else UNMARKED)
        if not earlier:
            marked = np.bincount(self.places[1], wanted & column.blank, len(self.menu)) > 0
            self.bases = [other if base is None and marked[at] else base for at, base in enumerate(self.bases)]
        return column.with_text(other, wanted & column.blank)

    def _attribute(self, column: Column, skipped: Bools, earlier: Feature | None, is_fitted: bool) -> Attribute:
        if earlier and (is_fitted or not earlier.levels):
            return Attribute(self.name, earlier.levels)
        if column.blank.all():
            return Attribute(self.name, earlier.levels if earlier else self._texts_of_bases())
        if earlier and holds_codes(column) and not any(map(str.isdecimal, earlier.levels)):
            message = f"{quoted(self.name)} has the levels {listed(earlier.levels)}, and these are codes."
            raise InputError(column.header_problem(f"{message} Add the labels file."))
        found = attribute_in(self.name, column, skipped, earlier.levels if earlier else None)
        if found.numeric or earlier:
            return found
        # An item that no column is of keeps its base value in every task, so respondents saw that too.
        fixed = np.bincount(self.places[1], ~column.blank, len(self.menu)) == 0
        seen = {level_key(level) for level in found.levels}
        return Attribute(
            self.name, (*found.levels, *(each for each in self._texts_of_bases(fixed) if level_key(each) not in seen))
        )

    def _texts_of_bases(self, among: Bools | None = None) -> tuple[str, ...]:
        texts = (
            cell_text(base) for at, base in enumerate(self.bases) if base is not None and (among is None or among[at])
        )
        return tuple({level_key(text): text for text in texts}.values())

    def _base(self, attribute: Attribute, item: int, values: Floats) -> float:
        if (cell := self.bases[item]) is None:
            return float(Counter(values[~np.isnan(values)].tolist()).most_common(1)[0][0])
        text = cell_text(cell)
        for key in (name_key, level_key):
            if key(text) in (keys := [*map(key, attribute.levels)]):
                return keys.index(key(text))
        number = readings(cell).under(self.mark) if isinstance(cell, str) else cell
        if attribute.numeric and number is not None:
            return number
        remedy = (
            "Enter a number, as the tasks have. If their numbers are codes, add the labels file."
            if attribute.numeric
            else f"Use one of {listed([*map(quoted, attribute.levels)])}."
        )
        message = f"Nobody saw {quoted(text)}, the base value of {quoted(self.menu.names[item])}. {remedy}"
        raise InputError(Problem(message + suggestion(text, attribute.levels), column=self.name, field="menu"))
