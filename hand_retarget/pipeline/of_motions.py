"""A hand's or a humanoid's motion as an episode."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.status import TRACKING
from hand_retarget.formats.body_motion import BodyMotion
from hand_retarget.formats.motion import Motion
from hand_retarget.pipeline.loaded import LoadedBody, LoadedEpisode, LoadedHand
from hand_retarget.pipeline.overrides import Overrides, hand_of, urdf_of
from hand_retarget.retargeting.body.humanoid import load_humanoid
from hand_retarget.retargeting.body.setup import BodySettings
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.transforms import Array, from_poses


def episode_of(motion: Motion, path: Path, overrides: Overrides) -> LoadedEpisode:
    """Return a motion on its robot. `path` names it."""
    recording, hand = motion.recording, hand_of(path, motion.recipe, overrides)
    if overrides.side not in (None, recording.side):
        raise InputError(f"{path}: is of a {recording.side} hand. Leave --side out.")
    track = LoadedHand(
        hand,
        _positions(motion, hand.model, path),
        from_poses(np.hstack([motion.base_position, motion.base_quaternion])),
        motion.tracked,
        recording.keypoints,
        overrides.mode or str(motion.recipe.get("mode", "")),
    )
    scene = overrides.scene(recording.object_mesh, recording.object_poses, recording.table)
    return LoadedEpisode(path.name, recording.t, {recording.side: track}, *scene, motion.refinement, list(hand.notes))


def episode_of_body(motion: BodyMotion, path: Path, overrides: Overrides) -> LoadedEpisode:
    """Return a humanoid's motion on its robot, and each of its hands as a track of its own."""
    recording, settings = motion.recording, BodySettings.parse(motion.recipe.get("body_settings", {}), str(path))
    humanoid = load_humanoid(overrides.robot or motion.recipe["robot"], urdf_of(path, motion.recipe, overrides))
    bases = from_poses(np.hstack([motion.base_position, motion.base_quaternion]))
    poses = _positions(motion, humanoid.model, path), bases, np.isin(motion.status, TRACKING)
    body = LoadedBody(humanoid, *poses, recording.body.points, motion.fitted_human, settings.stands)
    links, hands = body.world_from_links(), {}
    for side, hand in humanoid.hands.items():
        tracked, keypoints = (
            np.isin(motion.hand_status.get(side, ()), TRACKING),
            recording.body.hands[:, SIDES.index(side)],
        )
        root, positions = (
            links[:, humanoid.model.link_index(hand.model.link_names[0])],
            _positions(motion, hand.model, path),
        )
        is_led = tracked.any()  # A body without fingers leaves the hand open, which is no dropout.
        hands[side] = LoadedHand(
            hand, positions, root, tracked if is_led else body.tracked, keypoints if is_led else None, "teleop"
        )
    table = [0.0, 0.0, 1.0, 0.0] if settings.stands else None
    return LoadedEpisode(path.name, recording.t, hands, table=table, notes=list(humanoid.notes), body=body)


def _positions(motion: Motion | BodyMotion, model: RobotModel, path: Path) -> Array:
    if missing := [name for name in model.joint_names if name not in motion.joint_names]:
        raise InputError(
            f"{path}: has no positions for the model's joints {', '.join(missing)}. "
            "Give the URDF that it was made with, or make it again with this one."
        )
    return motion.joint_positions[:, [motion.joint_names.index(name) for name in model.joint_names]]
