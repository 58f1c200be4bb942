"""A bag as one hand's input, or as the episode of all that was published about that hand."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import unquote

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.status import STATUSES, Status
from hand_retarget.core.transforms import read_plane
from hand_retarget.episode.episode import Episode, Provenance, Scene
from hand_retarget.episode.tracks import Track, take_rows
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.bags.topics import OBJECT_TOPICS, Topics
from hand_retarget.formats.raw import RawRecording, as_episode
from hand_retarget.human.hand_statistics import survey
from hand_retarget.human.source import Source

_STALE_S = 0.25
_OF_DRIVER = {"command": "commanded_joint_states", "measured": "measured_joint_states", "forces": "forces"}
_AT_ORIGIN = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0)


def read_bag_input(path: Path, side: str | None, source: Source) -> RawRecording:
    """Read the input topic of a side, with the object's poses and any scene that the bag states."""
    bag = Bag(path)
    topics = Topics(bag, side, source, inputs_only=True)
    if not (topic := topics.input_topic()):
        found = " ".join(
            [f"has no {f'{side} ' if side else ''}hand's poses, only: {', '.join(bag.counts)}.", *bag.notes]
        )
        raise InputError(f"{found} Record an input topic too, or name one with --topic.")
    frames = topics.streams[topic]
    take = topics.hands[topic].take(frames.t)
    take = take._replace(notes=(*bag.notes, *take.notes), table=_table(bag))
    if not (poses := topics.streams.get(f"{topic.rpartition('/')[0]}/object_pose")):
        return take
    rows = take_rows(poses.values, poses.rows_for(frames.t, frames.arrivals_ns, np.inf))
    return take._replace(object_poses=rows, object_mesh=bag.summary.retargeting.get("object_mesh"))


def read_bag_episode(bag: Bag, side: str | None, source: Source) -> Episode:
    """Return one hand of a bag. Its frames are the joint states, after any inputs in which the hand is not yet seen."""
    topics = Topics(bag, side, source, inputs_only=False)
    found = {one: topic for topic in topics.streams for one in SIDES if topic.endswith(f"/hand/{one}/joint_states")}
    if (
        not side
        and len(found) == 1
        and any(other in topic for topic in topics.hands for other in set(SIDES) - found.keys())
    ):
        return read_bag_episode(bag, next(iter(found)), source)  # The other hand's input is of no concern.
    try:
        if len(found) > 1:
            raise InputError("has both hands. Choose one with --side.")
        if not found:
            raise InputError(
                f"has no /hand/{side or '<side>'}/joint_states. Retarget it with `hand-retarget run` first."
            )
        ((side, topic),) = found.items()
        prefix = topic.rpartition("/")[0]
        is_on_arm = any(name.endswith("/arm/joint_states") for name in bag.counts)  # Its wrist is then not the human's.
        tracks = _tracks(topics, prefix, side, source, is_recorded=not bag.summary.recipe, is_on_arm=is_on_arm)
    except InputError as error:
        raise InputError(f"{bag.path}: {error}") from None
    recipe, description, marker = (
        bag.summary.retargeting,
        *(topics.latched.get(f"{prefix}/{name}") for name in ("robot_description", "object")),
    )
    mesh = recipe.get("object_mesh") or (marker and unquote(marker.mesh_resource.removeprefix("file://")))
    scene = Scene(table=_table(bag), description=description.data if description and not recipe else "").holding(mesh)
    physics = record if isinstance(record := bag.summary.input.get("physics"), dict) else None
    origin = Provenance(bag.path.resolve().name, notes=tuple(bag.notes), recipe=recipe, physics=physics)
    return Episode(tracks, origin, scene)


def _tracks(
    topics: Topics, prefix: str, side: str, source: Source, is_recorded: bool, is_on_arm: bool
) -> dict[str, Track]:
    joints, inputs = topics.streams[f"{prefix}/joint_states"], topics.streams.get(topic := topics.input_topic())
    t = joints.t
    arrivals_ns = joints.arrivals_ns
    rows = np.argsort(joints.arrivals_ns, kind="stable")
    tracks = {}
    t = t[rows]
    arrivals_ns = arrivals_ns[rows]
    if inputs:
        take = topics.hands[topic].take(np.arange(len(inputs.t), dtype=np.float64))
        keypoints = as_episode(take, side, source, topic).human.values
        sources = inputs.rows_for(t, arrivals_ns, _STALE_S)
        start = int((sources >= 0).argmax())  # Earlier joint states are the idle hand.
        lost = np.arange(max(sources[start], 0))
        if is_recorded:  # A node answers every good pose, so until the last that it did not, it was not yet running.
            lost = lost[np.flatnonzero(survey(keypoints[lost], side).good).max(initial=-1) + 1 :]
        t = np.r_[inputs.t[lost], t[start:]]
        arrivals_ns = np.r_[inputs.arrivals_ns[lost], arrivals_ns[start:]]
        rows = np.r_[np.full(len(lost), -1), rows[start:]]
        status = None
        if statuses := topics.streams.get(f"{prefix}/status"):
            codes = take_rows(statuses.values, statuses.rows_for(t, arrivals_ns, _STALE_S))[:, 0]
            status = [STATUSES[int(code)].value for code in np.nan_to_num(codes, nan=STATUSES.index(Status.SILENT))]
        tracks[f"human/{side}"] = Track(t, take_rows(keypoints, np.r_[lost, sources[start:]]), status=status)
    bases = np.full((len(t), 7), np.nan)
    if not is_on_arm and (wrists := topics.wrist(side)):
        bases = take_rows(wrists.values, wrists.on_clock_of(joints, False).rows_for(t, arrivals_ns, _STALE_S))
        bases[rows < 0] = _AT_ORIGIN  # As a motion file has it.
    tracks |= {
        f"{side}/joints": Track(t, take_rows(joints.values, rows), joints.names),
        f"{side}/base": Track(t, bases),
    }
    for track, name in OBJECT_TOPICS.items():
        if poses := topics.streams.get(f"{prefix}/{name}"):  # The newest stands until another comes.
            rows = poses.rows_for(t, arrivals_ns, np.inf)
            tracks[track] = Track(t, take_rows(source.object_poses_to_ros(poses.values), rows))
    if commands := topics.streams.get(f"{prefix}/joint_commands"):
        rows = commands.rows_for(t, arrivals_ns, np.inf)
        tracks[f"{side}/joint_commands"] = Track(t, take_rows(commands.values, rows), commands.names)
    for role, name in _OF_DRIVER.items():
        if stream := topics.streams.get(f"{prefix}/{name}"):
            tracks[f"{side}/{role}"] = Track(stream.on_clock_of(joints, True).t, stream.values, stream.names)
    return tracks


def _table(bag: Bag) -> list[float] | None:
    table = bag.summary.input.get("table") or bag.summary.retargeting.get("table")
    return read_plane(table).tolist() if table else None
