"""What to fit. The page, the API, the command line and the fit file all use this one value."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

ModelName = Literal["basket", "sce"]
Method = Literal["hb", "logit"]


class Spec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    model: ModelName = "basket"
    method: Method = "hb"
    seed: int = Field(0, ge=0, lt=2**32)
    chains: int = Field(2, ge=2, le=16)
    covariates: tuple[str, ...] = Field((), description="Respondent variables that shift tastes and price sensitivity")
    burn_in: int | None = Field(None, ge=10, le=200_000, description="Iterations to discard. Empty: the model's own")
    iterations: int | None = Field(
        None, ge=10, le=200_000, description="Iterations of each chain after burn-in. Empty: until it converges"
    )
