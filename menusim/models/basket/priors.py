"""The population's parameters, written as functions of independent standard normal coordinates.

The sampler moves the coordinates. docs/basket-model.md states the same priors in the usual notation.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from menusim.core.arrays import Floats, Ints
from menusim.models.basket.layout import Layout
from menusim.models.basket.tastes import Links

MOST_FACTORS = 4
# A scale that is learnt has a log-normal prior with this deviation.
LOG_SCALE_DEVIATION = 0.7
FIXED_SCALE = -1


class _Entries(NamedTuple):
    parameter: Ints
    coordinate: Ints
    size: Floats
    scale: Ints  # the coordinate of a learnt scale, or FIXED_SCALE


class LinearPrior:
    """Each parameter is its centre plus a sum of coordinates, each times a fixed size and perhaps a learnt scale."""

    def __init__(self) -> None:
        self.centres = np.zeros(0)
        self.coordinates = 0
        self._entries = _Entries(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0, int))

    def parameters(self, centres: ArrayLike) -> Ints:
        """The positions of new parameters, in the shape of their centres."""
        first = len(self.centres)
        self.centres = np.append(self.centres, centres)
        return np.arange(first, len(self.centres)).reshape(np.shape(centres))

    def vary(self, parameters: Ints, size: ArrayLike, groups: ArrayLike | None = None, learnt: bool = False) -> None:
        """Adds a normal term with this deviation: one for each parameter, or one for each group of them."""
        labels = parameters if groups is None else np.broadcast_to(groups, parameters.shape)
        distinct, group = np.unique(labels, return_inverse=True)
        entries = _Entries(
            parameters.ravel(),
            self.coordinates + group.ravel(),
            np.broadcast_to(size, parameters.shape).ravel(),
            np.full(parameters.size, self.coordinates + len(distinct) if learnt else FIXED_SCALE),
        )
        self.coordinates += len(distinct) + learnt
        self._entries = _Entries._make(map(np.append, self._entries, entries))

    @property
    def free_parameters(self) -> int:
        return len(np.unique(self._entries.parameter))

    def _sizes(self, coordinates: Floats) -> Floats:
        scales = np.append(np.exp(LOG_SCALE_DEVIATION * coordinates), 1.0)
        return np.asarray(self._entries.size * scales[self._entries.scale])

    def values(self, coordinates: Floats) -> Floats:
        terms = self._sizes(coordinates) * coordinates[self._entries.coordinate]
        return self.centres + np.bincount(self._entries.parameter, terms, len(self.centres))

    def pull_back(self, coordinates: Floats, slopes: Floats) -> Floats:
        """The gradient by the coordinates, given that by the parameters."""
        entries = self._entries
        direct = self._sizes(coordinates) * slopes[entries.parameter]
        by_scale = np.bincount(entries.scale + 1, direct * coordinates[entries.coordinate], self.coordinates + 1)[1:]
        return np.bincount(entries.coordinate, direct, self.coordinates) + LOG_SCALE_DEVIATION * by_scale


class _LinkTable:
    """Collects which loading ties which row of tastes to which source."""

    def __init__(self, rows: int) -> None:
        self.rows = rows
        self.sources = 0
        self._entries = np.zeros((3, 0), dtype=int)

    def add(self, rows: Ints, sources: Ints, loadings: Ints) -> None:
        """`sources` counts from 0, and they are new ones."""
        columns = np.broadcast_arrays(rows, self.sources + sources, loadings)
        self._entries = np.hstack([self._entries, [column.ravel() for column in columns]])
        self.sources += int(sources.max(initial=-1)) + 1

    def links(self, by_source: bool = False) -> Links:
        rows, sources, loadings = self._entries
        own, others, count = (sources, rows, self.sources) if by_source else (rows, sources, self.rows)
        order = np.argsort(own, kind="stable")
        starts = np.searchsorted(own[order], np.arange(count + 1))
        return Links(*(each.astype(np.uint32) for each in (starts, others[order], loadings[order])))


@dataclass(frozen=True, eq=False)
class Population:
    """The prior, and the position of each kind of parameter. Row `items` of tastes is price concern."""

    prior: LinearPrior
    means: Ints  # [taste]
    covariate_effects: Ints  # [taste, covariate]
    log_slopes: Ints  # [item]
    log_losses: Ints  # [section + 2]: log(1 - spill) of each section and the menu, then log(1 - adaptation)
    terms: Ints  # [shape term]
    known_links: Links  # from 1 and the covariates
    trait_links: Links
    trait_links_by_trait: Links
    traits: int

    def deviations(self, parameters: Floats) -> Floats:
        """[taste]: between people with the same covariates."""
        links = self.trait_links
        return np.asarray(np.sqrt(np.add.reduceat(parameters[links.loadings] ** 2, links.starts[:-1])))


def population(layout: Layout, shares: Floats, covariates: int) -> Population:
    """`shares` [item] is how often each item was chosen where it could be, which centres a wide prior."""
    prior = LinearPrior()
    items = len(layout.menu)
    tastes = np.arange(items + 1)
    # Price sensitivity is a section of its own.
    section = np.append(layout.menu.section_index, len(layout.menu.sections))

    means = prior.parameters(np.append(np.log(shares / (1 - shares)) - 0.5, 0.0))
    prior.vary(means[:items], 2.0)
    covariate_effects = _shared_by_section(prior, section, covariates, 0.2, 0.15)
    known = _LinkTable(len(tastes))
    known.add(tastes[:, None], np.arange(1 + covariates), np.column_stack([means, covariate_effects]))

    traits = _LinkTable(len(tastes))
    factors = min(MOST_FACTORS, items // 2 + 1)
    shared = np.append(np.full(items, 0.3), 0.15)[:, None]
    traits.add(tastes[:, None], np.arange(factors), _shared_by_section(prior, section, factors, shared, 0.15))
    traits.add(*_section_likings(prior, layout))
    traits.add(tastes, tastes, _own_deviations(prior, layout))

    return Population(
        prior=prior,
        means=means,
        covariate_effects=covariate_effects,
        log_slopes=_log_slopes(prior, layout),
        log_losses=_log_losses(prior, layout),
        terms=_shape_terms(prior, layout),
        known_links=known.links(),
        trait_links=traits.links(),
        trait_links_by_trait=traits.links(by_source=True),
        traits=traits.sources,
    )


def _shared_by_section(prior: LinearPrior, section: Ints, columns: int, shared: ArrayLike, own: float) -> Ints:
    """[taste, column] loadings that are alike within a section."""
    loadings = prior.parameters(np.zeros((len(section), columns)))
    if columns:
        prior.vary(loadings, shared, groups=section[:, None] * columns + np.arange(columns))
        prior.vary(loadings, own, learnt=True)
    return loadings


def _section_likings(prior: LinearPrior, layout: Layout) -> tuple[Ints, Ints, Ints]:
    """Ties the picks of each section that has several to one trait: their rows, the trait and its loading."""
    menu = layout.menu
    several = np.bincount(menu.section_index, menu.is_pick) > 1
    picks = np.flatnonzero(menu.is_pick & several[menu.section_index])
    sections, trait = np.unique(menu.section_index[picks], return_inverse=True)
    deviations = prior.parameters(np.full(len(sections), 0.5))
    prior.vary(deviations, 0.3)
    return picks, trait, deviations[trait]


def _own_deviations(prior: LinearPrior, layout: Layout) -> Ints:
    """[taste]: of personal favourites, and of price concern."""
    items = len(layout.menu)
    deviations = prior.parameters(np.append(np.full(items, 1.0), 0.5))
    prior.vary(deviations[:items], 0.6, groups=layout.menu.is_pick)
    prior.vary(deviations[:items], 0.25, learnt=True)
    prior.vary(deviations[items:], 0.3)
    return deviations


def _log_slopes(prior: LinearPrior, layout: Layout) -> Ints:
    log_slopes = prior.parameters(np.full(len(layout.menu), 0.5))
    prior.vary(log_slopes, 1.0, groups=0)
    prior.vary(log_slopes, 0.25 * np.log(layout.relative_prices), groups=0)
    prior.vary(log_slopes, 0.1, groups=layout.menu.section_index, learnt=True)
    prior.vary(log_slopes, 0.15, learnt=True)
    return log_slopes


def _log_losses(prior: LinearPrior, layout: Layout) -> Ints:
    """A spill is fixed at 0 where it would only rescale one item's price slope, or repeat the menu's spill."""
    sizes = np.diff(layout.nests.starts)
    # As in a nested logit, a rise in all prices is expected to lose less than the single rises add up to.
    menu_wide = [-0.15, -0.1] if sizes.sum() > 1 else [0.0, 0.0]
    log_losses = prior.parameters(np.append(np.zeros(len(sizes)), menu_wide))
    if np.count_nonzero(sizes) > 1 and sizes.max() > 1:
        prior.vary(log_losses[:-2][sizes > 1], 0.25, groups=0)
        prior.vary(log_losses[:-2][sizes > 1], 0.1)
    if sizes.sum() > 1:
        prior.vary(log_losses[-2:], 0.2)
    return log_losses


def _shape_terms(prior: LinearPrior, layout: Layout) -> Ints:
    inputs = layout.normaliser.inputs
    terms = prior.parameters(np.zeros(inputs.shape_terms))
    prior.vary(terms[inputs.section_used], 1.5)
    prior.vary(terms[inputs.width], 1.0, groups=np.arange(inputs.occasions)[:, None])
    prior.vary(terms[inputs.width], 1.5, groups=np.arange(inputs.widest + 1))
    prior.vary(terms[inputs.repeats], 1.5, groups=np.arange(inputs.repeats.shape[1]))
    prior.vary(terms[inputs.repeats], 1.0)
    return terms
