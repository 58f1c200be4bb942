"""A demonstration: the folder of one recorded episode. It holds a bag, a note of what that is, and its audit."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Literal

from pydantic import Field

from hand_retarget.core.documents import parse_json
from hand_retarget.core.errors import InputError
from hand_retarget.core.files import read_file, write_json
from hand_retarget.core.schema import Schema, Versioned
from hand_retarget.core.sides import Side

NOTE = "episode.json"
BAG = "bag"
AUDIT = "audit"
DISCARDED = "discarded"
_NUMBERED = re.compile(r"episode_(\d+)")


class RecordedHand(Schema):
    """What a hand node was given."""

    robot: str = "inspire"
    urdf: str = ""


class Note(Versioned):
    """An `outcome` that is still `recording` after its recorder has ended tells of a kill, or of a full disk."""

    task: str = ""
    outcome: Literal["recording", "finished", "failed", "discarded"] = "recording"
    hands: dict[Side, RecordedHand] = Field(min_length=1)
    arm: RecordedHand | None = None
    arm_joints: list[str] = Field(default=[])
    mode: str = "teleop"
    source: dict[str, object] = Field(default={})
    cameras: list[str] = Field(default=[])


def is_demonstration(path: Path) -> bool:
    """Return whether a path is such a folder."""
    return (path / NOTE).is_file()


def read_note(folder: Path) -> Note:
    """Read a demonstration's note."""
    try:
        return Note.parse(parse_json(read_file(folder / NOTE, 1 << 20).decode()), str(folder / NOTE))
    except ValueError as error:
        raise InputError(f"{folder / NOTE}: is damaged ({error}). Mend it, or give the bag by itself.") from None


def write_note(folder: Path, note: Note) -> None:
    """Write it, whole or not at all."""
    write_json(folder / NOTE, note.model_dump(mode="json"))


def next_folder(collection: Path) -> Path:
    """Return the folder for a new demonstration. A discarded one's number is never used again."""
    found = (
        _NUMBERED.fullmatch(path.name) for folder in (collection, collection / DISCARDED) for path in folder.glob("*")
    )
    return collection / f"episode_{max((int(match[1]) for match in found if match), default=0) + 1:06d}"
