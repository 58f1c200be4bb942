"""The commands that set up a robot: `init` and `fit-body`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from hand_retarget.cli.assignments import read_assignments
from hand_retarget.cli.commands.options import Assignments, with_source_options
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
        return init_arm(urdf, output, side, hand, sheet, force)
    if hand:
        raise ConfigError("--hand names the hand of an arm. Add --arm, or leave it out.")
    if not side and (limbs := find_limbs(model := RobotModel(read_urdf(urdf)))):
        return init_humanoid(model, limbs, output, sheet, force)
    init_profile(urdf, output, side, sheet, force)


@with_source_options
def fit_body(
    urdf: Annotated[Path, typer.Argument(metavar="URDF", help="The humanoid.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The fit to write, as .json.")],
    robot: Annotated[str, typer.Option(metavar="NAME|FILE", help="Its profile: g1, h1 or your own.")] = "auto",
    assignments: Assignments = None,
) -> None:
    """Fit SMPL+H's shape to a humanoid's skeleton, and draw the two together.

    Exit status: 0 done, 1 the mapping or the URDF is at fault, 2 bad input.
    """
    from hand_retarget.cli.robots.fit_body import fit_to_file

    if not fit_to_file(robot, urdf, output, read_assignments(assignments)[1]):
        raise typer.Exit(1)


def compile_solvers() -> None:
    """Compile the solvers now, on every core, so that their first start is quick."""
    from tqdm import tqdm

    from hand_retarget.pipeline.warm_up import ENTRIES, warm_up

    typer.echo(f"Compiled: {', '.join(tqdm(warm_up(), 'Compiling the solvers', len(ENTRIES), leave=False))}.")
