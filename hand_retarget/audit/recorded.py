"""Judge all of a bag or a demonstration that is no single hand's: its arms, its cameras and its streams."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from hand_retarget.audit.gates.arms import arm_gates
from hand_retarget.audit.gates.cameras import recorded_camera_gate
from hand_retarget.audit.gates.result import UNREADABLE, GateResult, judge, not_computed
from hand_retarget.audit.gates.streams import stream_gates
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.errors import InputError, RetargetError
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.posed import PosedArms, PosedEpisode
from hand_retarget.pipeline.loading import load
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.robot.arm.profile import shipped_arms
from hand_retarget.robot.robot import load_robot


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
    damage = episode.provenance.damage
    gates = [judge("bag", {}, (not damage, " ".join(damage))), *stream_gates(episode, limits)]
    gates += [recorded_camera_gate(name, episode, limits) for name in episode.cameras]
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
    if not episode.sides:
        raise InputError(f"{path}: has no hand's joint states. Record the hands' topics too.")
    if any(f"{side}/target" not in episode.tracks for side in episode.sides):
        raise InputError(f"{path}: lacks the arm's targets, which are on /tf. Record it again.")
    root = episode.root
    arguments = episode.provenance.nodes.get(root, {})
    if "robot" not in arguments:
        arguments = arguments | {"robot": overrides.robot or _shipped_profile(episode, path)}
        episode = episode.changed(arguments=arguments, nodes=episode.provenance.nodes | {root: arguments})
    carrier = Overrides(robot=overrides.robot, urdf=overrides.urdf)
    return load(replace(episode, scene=episode.scene.emptied()), path, carrier)


def _shipped_profile(episode: Episode, path: Path) -> str:
    """A plain bag does not name its arm's profile, but its description may be a shipped arm's."""
    for name in shipped_arms():
        if load_robot(name).model.description == episode.scene.descriptions.get(episode.root):
            return name
    raise InputError(f"{path}: does not name its arm's profile. Give it with --robot, or audit one hand with --side.")
