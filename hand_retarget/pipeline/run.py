"""Run a retargeter over a recording, frame by frame."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.episode.episode import SIMULATED, Episode
from hand_retarget.episode.tracks import Track
from hand_retarget.pipeline.steppers import AnyRetargeter, stepper_for, suited_to
from hand_retarget.robot.parts import ARM, BODY

_OF_A_ROBOT = ("left/", "right/", f"{ARM}/", f"{BODY}/", "human/fitted", SIMULATED)


def retarget(retargeter: AnyRetargeter, recording: Episode, uses_object: bool = True) -> Episode:
    """Reset a retargeter, and solve every frame of a recording.

    Args:
        retargeter: A `Retargeter`, an `ArmRetargeter` or a `BodyRetargeter`.
        recording: The human hands or the body that it follows.
        uses_object: Whether a hand in `grasp` mode takes the recording's object, and keeps out of it.

    Returns:
        The recording, with the robot's tracks and each frame's status added. For arms, it is in ROS's axes.

    Raises:
        RetargetError: The recording lacks the hand or the body that the retargeter needs; or the retargeter has arms,
            and the recording is of a file whose axes were not given and cannot be known.
    """
    recording = suited_to(retargeter, _without_robot(recording))
    scene = recording.scene if uses_object else recording.scene.emptied()
    step = stepper_for(retargeter, replace(recording, scene=scene))
    t = recording.t
    inputs = {name: track.values for name, track in recording.tracks.items() if len(track.t) == len(t)}
    outputs: dict[str, Array] = {}
    statuses: dict[str, list[str]] = {}
    for frame, at_s in enumerate(t.tolist()):
        row, verdicts = step(at_s, {name: values[frame] for name, values in inputs.items()})
        for name, value in row.items():
            if name not in outputs:
                outputs[name] = np.empty((len(t), *value.shape), value.dtype)
            outputs[name][frame] = value
        for name, status in verdicts.items():
            statuses.setdefault(name, []).append(status.value)

    tracks = dict(recording.tracks)
    for name, values in outputs.items():
        joint_names = tuple(retargeter.joint_names) if name.endswith("/joints") else ()
        tracks[name] = Track(t, values, joint_names)
    for name, status_of_rows in statuses.items():
        tracks[name] = replace(tracks[name], status=status_of_rows)
    return recording.changed(tracks, arguments=retargeter.arguments)


def _without_robot(episode: Episode) -> Episode:
    """A motion may be retargeted again, and nothing of its first robot would then be true."""
    inputs = {name: track for name, track in episode.tracks.items() if not name.startswith(_OF_A_ROBOT)}
    return replace(episode, tracks=inputs).changed(refinement=None, physics=None)
