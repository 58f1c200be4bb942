"""Audit a recorded demonstration: each of its hands, its arms and its cameras."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from pathlib import Path

from hand_retarget.audit.gates.arms import arm_gates
from hand_retarget.audit.gates.cameras import camera_gate
from hand_retarget.audit.gates.result import UNREADABLE, GateResult, Verdict, not_computed, plain
from hand_retarget.audit.reports.outputs import QUALITY, withdraw
from hand_retarget.audit.run import FORMAT_VERSION, AuditOptions, audit_episode
from hand_retarget.core.documents import parse_json
from hand_retarget.core.errors import InputError, RetargetError
from hand_retarget.core.files import read_file, sha256_of, write_json
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.posed import PosedArms
from hand_retarget.formats.bags.summary import BAG
from hand_retarget.formats.demonstration import AUDIT, Note, read_note
from hand_retarget.formats.reading import read_episode
from hand_retarget.pipeline.loading import load
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.robot.parts import ARM


def audit_demonstration(folder: Path, options: AuditOptions) -> Verdict:
    """Audit a demonstration. Each part is judged in its own frames, since resampling would hide or add faults.

    Args:
        folder: The demonstration. Each hand's reports and the whole verdict go into its own folder `audit`.
        options: A robot or a URDF that they name is the arms', if there are any.

    Returns:
        The gates of every part and camera.
    """
    note = read_note(folder)
    for reports in (folder / AUDIT, *(folder / AUDIT / side for side in note.hands)):
        withdraw(reports)
    try:
        gates = _gates(read_episode(folder), folder, note, options)
    except RetargetError as error:
        gates = [not_computed(UNREADABLE, str(error))]
    verdict = Verdict(gates)
    head = {"format_version": FORMAT_VERSION, "episode": folder.name, "sha256": sha256_of(folder / BAG)}
    write_json(folder / AUDIT / QUALITY, plain(head | verdict.as_json()))
    return verdict


def stored_reasons(episode: Path, reports: Path) -> list[str] | None:
    """Return why an earlier audit failed a file or a bag, which is nothing if it passed, or None if it has had none."""
    with contextlib.suppress(InputError, ValueError, LookupError, TypeError):
        report = parse_json(read_file(reports / QUALITY).decode())
        if report["sha256"] != sha256_of(episode):
            return None
        if report["passed"] is True:
            return []
        return [str(reason) for reason in report["reasons"]] or ["It failed its audit."]
    return None


def _gates(episode: Episode, folder: Path, note: Note, options: AuditOptions) -> list[GateResult]:
    of_hands = replace(options.overrides, side=None, mode=None, source=None)
    if note.arm:
        of_hands = replace(of_hands, robot=None, urdf=None)
    gates = []
    for side in note.hands:
        found = _hand_gates(episode, side, folder, replace(options, overrides=of_hands))
        gates += [gate._replace(name=f"{side}.{gate.name}") for gate in found]
    for name, camera in episode.cameras.items():
        if camera.reception:
            gates.append(camera_gate(name, camera.reception, options.thresholds))
    if note.arm:
        gates += _arm_gates(episode, folder, options)
    return gates


def _hand_gates(episode: Episode, side: str, folder: Path, options: AuditOptions) -> list[GateResult]:
    if side not in episode.sides:
        return [not_computed(UNREADABLE, f"{folder}: has no /hand/{side}/joint_states. Record it again.")]
    try:
        hand = load(episode.of_hand(side), folder / BAG, options.overrides)
        return audit_episode(hand, folder / BAG, folder / AUDIT / side, options).gates
    except RetargetError as error:
        return [not_computed(UNREADABLE, str(error))]


def _arm_gates(episode: Episode, folder: Path, options: AuditOptions) -> list[GateResult]:
    if episode.root != ARM or any(f"{side}/target" not in episode.tracks for side in episode.sides):
        return [not_computed(UNREADABLE, "The demonstration lacks the arm's joint states or targets.")]
    overrides = Overrides(robot=options.overrides.robot, urdf=options.overrides.urdf)
    try:
        whole = load(replace(episode, scene=episode.scene.emptied()), folder / BAG, overrides)
    except RetargetError as error:
        return [not_computed(UNREADABLE, str(error))]
    return [gate for arms in whole.parts_of(PosedArms) for gate in arm_gates(whole, arms, options.thresholds)]
