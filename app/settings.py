"""Settings, read from environment variables that start with MENUSIM_."""

from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.validation_errors import problems_of
from menusim.core.errors import InputError, Problem
from menusim.core.running import usable_cores

MEGABYTE = 2**20
REDIS_SECONDS = 2  # how long Redis may take to answer


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MENUSIM_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("menusim-data")
    database_url: str | None = None
    redis_url: str | None = Field(None, pattern=r"^rediss?://")
    public_url: str | None = Field(None, pattern=r"^https?://[^/\s]+/?$")
    max_upload_mb: int = Field(500, ge=1)
    fit_cache_mb: int = Field(1024, ge=1)
    session_days: int = Field(14, ge=1, le=365)
    job_threads: int | None = Field(None, ge=1)
    job_niceness: int = Field(3, ge=0, le=19)
    job_timeout_seconds: float = Field(60, ge=1)
    checkpoint_seconds: float = Field(30, gt=0)
    log_level: Literal["info", "warning", "error"] = "warning"
    metrics_token: str | None = Field(None, min_length=20)

    @field_validator("public_url")
    @classmethod
    def _without_final_slash(cls, url: str | None) -> str | None:
        return url and url.rstrip("/")

    @property
    def threads(self) -> int:
        return self.job_threads or usable_cores()

    def as_environment(self) -> dict[str, str]:
        """What a child process needs to get the same settings."""
        return {f"MENUSIM_{name.upper()}": str(value) for name, value in self if value is not None}


def read_settings(data_dir: Path | None = None) -> Settings:
    try:
        return Settings(data_dir=data_dir) if data_dir else Settings()
    except ValidationError as error:
        problems = [
            Problem(f"MENUSIM_{str(each.field).upper()}: {each.message}") for each in problems_of(error.errors())
        ]
        raise InputError(problems) from error
