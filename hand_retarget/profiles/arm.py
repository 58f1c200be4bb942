"""Write an arm's profile from its geometry, and a picture of its home pose."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import typer
import yaml

from hand_retarget.core.files import writing
from hand_retarget.core.sides import Side, as_side
from hand_retarget.core.transforms import Array, invert
from hand_retarget.display.raster import render
from hand_retarget.display.scene import RobotPose, robot_pieces, robot_table
from hand_retarget.display.video import captioned, write_sheet
from hand_retarget.display.viewpoints import overview
from hand_retarget.profiles.hand import check_outputs, init_profile, shipped_profile_for
from hand_retarget.retargeting.arm.clearance import PackedArms
from hand_retarget.retargeting.arm.discovery import (
    FoundArm,
    as_mount,
    find_arms,
    find_flange,
    find_mount,
    stand_in_shapes,
)
from hand_retarget.retargeting.arm.home import Poser, reach_m
from hand_retarget.retargeting.arm.retargeter import ArmRetargeter
from hand_retarget.robot.arm.loading import ArmRobot, assemble
from hand_retarget.robot.arm.profile import ArmProfile
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.hand.anatomy import joint_axes
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile, shipped_profiles
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.robot import arm_robot

_BEARINGS_DEG = {"from the side": -90.0, "from the front": -20.0}
HUMAN_REACH_M = 0.56
"""From an adult's shoulder to their wrist."""


def init_arm(urdf: Path, output: Path, side: str | None, hand: str | None, sheet: Path | None, force: bool) -> None:
    """Write the profile, then the picture, and say what was found."""
    sheet = check_outputs(output, sheet, force)
    model = RobotModel(read_urdf(urdf))
    folder = output.resolve().parent
    arms = find_arms(model, as_side(side) if side else None)
    shapes, doubt = stand_in_shapes(model, list(arms.values()))
    moving = {model.joints[link - 1].name for arm in arms.values() for link in arm.chain}
    draft: dict[str, Any] = {
        "format_version": 1,
        "urdf": os.path.relpath(urdf.resolve(), folder),
        "arms": {one: _describe(model, one, arm, hand, shapes, output, force) for one, arm in arms.items()},
        "home": {
            name: at for name, at in zip(model.driven_names, model.neutral.tolist(), strict=True) if name in moving
        },
        "shapes": {link: [capsule.model_dump(mode="json") for capsule in own] for link, own in shapes.items()},
    }
    _pose(draft, output, is_humanoid=len(find_arms(model, None)) == 2)
    _write(output, draft, doubt)
    retargeter = ArmRetargeter(output)
    _draw(retargeter, sheet)
    _report(urdf, retargeter.robot)
    if doubt:
        typer.echo(f"unsure: {doubt}", err=True)
    typer.echo(f"Wrote {output}. Look at {sheet} before you use it.")


def _write(output: Path, draft: dict[str, Any], doubt: str) -> None:
    comments = ["# An arm, as `hand-retarget init --arm` found it. docs/arms.md explains each key.\n"]
    if doubt:
        comments.append(f"# {doubt}\n")
    content = {key: value for key, value in draft.items() if key != "shapes"}
    if draft["shapes"]:
        content["shapes"] = draft["shapes"]  # The longest goes last.
    text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=116)
    with writing(output) as stream:
        stream.write("".join([*comments, text]).encode())


def _draw(retargeter: ArmRetargeter, sheet: Path) -> None:
    robot = arm_robot(retargeter.robot)
    positions = retargeter.step({}, 0.0).joint_positions
    pieces = robot_pieces(RobotPose(robot, positions)) + robot_table(robot)
    origins = robot.model.link_transforms(positions)[:, :3, 3]
    images = []
    for title, bearing_deg in _BEARINGS_DEG.items():
        picture = render(pieces, overview(origins, bearing_deg), 1000, 900)
        images.append(captioned(picture.rgb, f"home, {title}", 2))
    write_sheet(sheet, images, 2)


def _report(urdf: Path, robot: ArmRobot) -> None:
    for side, arm in robot.profile.arms.items():
        how = f"its hand is {arm.hand}"
        if arm.mount:
            how = f"{arm.hand} is mounted on it. Check that against your adapter"
        typer.echo(f"{urdf}: a {side} arm of {len(robot.own_motors(side))} joints ends at {arm.flange}, and {how}.")
    for pair in robot.profile.ignore_collisions:
        typer.echo(f"unsure: {' and '.join(pair)} are too close at home, so they are not kept apart.", err=True)


def _describe(
    model: RobotModel, side: Side, arm: FoundArm, hand: str | None, shapes: dict[str, Any], output: Path, force: bool
) -> dict[str, Any]:
    """Return an arm's entry. A hand that no shipped profile knows gets one of its own, beside the arm's."""
    flange = find_flange(model, arm.chain[-1])
    if hand and hand not in shipped_profiles():
        hand = os.path.relpath(Path(hand).resolve(), output.resolve().parent)
    if not arm.has_hand:
        hand = hand or "inspire"
        profile = load_profile(hand if hand in shipped_profiles() else output.parent / hand)
        last_shapes = shapes.get(model.link_names[arm.chain[-1]])
        mount = find_mount(model, arm, flange, load_hand(profile, side), last_shapes)
        return {"flange": flange, "hand": hand, "mount": mount.model_dump(mode="json")}
    hand = hand or shipped_profile_for(model, [side])
    if not hand:
        hand = f"{output.stem}_{side}_hand.yaml"
        init_profile(model.robot.path, output.with_name(hand), side, None, force)
    return {"flange": flange, "hand": hand}


def _pose(draft: dict[str, Any], output: Path, is_humanoid: bool) -> None:
    """Choose the home pose, and the keys that depend on it."""
    robot = _robot(draft, output)
    packed = PackedArms(robot)
    for side in robot.hands:
        home = Poser(robot, side, is_humanoid).natural(packed)
        if "mount" in draft["arms"][side] and not is_humanoid:
            draft["arms"][side]["mount"] = _turned_mount(robot, side, home)
        robot = _at_home(draft, output, home)
    if is_humanoid:
        draft["settings"] = {"from_head": True, "scale": round(reach_m(robot, side) / HUMAN_REACH_M, 2)}
        return
    arms = robot.arms
    first_axis = joint_axes(arms, arms.link_transforms(arms.expand(home)))[arms.moving.argmax()]
    (shoulder,) = robot.joint_origins(robot.motors(side)[1:2], home)
    stands = abs(first_axis[2]) > 0.99 and shoulder[2] > 0.0
    draft["table_m"] = 0.0 if stands else None
    robot = _robot(draft, output)
    _at_home(draft, output, Poser(robot, side, is_humanoid).roomiest(PackedArms(robot)))


def _turned_mount(robot: ArmRobot, side: Side, home: Array) -> dict[str, Any]:
    """Turn a hand on its flange by quarter turns, and the last joint of `home` back, to the middle of its range."""
    last = robot.own_motors(side)[-1]
    palm = robot.flange(side, home) @ robot.hands[side].flange_from_palm
    middle = np.clip([robot.arms.lower[last], robot.arms.upper[last]], -math.tau, math.tau).mean()
    home[last] -= math.pi / 2 * round((home[last] - middle) / (math.pi / 2))
    return as_mount(invert(robot.flange(side, home)) @ palm).model_dump(mode="json")


def _at_home(draft: dict[str, Any], output: Path, home: Array) -> ArmRobot:
    """Put a home pose into the draft, with the pairs of links that are too close in it."""
    arms = _robot(draft, output).arms
    draft["ignore_collisions"] = []
    rounded = np.clip(home.round(3) + 0.0, arms.lower, arms.upper)
    draft["home"] = dict(zip(arms.driven_names, rounded.tolist(), strict=True))
    robot = _robot(draft, output)
    draft["ignore_collisions"] = [list(pair) for pair in PackedArms(robot).overlaps(robot.home)]
    return _robot(draft, output)


def _robot(draft: dict[str, Any], output: Path) -> ArmRobot:
    return assemble(str(output), output.resolve().parent, ArmProfile.parse(draft, str(output)))
