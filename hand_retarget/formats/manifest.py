"""The pipeline's manifest: which stages ran, and which one file is the final motion."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from hand_retarget.core.documents import read_json_file
from hand_retarget.core.errors import InputError
from hand_retarget.core.files import sha256_of, write_json

MANIFEST = "pipeline_manifest.json"
FORMAT_VERSION = 1


def reference(file: Path, from_folder: Path, sha256: str = "") -> dict[str, str]:
    """Return a file's hash, which may be known, and its path from a folder, so that the two can move together."""
    return {"path": os.path.relpath(file.resolve(), from_folder.resolve()), "sha256": sha256 or sha256_of(file)}


def sidecar_of(motion: Path) -> Path:
    """Return the manifest of one motion in a folder of many."""
    return motion.with_name(f"{motion.stem}.manifest.json")


def write_manifest(path: Path, final_motion: dict[str, str], stages: list[dict[str, Any]]) -> None:
    """Write a manifest. A stage has a `name`, and may have a reference as its `input` and its `output`."""
    write_json(path, {"format_version": FORMAT_VERSION, "final_motion": final_motion, "stages": stages})


def read_manifest(path: Path, from_folder: Path) -> tuple[dict[str, str], list[dict[str, Any]]]:
    """Return the final motion and the stages, their paths now leading from another folder."""

    def moved(found: dict[str, Any]) -> dict[str, str]:
        file = os.path.relpath((path.parent / found["path"]).resolve(), from_folder.resolve())
        return {"path": file, "sha256": found["sha256"].lower()}

    remedy = "Run the stage that wrote it again."
    content = read_json_file(path, remedy)
    try:
        if content["format_version"] != FORMAT_VERSION:
            raise InputError(f"{path}: has format_version {content['format_version']!r}. Upgrade hand_retarget.")
        stages = []
        for stage in content["stages"]:
            ends = {end: moved(stage[end]) for end in ("input", "output") if end in stage}
            stages.append({"name": stage["name"], **stage, **ends})  # A stage without a name is refused here.
        return moved(content["final_motion"]), stages
    except (ValueError, LookupError, TypeError, AttributeError, OSError) as error:
        raise InputError(f"{path}: is no pipeline manifest ({error!r}). {remedy}") from error


def manifest_for(motion: Path) -> Path | None:
    """Return the manifest beside a motion that speaks of it, if there is one."""
    if sidecar_of(motion).is_file():
        return sidecar_of(motion)
    shared = motion.parent / MANIFEST
    if shared.is_file():
        final, stages = read_manifest(shared, motion.parent)
        outputs = [stage["output"]["path"] for stage in stages if "output" in stage]
        if motion.name == final["path"] or motion.name in outputs:
            return shared
    return None
