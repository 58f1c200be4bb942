"""Judge all of a bag or a demonstration that is no single hand's: its arms, its cameras and its streams."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from hand_retarget.audit.gates.arms import arm_gates
from hand_retarget.audit.gates.cameras import camera_gate
from hand_retarget.audit.gates.result import UNREADABLE, GateResult, not_computed
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.errors import InputError, RetargetError
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.posed import PosedArms, PosedEpisode
from hand_retarget.pipeline.loading import load
from hand_retarget.pipeline.overrides import Overrides


def whole_gates(episode: Episode, path: Path, overrides: Overrides, limits: Thresholds) -> list[GateResult]:
    """Return the gates of a recorded episode that are no single hand's. What cannot be read fails a gate.

    Args:
        episode: Every part and camera, each at its own times.
        path: Its bag, which reasons name.
        overrides: A robot or a URDF that they name is the one that carries the hands.
        limits: The thresholds.

    Returns:
        The results, with their stretches counted from `episode.t[0]`.
    """
    gates = [camera_gate(name, one.reception, limits) for name, one in episode.cameras.items() if one.reception]
    try:
        whole = posed_whole(episode, path, overrides)
    except RetargetError as error:
        return [*gates, not_computed(UNREADABLE, str(error))]
    if whole:
        gates += [gate for arms in whole.parts_of(PosedArms) for gate in arm_gates(whole, arms, limits)]
    return gates


def posed_whole(episode: Episode, path: Path, overrides: Overrides) -> PosedEpisode | None:
    """Return a recorded episode with the robot that carries its hands, or None if nothing carries them.

    Raises:
        RetargetError: That robot is unknown, or cannot be loaded.
    """
    if episode.root in episode.sides:
        return None
    if any(f"{side}/target" not in episode.tracks for side in episode.sides):
        raise InputError(f"{path}: lacks the arm's targets, which are on /tf. Record it again.")
    carrier = Overrides(robot=overrides.robot, urdf=overrides.urdf)
    return load(replace(episode, scene=episode.scene.emptied()), path, carrier)
