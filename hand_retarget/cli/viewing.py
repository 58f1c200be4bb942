"""`hand-retarget view`: a motion file, a bag or a demonstration in the browser."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from hand_retarget.cli.pacing import ticks
from hand_retarget.core.errors import InputError, ModelError
from hand_retarget.display.browser.player import Player
from hand_retarget.display.browser.view import BrowserView
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.posed import PosedEpisode
from hand_retarget.formats.bags.summary import is_bag, read_summary
from hand_retarget.formats.reading import read_episode
from hand_retarget.formats.recordings.hands import read_recording
from hand_retarget.pipeline.loading import load
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.pipeline.run import retarget
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.robot.geometry.objects import load_object

_RATE_HZ = 60.0


def view_motion(path: Path, overrides: Overrides, port: int, duration_s: float | None) -> None:
    """Play a motion in a loop, on the robot that it names unless the user names another."""
    episode = _open_bag(path, overrides) if is_bag(path) else _open(path, overrides)
    with BrowserView(port) as view, contextlib.suppress(KeyboardInterrupt):
        player = Player(view, episode)
        player.update(0.0)  # The meshes are ready before the page is opened.
        for note in episode.notes:
            typer.echo(note, err=True)
        typer.echo(f"{episode.name}: {len(episode.t)} frames. Open {view.url} in a browser. Ctrl-C stops.")
        for now_s in ticks(_RATE_HZ, duration_s):
            player.update(now_s)


def _open(path: Path, overrides: Overrides) -> PosedEpisode:
    return _load(read_episode(path, overrides.side, overrides.source), path, overrides)


def _load(episode: Episode, path: Path, overrides: Overrides) -> PosedEpisode:
    """Load an episode. It is still worth seeing if an object's mesh is gone."""
    try:
        for thing in episode.scene.objects.values():
            load_object(thing.mesh)
    except ModelError as error:
        episode = replace(episode, scene=episode.scene.emptied())
        return _noted(load(episode, path, overrides), f"warning: the object is not shown. {error}")
    return load(episode, path, overrides)


def _open_bag(path: Path, overrides: Overrides) -> PosedEpisode:
    """Return what a bag recorded. Only what it lacks of this robot's joints and wrist is solved from its poses."""
    try:
        recorded = _open(path, overrides)
    except InputError:  # Reading its poses names any fault that matters.
        recording = read_recording(path, overrides.side, overrides.source)
        solved = _load(_solved(recording, path, overrides), path, overrides)
        return _noted(solved, f"{path}: It has no joint states of this robot, so they are solved.")
    if any(np.isfinite(part.world_from_root).any() for part in recorded.parts.values()):
        return _noted(recorded, f"{path}: The joints are as recorded.")

    side = recorded.stored.side
    joints = f"{side}/joints"
    episode = _solved(recorded.stored.of_hand(side), path, overrides)
    episode = episode.changed({joints: recorded.stored.tracks[joints]})
    note = f"{path}: The joints are as recorded. It has no TF, so the wrist is solved."
    return _noted(_load(episode, path, overrides), note)


def _solved(recording: Episode, path: Path, overrides: Overrides) -> Episode:
    """Retarget a bag's poses as the node that was recorded did, unless the user names another robot."""
    arguments = dict(read_summary(path).retargeting)
    if overrides.robot:
        arguments["robot"] = overrides.robot
    if overrides.urdf:
        arguments["urdf"] = overrides.urdf
    return retarget(Retargeter(side=recording.side, **arguments), recording)


def _noted(episode: PosedEpisode, note: str) -> PosedEpisode:
    return replace(episode, notes=[*episode.notes, note])
