"""Tells what a person decided in a saved mapping from what was only proposed for the files of that day."""

import hashlib
import json
from collections.abc import Collection, Iterable
from typing import Any

from menusim.importing.ledger import Origin
from menusim.importing.mapping import Mapping

FIELDS = tuple(name for name in Mapping.model_fields if name != "proposed")
# Mappings that were saved before these fields existed name every other one.
LATER_FIELDS = frozenset({"would_buy_yes", "constants", "encoding", "design_rules", "features"})


def _checksum(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:8]


def stamped(mapping: Mapping, given: Collection[str], guessed: Collection[str], spare: Iterable[str]) -> Mapping:
    """With every field set, and a record of where its values came from. `spare` columns could be variables."""
    values = mapping.model_dump(mode="json")
    sums = [
        _checksum("guessed" if name in guessed else "proposed", name, values[name])
        for name in FIELDS
        if name not in given
    ]
    sums += [_checksum("column", name) for name in spare]
    return mapping.model_copy(update=dict(mapping) | {"proposed": " ".join(sums)})


def origins_of(mapping: Mapping) -> dict[str, Origin]:
    """A value that was edited since it was proposed counts as given."""
    sums, values = set((mapping.proposed or "").split()), mapping.model_dump(mode="json")
    kinds: tuple[Origin, ...] = ("proposed", "guessed")
    return {
        name: next((kind for kind in kinds if _checksum(kind, name, values[name]) in sums), "given") for name in FIELDS
    }


def never_seen(mapping: Mapping, variables: Iterable[str]) -> list[str]:
    """Those that whoever edited the mapping's variables cannot have declined."""
    sums = set((mapping.proposed or "").split())
    return [name for name in variables if sums and _checksum("column", name) not in sums]


def is_unstamped(mapping: Mapping) -> bool:
    """Whether it was saved whole with no record of origins, so that it is read as it stands."""
    return mapping.proposed is None and mapping.model_fields_set >= set(FIELDS) - LATER_FIELDS


def decisions_in(mapping: Mapping) -> Mapping:
    """Only the values that a person wrote, and the guesses that they accepted."""
    if is_unstamped(mapping):
        # Its price levels were copied from the menu of its day.
        return mapping.model_copy(update=dict(mapping)).without(["proposed", "price_levels"])
    return mapping.without(["proposed", *(name for name, kind in origins_of(mapping).items() if kind == "proposed")])
