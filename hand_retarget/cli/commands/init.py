"""`hand-retarget init`: a URDF in, a profile and a picture of its poses out."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from hand_retarget.core.errors import ConfigError


def init(
    urdf: Annotated[Path, typer.Argument(metavar="URDF", help="A hand, or a robot that has one: URDF or xacro.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The profile to write, as .yaml.")],
    side: Annotated[str | None, typer.Option(metavar="left|right", help="Which, of a robot with two hands.")] = None,
    sheet: Annotated[Path | None, typer.Option(metavar="FILE", help="The picture; beside the profile.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing profile.")] = False,
    arm: Annotated[bool, typer.Option("--arm", help="Set up the robot's arm or arms, with their hands.")] = False,
    hand: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="The arm's hand; on a bare arm, inspire.")
    ] = None,
) -> None:
    """Make a profile for any hand, arm or humanoid from its geometry, and draw its poses."""
    from hand_retarget.profiles.arm import init_arm
    from hand_retarget.profiles.hand import init_profile
    from hand_retarget.profiles.humanoid import init_humanoid
    from hand_retarget.retargeting.body.discovery import find_limbs
    from hand_retarget.robot.description.urdf import read_urdf
    from hand_retarget.robot.model import RobotModel

    if arm:
        init_arm(urdf, output, side, hand, sheet, force)
        return
    if hand:
        raise ConfigError("--hand names the hand of an arm. Add --arm, or leave it out.")
    model = RobotModel(read_urdf(urdf))
    limbs = None if side else find_limbs(model)
    if limbs:
        init_humanoid(model, limbs, output, sheet, force)
    else:
        init_profile(urdf, output, side, sheet, force)
