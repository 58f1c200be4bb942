"""Build a data set's `action`, `observation.state` and other features from tracks.

The table in `episode.channels` says which track gives which feature. Nothing here reads a file, so the tracks may as
well hold the last moments of a running robot.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import Array
from hand_retarget.episode.channels import ACTION, CHANNELS, FLANGE_COMMAND, JOINT_STATE, NO_PART, STATE, WRIST, Channel
from hand_retarget.episode.tracks import Track, rising

POSE_AXES = ("x", "y", "z", "qx", "qy", "qz", "qw")
_POSITIVE = np.array([2.0, 3.0, 4.0, 7.0])
"""Settles a quaternion's sign. No turn by right angles is square to it, as a flange that points down is to w."""
_SLACK_FRAMES = 0.05
"""A source that is this little slower than a data set counts as having its rate."""


@dataclass(frozen=True)
class Observer:
    """Gives a robot's features at any times. Each is a track of (times, elements), with the elements' names.

    Attributes:
        tracks: The tracks by their names in an episode, each at its own times.
        joints: Each part's driven joints. The parts are in the order that they take in every feature.
        period_s: The time between two frames.
        with_wrists: Whether each hand's pose follows its joints in the action and in the state.
    """

    tracks: Mapping[str, Track]
    joints: Mapping[str, Sequence[str]]
    period_s: float
    with_wrists: bool = False

    @cached_property
    def delay_s(self) -> float:
        """How long a robot is taken to need to follow, where nothing measures it: until its next frame and command.

        It is zero if everything is measured.
        """
        unmeasured = [self.joint_states(part).t for part in self.joints if not self.source(part, STATE)]
        if not (unmeasured or self.with_wrists):
            return 0.0
        periods_s = [np.median(np.diff(times)) for times in unmeasured if len(times) > 1]
        frames = math.ceil(max(periods_s, default=0.0) / self.period_s - _SLACK_FRAMES)
        return max(frames, 1) * self.period_s

    def action(self, t: Array) -> Track:
        """Return what was last sent by each time: each driven joint's position, or else each flange's pose."""
        pieces = []
        for part in self.joints:
            pieces += self._flange_commands(part, t) or [self.commands(part, t)]
            pieces += self._wrists(part, t)
        return _joined(t, pieces)

    def state(self, t: Array) -> Track:
        """Return each driven joint's measured position at each time, in radians.

        What nothing measures is where it was told to be `delay_s` earlier. Its command of the same time would be the
        very answer that a policy is to give.
        """
        earlier = t - self.delay_s
        pieces = []
        for part in self.joints:
            commands = self.commands(part, earlier)
            measured = self.source(part, STATE)
            pieces.append(replace(commands, values=measured.at(t, "linear")) if measured else commands)
            pieces += self._wrists(part, earlier)
        return _joined(t, pieces)

    def others(self, t: Array) -> dict[str, Track]:
        """Return every other feature that some part has, such as `forces`, interpolated to each time."""
        features = {}
        for channel in CHANNELS:
            if channel.key in ("", ACTION, STATE) or channel.key in features:
                continue
            parts = [part for part in (*self.joints, NO_PART) if part in channel.parts]
            pieces = [self.interpolated(channel, part, t) for part in parts]
            if any(pieces):
                features[channel.key] = _joined(t, [piece for piece in pieces if piece])
        return features

    def commands(self, part: str, t: Array) -> Track:
        """Return the last command to each of a part's driven joints. Until the first, it is left where it is."""
        commanded = self.source(part, ACTION)
        assert commanded, "Only a part that is commanded has `joints`."
        values = commanded.at(t)
        values = np.where(np.isnan(values), self.joint_states(part).at(t, "linear"), values)
        return Track(t, values, tuple(f"{name}.pos" for name in commanded.names))

    def joint_states(self, part: str) -> Track:
        """Return the best that is known of where a part's joints were: its measurements, or else its commands."""
        known = self.source(part, STATE) or self.source(part, ACTION)
        if known is None or len(known.t) == 0:
            raise InputError("It has no usable frame.")
        return known

    def source(self, part: str, key: str) -> Track | None:
        """Return the usable rows of the driven joints' track that gives a part's action or state, if it has one."""
        for channel in CHANNELS:
            track = self.tracks.get(channel.track_of(part)) if channel.key == key else None
            if track:
                return _usable(_columns(track, self.joints[part], part))
        return None

    def interpolated(self, channel: Channel, part: str, t: Array) -> Track | None:
        """Return one part's share of another feature, or None if it has none."""
        track = self.tracks.get(channel.track_of(part))
        if track is None:
            return None
        if channel.kind == JOINT_STATE:
            driven = self.joints.get(part, ())
            is_of_joints = bool(driven) and set(driven) <= set(track.names)
            track = _columns(track, driven if is_of_joints else track.names, part)
        track = _usable(track)
        if len(track.t) == 0:
            return None
        if channel.kind == JOINT_STATE:
            return Track(t, track.at(t, "linear"), track.names)
        label = _prefixed(channel.key.removesuffix("s"), part)
        if track.values.ndim == 2:
            return _poses_at(track, t, label)
        each_pose = [replace(track, values=poses) for poses in track.values.swapaxes(0, 1)]
        return _joined(t, [_poses_at(poses, t, f"{label}.{place}") for place, poses in enumerate(each_pose)])

    def _flange_commands(self, part: str, t: Array) -> list[Track]:
        """Return the poses that the flanges which a part carries were sent. The first is where each stood."""
        if part in FLANGE_COMMAND.parts:
            return []
        pieces = []
        for side in FLANGE_COMMAND.parts:
            sent = self.tracks.get(FLANGE_COMMAND.track_of(side))
            sent = _usable(sent) if sent else None
            if sent and len(sent.t):
                poses = Track(sent.t, _without_sign_flips(sent.values)).at(np.maximum(t, sent.t[0]))
                pieces.append(Track(t, poses, _pose_names(f"{side}_flange")))
        return pieces

    def _wrists(self, part: str, t: Array) -> list[Track]:
        if not self.with_wrists or part not in WRIST.parts:
            return []
        wrist = self.interpolated(WRIST, part, t)
        if wrist is None:
            raise InputError(f"It has no pose of the {part} wrist. Leave --wrist out.")
        return [wrist]


def _joined(t: Array, pieces: Sequence[Track]) -> Track:
    names = tuple(name for piece in pieces for name in piece.names)
    return Track(t, np.hstack([piece.values for piece in pieces]), names)


def _prefixed(name: str, part: str) -> str:
    """Two hands have joints of the same names, so a hand's names begin with its side."""
    prefix = f"{part}_" if part in SIDES else ""
    return prefix + name.removeprefix(prefix)


def _columns(track: Track, names: Sequence[str], part: str) -> Track:
    missing = [name for name in names if name not in track.names]
    if missing:
        raise InputError(f"Its joint states lack {', '.join(missing)}.")
    values = track.values[:, [track.names.index(name) for name in names]]
    return Track(track.t, values, tuple(_prefixed(name, part) for name in names))


def _usable(track: Track) -> Track:
    """Return the rows that are later than all before them, and whole."""
    track = track.rows(rising(track.t))
    return track.rows(np.isfinite(track.values).all(axis=tuple(range(1, track.values.ndim))))


def _poses_at(track: Track, t: Array, label: str) -> Track:
    poses = Track(track.t, _without_sign_flips(track.values)).at(t, "linear")
    poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
    return Track(t, poses, _pose_names(label))


def _pose_names(label: str) -> tuple[str, ...]:
    return tuple(f"{label}.{axis}" for axis in POSE_AXES)


def _without_sign_flips(poses: Array) -> Array:
    """A quaternion keeps its sign from one row to the next, and episodes that start alike have the same sign."""
    quaternions = poses[:, 3:]
    agreements = np.append(quaternions[0] @ _POSITIVE, (quaternions[1:] * quaternions[:-1]).sum(axis=1))
    signs = np.cumprod(np.where(agreements < 0.0, -1.0, 1.0))
    return np.hstack([poses[:, :3], signs[:, None] * quaternions])
