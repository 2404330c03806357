"""Puts the tasks of two waves of a pick-one study on the same attributes, levels and concept names."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from menusim.core.arrays import Array, Floats
from menusim.core.errors import InputError
from menusim.core.names import level_key, name_key, quoted, respelled
from menusim.core.wording import listed
from menusim.study.pick_one.study import NO_CONCEPT, Attribute, PickOneStudy


def aligned(first: PickOneStudy, second: PickOneStudy) -> tuple[PickOneStudy, PickOneStudy]:
    """The same answers, with arrays that can be joined row by row. The second may bring new levels."""
    earlier, later = ({name_key(each.name): each for each in study.attributes} for study in (first, second))
    if odd := [quoted(each.name) for key, each in (earlier | later).items() if key not in earlier or key not in later]:
        raise InputError(f"Only one of the waves has the attribute {listed(odd)}. Give both the same attributes.")
    later = {
        key: replace(each, levels=respelled(each.levels, earlier[key].levels, level_key)) for key, each in later.items()
    }
    second = replace(second, attributes=tuple(later.values()))
    attributes = tuple(_merged(each, later[key]) for key, each in earlier.items())
    names = tuple(dict.fromkeys(first.concept_names + second.concept_names))
    width = max(study.tasks.chosen.shape[1] for study in (first, second))
    return _recoded(first, attributes, names, width), _recoded(second, attributes, names, width)


def offers_shown(study: PickOneStudy) -> list[str]:
    """Each as "attribute: level". Of a number, none."""
    return [f"{each.name}: {level}" for at, each in enumerate(study.attributes) for level in _offers_shown(study, at)]


def without_offers_of(gone: PickOneStudy, rest: PickOneStudy) -> PickOneStudy:
    """`rest` without the levels that only `gone` showed."""
    attributes = []
    for at, each in enumerate(rest.attributes):
        lost = set(_offers_shown(gone, at)) - set(_offers_shown(rest, at))
        attributes.append(
            replace(each, levels=tuple(level for level in each.levels if level not in lost) or each.levels)
        )
    return _recoded(rest, tuple(attributes), rest.concept_names, int(rest.tasks.shown.sum(axis=1).max()))


def _offers_shown(study: PickOneStudy, attribute: int) -> list[str]:
    levels, values = study.attributes[attribute].levels, study.tasks.values[..., attribute]
    return [levels[int(at)] for at in np.unique(values[~np.isnan(values)])] if levels else []


def _merged(earlier: Attribute, later: Attribute) -> Attribute:
    if earlier.numeric != later.numeric:
        raise InputError(
            f"{quoted(earlier.name)} is a number in one wave and has levels in the other. Make them agree."
        )
    known = {name_key(level) for level in earlier.levels}
    new = [each for each in later.levels if name_key(each) not in known]
    if len(new) == len(later.levels) and _are_codes(later) != _are_codes(earlier):
        raise InputError(
            f"{quoted(earlier.name)} has the levels {listed(earlier.levels)} in the study, and {listed(new)} "
            "in the file. Give both the same labels, with a labels file if the file has codes."
        )
    return replace(earlier, levels=(*earlier.levels, *new))


def _are_codes(attribute: Attribute) -> bool:
    return all(map(str.isdecimal, attribute.levels))


def _recoded(
    study: PickOneStudy, attributes: tuple[Attribute, ...], names: tuple[str, ...], width: int
) -> PickOneStudy:
    tasks, positions = study.tasks, {name_key(each.name): index for index, each in enumerate(study.attributes)}

    def values_of(attribute: Attribute) -> Floats:
        index = positions[name_key(attribute.name)]
        values, keys = tasks.values[..., index], [name_key(level) for level in attribute.levels]
        if attribute.numeric:
            return values
        places = {key: at for at, key in enumerate(keys)}
        lookup = np.array([*(places.get(name_key(level), np.nan) for level in study.attributes[index].levels), np.nan])
        return np.asarray(lookup[np.nan_to_num(values, nan=-1).astype(int)])

    def padded(array: Array, filler: float) -> Array:
        widths = [(0, 0), (0, max(width - array.shape[1], 0)), (0, 0)][: array.ndim]
        return np.pad(array[:, :width], widths, constant_values=filler)

    place = {name: position for position, name in enumerate(names)}
    renamed = np.array([*(place[name] for name in study.concept_names), NO_CONCEPT], dtype=np.int32)
    tasks = replace(
        tasks,
        values=padded(np.stack([values_of(each) for each in attributes], axis=-1), np.nan),
        concepts=padded(renamed[tasks.concepts], NO_CONCEPT),
        none=renamed[tasks.none],
        chosen=padded(tasks.chosen, False),
    )
    return replace(study, attributes=attributes, concept_names=names, tasks=tasks)


def differences(earlier: PickOneStudy, later: PickOneStudy) -> Iterator[str]:
    if (could_decline := later.tasks.could_decline.any()) != earlier.tasks.could_decline.any():
        yield f"Only {'this wave' if could_decline else 'the study'} has a way to buy nothing."
