"""Find a folder's episodes, and say which of them are not fit for a data set."""

from __future__ import annotations

from pathlib import Path

from hand_retarget.audit.current import current_reasons
from hand_retarget.core.errors import InputError
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.bags.summary import BAG, is_bag, read_summary
from hand_retarget.formats.demonstration import is_demonstration, read_note
from hand_retarget.formats.reading import is_recorded

_OUTCOMES = {
    "recording": "It was cut short, or is still being recorded.",
    "failed": "The operator marked it as failed.",
    "discarded": "The operator discarded it.",
}


def find_episodes(source: Path) -> list[Path]:
    """Return an episode, or those that lie directly in a folder. The audit node keeps each bag one level down."""
    if not source.exists():
        raise InputError(f"{source}: does not exist. Give a folder of recorded episodes or of motion files.")
    if source.is_file() or is_recorded(source):
        return [source]
    paths = []
    for entry in sorted(source.glob("[!.]*")):
        holds_bag = (entry / BAG).is_dir() and not is_demonstration(entry)
        path = entry / BAG if holds_bag else entry
        if path.suffix.lower() == ".npz" or is_recorded(path):
            paths.append(path)
    if not paths:
        raise InputError(f"{source}: holds no episode, bag or motion file. Give the folder that they are directly in.")
    return paths


def is_discarded(path: Path) -> bool:
    """Return whether the operator discarded an episode that has not been moved aside yet."""
    return is_demonstration(path) and read_note(path).outcome == "discarded"


def reasons_against(path: Path, reports: Path | None) -> list[str] | None:
    """Return what speaks against an episode. `reports` is where `audit -o` wrote."""
    if is_demonstration(path):
        outcome = read_note(path).outcome
        if outcome in _OUTCOMES:
            return [_OUTCOMES[outcome]]
        return current_reasons(path, reports)
    physics = read_summary(path).input.get("physics") if is_bag(path) else Archive(path).json("physics")
    if isinstance(physics, dict) and not physics.get("held"):
        return [f"It does not hold its object in simulation. {physics.get('reason', '')}".strip()]
    return current_reasons(path, reports)
