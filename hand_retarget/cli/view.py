"""`hand-retarget view`: a motion file in the browser."""

from __future__ import annotations

import contextlib
from pathlib import Path

import typer

from hand_retarget.cli.pacing import ticks
from hand_retarget.errors import ConfigError
from hand_retarget.formats.motion import Motion, read_motion
from hand_retarget.robot.hand import load_hand
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.profile import load_profile
from hand_retarget.viewer.player import Player
from hand_retarget.viewer.scene import HandViewer

_RATE_HZ = 60.0


def view_motion(path: Path, robot: str | None, urdf: Path | None, port: int, duration_s: float | None) -> None:
    """Play a motion in a loop, on the robot that it names unless `robot` or `urdf` is given."""
    motion = read_motion(path)
    model = _model(path, motion, robot, urdf)
    with HandViewer({motion.recording.side: model}, port) as viewer, contextlib.suppress(KeyboardInterrupt):
        player = Player(viewer, motion, model.joint_names)
        typer.echo(f"{path}: {len(motion.status)} frames. Open {viewer.url} in a browser. Ctrl-C stops.")
        for now_s in ticks(_RATE_HZ, duration_s):
            player.update(now_s)


def _model(path: Path, motion: Motion, robot: str | None, urdf: Path | None) -> RobotModel:
    if urdf is None and motion.recipe.get("urdf"):
        urdf = Path(motion.recipe["urdf"])
        if not urdf.is_file():
            raise ConfigError(f"{path}: was made with {urdf}, which is not there. Give its new place with --urdf.")
    try:
        profile = load_profile(robot or motion.recipe["robot"])
    except ConfigError as error:
        raise ConfigError(f"{path}: its robot cannot be loaded. Give one with --robot. {error}") from error
    hand = load_hand(profile, motion.recipe["side"], urdf)
    if missing := [name for name in hand.model.joint_names if name not in motion.joint_names]:
        raise ConfigError(
            f"{path}: has no positions for the model's joints {', '.join(missing)}. "
            "Give the URDF that it was made with, or make it again with this one."
        )
    for note in hand.notes:
        typer.echo(note, err=True)
    return hand.model
