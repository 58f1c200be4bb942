"""`hand-retarget init --arm`: a URDF in, an arm's profile and a picture of its home pose out."""

from __future__ import annotations

import contextlib
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import typer
import yaml

from hand_retarget.core.errors import ConfigError, ModelError
from hand_retarget.core.files import writing
from hand_retarget.core.sides import Side, as_side
from hand_retarget.core.transforms import Array, invert
from hand_retarget.display.arms import arm_camera, arm_pieces
from hand_retarget.display.raster import render
from hand_retarget.display.video import captioned, write_sheet
from hand_retarget.profiles.hand import check_outputs, init_profile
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
from hand_retarget.robot.hand.anatomy import joint_axes, naming_for
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile, shipped_profiles
from hand_retarget.robot.model import RobotModel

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
    lines = ["An arm, as `hand-retarget init --arm` found it. docs/arms.md explains each key.", *filter(None, [doubt])]
    draft["shapes"] = draft.pop("shapes")  # The longest goes last.
    text = yaml.safe_dump(
        {key: value for key, value in draft.items() if value != {}}, sort_keys=False, default_flow_style=None, width=116
    )
    with writing(output) as stream:
        stream.write("".join([*(f"# {line}\n" for line in lines), text]).encode())

    retargeter = ArmRetargeter(output)
    robot = retargeter.robot
    positions = retargeter.step({}, 0.0).joint_positions
    cameras = {"from the side": -90.0, "from the front": -20.0}
    views = {
        title: render(arm_pieces(robot, positions), arm_camera(robot, positions[None], deg), 1000, 900)
        for title, deg in cameras.items()
    }
    write_sheet(sheet, [captioned(view.rgb, f"home, {title}", 2) for title, view in views.items()], 2)
    for one, arm in robot.profile.arms.items():
        how = (
            f"{arm.hand} is mounted on it. Check that against your adapter" if arm.mount else f"its hand is {arm.hand}"
        )
        typer.echo(f"{urdf}: a {one} arm of {len(robot.own_motors(one))} joints ends at {arm.flange}, and {how}.")
    for pair in robot.profile.ignore_collisions:
        typer.echo(f"unsure: {' and '.join(pair)} are too close at home, so they are not kept apart.", err=True)
    if doubt:
        typer.echo(f"unsure: {doubt}", err=True)
    typer.echo(f"Wrote {output}. Look at {sheet} before you use it.")


def _describe(
    model: RobotModel, side: Side, arm: FoundArm, hand: str | None, shapes: dict[str, Any], output: Path, force: bool
) -> dict[str, Any]:
    """Return an arm's entry. A hand that no shipped profile knows gets one of its own, beside the arm's."""
    flange = find_flange(model, arm.chain[-1])
    if hand and hand not in shipped_profiles():
        hand = os.path.relpath(Path(hand).resolve(), output.resolve().parent)
    if not arm.has_hand:
        mounted = load_hand(
            load_profile(hand if hand in shipped_profiles() else output.parent / hand)
            if hand
            else load_profile("inspire"),
            side,
        )
        mount = find_mount(model, arm, flange, mounted, shapes.get(model.link_names[arm.chain[-1]]))
        return {"flange": flange, "hand": hand or "inspire", "mount": mount.model_dump(mode="json")}
    for name in () if hand else shipped_profiles():
        with contextlib.suppress(ModelError, ConfigError):
            naming_for(model.robot, load_profile(name), side)
            return {"flange": flange, "hand": name}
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
    stands = abs(joint_axes(arms, arms.link_transforms(arms.expand(home)))[arms.moving.argmax(), 2]) > 0.99
    draft["table_m"] = 0.0 if stands and robot.joint_origins(robot.motors(side)[1:2], home)[0, 2] > 0.0 else None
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
    draft["home"] = dict(
        zip(arms.driven_names, np.clip(home.round(3) + 0.0, arms.lower, arms.upper).tolist(), strict=True)
    )
    robot = _robot(draft, output)
    draft["ignore_collisions"] = list(map(list, PackedArms(robot).overlaps(robot.home)))
    return _robot(draft, output)


def _robot(draft: dict[str, Any], output: Path) -> ArmRobot:
    return assemble(str(output), output.resolve().parent, ArmProfile.parse(draft, str(output)))
