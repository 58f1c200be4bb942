"""`hand-retarget view`: a motion file or a bag in the browser."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer
import viser

from hand_retarget.cli.pacing import ticks
from hand_retarget.core.errors import InputError, ModelError
from hand_retarget.display.browser.arms import arm_drawer
from hand_retarget.display.browser.body import BodyScene
from hand_retarget.display.browser.player import Player, hand_drawer
from hand_retarget.display.browser.scene import HandViewer, close_server, open_server
from hand_retarget.episode.episode import HELD, Episode, Scene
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
    episode = _of_bag(path, overrides) if is_bag(path) else read_episode(path, overrides.side, overrides.source)
    if episode.has_human_body or episode.root == "arm":
        loaded = load(episode, path, overrides)
        server, url = open_server(port)
        try:
            draw = arm_drawer(server, loaded) if episode.root == "arm" else BodyScene(server, loaded).draw
            return _play(loaded, server.gui, draw, url, duration_s)
        finally:
            close_server(server)
    loaded = load(replace(episode, scene=Scene(description=episode.scene.description)), path, overrides)
    with HandViewer({episode.side: loaded.hands[episode.side].hand.model}, port) as viewer:
        try:
            if episode.scene.held_mesh and HELD in episode.tracks:
                viewer.add_object(episode.side, load_object(episode.scene.held_mesh))
        except ModelError as error:
            typer.echo(f"warning: the object is not shown. {error}", err=True)
        _play(loaded, viewer.gui, hand_drawer(viewer, episode, loaded), viewer.url, duration_s)


def _play(
    episode: PosedEpisode, gui: viser.GuiApi, draw: Callable[[int], None], url: str, duration_s: float | None
) -> None:
    player = Player(gui, episode.name, episode.t, draw)
    for note in episode.notes:
        typer.echo(note, err=True)
    typer.echo(f"{episode.name}: {len(episode.t)} frames. Open {url} in a browser. Ctrl-C stops.")
    with contextlib.suppress(KeyboardInterrupt):
        for now_s in ticks(_RATE_HZ, duration_s):
            player.update(now_s)


def _of_bag(path: Path, overrides: Overrides) -> Episode:
    """Return what a bag recorded. Only what it lacks of this robot's joints and wrist is solved from its poses."""
    recorded = None
    with contextlib.suppress(InputError):  # Reading its poses, below, names any fault that matters.
        found = read_episode(path, overrides.side, overrides.source)
        hand = load(replace(found, scene=Scene(description=found.scene.description)), path, overrides).hands[found.side]
        recorded = found.tracks[f"{found.side}/joints"]
        if np.isfinite(hand.world_from_root).any():
            return found.changed(notes=(*found.provenance.notes, f"{path}: The joints are as recorded."))
    episode = read_recording(path, overrides.side, overrides.source)
    recipe = read_summary(path).retargeting | {
        key: value for key in ("robot", "urdf") if (value := getattr(overrides, key))
    }
    episode = retarget(Retargeter(side=episode.side, **recipe), episode)
    shown = "It has no joint states of this robot, so they are solved."
    tracks = {}
    if recorded:
        shown = "The joints are as recorded. It has no TF, so the wrist is solved."
        tracks[f"{episode.side}/joints"] = replace(recorded, t=episode.t, values=recorded.at(episode.t))
    return episode.changed(tracks, notes=(*episode.provenance.notes, f"{path}: {shown}"))
