"""The population's parameters and their priors. docs/basket-model.md states the same in the usual notation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from menusim.core.arrays import Bools, Floats, Ints
from menusim.models.basket.kernels import GENERAL_TASTES, PURSE
from menusim.models.basket.layout import MEAN_BILL, Layout
from menusim.models.basket.linear_prior import LinearPrior
from menusim.models.basket.responses import Responses
from menusim.models.basket.tastes import Links

MOST_FACTORS = 4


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
    terms: Ints  # [shape term]
    known_links: Links  # from 1 and the covariates
    trait_links: Links
    trait_links_by_trait: Links
    traits: int

    def deviations(self, parameters: Floats) -> Floats:
        """[taste]: between people with the same covariates."""
        links = self.trait_links
        return np.asarray(np.sqrt(np.add.reduceat(parameters[links.loadings] ** 2, links.starts[:-1])))


def population(layout: Layout, shares: Floats, chosen: Bools, covariates: int) -> Population:
    """`shares` [item] is how often each item was chosen where it could be, which centres a wide prior."""
    prior = LinearPrior()
    items = len(layout.menu)
    tastes = np.arange(items + GENERAL_TASTES)
    # Each general taste is a section of its own.
    section = np.append(layout.menu.section_index, len(layout.menu.sections) + np.arange(GENERAL_TASTES))

    # The purses' mean and spread are fixed. Left free, they put the budget to work on a few odd respondents.
    means = prior.parameters(np.append(np.log(shares / (1 - shares)) - 0.5, [0.0, 0.0, MEAN_BILL]))
    prior.vary(means[:items], 2.0)
    covariate_effects = _shared_by_section(prior, section, covariates, 0.2, 0.15)
    known = _LinkTable(len(tastes))
    known.add(tastes[:, None], np.arange(1 + covariates), np.column_stack([means, covariate_effects]))

    traits = _LinkTable(len(tastes))
    factors = min(MOST_FACTORS, items // 2 + 1)
    loadings = _shared_by_section(prior, section[:items], factors, 0.3, 0.15)
    general_loadings = prior.parameters(np.zeros((GENERAL_TASTES, factors)))
    prior.vary(general_loadings, [[0.2], [0.4], [0.5]])
    traits.add(tastes[:, None], np.arange(factors), np.vstack([loadings, general_loadings]))
    traits.add(*_section_likings(prior, layout))
    traits.add(tastes, tastes, _own_deviations(prior, layout))

    return Population(
        prior=prior,
        means=means,
        covariate_effects=covariate_effects,
        responses=Responses(prior, layout, chosen),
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


def _shape_terms(prior: LinearPrior, layout: Layout) -> Ints:
    inputs = layout.normaliser.inputs
    terms = prior.parameters(np.zeros(inputs.shape_terms))
    prior.vary(terms[inputs.section_used], 1.5)
    prior.vary(terms[inputs.width], 1.0, groups=np.arange(inputs.occasions)[:, None])
    prior.vary(terms[inputs.width], 1.5, groups=np.arange(inputs.widest + 1))
    prior.vary(terms[inputs.repeats], 1.5, groups=np.arange(inputs.repeats.shape[1]))
    prior.vary(terms[inputs.repeats], 1.0)
    return terms
