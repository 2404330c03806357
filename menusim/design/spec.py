"""What to design. The page, the API and the command line all use these values."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from menusim.core.errors import InputError
from menusim.core.numbers import MAX_PRICE, parse_number
from menusim.study.discount_file import MAX_DISCOUNTS
from menusim.study.menu import MAX_ITEMS, MAX_NAME_LENGTH, MAX_QUANTITY
from menusim.tables.sources import cell_text

MAX_ATTRIBUTES = 40
MAX_LEVELS = 50
MAX_CONCEPTS = 12
MAX_PARAMETERS = 200
MAX_TASKS = 20_000
MAX_TASKS_IN_VERSION = 500
MAX_DRAWS = 20_000
MAX_PRICE_LEVELS = 12
MAX_FEATURES = 12


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _number_as_text(value: Any) -> Any:
    return cell_text(value) if _is_number(value) and abs(value) < 1e300 else value


def _tidy(text: str) -> str:
    tidy = " ".join(text.split())
    if not tidy or any(character < " " or "\ud800" <= character <= "\udfff" for character in tidy):
        raise ValueError("Enter a name of visible characters")
    return tidy


def _typed_number(value: Any) -> Any:
    try:
        return parse_number(value) if isinstance(value, str) else value
    except InputError as error:
        raise ValueError(str(error)) from error


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Label = Annotated[str, Field(max_length=MAX_NAME_LENGTH), BeforeValidator(_number_as_text), AfterValidator(_tidy)]
Labels = Annotated[tuple[Label, ...], BeforeValidator(_as_list), Field(min_length=1, max_length=MAX_LEVELS)]
Number = Annotated[float, Field(ge=-1e12, le=1e12)]
Deviation = Annotated[float, Field(ge=0, le=1e12)]
Vector = Annotated[tuple[Number, ...], Field(max_length=MAX_PARAMETERS)]
Deviations = Annotated[tuple[Deviation, ...], Field(max_length=MAX_PARAMETERS)]
Price = Annotated[float, Field(ge=0, le=MAX_PRICE), BeforeValidator(_typed_number)]
Names = Annotated[tuple[Label, ...], BeforeValidator(_as_list), Field(max_length=MAX_ITEMS)]
Degree = Literal["low", "medium", "high"]


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class AttributeSpec(_Value):
    name: Label
    levels: tuple[Label, ...] = Field(min_length=2, max_length=MAX_LEVELS)
    numeric: bool = Field(False, description="One slope, not a utility for each level. Default: levels are numbers")

    @model_validator(mode="before")
    @classmethod
    def _numbers_are_numeric(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(data.get("levels"), list | tuple):
            return {"numeric": all(map(_is_number, data["levels"])), **data}
        return data


def _attribute_list(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return [{"name": name, **(each if isinstance(each, dict) else {"levels": each})} for name, each in value.items()]


class Belief(_Value):
    """What a researcher expects of one attribute, in words."""

    order: Literal["rising", "falling"] | tuple[Label, ...] = Field(
        description="The levels from worst to best. Or rising: later levels and larger numbers are better"
    )
    importance: Degree = "medium"
    certainty: Degree = "medium"


class PriorSpec(_Value):
    """Give one of `beliefs`, `mean` and `draws`. A mean without `covariance` or `sd` makes a local design."""

    beliefs: dict[Label, Belief] | None = Field(None, max_length=MAX_ATTRIBUTES)
    mean: Vector | None = None
    covariance: tuple[Vector, ...] | None = Field(None, max_length=MAX_PARAMETERS)
    sd: Deviation | Deviations | None = None
    draws: tuple[Vector, ...] | None = Field(None, min_length=1, max_length=MAX_DRAWS)
    respondent_sd: Deviation | Deviations | None = Field(
        None, description="How far respondents' utilities spread around the population's (panel mixed logit)"
    )


class _Sizes(_Value):
    tasks: int = Field(ge=1, le=MAX_TASKS_IN_VERSION, description="Tasks in each version, apart from holdouts")
    versions: int = Field(1, ge=1, le=MAX_TASKS)
    seed: int = Field(0, ge=0, lt=2**32)


class ProfileSpec(_Sizes):
    """A design for a pick-one study."""

    kind: Literal["profiles"] = "profiles"
    attributes: Annotated[tuple[AttributeSpec, ...], BeforeValidator(_attribute_list)] = Field(
        min_length=1, max_length=MAX_ATTRIBUTES
    )
    concepts: int = Field(ge=2, le=MAX_CONCEPTS, description="Profiles in each task, apart from the none option")
    none_option: bool = False
    interactions: tuple[tuple[Label, Label], ...] = Field((), max_length=MAX_PARAMETERS)
    prior: PriorSpec | None = Field(None, description="Empty: a utility-neutral design")

    constant_attributes: int = Field(0, ge=0, lt=MAX_ATTRIBUTES)
    constant_choice: Literal["balanced", "efficient"] = "balanced"
    exact_constants: bool = Field(False, description="No task holds more attributes constant than asked")
    hide_constants: bool = Field(False, description="Leave the constant attributes out of the task")

    prohibitions: tuple[dict[Label, Labels], ...] = Field((), max_length=1000)
    avoid_dominance: bool = Field(False, description="No profile is, by the prior, worse in every way than another")
    numeric_balance: float = Field(0.5, ge=0, le=1, description="Least share of even use for each numeric level")
    holdout_tasks: int = Field(0, ge=0, le=50, description="Random tasks that every version ends with")
    fixed_tasks: tuple[tuple[dict[Label, Label], ...], ...] = Field(
        (), max_length=50, description="Holdout tasks of your own: each a list of profiles"
    )

    search: Literal["annealing", "exchange"] = "annealing"
    effort: float = Field(1.0, ge=0.001, le=100, description="Multiplies the work of the search")
    time_limit: float = Field(300, gt=0, le=3600, description="Seconds, after which the best design so far is used")


class ItemSpec(_Value):
    item: Label
    section: Label
    base_price: Price
    price_levels: tuple[Price, ...] = Field((), max_length=MAX_PRICE_LEVELS, description="Empty: base, and ±10%")
    cost: Price | None = None
    requires: Annotated[str, Field(max_length=100_000), AfterValidator(_tidy)] | None = Field(
        None, description="An item, a section, or several joined by |, of which an order needs one"
    )
    excludes: Names = ()
    max_quantity: int = Field(1, ge=1, le=MAX_QUANTITY)
    ours: bool = True
    features: dict[str, float | str] = Field({}, description="Base values. Only the spec's `features` are used")
    bundle_of: tuple[Label, ...] = Field((), max_length=MAX_ITEMS, description="A bundle's parts")
    min_picks: int = Field(0, ge=0, le=MAX_ITEMS, description="The fewest items that an order takes from its section")
    max_picks: int | None = Field(None, ge=1, le=MAX_ITEMS, description="The most")


class DiscountSpec(_Value):
    """A row of a discounts file."""

    discount: Label
    items: Names = ()
    at_least: int = Field(1, ge=1, le=MAX_ITEMS * MAX_QUANTITY)
    percent: float = Field(0, ge=0, le=100)
    amount: Price = 0
    off: Names = ()


Elasticity = Annotated[float, Field(ge=-10, le=0)]


class MenuPrior(_Value):
    """A researcher's rough idea of the market, for a dry run. It does not change the design."""

    shares: dict[Label, Annotated[float, Field(ge=1e-4, le=MAX_ITEMS)]] = Field(
        {},
        max_length=2 * MAX_ITEMS,
        description="The share of customers who order an item. A section's is split among its items that have none",
    )
    elasticity: Elasticity = Field(-1.2, description="The percent change in an item's sales when it costs 1% more")
    elasticities: dict[Label, Elasticity] = Field(
        {}, max_length=2 * MAX_ITEMS, description="The same, for items or sections that differ"
    )
    substitution: float = Field(
        0.5, ge=0, le=0.9, description="How much of an item's lost appeal goes to the rest of its section"
    )


class MenuSpec(_Sizes):
    """A design of prices, and of features, for a menu study."""

    kind: Literal["menu"] = "menu"
    items: tuple[ItemSpec, ...] = Field(min_length=1, max_length=MAX_ITEMS)
    discounts: tuple[DiscountSpec, ...] = Field((), max_length=MAX_DISCOUNTS)
    features: dict[Label, Annotated[dict[Label, Labels], Field(min_length=1)] | Labels] = Field(
        {},
        max_length=MAX_FEATURES,
        description="The values to test: by item or section, or as one list for every item that has a base value",
    )
    prohibitions: tuple[dict[Label, Labels], ...] = Field(
        (), max_length=200, description="Values of features, and a 'price', that never meet in an 'item' or in any"
    )
    ladders: tuple[Annotated[tuple[Label, ...], Field(min_length=2, max_length=MAX_ITEMS)], ...] = Field(
        (), max_length=MAX_ITEMS, description="Lists of items in which each costs more than the one before"
    )
    availability: dict[Label, Annotated[float, Field(ge=0.05, le=1)]] = Field(
        {}, max_length=MAX_ITEMS, description="For an item or a section, the share of tasks that show it"
    )
    bundles_save: bool = Field(True, description="In every task, a bundle costs less than its parts together")
    joint_share: float = Field(0.2, ge=0, le=0.6, description="The share of tasks in which prices move together")
    holdouts: bool = Field(True, description="End each version with all prices low, at base and high")
    prior: MenuPrior | None = Field(None, description="For a dry run")


DesignSpec = ProfileSpec | MenuSpec
