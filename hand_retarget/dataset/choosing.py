"""Find a folder's episodes, and say which of them are not fit for a data set."""

from __future__ import annotations

from pathlib import Path

from hand_retarget.audit.demonstration import audit_demonstration, stored_reasons
from hand_retarget.audit.run import AuditOptions
from hand_retarget.core.errors import InputError
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.bags.summary import is_bag, read_summary
from hand_retarget.formats.demonstration import AUDIT, BAG, is_demonstration, read_note

_OUTCOMES = {
    "recording": "It was cut short, or is still being recorded.",
    "failed": "The operator marked it as failed.",
    "discarded": "The operator discarded it.",
}


def find_episodes(source: Path) -> list[Path]:
    """Return an episode, or those that lie directly in a folder. The audit node keeps each bag one level down."""
    if not source.exists():
        raise InputError(f"{source}: does not exist. Give a folder of recorded episodes or of motion files.")
    if source.is_file() or is_demonstration(source) or is_bag(source):
        return [source]
    shown = sorted(path for path in source.iterdir() if not path.name.startswith("."))
    shown = [path / BAG if not is_demonstration(path) and (path / BAG).is_dir() else path for path in shown]
    if not (
        paths := [path for path in shown if path.suffix.lower() == ".npz" or is_demonstration(path) or is_bag(path)]
    ):
        raise InputError(f"{source}: holds no episode, bag or motion file. Give the folder that they are directly in.")
    return paths


def is_discarded(path: Path) -> bool:
    """Return whether the operator discarded an episode that has not been moved aside yet."""
    return is_demonstration(path) and read_note(path).outcome == "discarded"


def objections(path: Path, reports: Path | None) -> list[str] | None:
    """Return what speaks against an episode, or None if nothing does and it has had no audit.

    A demonstration that its recorder did not get to audit is audited now. `reports` is where `audit -o` wrote.
    """
    if is_demonstration(path):
        if (outcome := read_note(path).outcome) in _OUTCOMES:
            return [_OUTCOMES[outcome]]
        stored = stored_reasons(path / BAG, path / AUDIT)
        return audit_demonstration(path, AuditOptions(renders=False)).reasons if stored is None else stored
    physics = read_summary(path).input.get("physics") if is_bag(path) else Archive(path).json("physics")
    if isinstance(physics, dict) and not physics.get("held"):
        return [f"It does not hold its object in simulation. {physics.get('reason', '')}".strip()]
    whole = path.resolve()
    of_folder = reports or whole.parent.with_name(f"{whole.parent.name}_audit")
    places = (
        of_folder / whole.stem,
        of_folder / f"{whole.name}_audit",
        of_folder,
        whole.with_name(f"{whole.stem}_audit"),
    )
    return next(
        (found for place in (*places, whole.parent) if (found := stored_reasons(path, place)) is not None), None
    )
