"""Episodes from motion files and bags."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.body.humanoid import load_humanoid
from hand_retarget.body.planning import BodySettings
from hand_retarget.errors import ConfigError, InputError, unknown_choice
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.formats.body_motion import BodyMotion
from hand_retarget.formats.episode import BodyTrack, Episode, HandTrack
from hand_retarget.formats.motion import BODY_KEY, Motion, read_motion
from hand_retarget.formats.recording import BODY_KEYS
from hand_retarget.human.source import Source
from hand_retarget.robot.hand import RobotHand, load_hand
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.objects import ObjectMesh, load_object
from hand_retarget.robot.profile import SIDES, load_profile
from hand_retarget.robot.transforms import Array, from_poses, read_plane
from hand_retarget.tracking.retargeter import MODES
from hand_retarget.tracking.status import TRACKING

Scene = tuple[ObjectMesh | None, Array | None, list[float] | None]


@dataclass(frozen=True)
class Overrides:
    """What a user gives in place of what a file names, or where it names nothing."""

    robot: str | None = None
    urdf: Path | None = None
    object_mesh: Path | None = None
    table: Sequence[float] | None = None
    side: str | None = None
    mode: str | None = None
    source: Source | None = None

    def __post_init__(self) -> None:
        for what, value, choices in (("side", self.side, SIDES), ("mode", self.mode, MODES)):
            if value not in (None, *choices):
                raise ConfigError(unknown_choice(what, value, choices))

    def scene(self, mesh: str | None, poses: Array | None, table: Sequence[float] | None) -> Scene:
        """Return an episode's object, its poses and its table, given the file's."""
        file, plane = self.object_mesh or mesh, self.table or table
        return (load_object(file) if file else None), poses, (read_plane(plane).tolist() if plane else None)


def read_episode(path: Path, overrides: Overrides | None = None) -> Episode:
    """Read a motion file or a bag, as it is."""
    overrides = overrides or Overrides()
    if is_bag(path):
        from hand_retarget.formats.bags.episodes import episode_of_bag
        from hand_retarget.formats.bags.reading import Bag

        return episode_of_bag(Bag(path), overrides)
    if is_of_body(path):
        from hand_retarget.formats.scenes import read_scene

        return read_scene(path, overrides).episode
    return episode_of(read_motion(path), path, overrides)


def is_of_body(path: Path) -> bool:
    """Return whether an `.npz` file holds a body's motion, a human's or a humanoid's."""
    archive = Archive(path)
    if archive.find(BODY_KEY, *BODY_KEYS, "body_pose"):
        return True
    return "poses" in archive.keys and archive.numbers("poses").shape[-1:] in ((156,), (165,))


def episode_of(motion: Motion, path: Path, overrides: Overrides) -> Episode:
    """Return a motion on its robot. `path` names it."""
    recording, hand = motion.recording, hand_of(path, motion.recipe, overrides)
    if overrides.side not in (None, recording.side):
        raise InputError(f"{path}: is of a {recording.side} hand. Leave --side out.")
    track = HandTrack(
        hand,
        _positions(motion, hand.model, path),
        from_poses(np.hstack([motion.base_position, motion.base_quaternion])),
        motion.tracked,
        recording.keypoints,
        overrides.mode or str(motion.recipe.get("mode", "")),
    )
    scene = overrides.scene(recording.object_mesh, recording.object_poses, recording.table)
    return Episode(path.name, recording.t, {recording.side: track}, *scene, motion.refinement, list(hand.notes))


def episode_of_body(motion: BodyMotion, path: Path, overrides: Overrides) -> Episode:
    """Return a humanoid's motion on its robot, and each of its hands as a track of its own."""
    recording, settings = motion.recording, BodySettings.parse(motion.recipe.get("body_settings", {}), str(path))
    humanoid = load_humanoid(overrides.robot or motion.recipe["robot"], _urdf(path, motion.recipe, overrides))
    bases = from_poses(np.hstack([motion.base_position, motion.base_quaternion]))
    poses = _positions(motion, humanoid.model, path), bases, np.isin(motion.status, TRACKING)
    body = BodyTrack(humanoid, *poses, recording.body.points, motion.fitted_human, settings.stands)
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
        hands[side] = HandTrack(
            hand, positions, root, tracked if is_led else body.tracked, keypoints if is_led else None, "teleop"
        )
    table = [0.0, 0.0, 1.0, 0.0] if settings.stands else None
    return Episode(path.name, recording.t, hands, table=table, notes=list(humanoid.notes), body=body)


def _positions(motion: Motion | BodyMotion, model: RobotModel, path: Path) -> Array:
    if missing := [name for name in model.joint_names if name not in motion.joint_names]:
        raise InputError(
            f"{path}: has no positions for the model's joints {', '.join(missing)}. "
            "Give the URDF that it was made with, or make it again with this one."
        )
    return motion.joint_positions[:, [motion.joint_names.index(name) for name in model.joint_names]]


def _urdf(path: Path, recipe: Mapping[str, Any], overrides: Overrides) -> str | Path | None:
    urdf: str | Path | None = overrides.urdf or recipe.get("urdf")
    if urdf and not overrides.urdf and not Path(urdf).is_file():
        raise ConfigError(f"{path}: was made with {urdf}, which is not there. Give its new place with --urdf.")
    return urdf


def hand_of(path: Path, recipe: Mapping[str, Any], overrides: Overrides) -> RobotHand:
    """Return the robot that a file's recipe names, unless the user names another."""
    urdf = _urdf(path, recipe, overrides)
    try:
        return _load(overrides.robot or recipe.get("robot", "inspire"), recipe["side"], str(urdf) if urdf else None)
    except ConfigError as error:
        raise ConfigError(f"{path}: its robot cannot be loaded. Give one with --robot. {error}") from error


def _load(robot: str, side: str, urdf: str | None) -> RobotHand:
    files = (Path(file.replace("{side}", side)).expanduser() for file in (robot, urdf) if file)
    versions = tuple((file.resolve(), file.stat().st_mtime_ns) for file in files if file.is_file())
    return _load_version(robot, side, urdf, versions)


@lru_cache(maxsize=8)
def _load_version(robot: str, side: str, urdf: str | None, _versions: object) -> RobotHand:
    """A folder's episodes share one hand, and so all that is measured of it once."""
    return load_hand(load_profile(robot), "left" if side == "left" else "right", urdf)
