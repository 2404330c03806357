"""What to fit. The page, the API, the command line and the fit file all use this one value."""

from itertools import pairwise
from typing import Annotated, Any, Literal, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from menusim.core.numbers import MAX_PRICE
from menusim.study.menu import MAX_ITEMS
from menusim.study.pick_one.study import MAX_ATTRIBUTES
from menusim.study.selection import Selection

ModelName = Literal["basket", "sce", "ea", "mod", "profiles"]
Method = Literal["hb", "logit", "latent-class"]

MODEL_NAMES = {
    "basket": "Basket",
    "sce": "Serial Cross-Effects",
    "ea": "Exhaustive Alternatives",
    "mod": "Modular",
    "profiles": "Pick-one",
}
METHOD_NAMES = {"hb": "hierarchical Bayes", "logit": "aggregate logit", "latent-class": "latent class"}
LOGIT_MODELS = ("sce", "ea", "mod")
KEPT_DRAWS = range(10, 5001)


def _split_names(names: Any) -> Any:
    return [name.strip() for name in names.split("|")] if isinstance(names, str) else names


# Item names, as a list or joined by "|".
Group = Annotated[tuple[str, ...], BeforeValidator(_split_names), Field(min_length=1, max_length=MAX_ITEMS)]
Pair = Annotated[tuple[str, ...], BeforeValidator(_split_names), Field(min_length=2, max_length=2)]
Price = Annotated[float, Field(ge=0, le=MAX_PRICE)]


def _option(default: Any, description: str, needs: dict[str, tuple[str, ...]], **bounds: Any) -> Any:
    """A field that counts only where each earlier field in `needs` has one of the given values."""
    extra: dict[str, Any] = {"needs": {name: list(values) for name, values in needs.items()}}
    return Field(default, description=description, json_schema_extra=extra, **bounds)


_HB: dict[str, tuple[str, ...]] = {"method": ("hb",)}
_LOGIT: dict[str, tuple[str, ...]] = {"model": LOGIT_MODELS}
_ANY_LOGIT: dict[str, tuple[str, ...]] = {"model": (*LOGIT_MODELS, "profiles")}
_PROFILES: dict[str, tuple[str, ...]] = {"model": ("profiles",)}
_COMBINATIONS: dict[str, tuple[str, ...]] = {"model": ("ea", "mod")}
_CROSS: dict[str, tuple[str, ...]] = {"model": ("sce", "mod")}
_INVERSE_WISHART = _ANY_LOGIT | _HB | {"prior": ("inverse-wishart",)}


class CommonOptions(BaseModel):
    """Of every model. Each group of options below adds its fields to these."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: ModelName = Field(
        "basket",
        description="For a menu: the basket model, Serial Cross-Effects (sce), Exhaustive Alternatives (ea) or Modular "
        "(mod). For a pick-one study: profiles",
    )
    method: Method = _option("hb", "Hierarchical Bayes (hb), aggregate logit or latent class", _ANY_LOGIT)
    seed: int = Field(0, ge=0, lt=2**32, description="The same seed gives the same fit")
    selection: Selection = Field(Selection(), description="Which answers are used")

    @model_validator(mode="before")
    @classmethod
    def _default_to_a_model_with_the_method(cls, given: Any) -> Any:
        is_aggregate = isinstance(given, dict) and given.get("method") in ("logit", "latent-class")
        return {"model": "sce"} | given if is_aggregate else given

    @field_validator("*")
    @classmethod
    def _refuse_what_would_be_ignored(cls, value: Any, info: ValidationInfo) -> Any:
        name, earlier = cast(str, info.field_name), info.data
        if value == cls.model_fields[name].default:
            return value
        for other, allowed in needs(name).items():
            if other in earlier and earlier[other] not in allowed:
                raise ValueError(
                    f"This needs {other} to be {' or '.join(allowed)}, and it is {earlier[other]}. "
                    f"Change {other}, or leave {name} out."
                )
        for other in _EXCLUDES.get(name, ()):
            if earlier.get(other):
                raise ValueError(f"Set {other} or {name}, not both.")
        return value


class OwnPriceOptions(CommonOptions):
    """Of SCE, EA and MOD: how an item's utility follows its own price."""

    price: Literal["linear", "log-linear", "part-worth", "piecewise"] = _option(
        "linear", "How utility follows an item's own price", _LOGIT
    )
    cut_points: tuple[Price, ...] = _option(
        (), "Prices at which the slope may change. Empty: suggested ones", {"price": ("piecewise",)}, max_length=50
    )
    segments: int = _option(3, "How many slopes the suggested cut points give", {"price": ("piecewise",)}, ge=1, le=50)
    effects: Literal["item", "generic", "substitutes"] = _option(
        "item", "Who shares a price effect: nobody, all items (generic) or each group of substitutes", _LOGIT
    )
    substitutes: tuple[Group, ...] = _option(
        (),
        "Groups of substitutes, each as 'A|B|C'. Empty: found from the answers",
        {"effects": ("substitutes",)},
        max_length=MAX_ITEMS,
    )
    own_price_sign: Literal["free", "negative"] = _option(
        "free", "Whether a higher price may ever raise an item's utility", _LOGIT
    )

    @field_validator("cut_points")
    @classmethod
    def _rise(cls, cut_points: tuple[float, ...]) -> tuple[float, ...]:
        if any(low >= high for low, high in pairwise(cut_points)):
            raise ValueError("List the cut points from lowest to highest, each once.")
        return cut_points


class CrossPriceOptions(CommonOptions):
    """Of SCE and MOD: how it follows the prices of other items."""

    cross_effects: Literal["none", "chi-square", "fdr", "list"] = _option(
        "none", "Other items' prices that enter: by chi-square test, by false discovery rate (fdr) or listed", _CROSS
    )
    cross_level: float = _option(
        0.05,
        "The significance level, or the false discovery rate",
        {"cross_effects": ("chi-square", "fdr")},
        gt=0,
        le=1,
    )
    cross_pairs: tuple[Pair, ...] = _option(
        (),
        "Cross effects, each as 'A|B' for the effect on A of B's price",
        {"cross_effects": ("list",)},
        max_length=10_000,
    )
    cross_price_sign: Literal["free", "positive", "negative", "by-section"] = _option(
        "free",
        "The sign of cross effects. By section: positive within a section and free between sections",
        {"cross_effects": ("chi-square", "fdr", "list")},
    )


class CombinationOptions(CommonOptions):
    """Of EA and MOD: which combinations of items are the alternatives."""

    modules: Literal["sections", "complements", "groups"] = _option(
        "sections",
        "What makes a module: a section, items that are ordered together, or your groups",
        {"model": ("mod",)},
    )
    groups: tuple[Group, ...] = _option(
        (),
        "Modules, each as 'A|B|C'. Other items stay with their section",
        {"modules": ("groups",)},
        max_length=MAX_ITEMS,
    )
    combinations: int | None = _option(
        None, "Keep this many of the most frequent combinations (of each module)", _COMBINATIONS, ge=2, le=5000
    )
    coverage: float | None = _option(
        None, "Keep the most frequent combinations until they cover this fraction of tasks", _COMBINATIONS, gt=0, le=1
    )
    sampled_combinations: int | None = _option(
        None,
        "Keep every observed basket, and compare each order with this many drawn by stratified importance sampling",
        {"model": ("ea",)},
        ge=5,
        le=500,
    )


class PickOneOptions(CommonOptions):
    """Of a pick-one study: how each attribute is coded and constrained."""

    ignore: tuple[str, ...] = _option((), "Attributes to leave out", _PROFILES, max_length=MAX_ATTRIBUTES)
    linear: tuple[str, ...] = _option(
        (),
        "Attributes whose levels are amounts, such as '8 GB', to give one slope",
        _PROFILES,
        max_length=MAX_ATTRIBUTES,
    )
    categorical: tuple[str, ...] = _option(
        (), "Attributes of numbers that get a utility for each value", _PROFILES, max_length=MAX_ATTRIBUTES
    )
    piecewise: tuple[Group, ...] = _option(
        (),
        "Attributes whose slope changes, each as 'price|2|3' with its cut points, or 'price' for suggested ones",
        _PROFILES,
        max_length=MAX_ATTRIBUTES,
    )
    interactions: tuple[Pair, ...] = _option(
        (), "Attributes that interact, each pair as 'brand|price'", _PROFILES, max_length=MAX_ATTRIBUTES
    )
    design_interactions: Literal["fit", "ignore"] = _option(
        "fit", "Whether to fit the interactions that the study's design was made for, too", _PROFILES
    )
    increasing: tuple[str, ...] = _option(
        (), "Attributes of which more is never worse, for anyone", _PROFILES, max_length=MAX_ATTRIBUTES
    )
    decreasing: tuple[str, ...] = _option(
        (), "Attributes of which more is never better, such as a price", _PROFILES, max_length=MAX_ATTRIBUTES
    )
    order: tuple[Group, ...] = _option(
        (), "Levels that everyone ranks alike, as 'size|S|M|L' from worst to best", _PROFILES, max_length=MAX_ATTRIBUTES
    )
    price_attribute: str | None = _option(
        None, "The attribute that is the price. Empty: the one named like a price", _PROFILES
    )


class LatentClassOptions(CommonOptions):
    """Of any logit that is fitted by latent class."""

    classes: int | None = _option(
        None, "The number of classes. Empty: the lowest BIC decides", {"method": ("latent-class",)}, ge=1, le=12
    )
    max_classes: int = _option(5, "The most classes that BIC compares", {"method": ("latent-class",)}, ge=2, le=12)


class ChainOptions(CommonOptions):
    """Of the basket model and of hierarchical Bayes for any logit."""

    covariates: tuple[str, ...] = _option(
        (), "Respondent variables that shift tastes and price sensitivity", _HB, max_length=50
    )
    chains: int = _option(2, "Independent chains", _HB, ge=1, le=16)
    burn_in: int | None = _option(None, "Iterations to discard. Empty: the model's own", _HB, ge=10, le=200_000)
    iterations: int | None = _option(
        None, "Iterations of each chain after burn-in. Empty: until it converges", _HB, ge=10, le=200_000
    )


class LogitHbOptions(CommonOptions):
    """Of hierarchical Bayes for a logit alone."""

    thinning: int | None = _option(
        None, "Keep one in this many of the iterations. Empty: keep 500 to 5,000", _ANY_LOGIT | _HB, ge=1, le=20_000
    )
    prior: Literal["half-t", "inverse-wishart"] = _option(
        "half-t",
        "Of how much respondents differ. Half-t can learn that it is little; inverse Wishart is the conventional one",
        _ANY_LOGIT | _HB,
    )
    prior_variance: float = _option(
        1.0, "The prior's variance of each utility between respondents", _INVERSE_WISHART, ge=0.01, le=100
    )
    prior_degrees_of_freedom: int = _option(
        5, "The prior's degrees of freedom, beyond the number of parameters", _INVERSE_WISHART, ge=2, le=10_000
    )
    prior_units: Literal["standard", "raw"] = _option(
        "standard",
        "Whether the prior sees numbers on a standard scale, so that their unit does not matter, or as they are",
        _PROFILES | _HB,
    )
    forecast: Literal["draws", "posterior-means"] = _option(
        "draws",
        "Average over draws, or use each respondent's posterior mean, which understates rare choices",
        _LOGIT | _HB,
    )

    @model_validator(mode="before")
    @classmethod
    def _default_to_the_prior_whose_options_are_given(cls, given: Any) -> Any:
        """Every stored specification names them, so one from before there was a choice keeps its meaning."""
        if not isinstance(given, dict) or given.keys().isdisjoint({"prior_variance", "prior_degrees_of_freedom"}):
            return given
        has_prior = given.get("model") in _ANY_LOGIT["model"] and given.get("method", "hb") == "hb"
        return {"prior": "inverse-wishart"} | given if has_prior else given

    @field_validator("thinning")
    @classmethod
    def _keep_enough(cls, thinning: int | None, info: ValidationInfo) -> int | None:
        if thinning and (info.data.get("iterations") or 0) // thinning not in KEPT_DRAWS:
            raise ValueError(f"Set iterations to between {KEPT_DRAWS[0]} and {KEPT_DRAWS[-1]:,} times the thinning.")
        return thinning


class Spec(
    # Fields are collected from the last group to the first, and an option's needs are checked against earlier ones.
    LogitHbOptions,
    ChainOptions,
    LatentClassOptions,
    PickOneOptions,
    CombinationOptions,
    CrossPriceOptions,
    OwnPriceOptions,
):
    """The model, and how to fit it. An option that would have no effect is refused."""

    @property
    def label(self) -> str:
        """A short name, such as 'SCE, linear price, hierarchical Bayes'."""
        if self.model == "basket":
            return "Basket model"
        if self.model == "profiles":
            constrained = self.increasing or self.decreasing or self.order
            extras = [
                self.interactions and "interactions",
                self.covariates and "covariates",
                constrained and "constraints",
            ]
            method = METHOD_NAMES[self.method]
            return ", ".join([method[0].upper() + method[1:], *(extra for extra in extras if extra)])
        parts = [
            self.model.upper(),
            f"{self.price} price",
            {"generic": "generic", "substitutes": "shared by substitutes"}.get(self.effects),
            self.cross_effects != "none" and "cross effects",
            self.modules != "sections" and f"modules of {self.modules}",
            self.sampled_combinations and "sampled baskets",
            METHOD_NAMES[self.method],
            self.thinning and self.thinning > 1 and f"thinned by {self.thinning}",
            self.forecast == "posterior-means" and "posterior means",
        ]
        return ", ".join(part for part in parts if part)


_EXCLUDES = {
    "segments": ("cut_points",),
    "coverage": ("combinations",),
    "sampled_combinations": ("combinations", "coverage"),
    "max_classes": ("classes",),
}


def needs(option: str) -> dict[str, list[str]]:
    """The values that other fields of `Spec` must have for this one to be used."""
    extra = cast(dict[str, Any], Spec.model_fields[option].json_schema_extra or {})
    return dict(extra.get("needs", {}))
