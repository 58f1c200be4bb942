"""`hand-retarget view`: a motion file in the browser."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import typer

from hand_retarget import Retargeter
from hand_retarget.cli.tracking.pacing import ticks
from hand_retarget.core.errors import InputError, ModelError
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.formats.messages import latest
from hand_retarget.formats.motion import Motion, read_motion
from hand_retarget.formats.recordings.hands import as_recording
from hand_retarget.human.source import Source
from hand_retarget.pipeline.loaded import LoadedEpisode
from hand_retarget.pipeline.loading import is_of_body, open_episode
from hand_retarget.pipeline.of_motions import episode_of
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.pipeline.run import retarget
from hand_retarget.robot.geometry.objects import load_object
from hand_retarget.viewer.body import BodyPlayer
from hand_retarget.viewer.player import Playback, Player
from hand_retarget.viewer.scene import HandViewer, close_server, open_server

_RATE_HZ = 60.0


def view_motion(
    path: Path,
    robot: str | None,
    urdf: Path | None,
    port: int,
    duration_s: float | None,
    side: str | None,
    source: Source,
) -> None:
    """Play a motion in a loop, on the robot that it names unless `robot` or `urdf` is given."""
    if not is_bag(path) and is_of_body(Archive(path)):
        return _view_body(open_episode(path, Overrides(robot, urdf, source=source)), port, duration_s)
    motion = _motion_of_bag(path, robot, urdf, side, source) if is_bag(path) else read_motion(path)
    bare = replace(motion, recording=replace(motion.recording, object_mesh=None))  # A lost mesh is only a warning.
    episode = episode_of(bare, path, Overrides(robot, urdf))
    model = episode.hands[motion.recording.side].hand.model
    with HandViewer({motion.recording.side: model}, port) as viewer, contextlib.suppress(KeyboardInterrupt):
        if motion.recording.object_mesh and motion.recording.object_poses is not None:
            try:
                viewer.add_object(motion.recording.side, load_object(motion.recording.object_mesh))
            except ModelError as error:
                typer.echo(f"warning: the object is not shown. {error}", err=True)
        _play(Player(viewer, motion, model.joint_names), episode, viewer.url, duration_s)


def _view_body(episode: LoadedEpisode, port: int, duration_s: float | None) -> None:
    server, url = open_server(port)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            _play(BodyPlayer(server, episode), episode, url, duration_s)
    finally:
        close_server(server)


def _play(player: Playback, episode: LoadedEpisode, url: str, duration_s: float | None) -> None:
    for note in episode.notes:
        typer.echo(note, err=True)
    typer.echo(f"{episode.name}: {len(episode.t)} frames. Open {url} in a browser. Ctrl-C stops.")
    for now_s in ticks(_RATE_HZ, duration_s):
        player.update(now_s)


def _motion_of_bag(path: Path, robot: str | None, urdf: Path | None, side: str | None, source: Source) -> Motion:
    """Retarget a bag's poses, and put its own joint states in place of the result's, if it has any."""
    from hand_retarget.formats.bags.poses import read_bag_poses, timed_messages
    from hand_retarget.formats.bags.reading import POSE_KINDS, Bag

    bag = Bag(path, kinds=POSE_KINDS)
    try:
        recording = as_recording(read_bag_poses(bag, side, source), side, source, path.name)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    recipe: dict[str, Any] = bag.summary.retargeting | {
        key: value for key, value in (("robot", robot), ("urdf", urdf)) if value
    }
    recipe["side"] = recording.side
    motion = retarget(Retargeter(**recipe), recording)
    messages, times_s = timed_messages(bag, f"/hand/{recording.side}/joint_states")
    is_recorded = bool(messages) and all(message.name == motion.joint_names for message in messages)
    if is_recorded:
        rows = np.maximum(latest(times_s, recording.t), 0)
        motion = replace(motion, joint_positions=np.array([messages[row].position for row in rows]))
    shown = (
        "The joints are as recorded." if is_recorded else "It has no joint states of this robot, so they are solved."
    )
    for note in (*recording.notes, shown):
        typer.echo(f"{path}: {note}", err=True)
    return motion
