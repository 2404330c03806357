"""The parameters that a design is made for: effects coding, or one slope for a numeric attribute."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import product

import numpy as np
from scipy.linalg import block_diag

from menusim.core.arrays import Floats, Ints
from menusim.study.attributes import NONE_NAME, Coded, Coding, Term


def effects_coded(name: str, column: int, levels: tuple[str, ...], amounts: tuple[float, ...] = ()) -> Coded:
    """A parameter for every level but the last. Amounts have a slope, and are measured from their range's middle."""
    if not amounts:
        table = np.vstack([np.eye(len(levels) - 1), -np.ones(len(levels) - 1)])
        return Coded(name=name, column=column, levels=levels, table=table.tolist())
    low, high = min(amounts), max(amounts)
    ends = (((low - high) / 2,), ((high - low) / 2,))
    return Coded(name=name, column=column, levels=levels, amounts=amounts, knots=(low, high), table=ends)


def coding_of(attributes: Sequence[Coded], interactions: Iterable[tuple[int, ...]], none_option: bool) -> Coding:
    members = [(index,) for index in range(len(attributes))] + list(interactions)
    terms = [
        Term(attributes=each, kept=tuple(range(np.prod([attributes[at].width for at in each])))) for each in members
    ]
    return Coding(attributes=tuple(attributes), terms=tuple(terms), none_option=none_option, none_constant=none_option)


def parameter_names(coding: Coding) -> list[str]:
    return _names(coding, [_effect_names(each)[: each.width] for each in coding.attributes])


def effect_names(coding: Coding) -> list[str]:
    return _names(coding, [_effect_names(each) for each in coding.attributes])


def _effect_names(attribute: Coded) -> list[str]:
    return [attribute.name] if attribute.amounts else [f"{attribute.name}: {level}" for level in attribute.levels]


def _names(coding: Coding, by_attribute: list[list[str]]) -> list[str]:
    combinations = (product(*(by_attribute[at] for at in term.attributes)) for term in coding.terms)
    return [" × ".join(parts) for each in combinations for parts in each] + [NONE_NAME] * coding.none_option


def effect_contrasts(coding: Coding) -> Floats:
    """[effect, parameter]: every level's utility or, for a number, the utility at the top of its range."""
    own = [np.array(each.table[-1:] if each.amounts else each.table) for each in coding.attributes]
    blocks = [reduce(np.kron, (own[at] for at in term.attributes)) for term in coding.terms]
    return np.asarray(block_diag(*blocks, *[np.ones((1, 1))] * coding.none_option))


def basis_profiles(coding: Coding) -> Ints:
    """[profile, attribute]: all first levels, and a change from that for each parameter of a term.

    Their utilities determine the parameters, so any coding of the same model converts to this one through them.
    """
    unit = np.eye(len(coding.attributes), dtype=np.intp)
    changes = [
        np.array(levels) @ unit[list(term.attributes)]
        for term in coding.terms
        for levels in product(*(range(1, coding.attributes[at].width + 1) for at in term.attributes))
    ]
    return np.array([0 * unit[0], *changes])


def parameters_giving(coding: Coding, utilities: Floats) -> Floats:
    """[parameter, column], from the utilities [profile, column] of the basis profiles over the none option."""
    count = coding.size - coding.none_option
    features = coding.encode_profiles(basis_profiles(coding))[:, :count]
    return np.asarray(np.linalg.solve(np.column_stack([features, -np.ones(count + 1)]), utilities)[: coding.size])
