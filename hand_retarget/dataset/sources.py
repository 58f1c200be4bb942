"""What a data set takes from a demonstration, a bag or a motion file. Every track keeps its own times."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import to_poses
from hand_retarget.display.film import Film
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.bags import pictures
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.formats.bags.timelines import Timelines, as_track, clock_offset_s, ordered
from hand_retarget.formats.demonstration import BAG, is_demonstration, read_note
from hand_retarget.pipeline.loading import open_episode
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.model import RobotModel

RENDERED = "rendered"
RENDERED_SIZE = (640, 480)
_NAMESPACES = {"arm": "arm", "left": "hand/left", "right": "hand/right"}
POSE_NAMES = ("x", "y", "z", "qx", "qy", "qz", "qw")
Pictures = Iterator[tuple[str, Callable[[], Image.Image]]]
"""Each camera's name with what decodes or draws its next picture, so that one that is not needed costs nothing."""


@dataclass(frozen=True)
class Part:
    """A hand or the arms. The tracks' columns are the driven joints, under the data set's names."""

    robot: str
    commands: Track
    measured: Track | None = None
    forces: Track | None = None
    wrist: Track | None = None


@dataclass(frozen=True)
class Streams:
    """A camera's track holds the number of each picture among that camera's."""

    parts: dict[str, Part]
    cameras: dict[str, Track] = field(default_factory=dict)
    task: str = ""
    notes: list[str] = field(default_factory=list)


def read_streams(path: Path, renders: bool) -> Streams:
    """Read an episode of any kind. With `renders`, a motion file gets a camera."""
    if is_demonstration(path):
        note = read_note(path)
        return replace(_of_bag(path / BAG, note.arm_joints, note.cameras), task=note.task)
    return _of_bag(path, (), None) if is_bag(path) else _of_motion(path, renders)


def read_pictures(path: Path) -> Pictures:
    """Yield an episode's pictures in the order in which they are numbered."""
    if is_demonstration(path) or is_bag(path):
        for message in Bag(path / BAG if is_demonstration(path) else path).scan():
            if message.kind in pictures.KINDS:
                yield pictures.camera_name(message.topic), partial(pictures.read_picture, message)
        return
    film = Film(episode := open_episode(path), shows_human=False)

    def draw(row: int) -> Image.Image:
        return Image.fromarray(film.picture(row, *RENDERED_SIZE).rgb)

    yield from ((RENDERED, partial(draw, row)) for row in range(len(episode.t)))


def _of_bag(path: Path, arm_joints: Sequence[str], cameras: Sequence[str] | None) -> Streams:
    timelines, parts = Timelines(bag := Bag(path)), {}
    tracks = {key: as_track(stream) for key, stream in timelines.joints.items()}
    for part, namespace in _NAMESPACES.items():
        kinds = ("commanded_joint_states", "joint_commands", "joint_states")
        commands = next((tracks[key] for kind in kinds if (key := f"{namespace}/{kind}") in tracks), None)
        if commands is None:
            continue
        if namespace not in timelines.descriptions:
            raise InputError(f"{path}: has no {namespace}/robot_description, which says which joints have motors.")
        model = _described(timelines.descriptions[namespace])
        names = (arm_joints or _without_fingers(model, tracks)) if part == "arm" else model.driven_names
        prefix = f"{part}_" * (part != "arm")
        root = f"{part}/{model.link_names[0]}"
        sensed = (tracks.get(f"{namespace}/{kind}") for kind in ("measured_joint_states", "forces"))
        measured, forces = (track and _columns(track, names, prefix) for track in sensed)
        wrist = as_track(timelines.frames[root]) if part != "arm" and root in timelines.frames else None
        parts[part] = Part(model.robot.name, _columns(commands, names, prefix), measured, forces, wrist)
    if not parts:
        raise InputError(f"{path}: has no joint states. Retarget it with `hand-retarget run` first.")
    for name in set(cameras or ()).difference(timelines.cameras):
        raise InputError(f"{path}: has no picture of the camera {name}.")
    chosen = {name: timelines.cameras[name] for name in (sorted(timelines.cameras) if cameras is None else cameras)}
    notes = [
        f"{name} has a clock of its own, so it is aligned by when it arrived, and its delay is unknown."
        for name, stream in (timelines.joints | chosen).items()
        if clock_offset_s(stream) or not stream.stamps_s.any()
    ]
    return Streams(parts, {name: Track(*ordered(one)) for name, one in chosen.items()}, notes=[*bag.notes, *notes])


def _described(description: str) -> RobotModel:
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "robot_description")).write_text(description)
        return RobotModel(read_urdf(file))


def _without_fingers(model: RobotModel, tracks: dict[str, Track]) -> list[str]:
    hands = {side: tracks[key].names for side in SIDES if (key := f"hand/{side}/joint_states") in tracks}
    fingers = {prefix + name for side, names in hands.items() for name in names for prefix in ("", f"{side}_")}
    return [name for name in model.driven_names if name not in fingers]


def _columns(track: Track, names: Sequence[str], prefix: str) -> Track:
    if missing := [name for name in names if name not in track.names]:
        raise InputError(f"Its joint states lack {', '.join(missing)}.")
    values = track.values[:, list(map(track.names.index, names))]
    is_whole = np.isfinite(values).all(axis=1)
    return Track(track.t[is_whole], values[is_whole], tuple(prefix + name.removeprefix(prefix) for name in names))


def _of_motion(path: Path, renders: bool) -> Streams:
    episode = open_episode(path)
    parts = {}
    begun = np.logical_or.accumulate(
        np.any([hand.tracked for hand in episode.hands.values()] or [episode.t < np.inf], axis=0)
    )
    t = np.where(begun & np.isfinite(episode.t), episode.t, -np.inf)
    rows = np.flatnonzero(t > np.maximum.accumulate(np.append(-np.inf, t[:-1])))

    def track(values: np.ndarray, names: Sequence[str], prefix: str = "") -> Track:
        return _columns(Track(t[rows], values[rows], tuple(names)), names, prefix)

    for name, posed in episode.parts.items():
        if name not in episode.hands:
            parts[name] = Part(posed.model.robot.name, track(posed.driven, posed.model.driven_names))
    for side, hand in sorted(episode.hands.items()):
        wrist = track(to_poses(hand.world_from_root), POSE_NAMES)
        model = hand.hand.model
        positions = track(hand.driven, model.driven_names, f"{side}_")
        if hand.commands is None:
            parts[side] = Part(model.robot.name, positions, wrist=wrist)
        else:  # The positions are those that the simulated hand took.
            parts[side] = Part(
                model.robot.name, track(hand.commands, model.driven_names, f"{side}_"), positions, wrist=wrist
            )
    return Streams(parts, {RENDERED: Track(t[rows], rows)} if renders else {})
