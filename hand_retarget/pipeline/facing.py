"""Turn an operator's recording so that z is up and x is forward, or refuse it. An arm moves as those axes say.

A hand alone needs none of this: its fingers do not depend on the axes, and its base stays in the input's frame.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import handedness_of
from hand_retarget.core.transforms import Array, from_poses, rotation_about, to_poses
from hand_retarget.episode.episode import HEAD, HELD, Episode
from hand_retarget.human.keypoints import WRIST
from hand_retarget.human.source import Source
from hand_retarget.pipeline.input_diagnosis import NO_WRIST_POSITION, lacks_wrist_position

_AXES = ("ros", "y_up", "optical", "y_forward")
_TOWARD_LEFT_HAND = (0.7, 0.3, -0.65)
"""From the head, in its own frame."""
_LEAST_SCORE = 0.3
_LEAST_LEAD = 0.15
"""Axes are proved by a `_plausibility` that is this far ahead of all others'."""
_GLANCE_RAD = np.radians(45.0)
"""An operator who faces forward may still look this far aside."""


def facing_forward(recording: Episode, turns_to_head: bool) -> Episode:
    """Return a recording in ROS's axes, with a note on whatever was inferred.

    Args:
        recording: The hands, and perhaps the head.
        turns_to_head: Whether to take the way that the head faces as forward, where a file's own forward is not that.

    Raises:
        RetargetError: Neither the user nor the format gives the axes, and no head shows them.
    """
    origin = recording.provenance
    notes = [NO_WRIST_POSITION] if _lacks_wrist_position(recording) else []
    if origin.own_axes is None:
        if "axes" in origin.source and HEAD in recording.tracks:
            notes += _doubts_of_stated_axes(recording)
        return _noted(recording, notes)

    axes = origin.own_axes or _shown_by_head(recording)
    if not axes:
        raise InputError(
            f"{origin.name}: does not state its axes, and they decide which way an arm moves. Give --axes: ros "
            "(x forward, z up), y_up (a headset's), optical (a camera's, y down) or y_forward (z up)."
        )
    if not origin.own_axes:
        notes.append(f"The places of its head and hands show that its axes are {axes}.")
    recording = _in_ros_axes(recording, axes).changed(own_axes=None, source=origin.source | {"axes": axes})
    heading_rad = _heading_rad(recording) if turns_to_head and HEAD in recording.tracks else 0.0
    if abs(heading_rad) > _GLANCE_RAD:
        notes.append(f"Its head faces {np.degrees(heading_rad):.0f} degrees to the left, so that way is forward.")
        recording = _turned(recording, rotation_about((0, 0, 1), heading_rad))
    return _noted(recording, notes)


def _lacks_wrist_position(recording: Episode) -> bool:
    return any(lacks_wrist_position(recording.track(f"human/{side}").values) for side in recording.sides)


def _doubts_of_stated_axes(recording: Episode) -> list[str]:
    stated = recording.provenance.source["axes"]
    as_in_file = _turned(recording, _turn_of(stated).T, turns_head_too=True)
    shown = _shown_by_head(as_in_file)
    if shown in ("", stated):
        return []
    return [f"--axes is {stated}, but the places of its head and hands suggest {shown}."]


def _shown_by_head(recording: Episode) -> str:
    """Return the only axes in which the head and the hands are placed as a person's are, or nothing."""
    if HEAD not in recording.tracks:
        return ""
    scores = {axes: _plausibility(_in_ros_axes(recording, axes)) for axes in _AXES}
    best, second, *_ = sorted(_AXES, key=scores.__getitem__, reverse=True)
    is_proved = scores[best] > max(_LEAST_SCORE, scores[second] + _LEAST_LEAD)
    return best if is_proved else ""


@np.errstate(all="ignore")
def _plausibility(recording: Episode) -> float:
    """Return up to 1, for a head that is level from ear to ear, with each hand ahead of it, below, and on its side."""
    heads = from_poses(recording.tracks[HEAD].values)
    tilts = np.abs(heads[:, 2, 1])
    scores = []
    for side in recording.sides:
        wrists = recording.track(f"human/{side}").values[:, WRIST]
        offsets = np.einsum("nji,nj->ni", heads[:, :3, :3], wrists - heads[:, :3, 3])
        expected = np.multiply(_TOWARD_LEFT_HAND, (1.0, -handedness_of(side), 1.0))
        scores.append(offsets @ expected / np.linalg.norm(offsets, axis=1) - tilts)
    known = np.concatenate(scores)
    known = known[np.isfinite(known)]
    return float(known.mean()) if len(known) else -np.inf


@np.errstate(all="ignore")
def _heading_rad(recording: Episode) -> float:
    """Return the mean way that the head faces, to the left of x. The line of its ears shows that even if it bows."""
    left = np.nansum(from_poses(recording.tracks[HEAD].values)[:, :3, 1], axis=0)
    return float(np.arctan2(-left[0], left[1]))


def _turn_of(axes: str) -> Array:
    return Source.parse({"axes": axes}).to_ros_axes


def _in_ros_axes(recording: Episode, axes: str) -> Episode:
    return _turned(recording, _turn_of(axes), turns_head_too=True)


@np.errstate(all="ignore")
def _turned(recording: Episode, turn: Array, turns_head_too: bool = False) -> Episode:
    """Multiply every row of points by (3, 3) `turn`. With `turns_head_too`, the head's own axes change alike."""
    new_from_old = np.eye(4)
    new_from_old[:3, :3] = turn.T
    values = {f"human/{side}": recording.track(f"human/{side}").values @ turn for side in recording.sides}
    if HEAD in recording.tracks:
        heads = new_from_old @ from_poses(recording.tracks[HEAD].values)
        values[HEAD] = to_poses(heads @ new_from_old.T if turns_head_too else heads)
    if HELD in recording.tracks:
        values[HELD] = to_poses(new_from_old @ from_poses(recording.tracks[HELD].values))
    scene = recording.scene
    if scene.table:
        scene = replace(scene, table=(new_from_old @ scene.table).tolist())
    tracks = {name: replace(recording.tracks[name], values=rows) for name, rows in values.items()}
    return replace(recording.changed(tracks), scene=scene)


def _noted(recording: Episode, notes: list[str]) -> Episode:
    return recording.changed(notes=tuple(dict.fromkeys([*recording.provenance.notes, *notes])))
