"""Settings, read from environment variables that start with MENUSIM_."""

from pathlib import Path

from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

MEGABYTE = 2**20


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MENUSIM_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("menusim-data")
    database_url: str | None = None
    redis_url: str | None = None
    public_url: str | None = Field(None, pattern=r"^https?://[^/\s]+/?$")
    max_upload_mb: int = Field(500, ge=1)
    fit_cache_mb: int = Field(1024, ge=1)
    session_days: int = Field(14, ge=1, le=365)
    job_threads: int | None = Field(None, ge=1)
    job_timeout_seconds: float = Field(60, ge=1)

    @field_validator("public_url")
    @classmethod
    def _without_final_slash(cls, url: str | None) -> str | None:
        return url and url.rstrip("/")

    def as_environment(self) -> dict[str, str]:
        """What a child process needs to get the same settings."""
        return {f"MENUSIM_{name.upper()}": str(value) for name, value in self if value is not None}
