"""The operator's settings, read from `FUNDUSIGHT_*` variables."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    """docs/operations.md describes each one."""

    model_config = SettingsConfigDict(
        env_prefix="FUNDUSIGHT_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    data_dir: Path = Path("fundusight-data")
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    storage_url: str | None = None

    max_upload_bytes: PositiveInt = 100_000_000
    max_pixels: PositiveInt = 64_000_000
    max_exam_images: PositiveInt = 16
    max_queued_jobs: PositiveInt = 10_000
    max_requests_per_s: PositiveInt = 2_000
    max_uploads: PositiveInt = 256
    max_large_downloads: PositiveInt = 8
    max_drawings: PositiveInt = 2
    idle_timeout_s: PositiveFloat = 60
    session_idle_s: PositiveFloat = 1_800

    time_limit_s: PositiveFloat = 300
    long_time_limit_s: PositiveFloat = 3_600
    lease_s: float = Field(default=15, ge=1)
    orthanc_poll_s: PositiveFloat = 10
    retention_days: PositiveFloat | None = None
    exam_quiet_s: PositiveFloat = 60

    metrics_token: SecretStr | None = None
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
