"""The settings of the sandbox and of the browser."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _paths(value: object) -> object:
    """An environment variable gives a list as "a:b"."""
    return [part for part in value.split(":") if part] if isinstance(value, str) else value


class SandboxSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    sandbox: Literal["bubblewrap", "podman", "docker"] | None = Field(
        default=None, description="What experiments run in. By default the first of these that works."
    )
    sandbox_image: str = Field(
        default="docker.io/library/python:3.12-slim",
        pattern=r"^\w\S*$",
        description="The image for podman or docker. It must hold python3, and knowhen never pulls it.",
    )
    sandbox_paths: Annotated[tuple[Path, ...], BeforeValidator(_paths)] = Field(
        default=(), description="More folders that the sandbox may read, such as a virtual environment."
    )
    sandbox_seconds: float = Field(default=60, gt=0, le=86_400, description="The time that one command may take.")
    sandbox_memory_mb: int = Field(default=2048, ge=16, description="The memory of a command's processes together.")
    sandbox_processes: int = Field(default=256, ge=4, description="The most processes and threads of a command.")
    sandbox_disk_mb: int = Field(
        default=512, ge=1, description="The room for files in the sandbox. The workspace may fill half of it."
    )
    sandbox_output_kb: int = Field(default=1024, ge=1, description="The most that a command may print.")
    experiment_turns: int = Field(default=30, ge=1, description="How often a session asks the mind for its next steps.")
    chromium: str | None = Field(default=None, description="The program that renders pages, if it is not on the PATH.")
