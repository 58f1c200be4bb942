"""The options that several commands share."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from hand_retarget.core.errors import ConfigError

Robot = Annotated[str, typer.Option(metavar="NAME|FILE", help="A shipped profile's name, or a profile's path.")]
Urdf = Annotated[Path | None, typer.Option(metavar="FILE", help="A URDF to use in place of the profile's own.")]
Side = Annotated[str | None, typer.Option(metavar="left|right", help="The input's own side by default.")]
Mode = Annotated[str, typer.Option(metavar="teleop|grasp|vector", help="The intent, the true pose, or plain vectors.")]
Device = Annotated[str, typer.Option(metavar="cpu|cuda|auto", help="Where the solver runs.")]
Solver = Annotated[str, typer.Option(metavar="compiled|torch", help="torch is for adding a loss of your own.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting, such as smoothing_s=0.1. May be repeated."),
]
NoObject = Annotated[bool, typer.Option("--no-object", help="Ignore the object, but keep it in the result.")]
MovedRobot = Annotated[str | None, typer.Option(metavar="NAME|FILE", help="The profile, if it has moved.")]
MovedUrdf = Annotated[Path | None, typer.Option(metavar="FILE", help="The URDF, if it has moved.")]
Table = Annotated[
    tuple[float, float, float, float] | None,
    typer.Option(metavar="A B C D", help="The object's table: ax + by + cz >= d is above."),
]
ObjectMesh = Annotated[Path | None, typer.Option(metavar="FILE", help="The object, if the file names none.")]
ThresholdsFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Thresholds in place of the shipped ones.")]
Physics = Annotated[bool, typer.Option("--physics", help="Plan a grasp that holds the object in simulation.")]
MassKg = Annotated[float | None, typer.Option(metavar="KG", help="The simulated object's mass, if it is not YCB's.")]
Friction = Annotated[float | None, typer.Option(metavar="MU", help="Its coefficient of friction; 1 by default.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Seeds the search of --physics; 0 by default.")]
Budget = Annotated[float | None, typer.Option(metavar="S", help="The most CPU time for one pick-up; 30 by default.")]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", min=1, metavar="N", help="Processes; one a core.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers do the work.")]
Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The viewer's port; 0 takes any free one.")]
Duration = Annotated[float | None, typer.Option("--duration-s", min=0, metavar="S", help="Stop after this time.")]
FileOrTopic = Annotated[str, typer.Argument(metavar="FILE|TOPIC", help="A recording, or a live pose topic.")]

_SOURCE_OPTIONS = {
    "units": (str, typer.Option(metavar="m|cm|mm", help="The keypoints' unit; metres by default.")),
    "axes": (str, typer.Option(metavar="ros|optical|y_up|y_forward", help="The input's axes. An arm needs them.")),
    "mirrored": (bool, typer.Option("--mirrored", help="The keypoints come from a mirrored image.")),
    "left_handed": (bool, typer.Option("--left-handed", help="The keypoints' axes are left-handed, as in Unity.")),
    "rate_hz": (float, typer.Option(metavar="HZ", help="The frame rate of files that hold no times.")),
    "topic": (str, typer.Option(metavar="NAME", help="Which topic of a bag holds the poses.")),
    "preset": (str, typer.Option(metavar="NAME", help="The tool that made the poses, such as smplx or hamer.")),
    "mano_dir": (str, typer.Option(metavar="DIR", help="The folder of MANO's model files.")),
    "smplh_model": (str, typer.Option(metavar="FILE|DIR", help="An SMPL+H model.")),
}


def with_source_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the commonest fields of `Source` as options. Their values join its `assignments`."""

    @wraps(command)
    def extended(**arguments: Any) -> None:
        assignments = list(arguments.pop("assignments") or ())
        for name in _SOURCE_OPTIONS:
            value = arguments.pop(name)
            if value is not None:
                assignments.append(f"{name}={value}")
        command(**arguments, assignments=assignments)

    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option])
        for name, (kind, option) in _SOURCE_OPTIONS.items()
    ]
    own = inspect.signature(command, eval_str=True).parameters.values()
    extended.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    return extended


def workers_of(jobs: int | None, cluster: str | None) -> int | str | None:
    """Return the one of the two options that was given."""
    if jobs and cluster:
        raise ConfigError("--jobs counts processes on this machine. Leave it out with --cluster.")
    return cluster or jobs
