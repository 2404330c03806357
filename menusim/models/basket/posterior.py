"""The basket model's log posterior and its gradient.

A position is one float32 vector: each person's standard normal traits, as [tile, trait, lane], and then the
population's coordinates. Everything in it is standard normal under the prior.
"""

import numpy as np

from menusim.core.arrays import Array, Floats
from menusim.inference.langevin import half_square
from menusim.kernels.lanes import WIDTH, aligned_zeros, tiled, tiles_for
from menusim.models.basket.draws import Draw
from menusim.models.basket.kernels.arguments import Answers, Response
from menusim.models.basket.kernels.likelihood import log_likelihood
from menusim.models.basket.layout import Layout
from menusim.models.basket.openings import openings_of
from menusim.models.basket.priors import population
from menusim.models.basket.shapes import log_shape_weights, shapes_of
from menusim.models.basket.tastes import add_loading_slopes, add_products
from menusim.study.study import MenuStudy

START_SPREAD = 0.2


class Posterior:
    def __init__(self, study: MenuStudy, covariates: Floats) -> None:
        """`covariates` is [respondent, covariate], centred and scaled."""
        self.layout = Layout.of(study)
        self.people = len(study.respondents)
        self.population = population(self.layout, _conditional_shares(study), study.tasks.chosen, covariates.shape[1])
        self._task_count = len(study.tasks)
        self._known = tiled(np.column_stack([np.ones(self.people), covariates]))
        self._answers = _answers(study, self.layout)
        inputs = self.layout.normaliser.inputs
        ordered = study.tasks.ordered
        self._shapes, _ = shapes_of(study.menu, inputs, ordered[ordered.any(axis=1)])
        self._later_units = inputs.later_unit_counts(study.tasks.chosen).sum(axis=0)
        circuit, root = self.layout.normaliser.build()
        varying = [*circuit.inputs[: inputs.utilities], *circuit.inputs[-inputs.shape_terms :]]
        self._program = circuit.program([root, *circuit.log_derivatives(root, varying)])
        self._openings = openings_of(self.layout.normaliser)
        self._trait_shape = (tiles_for(self.people), self.population.traits, WIDTH)
        self.personal_size = int(np.prod(self._trait_shape))
        self.size = self.personal_size + WIDTH * tiles_for(self.population.prior.coordinates)

    def _split(self, vector: Floats) -> tuple[Floats, Floats]:
        personal, shared = vector[: self.personal_size], vector[self.personal_size :]
        return personal.reshape(self._trait_shape), shared[: self.population.prior.coordinates]

    def parameters(self, position: Floats) -> Floats:
        return self.population.prior.values(self._split(position)[1].astype(float))

    def draw(self, position: Floats) -> Draw:
        return self._draw(self._split(position)[0], self.parameters(position))

    def _draw(self, traits: Floats, parameters: Floats) -> Draw:
        where, single = self.population, parameters.astype(np.float32)
        tastes = aligned_zeros(len(traits), len(where.means), WIDTH)
        add_products(where.known_links, single, self._known, tastes)
        add_products(where.trait_links, single, traits, tastes)
        response = where.extras.added_to(where.responses.of(parameters), parameters)
        return Draw(tastes, response, parameters[where.terms])

    def log_density(self, position: Floats, gradient: Floats) -> float:
        """Up to a constant. Its gradient goes to `gradient`."""
        where = self.population
        traits, coordinates = self._split(position)
        coordinates = coordinates.astype(float)
        parameters = where.prior.values(coordinates)
        tastes, response, terms = draw = self._draw(traits, parameters)
        value, by_response, by_term = self._all_but_shapes(draw)
        shape_weights = np.empty(len(self._shapes.counts))
        log_shape_weights(self._shapes, terms, shape_weights, by_term)
        later_units = self.layout.normaliser.inputs.later_units
        value += float(self._later_units @ terms[later_units])
        by_term[later_units] += self._later_units

        by_parameter = np.zeros(len(parameters))
        by_parameter[where.terms] = by_term
        where.extras.pull_back(parameters, response, by_response, by_parameter)
        where.responses.pull_back(parameters, response, by_response, by_parameter)
        add_loading_slopes(where.known_links, self._known, tastes, by_parameter)
        add_loading_slopes(where.trait_links, traits, tastes, by_parameter)
        np.negative(position, out=gradient)
        by_trait, by_coordinate = self._split(gradient)
        add_products(where.trait_links_by_trait, parameters.astype(np.float32), tastes, by_trait)
        by_coordinate += where.prior.pull_back(coordinates, by_parameter)
        return value + float(shape_weights @ self._shapes.counts) - half_square(position)

    def null_log_likelihood(self) -> float:
        """With every order that the menu allows equally likely."""
        tastes, response, terms = self.draw(np.zeros(self.size, np.float32))
        flat = Response._make(map(np.zeros_like, response))
        flat.pulls[-1], tastes[:] = 1.0, 0.0
        value, _, _ = self._all_but_shapes(Draw(tastes, flat, np.zeros_like(terms)))
        return value + float(self._shapes.counts.sum() * np.log(self.layout.normaliser.inputs.occasions))

    def _all_but_shapes(self, draw: Draw) -> tuple[float, Response, Floats]:
        """The log-likelihood, with its gradients by the response and the terms. The tastes become their own."""
        tastes, response, terms = draw
        by_response = Response._make(np.zeros(each.shape) for each in response)
        by_term = np.zeros(len(terms))
        value = log_likelihood(
            self._program,
            self._openings,
            self.layout.frame,
            self._answers,
            response,
            terms,
            tastes,
            by_response,
            by_term,
        )
        return value, by_response, by_term

    def start(self, random: np.random.Generator) -> tuple[Floats, Floats]:
        """A position, mostly near the prior's centre, and a generous guess at each coordinate's curvature."""
        position = random.standard_normal(self.size)
        position[self.personal_size :] *= START_SPREAD
        responses = self.population.responses
        position[self.personal_size + responses.budget_coordinate] = responses.strong_budget
        curvature = np.full(self.size, 4.0)
        curvature[self.personal_size :] = self._task_count
        return position, curvature


def _conditional_shares(study: MenuStudy) -> Floats:
    """How often each item was chosen where it could be, kept off 0 and 1."""
    chosen = study.tasks.ordered
    possible = study.menu.on_offer(study.tasks.prices) & study.menu.requirement_met(chosen)
    return np.asarray((chosen.sum(axis=0) + 0.5) / (possible.sum(axis=0) + 1))


def _answers(study: MenuStudy, layout: Layout) -> Answers:
    tasks = study.tasks
    tile, lane = np.divmod(tasks.respondent, WIDTH)
    turns = np.zeros(tile[-1] + 1, dtype=int)
    np.maximum.at(turns, tile, tasks.turn + 1)
    turn_starts = np.append(0, np.cumsum(turns))
    turn = turn_starts[tile] + tasks.turn

    def by_turn(rows: Array, padding: Floats | float) -> Floats:
        result = aligned_zeros(turn_starts[-1], rows.shape[1], WIDTH)
        result[:] = np.reshape(padding, (-1, 1))
        result[turn, :, lane] = rows
        return result

    return Answers(
        turn_starts=turn_starts,
        ordered=by_turn(np.asarray(tasks.chosen.any(axis=1))[:, None], 0.0)[:, 0],
        optional=by_turn(layout.normaliser.allows_empty(tasks.prices)[:, None], 0.0)[:, 0],
        offsets=by_turn(layout.offsets(tasks.prices, tasks.features), layout.offsets(layout.centres)),
        chosen=by_turn(layout.normaliser.inputs.utility_counts(tasks.chosen), 0.0),
    )
