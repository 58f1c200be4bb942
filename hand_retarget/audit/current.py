"""An episode's current verdict: a stored one that still holds, or else that of an audit made now."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from hand_retarget.audit.basis import Basis
from hand_retarget.audit.findings import AuditOptions, Findings, episode_name
from hand_retarget.audit.gates.result import UNREADABLE
from hand_retarget.audit.reports.outputs import QUALITY
from hand_retarget.audit.thresholds import Thresholds, load_thresholds
from hand_retarget.core.documents import read_json_file
from hand_retarget.core.errors import RetargetError
from hand_retarget.core.files import sha256_of
from hand_retarget.episode.posed import PosedEpisode
from hand_retarget.formats.bags.summary import BAG, NOTE, bag_of
from hand_retarget.formats.demonstration import AUDIT, is_demonstration

_NEED_MORE_THAN_THE_EPISODE = (UNREADABLE, "physics", "freeze")
"""These gates are not computed while a robot's files, MuJoCo or the unrefined motion are missing."""


class _Stored(NamedTuple):
    """A stored verdict. It is not decided if something was missing then, which may be there now."""

    sha256: str
    reasons: list[str]
    basis: Basis
    is_decided: bool


def current_reasons(path: Path, reports: Path | None = None, opened: PosedEpisode | None = None) -> list[str]:
    """Return why an episode fails its audit. Nothing is written.

    A stored verdict is used if it is of this very content, and today's gates gave it. Of several such verdicts, one in
    `reports` comes first, and then one that fails. If there is none, the episode is judged now, without pictures, and
    with any thresholds of the user's that an outdated verdict records.

    Args:
        path: A motion file, a bag or a demonstration.
        reports: The folder that `audit -o` was given, if it was given one.
        opened: The episode, if it has been opened already.

    Returns:
        The name and the reason of each gate that fails, so nothing if it passes. An unreadable episode fails.
    """
    try:
        chosen, usual = _candidates(path, reports)
        reasons = _current_of(chosen, usual, path)
        if reasons is not None:
            return reasons
        findings = Findings(path, AuditOptions(_thresholds_of([*chosen, *usual])), opened)
        return findings.verdict({key: findings.gates_of(key) for key in findings.motions}).reasons
    except RetargetError as error:
        return [f"{UNREADABLE}: {error}"]


def stored_reasons(path: Path, reports: Path | None = None) -> list[str] | None:
    """Return why an episode fails by a stored verdict that still holds, or None if it has none. Nothing is audited."""
    return _current_of(*_candidates(path, reports), path)


def _candidates(path: Path, reports: Path | None) -> tuple[list[_Stored], list[_Stored]]:
    """Return the verdicts of an episode's very content: those in `reports`, and those in the usual places."""
    sha256 = sha256_of(bag_of(path))
    chosen = _stored_in(_folders_under(reports, path), sha256) if reports else []
    return chosen, _stored_in(_usual_folders(path), sha256)


def _current_of(chosen: list[_Stored], usual: list[_Stored], path: Path) -> list[str] | None:
    for candidates in (chosen, usual):
        current = [stored.reasons for stored in candidates if _is_current(stored, path)]
        if current:
            return max(current, key=len)
    return None


def _is_current(stored: _Stored, path: Path) -> bool:
    """A demonstration's bag may have been audited by itself. That leaves out the arms, which only the note names."""
    if is_demonstration(path) and NOTE not in stored.basis.files:
        return False
    return stored.is_decided and stored.basis.holds_for(bag_of(path))


def _usual_folders(path: Path) -> list[Path]:
    """Return where reports go by default: from an audit of the episode or of its folder, the chain, or a node."""
    whole = Path(os.path.abspath(path))
    if is_demonstration(whole):
        return [whole / AUDIT]
    collection = whole.parent.parent if whole.name == BAG else whole.parent
    of_collection = _folders_under(Path(f"{collection}_audit"), whole)
    return [whole.parent / f"{whole.stem}_audit", Path(f"{whole}_audit"), whole.parent, *of_collection]


def _folders_under(reports: Path, path: Path) -> list[Path]:
    name = episode_name(path)
    return [reports, reports / Path(name).stem, reports / f"{name}_audit"]


def _stored_in(folders: list[Path], sha256: str) -> list[_Stored]:
    found = [_read(folder / QUALITY) for folder in folders]
    return [stored for stored in found if stored and stored.sha256 == sha256]


def _read(file: Path) -> _Stored | None:
    """Return None for a verdict that is missing or damaged, or is of a release that did not record its basis."""
    try:
        report = read_json_file(file, "")
        reasons = [str(reason) for reason in report["reasons"]]
        if report["passed"] is not (not reasons):
            return None
        not_computed = [name for name, gate in report["gates"].items() if gate["outcome"] == "not_computed"]
        is_decided = not any(name.endswith(_NEED_MORE_THAN_THE_EPISODE) for name in not_computed)
        return _Stored(report["sha256"], reasons, Basis.parse(report["basis"]), is_decided)
    except (RetargetError, LookupError, TypeError, AttributeError):
        return None


def _thresholds_of(outdated: list[_Stored]) -> Thresholds:
    """Return the shipped thresholds, with the user's own from the first verdict, as far as they still exist."""
    shipped = load_thresholds().model_dump()
    own = outdated[0].basis.own_thresholds if outdated else {}
    return Thresholds.parse({name: own.get(name, value) for name, value in shipped.items()}, QUALITY)
