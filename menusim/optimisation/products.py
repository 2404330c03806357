"""The best form of one product, among the levels that were tested."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from menusim.core.arrays import Floats, Ints
from menusim.core.errors import refusal
from menusim.core.names import position_of
from menusim.core.numbers import DecimalMark
from menusim.core.running import give_way
from menusim.core.wording import counted
from menusim.design.rules import prohibited
from menusim.forecast.pick_one.market import Contest, ProductMarket
from menusim.forecast.pick_one.products import Text, Value, described
from menusim.forecast.pick_one.sheets import VARIATION, variation_cells
from menusim.forecast.pick_one.variations import Rivals, Variation, Varied, per_sale
from menusim.forecast.simulator import Simulator, Source, check_costs
from menusim.models.fit import Fit
from menusim.models.pick_one.factors import options_of
from menusim.study.pick_one.study import MAX_ATTRIBUTES
from menusim.tables.sheets import Sheet

Objective = Literal["share", "revenue", "profit"]
# In the order of the measures of `Takings`.
OBJECTIVES = ("share", "revenue", "profit")
# Pairs of a respondent and a draw that the search judges a product on.
MOST_PAIRS = 20_000
# Products times pairs, up to which every product is tried: about half a second.
EXHAUSTIVE_WORK = 200_000_000
MOST_TRIED = 200_000
CELLS_IN_CHUNK = 200_000
STARTS = 12


class ProductSearch(ProductMarket):
    product: Text = Field(description="The name of the product that may change")
    objective: Objective = Field("revenue", description="Summed over our products, so that their lost sales count")
    keep: tuple[Text, ...] = Field((), max_length=MAX_ATTRIBUTES, description="Attributes that stay as they are")
    count: int = Field(5, ge=1, le=50, description="How many of the best to return")


@dataclass(frozen=True)
class Proposal(Variation):
    attributes: dict[str, Value]


@dataclass(frozen=True)
class BestProducts:
    """The figures come from draws that the search did not use, so picking the best does not flatter them."""

    product: str
    objective: Objective
    proposals: tuple[Proposal, ...]  # in the search's order, best first
    possible: float  # how many forms the product could take
    tried: int
    exhaustive: bool
    effort: str  # those three in words
    source: Source


class _Space:
    """A candidate is an option for each factor. The product's own value is the last option, if it is not tested."""

    def __init__(self, varied: Varied, keep: tuple[str, ...]) -> None:
        self.coding = coding = varied.contest.coding
        owners = {each.name: at for at, each in enumerate(coding.factors)}
        owners |= {coding.attributes[a].name: at for at, each in enumerate(coding.factors) for a in each.attributes}
        kept = {list(owners.values())[position_of(name, owners, "an attribute", "keep")] for name in keep}
        own = [int(options_of(factor, varied.current[:, None])[0]) for factor in coding.factors]
        self.values = [np.vstack([each.values, varied.current[list(each.attributes)]]) for each in coding.factors]
        self.start = np.array([len(values) - 1 if at < 0 else at for values, at in zip(self.values, own, strict=True)])
        self.choices = [
            np.array([start])
            if at in kept
            else np.union1d(np.arange(len(each.options)), [start] * each.continuous).astype(int)
            for at, (each, start) in enumerate(zip(coding.factors, self.start, strict=True))
        ]
        self.apart = [rule for rule in coding.prohibitions if not rule.keys() <= kept]
        self.size = math.prod(map(len, self.choices))

    def products(self, candidates: Ints) -> Floats:
        """[candidate, factor] as [attribute, candidate]."""
        return np.vstack([values[options].T for values, options in zip(self.values, candidates.T, strict=True)])

    def faults(self, candidates: Ints) -> Ints:
        """How many of the design's prohibitions each breaks."""
        faults = np.zeros(len(candidates), dtype=int)
        for rule in self.apart:
            faults += prohibited(candidates, [rule])
        return faults


class _Scorer:
    """Remembers what it has scored."""

    def __init__(self, varied: Varied, space: _Space, objective: int, draws: range) -> None:
        self.varied, self.space, self.objective = varied, space, objective
        predictor, weights = varied.predictor, varied.contest.simulator.market.weights
        people = np.flatnonzero(weights) if predictor.people > 1 else np.zeros(1, dtype=int)
        # Each draw gives a slice of the people, so that everyone counts about equally often.
        step = -(-len(people) * len(draws) // MOST_PAIRS)
        parts = [people[turn % step :: step] for turn in range(len(draws))]
        self.rivals = Rivals(
            varied, np.hstack([predictor.coefficients[d][:, part] for d, part in zip(draws, parts, strict=True)])
        )
        chosen = weights[np.concatenate(parts)] if predictor.people > 1 else np.ones(len(draws))
        shares = chosen / chosen.sum()
        self.weights = np.column_stack([shares, shares * self.rivals.fallback[objective]]).astype(np.float32)
        self.scores: dict[bytes, float] = {}

    def compute(self, candidates: Ints) -> Floats:
        """What we earn from a customer, less what we would earn without the product."""
        give_way()
        forms = self.varied.forms(self.space.products(candidates))
        features, margins = self.varied.features(forms)(-1), per_sale(forms)
        step = max(CELLS_IN_CHUNK // len(self.weights), 1)
        sums = [self.rivals.chances(features[at : at + step]) @ self.weights for at in range(0, len(features), step)]
        share, lost = np.vstack(sums).T
        return np.asarray(share * margins[self.objective] - lost)

    def __call__(self, candidates: Ints) -> Floats:
        keys = [each.tobytes() for each in candidates]
        if new := [at for at, key in enumerate(keys) if key not in self.scores]:
            self.scores.update(zip((keys[at] for at in new), self.compute(candidates[new]).tolist(), strict=True))
        return np.array([self.scores[key] for key in keys])


def best_products(
    subject: Fit | Simulator, search: ProductSearch, decimal_mark: DecimalMark | None = None
) -> BestProducts:
    contest = Contest(subject, search, decimal_mark)
    varied, objective = Varied(contest, search.product, as_ours=True), OBJECTIVES.index(search.objective)
    _check_objective(varied, search.objective)
    space, draws = _Space(varied, search.keep), varied.predictor.draws
    scorer = _Scorer(varied, space, objective, range(draws // 2))
    exhaustive = space.size <= min(EXHAUSTIVE_WORK // len(scorer.weights), MOST_TRIED)
    if exhaustive:
        candidates = np.stack(np.meshgrid(*space.choices, indexing="ij"), axis=-1).reshape(space.size, -1)
        scores = np.concatenate([scorer.compute(part) for part in np.array_split(candidates, -(-space.size // 5000))])
    else:
        _climb(space, scorer)
        candidates = np.frombuffer(b"".join(scorer.scores), dtype=space.start.dtype).reshape(len(scorer.scores), -1)
        scores = np.array(list(scorer.scores.values()))
    allowed = np.flatnonzero(space.faults(candidates) == 0)
    if not len(allowed):
        raise refusal(
            "With these attributes kept, every product has levels that no concept combined. Keep fewer.", "keep"
        )
    values = space.products(candidates[allowed[np.argsort(-scores[allowed], kind="stable")[: search.count]]])
    judged = varied.judge(values, contest.simulator.market.on_draws(range(draws // 2, draws)))
    proposals = [
        Proposal(**vars(each), attributes=described(space.coding, own))
        for each, own in zip(judged, values.T, strict=True)
    ]
    possible = float(min(space.size, 10**300))
    effort = (
        f"Tried every one of {counted(space.size, 'form')} of the product."
        if exhaustive
        else f"Climbed through {len(scores):,} of {possible:,.12g} forms of the product, so a better one may exist."
    )
    if skipped := len(scores) - len(allowed):
        effort += f" Skipped {counted(skipped, 'form')} with levels that the design kept apart."
    return BestProducts(
        varied.name, search.objective, tuple(proposals), possible, len(scores), exhaustive, effort, varied.source
    )


def _check_objective(varied: Varied, objective: Objective) -> None:
    if objective == "share":
        return
    if varied.contest.coding.price is None:
        raise refusal(f"The study has no price attribute, so there is no {objective}. Search for share.", "objective")
    check_costs(varied.forms(varied.current[:, None]), objective)
    check_costs(varied.rest, objective)


def _climb(space: _Space, scorer: _Scorer) -> None:
    """From several starts, changes the one attribute that helps most. Then tries changing two of the best product's."""
    generator = np.random.default_rng(0)
    moves = np.array([(factor, option) for factor, options in enumerate(space.choices) for option in options])

    def neighbours(of: Ints) -> Ints:
        changed = np.repeat(of[:, None], len(moves), axis=1)
        changed[:, np.arange(len(moves)), moves[:, 0]] = moves[:, 1]
        return np.unique(changed.reshape(-1, of.shape[1]), axis=0)

    def best_of(candidates: Ints) -> Ints:
        return np.asarray(candidates[np.lexsort((-scorer(candidates), space.faults(candidates)))])

    def summit(point: Ints) -> Ints:
        while not np.array_equal(better := best_of(np.vstack([point, neighbours(point[None])]))[0], point):
            point = better
        return point

    starts = np.column_stack([generator.choice(options, STARTS) for options in space.choices])
    starts[0] = [own if own in options else options[0] for own, options in zip(space.start, space.choices, strict=True)]
    budget = EXHAUSTIVE_WORK // len(scorer.weights)
    best = best_of(
        np.array([summit(start) for at, start in enumerate(starts) if not at or len(scorer.scores) < budget])
    )[0]
    while True:
        promising = best_of(neighbours(best[None]))[: max(budget // 4 // len(moves), 1)]
        if np.array_equal(better := summit(best_of(np.vstack([best, neighbours(promising)]))[0]), best):
            return
        best = better


def proposal_sheet(best: BestProducts) -> Sheet:
    attributes: dict[str, Value] = best.proposals[0].attributes
    rows = [[rank, *each.attributes.values(), *variation_cells(each)] for rank, each in enumerate(best.proposals, 1)]
    return Sheet("Best products", ("rank", *attributes, *VARIATION, "cautions"), rows, VARIATION)
