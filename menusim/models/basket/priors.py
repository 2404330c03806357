"""The population's parameters and their priors. docs/basket-model.md states the same in the usual notation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from menusim.core.arrays import Counts, Floats, Ints
from menusim.models.basket.extras import Extras
from menusim.models.basket.features import OVERLAPS
from menusim.models.basket.kernels.arguments import APPETITE, GENERAL_TASTES, PURSE
from menusim.models.basket.layout import MEAN_BILL, Layout
from menusim.models.basket.linear_prior import LinearPrior
from menusim.models.basket.responses import Responses
from menusim.models.basket.tastes import Links

MOST_FACTORS = 4
# An item gains about what the bundles or parts that it overlaps with lose, so that taste is a typical price slope.
OVERLAP_SLOPE = 2.5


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
    """The prior, and the position of each kind of parameter. The general tastes follow the items'."""

    prior: LinearPrior
    means: Ints  # [taste]
    covariate_effects: Ints  # [taste, covariate]
    responses: Responses
    extras: Extras
    terms: Ints  # [shape term]
    known_links: Links  # from 1 and the covariates
    trait_links: Links
    trait_links_by_trait: Links
    traits: int

    def deviations(self, parameters: Floats) -> Floats:
        """[taste]: between people with the same covariates."""
        links = self.trait_links
        return np.asarray(np.sqrt(np.add.reduceat(parameters[links.loadings] ** 2, links.starts[:-1])))


def population(layout: Layout, shares: Floats, chosen: Counts, covariates: int) -> Population:
    """`shares` [item] is how often each item was chosen where it could be, which centres a wide prior."""
    prior = LinearPrior()
    items = len(layout.menu)
    tastes = np.arange(layout.taste_count)
    # Each general taste is a section of its own.
    section = np.append(layout.menu.section_index, len(layout.menu.sections) + np.arange(len(tastes) - items))

    # The purses' mean and spread are fixed. Left free, they put the budget to work on a few odd respondents.
    means = prior.parameters(np.append(np.log(shares / (1 - shares)) - 0.5, [0.0, 0.0, MEAN_BILL]))
    prior.vary(means[:items], 2.0)
    means = np.append(means, _extra_means(prior, layout))
    covariate_effects = _shared_by_section(prior, section, covariates, 0.2, 0.15)
    known = _LinkTable(len(tastes))
    known.add(tastes[:, None], np.arange(1 + covariates), np.column_stack([means, covariate_effects]))

    traits = _LinkTable(len(tastes))
    factors = min(MOST_FACTORS, items // 2 + 1)
    loadings = _shared_by_section(prior, section[:items], factors, 0.3, 0.15)
    general_loadings = prior.parameters(np.zeros((len(tastes) - items, factors)))
    prior.vary(general_loadings[:GENERAL_TASTES], [[0.2], [0.4], [0.5]])
    prior.vary(general_loadings[GENERAL_TASTES:], 0.4)
    traits.add(tastes[:, None], np.arange(factors), np.vstack([loadings, general_loadings]))
    traits.add(*_section_likings(prior, layout))
    traits.add(tastes, tastes, np.append(_own_deviations(prior, layout), _extra_deviations(prior, layout)))
    if layout.menu.has_quantities:
        traits.add(*_hunger(prior, layout))

    return Population(
        prior=prior,
        means=means,
        covariate_effects=covariate_effects,
        responses=Responses(prior, layout, chosen > 0, shares),
        extras=Extras(prior, layout, chosen, prior.centres[means[:items]]),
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
    """[taste]: of personal favourites, and of the general tastes."""
    items = len(layout.menu)
    deviations = prior.parameters(np.append(np.full(items, 1.0), [0.5, 0.5, 2.0]))
    prior.vary(deviations[:items], 0.6, groups=layout.menu.is_pick)
    prior.vary(deviations[:items], 0.25, learnt=True, centred=True)
    prior.vary(deviations[items : items + PURSE], [0.3, 0.4])
    return deviations


def _extra_means(prior: LinearPrior, layout: Layout) -> Ints:
    """Of the appetite, which the further units' own levels stand in for, and of the tastes for features."""
    appetite, features = prior.parameters(np.zeros(int(layout.menu.has_quantities))), layout.columns.features
    means = prior.parameters(OVERLAP_SLOPE * (features == OVERLAPS))
    for feature in np.unique(features):
        own = means[features == feature]
        prior.vary(own, 1.0 if len(own) > 1 else 1.5, centred=len(own) > 1)
    return np.append(appetite, means)


def _extra_deviations(prior: LinearPrior, layout: Layout) -> Ints:
    appetite = prior.parameters(np.full(int(layout.menu.has_quantities), 0.4))
    prior.vary(appetite, 0.3)
    deviations = prior.parameters(np.full(len(layout.columns), 0.6))
    prior.vary(deviations, 0.6, groups=layout.columns.features)
    prior.vary(deviations, 0.25)
    return np.append(appetite, deviations)


def _hunger(prior: LinearPrior, layout: Layout) -> tuple[Ints, Ints, Ints]:
    """Ties the appetite to the items that come in quantities, since those who order more also order more kinds."""
    counted = [*layout.normaliser.inputs.further]
    loadings = prior.parameters([0.3, 0.4])
    prior.vary(loadings, 0.3)
    rows = np.array([*counted, len(layout.menu) + APPETITE])
    return rows, np.zeros_like(rows), np.repeat(loadings, [len(counted), 1])


def _shape_terms(prior: LinearPrior, layout: Layout) -> Ints:
    inputs = layout.normaliser.inputs
    terms = prior.parameters(inputs.usual_terms)
    prior.vary(terms[inputs.section_used], 1.5)
    prior.vary(terms[inputs.width], 1.0, groups=np.arange(inputs.occasions)[:, None])
    prior.vary(terms[inputs.width], 1.5, groups=np.arange(inputs.widest + 1))
    prior.vary(terms[inputs.repeats], 1.5, groups=np.arange(inputs.repeats.shape[1]))
    prior.vary(terms[inputs.repeats], 1.0)
    units = 3 + np.arange(len(inputs.later_units))
    prior.vary(terms[inputs.later_units], 0.7 * np.log(units / 2), groups=0)
    prior.vary(terms[inputs.later_units], 1.2 / units)
    return terms
