"""Open a demonstration, a bag or a motion file for a data set: its episode, and which of its joints have motors."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from hand_retarget.core.errors import InputError
from hand_retarget.core.transforms import Array, to_poses
from hand_retarget.display.film import Film
from hand_retarget.episode.channels import DESCRIPTION, JOINTS, PARTS
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.pictures import Pictures
from hand_retarget.episode.tracks import Rows, Track, rising
from hand_retarget.formats.reading import is_recorded, read_episode
from hand_retarget.pipeline.loading import load, open_episode
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.parts import ARM

RENDERED = "rendered"
RENDERED_SIZE = (640, 480)


class Opened(NamedTuple):
    """An episode in which each part has tracks of its own.

    Attributes:
        episode: Its tracks and cameras.
        robots: The name in each part's URDF.
        joints: Each part's driven joints.
    """

    episode: Episode
    robots: dict[str, str]
    joints: dict[str, list[str]]


class RenderedPictures(Pictures):
    """A camera that draws some frames of a motion file. It opens the file only when it is first read."""

    def __init__(self, path: Path, t: Array, frames: Rows) -> None:
        self.t = t
        self._path = path
        self._frames = frames

    @property
    def size(self) -> tuple[int, int]:
        return RENDERED_SIZE

    def read(self, row: int) -> Image.Image:
        return Image.fromarray(self._film.picture(int(self._frames[row]), *RENDERED_SIZE).rgb)

    @cached_property
    def _film(self) -> Film:
        return Film(open_episode(self._path), shows_human=False)


def open_source(path: Path, renders: bool) -> Opened:
    """Open an episode of any kind. With `renders`, a motion file gets a camera."""
    episode = read_episode(path, with_human=False)
    return _by_descriptions(episode) if is_recorded(path) else _by_posing(episode, path, renders)


def _by_descriptions(episode: Episode) -> Opened:
    """A bag has its robots' URDFs, so it is exported even where their profiles are not at hand."""
    robots = {}
    joints = {}
    for part in PARTS:
        if JOINTS.track_of(part) not in episode.tracks:
            continue
        if part not in episode.scene.descriptions:
            raise InputError(f"It has no {DESCRIPTION.topic_of(part)}, which says which joints have motors.")
        model = _described(episode.scene.descriptions[part])
        robots[part] = model.robot.name
        joints[part] = _arm_joints(episode, model) if part == ARM else model.driven_names
    return Opened(episode, robots, joints)


def _described(description: str) -> RobotModel:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "robot_description")
        file.write_text(description)
        return RobotModel(read_urdf(file))


def _arm_joints(episode: Episode, whole: RobotModel) -> list[str]:
    """Return the joints that a demonstration states, or else the whole robot's without its hands'."""
    stated: list[str] = episode.provenance.nodes.get(ARM, {}).get("joints", [])
    fingers = set()
    for side in episode.sides:
        for name in episode.tracks[JOINTS.track_of(side)].names:
            fingers |= {name, f"{side}_{name}"}
    return stated or [name for name in whole.driven_names if name not in fingers]


def _by_posing(episode: Episode, path: Path, renders: bool) -> Opened:
    """A motion file has the whole robot's joints in one track. It counts from its first frame with a tracked hand."""
    posed = load(episode, path)
    has_begun = np.ones(len(posed.t), bool)
    if posed.hands:
        has_begun = np.logical_or.accumulate(np.any([hand.tracked for hand in posed.hands.values()], axis=0))
    frames = rising(np.where(has_begun, posed.t, np.nan))
    t = posed.t[frames]

    carriers = [name for name in posed.parts if name not in posed.hands]
    parts = {name: posed.parts[name] for name in (*carriers, *sorted(posed.hands))}
    tracks = dict(episode.tracks)
    for name, part in parts.items():
        positions = Track(t, part.driven[frames], tuple(part.model.driven_names))
        tracks[f"{name}/joints"] = positions
        tracks[f"{name}/base"] = Track(t, to_poses(part.world_from_root[frames]))
        if part.commands is not None:  # The positions are then those that the simulated robot took.
            tracks[f"{name}/joint_commands"] = replace(positions, values=part.commands[frames])
            tracks[f"{name}/measured"] = positions
    cameras: dict[str, Pictures] = {RENDERED: RenderedPictures(path, t, frames)} if renders else {}
    return Opened(
        episode=replace(episode, tracks=tracks, cameras=cameras),
        robots={name: part.model.robot.name for name, part in parts.items()},
        joints={name: part.model.driven_names for name, part in parts.items()},
    )
