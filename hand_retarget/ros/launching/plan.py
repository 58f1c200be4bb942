"""A launch as plain data: its arguments, and the processes that it starts."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hand_retarget.core.errors import ConfigError, check_choice, unknown_choice
from hand_retarget.core.resources import resource_path

PACKAGE = "hand_retarget"
OVER_FILE = "over_file."


class Argument(NamedTuple):
    """A launch argument. An empty value leaves the choice to the parameter file, or to the node."""

    default: str
    description: str


class Process(NamedTuple):
    """One node to start. Values are text, which the nodes convert and check."""

    executable: str
    name: str
    parameters: dict[str, str | bool]
    parameter_file: str = ""
    package: str = PACKAGE
    arguments: tuple[str, ...] = ()
    ends_within_s: float = 10.0
    """After Ctrl-C. It is killed if it takes longer."""

    @property
    def ros_parameters(self) -> dict[str, str | bool]:
        """The parameters as they are passed. Beside a file, text gets a prefix by which the node prefers it.

        ROS would keep a file's number in place of later text under the same name.
        """
        prefix = OVER_FILE if self.parameter_file else ""
        return {prefix + name if isinstance(value, str) else name: value for name, value in self.parameters.items()}


SOURCE_PARAMETERS = (
    *(
        "units",
        "axes",
        "left_handed",
        "mirrored",
        "image_aspect",
        "preset",
        "mean_pose",
        "fix_left_shape",
        "fingertips",
    ),
    *("mano_dir", "smplh_model", "dmpl_model", "gender"),
)
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}


def with_defaults(given: Mapping[str, str], arguments: Mapping[str, Argument]) -> dict[str, str]:
    """Return every argument's value."""
    for name in given.keys() - arguments.keys():
        raise ConfigError(unknown_choice("launch argument", name, arguments))
    return {name: given.get(name, argument.default) for name, argument in arguments.items()}


def chosen(values: Mapping[str, str], names: Iterable[str]) -> dict[str, str | bool]:
    """Return those of the names that have a value."""
    return {name: values[name] for name in names if values[name]}


def is_on(values: Mapping[str, str], name: str) -> bool:
    """Return a switch's value."""
    check_choice(f"value of {name}", values[name].lower(), _TRUTHS)
    return _TRUTHS[values[name].lower()]


def parameter_file(values: Mapping[str, str]) -> str:
    """Return `params_file`, if one is given."""
    if values["params_file"] and not os.path.isfile(values["params_file"]):
        raise ConfigError(f"params_file {values['params_file']!r} does not exist. Give a ROS parameter file.")
    return values["params_file"]


def rviz(configuration: str, values: Mapping[str, str]) -> Process:
    """Return RViz with one of the shipped configurations."""
    arguments = ("-d", str(resource_path("config", f"{configuration}.rviz")), "-f", values["frame"] or "world")
    clock: dict[str, str | bool] = {"use_sim_time": is_on(values, "use_sim_time")}
    return Process("rviz2", "rviz", clock, package="rviz2", arguments=arguments)
