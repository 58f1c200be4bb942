"""The options of `hand-retarget export`."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import Field

from hand_retarget.core.schema import Schema


class ExportSettings(Schema):
    """Which episodes and cameras to take, and how to write them."""

    format: Literal["lerobot", "hdf5"] = "lerobot"
    task: str = ""
    fps: int = Field(default=30, ge=1, le=240)
    cameras: str = ""
    trim: bool = False
    render: bool = False
    wrist: bool = False
    include_failed: bool = False
    reports: Path | None = None
