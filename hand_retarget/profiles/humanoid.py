"""Write a humanoid's profile from its geometry, and a picture of its capsules."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import typer
import yaml

from hand_retarget.core.errors import ModelError
from hand_retarget.core.files import writing
from hand_retarget.core.sides import SIDES
from hand_retarget.core.transforms import from_poses
from hand_retarget.display.raster import render
from hand_retarget.display.scene import RobotPose, SceneState, scene_pieces
from hand_retarget.display.video import captioned, write_sheet
from hand_retarget.display.viewpoints import UP, Viewpoint
from hand_retarget.human.bodies import Skeleton
from hand_retarget.human.smplh import JOINT_NAMES
from hand_retarget.profiles.hand import init_profile, shipped_profile_for
from hand_retarget.profiles.outputs import check_outputs, hand_profile_beside
from hand_retarget.retargeting.body.discovery import Limbs, Surveyor
from hand_retarget.retargeting.body.fitting import ROBOT_FROM_SMPL
from hand_retarget.retargeting.body.retargeter import BodyRetargeter
from hand_retarget.robot.description.address import address_from
from hand_retarget.robot.hand.discovery import discover
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.robot import humanoid_robot

_HEADING = "# A humanoid, as `hand-retarget init` found it. docs/humanoids.md explains each key.\n"
_MOST_WRIST_JOINTS = 3
_VIEWS = {"from the front": (2.2, 0.0, 0.2), "from the side": (0.6, 2.1, 0.2)}
"""Where the eye is, in body heights."""


def init_humanoid(model: RobotModel, limbs: Limbs, output: Path, sheet: Path | None, force: bool) -> None:
    """Write the profile, then the picture, and say what was found."""
    sheet = check_outputs(output, sheet, force)
    urdf = model.robot.path
    hands = _hands(model, limbs, output, force)
    content = {"format_version": 1, "urdf": address_from(output.parent, urdf), "hands": hands}
    content |= Surveyor(model, limbs).profile()
    text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=116)
    with writing(output) as stream:
        stream.write(f"{_HEADING}{text}".encode())
    robot = BodyRetargeter(output)
    _draw(robot, sheet)
    joints = f"{len(limbs.legs[0])} joints in a leg, {len(limbs.arms[0])} in an arm"
    which_hands = f"the hands of {hands}" if hands else "no hands"
    typer.echo(f"{urdf}: a humanoid with {joints}, and {which_hands}.")
    typer.echo(f"Wrote {output}. Look at {sheet} before you use it.")


def _hands(model: RobotModel, limbs: Limbs, output: Path, force: bool) -> str | None:
    """Return the hands' profile. Hands that no shipped profile knows get their own, beside the body's."""
    if min(model.moving[model.beyond(arm[-1])[1:]].sum() for arm in limbs.arms) <= _MOST_WRIST_JOINTS:
        return None
    shipped = shipped_profile_for(model, SIDES)
    if shipped:
        return shipped
    wrists = {side: arm[-1] for side, arm in zip(SIDES, limbs.arms, strict=True)}
    try:
        for side, wrist in wrists.items():
            discover(model, side, beyond=wrist)
    except ModelError as error:
        typer.echo(f"warning: The hands cannot be retargeted, and their joints will stay at rest. {error}", err=True)
        return None
    for side, wrist in wrists.items():
        init_profile(model.robot.path, hand_profile_beside(output, side), side, None, force, wrist)
    return hand_profile_beside(output, "{side}").name


def _draw(robot: BodyRetargeter, sheet: Path) -> None:
    """Show the robot following the fitted human's T-pose."""
    points = Skeleton(JOINT_NAMES).body(np.array(robot.fit.rest_joints) @ ROBOT_FROM_SMPL.T).points
    result = robot.step(points, 0.0)
    base = from_poses(np.concatenate([result.base_position, result.base_quaternion]))
    fitted = result.fitted_human
    pose = RobotPose(humanoid_robot(robot.humanoid), result.joint_positions, base)
    pieces = scene_pieces(SceneState([pose], human_body=fitted))
    centre = (fitted.min(axis=0) + fitted.max(axis=0)) / 2
    height_m = np.ptp(fitted[:, 2])
    images = []
    for title, way in _VIEWS.items():
        viewpoint = Viewpoint(centre + height_m * np.array(way), centre, UP, 40.0)
        images.append(captioned(render(pieces, viewpoint, 900, 900).rgb, f"T-pose, {title}", 2))
    write_sheet(sheet, images, 2)
