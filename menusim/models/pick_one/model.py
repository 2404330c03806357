"""From a study and a specification to a model whose every parameter the answers can identify."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from menusim.core.arrays import Floats
from menusim.core.errors import refusal
from menusim.core.names import name_key, quoted
from menusim.core.wording import listed
from menusim.models.pick_one.choosing import choose_effects, price_column
from menusim.models.pick_one.coding import ProductCoding
from menusim.models.pick_one.effects import Effect
from menusim.models.spec import Spec
from menusim.study.attributes import NONE_NAME, Term
from menusim.study.pick_one.study import PickOneStudy, attribute_named

MAX_PARAMETERS = 1000
CELLS_IN_CHUNK = 500_000
# The share of a feature's variation within tasks that earlier features must leave unexplained.
DISTINCT = 1e-9


@dataclass(frozen=True, eq=False)
class Model:
    coding: ProductCoding
    signs: tuple[int, ...]  # [parameter]
    owners: tuple[str, ...]  # [parameter]: the attribute or interaction
    readout: dict[str, Floats]
    notes: tuple[str, ...]


def build_model(study: PickOneStudy, spec: Spec) -> Model:
    effects = choose_effects(study, spec)
    full = _full_coding(study, spec, effects)
    variation, kept = _identified(study, full)
    offsets = np.concatenate([each.origin for each in effects])
    offsets = np.pad(offsets, (0, full.size - len(offsets)))
    if full.none_constant and len(kept) < full.size:
        # Where every brand has a 0/1 column, those columns stand in for the constant, but only before centring.
        uncentre = np.eye(full.size) - np.outer(offsets, full.none_features)
        uncentred = uncentre @ variation @ uncentre.T
        if full.size - 1 not in (kept_uncentred := _independent(full, uncentred)):
            variation, kept = uncentred, kept_uncentred
    designed = [quoted(" × ".join(pair)) for pair in _design_interactions(study, spec)]
    notes, terms = [f"The fit includes {listed(designed)}, which the design was made for."] * bool(designed), []
    for term, span in zip(full.terms, full.spans, strict=True):
        own = [index - span.start for index in kept if span.start <= index < span.stop]
        if len(own) < len(term.kept) and len(term.attributes) > 1:
            notes.append(
                f"Some combinations in {quoted(full.term_name(term))} were not shown, or follow from the other "
                f"attributes. {len(term.kept) - len(own)} of its {len(term.kept)} parameters are held at 0."
            )
        elif len(own) < len(term.kept) and not term.not_shown:
            raise _collinear(full, variation, kept, min(set(range(span.start, span.stop)) - set(kept)))
        elif own and term.not_shown:
            name = quoted(full.attributes[term.attributes[0]].name)
            notes.append(f"Some concepts lack {name} while others in their task have it. That gets its own utility.")
        terms.append(term.model_copy(update={"kept": tuple(own)}))
    update: dict[str, object] = {"terms": tuple(term for term in terms if term.kept or not term.not_shown)}
    if full.none_constant and full.size - 1 not in kept:
        update |= {"none_constant": False, "offsets": tuple(offsets[kept].tolist())}
    coding = ProductCoding(**dict(full) | update)
    if not coding.size:
        raise refusal("No attribute differs between the concepts of a fitted task, so nothing can be fitted.", "ignore")
    signs = [sign for each in effects for sign in each.signs]
    owners = [coding.term_name(term) for term in coding.terms for _ in term.kept] + [NONE_NAME] * coding.none_constant
    return Model(
        coding, (*signs, *[0] * (coding.size - len(signs))), tuple(owners), _readout(coding, effects), tuple(notes)
    )


def _design_interactions(study: PickOneStudy, spec: Spec) -> list[tuple[str, str]]:
    """Those that the study's design was made for, between attributes that are fitted."""
    ignored = set(map(name_key, spec.ignore))
    pairs = study.design_rules.interactions if study.design_rules and spec.design_interactions == "fit" else ()
    return [pair for pair in pairs if ignored.isdisjoint(map(name_key, pair))]


def _full_coding(study: PickOneStudy, spec: Spec, effects: list[Effect]) -> ProductCoding:
    attributes, tasks = tuple(each.coded for each in effects), study.tasks
    terms = [Term(attributes=(index,), kept=tuple(range(each.width))) for index, each in enumerate(attributes)]
    blanks = np.isnan(tasks.values).sum(axis=1) - (~tasks.shown).sum(axis=1)[:, None]
    uneven = ((blanks > 0) & (blanks < tasks.shown.sum(axis=1)[:, None])).any(axis=0)
    terms += [
        Term(attributes=(at,), not_shown=True, kept=(0,)) for at, each in enumerate(attributes) if uneven[each.column]
    ]
    pairs: dict[frozenset[int], tuple[int, ...]] = {}
    for names in (*spec.interactions, *_design_interactions(study, spec)):
        pair = tuple(attribute_named(name, attributes, "interactions") for name in names)
        if pair[0] == pair[1]:
            raise refusal(f"{quoted(names[0])} cannot interact with itself. Make it piecewise.", "interactions")
        pairs.setdefault(frozenset(pair), pair)
    widths = [attributes[first].width * attributes[second].width for first, second in pairs.values()]
    if (size := sum(widths) + sum(len(term.kept) for term in terms)) > MAX_PARAMETERS:
        message = f"The model has {size:,} parameters, and the limit is {MAX_PARAMETERS:,}."
        raise refusal(f"{message} Use fewer levels or interactions.", "interactions" if widths else "ignore")
    terms += [
        Term(attributes=pair, kept=tuple(range(width))) for pair, width in zip(pairs.values(), widths, strict=True)
    ]
    price, none = price_column(study.attributes, spec), bool(tasks.could_decline.any())
    return ProductCoding(
        study_attributes=study.attributes,
        attributes=attributes,
        terms=tuple(terms),
        none_option=none,
        none_constant=none,
        price=None if price is None else [each.column for each in attributes].index(price),
    )


def _identified(study: PickOneStudy, coding: ProductCoding) -> tuple[Floats, list[int]]:
    """The features' cross-products within tasks, and the features that do not follow from earlier ones.

    Tasks are read only until every feature has been told apart, which a small part of a large study does.
    """
    tasks = study.tasks
    shown, could_decline = tasks.shown, tasks.could_decline
    chunks = -(-shown.size * coding.size // CELLS_IN_CHUNK) or 1
    variation, kept = np.zeros((coding.size, coding.size)), list[int]()
    for chunk in range(chunks):
        rows = slice(chunk, None, chunks)
        features = coding.encode(coding.products_in(tasks.values[rows]))
        first = features[..., :1]
        gaps = np.hstack(
            [(features - first)[:, shown[rows]], coding.none_features[:, None] - first[:, could_decline[rows], 0]]
        )
        variation += gaps @ gaps.T
        if chunk == chunks - 1 or chunk & (chunk + 1) == 0:
            kept = _independent(coding, variation)
            if len(kept) == coding.size:
                break
    return variation, kept


def _independent(coding: ProductCoding, variation: Floats) -> list[int]:
    """Interactions come last, so that they do not take the place of the none option's constant."""
    ranks = [len(term.attributes) for term in coding.terms for _ in term.kept] + [1] * coding.none_constant
    lower, kept = np.zeros_like(variation), list[int]()
    for index in np.argsort(ranks, kind="stable").tolist():
        count = len(kept)
        known = solve_triangular(lower[:count, :count], variation[kept, index], lower=True, check_finite=False)
        if (rest := variation[index, index] - known @ known) > DISTINCT * variation[index, index]:
            lower[count, : count + 1] = *known, np.sqrt(rest)
            kept.append(index)
    return sorted(kept)


def _collinear(coding: ProductCoding, variation: Floats, kept: list[int], index: int) -> Exception:
    owners = [coding.term_name(term) for term in coding.terms for _ in term.kept]
    earlier, name = [each for each in kept if each < index], quoted(owners[index])
    weights = np.linalg.solve(variation[np.ix_(earlier, earlier)], variation[earlier, index])
    matters = np.abs(weights) * np.sqrt(variation[earlier, earlier]) > 1e-6 * np.sqrt(variation[index, index])
    others = [quoted(owner) for owner in dict.fromkeys(owners[each] for each in np.array(earlier, int)[matters])]
    if others := [other for other in others if other != name]:
        cause = f"{name} follows from {listed(others)} in the fitted tasks, so their effects cannot be told apart."
        return refusal(f"{cause} Leave one of them out with 'ignore'.", "ignore")
    cause = f"The fitted tasks never compare some values of {name} with the rest, so its effect cannot be measured."
    return refusal(f"{cause} Leave it out with 'ignore'.", "ignore")


def _readout(coding: ProductCoding, effects: list[Effect]) -> dict[str, Floats]:
    readout = {}
    for term, span in zip(coding.terms, coding.spans, strict=True):
        rows, *others = (effects[index].readout for index in term.attributes)
        if term.not_shown:
            rows = {coding.term_name(term): np.ones(1)}
        elif others:
            rows = {f"{one} × {other}": np.kron(rows[one], row) for one in rows for other, row in others[0].items()}
        for name, row in rows.items():
            if (kept := row[list(term.kept)]).any():
                readout[name] = np.pad(kept, (span.start, coding.size - span.stop))
    return readout | ({NONE_NAME: coding.none_features} if coding.none_constant else {})
