"""Find a folder's episodes, and say which of them are not fit for a data set."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from hand_retarget.audit.current import current_reasons
from hand_retarget.audit.gates.cameras import recorded_camera_gate
from hand_retarget.audit.gates.result import Verdict
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.core.errors import InputError
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.pictures import Pictures
from hand_retarget.formats.bags.summary import BAG, read_summary
from hand_retarget.formats.demonstration import UNFIT_OUTCOMES, is_demonstration, read_note
from hand_retarget.formats.reading import is_recorded


def find_episodes(source: Path) -> list[Path]:
    """Return an episode, or those that lie directly in a folder. The audit node keeps each bag one level down."""
    if not source.exists():
        raise InputError(f"{source}: does not exist. Give a folder of recorded episodes or of motion files.")
    if source.is_file() or is_recorded(source):
        return [source]
    paths = []
    for entry in sorted(source.glob("[!.]*")):
        if entry.is_dir() and not os.access(entry, os.R_OK | os.X_OK):
            paths.append(entry)  # It is then listed as unreadable.
            continue
        if _is_copy_of_a_motion(entry):
            continue
        holds_bag = (entry / BAG).is_dir() and not is_demonstration(entry)
        path = entry / BAG if holds_bag else entry
        if path.suffix.lower() == ".npz" or is_recorded(path):
            paths.append(path)
    if not paths:
        raise InputError(f"{source}: holds no episode, bag or motion file. Give the folder that they are directly in.")
    return paths


def _is_copy_of_a_motion(path: Path) -> bool:
    """`dexycb --bags` writes each sequence twice: as a motion file, and as a bag beside it."""
    return Path(f"{path}.npz").is_file() and path.is_dir() and bool(read_summary(path).arguments)


def is_discarded(path: Path) -> bool:
    """Return whether the operator discarded an episode that has not been moved aside yet."""
    return is_demonstration(path) and read_note(path).outcome == "discarded"


def outcome_objections(path: Path) -> list[str]:
    """Return what a demonstration's own note says against it."""
    outcome = read_note(path).outcome if is_demonstration(path) else ""
    return [UNFIT_OUTCOMES[outcome]] if outcome in UNFIT_OUTCOMES else []


def objections_to(path: Path, episode: Episode, cameras: Mapping[str, Pictures], reports: Path | None) -> list[str]:
    """Return what speaks against an episode. It is audited now, unless it has a verdict that still holds.

    Args:
        path: Where it is.
        episode: What was read from there.
        cameras: Those of its cameras that are to be exported. The others' faults do not count.
        reports: The folder that `audit -o` was given, if it was given one.
    """
    if episode.physics is not None and not episode.physics.get("held"):
        return [f"It does not hold its object in simulation. {episode.physics.get('reason', '')}".strip()]
    unused = tuple(f"camera.{name}:" for name, camera in episode.cameras.items() if camera not in cameras.values())
    reasons = [reason for reason in current_reasons(path, reports) if not reason.startswith(unused)]
    unjudged = {name: camera for name, camera in cameras.items() if camera not in episode.cameras.values()}
    gates = [recorded_camera_gate(name, replace(episode, cameras=unjudged), load_thresholds()) for name in unjudged]
    return [*reasons, *Verdict(gates).reasons]
