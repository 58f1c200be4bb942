"""A launch as plain data: its arguments, and the processes that it starts."""

from __future__ import annotations

import os
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple, TypeAlias

from hand_retarget.core.errors import ConfigError, check_choice
from hand_retarget.core.resources import resource_path
from hand_retarget.core.sides import sides_of

PACKAGE = "hand_retarget"
OVER_FILE = "over_file."
"""The prefix of a parameter that a node prefers to the one in its parameter file."""
SIMULATED = ("sim", "physics")
"""The values of `hardware` that reach no real hand."""

Parameters: TypeAlias = dict[str, str | bool]
"""A node's parameters by name. Numbers stay text, which the node converts and checks."""

_TRUTHS = {"true": True, "false": False, "1": True, "0": False}


class Argument(NamedTuple):
    """A launch argument. An empty value leaves the choice to the parameter file, or to the node."""

    default: str
    description: str


class Process(NamedTuple):
    """One node to start.

    Attributes:
        executable: The program's name.
        name: The node's name.
        parameters: The parameters that the launch sets.
        parameter_file: A ROS parameter file with others, or nothing.
        package: The package that has the program.
        arguments: The program's own command line.
        ends_within_s: How long it may take to end after Ctrl-C, before it is killed.
    """

    executable: str
    name: str
    parameters: Parameters
    parameter_file: str = ""
    package: str = PACKAGE
    arguments: tuple[str, ...] = ()
    ends_within_s: float = 10.0

    @property
    def ros_parameters(self) -> Parameters:
        """The parameters as they are passed. Beside a file, text gets a prefix by which the node prefers it.

        ROS would keep a file's number in place of later text under the same name.
        """
        prefix = OVER_FILE if self.parameter_file else ""
        return {prefix + name if isinstance(value, str) else name: value for name, value in self.parameters.items()}


def combined(*groups: Mapping[str, Argument], without: Container[str] = ()) -> dict[str, Argument]:
    """Return the arguments of several groups. Where a name is in two of them, the earlier one counts."""
    arguments: dict[str, Argument] = {}
    for group in groups:
        for name, argument in group.items():
            if name not in without:
                arguments.setdefault(name, argument)
    return arguments


def side_arguments(names: Iterable[str]) -> dict[str, Argument]:
    """Return the arguments that set others for one hand alone, such as `left_urdf` and `right_urdf` for `urdf`."""
    return {
        f"{side}_{name}": Argument("", f"{name}, for the {side} hand alone.")
        for name in names
        for side in sides_of("both")
    }


def with_defaults(given: Mapping[str, str], arguments: Mapping[str, Argument]) -> dict[str, str]:
    """Return every argument's value, and refuse a name that is no argument."""
    for name in given:
        check_choice("launch argument", name, arguments)
    return {name: given.get(name, argument.default) for name, argument in arguments.items()}


def for_one_hand(values: Mapping[str, str], side: str) -> dict[str, str]:
    """Return the values for one hand: `left_urdf`, say, takes the place of `urdf`."""
    own = {name: values.get(f"{side}_{name}") or value for name, value in values.items()}
    own["side"] = side
    return own


def chosen(values: Mapping[str, str], names: Iterable[str]) -> Parameters:
    """Return those of the names that have a value."""
    return {name: values[name] for name in names if values.get(name)}


def refuse_unused(values: Mapping[str, str], names: Iterable[str], needed: str) -> None:
    """Refuse any of some arguments that has a value, since it does nothing without the argument `needed`."""
    unused = chosen(values, names)
    if unused:
        raise ConfigError(f"{', '.join(unused)} would do nothing. Add {needed}")


def is_on(values: Mapping[str, str], name: str) -> bool:
    """Return a switch's value."""
    word = values[name].lower()
    check_choice(f"value of {name}", word, _TRUTHS)
    return _TRUTHS[word]


def parameter_file(values: Mapping[str, str]) -> str:
    """Return `params_file`, if one is given."""
    if values["params_file"] and not os.path.isfile(values["params_file"]):
        raise ConfigError(f"params_file {values['params_file']!r} does not exist. Give a ROS parameter file.")
    return values["params_file"]


def rviz(configuration: str, values: Mapping[str, str]) -> Process:
    """Return RViz with one of the shipped configurations."""
    arguments = ("-d", str(resource_path("config", f"{configuration}.rviz")), "-f", values["frame"] or "world")
    return Process("rviz2", "rviz", {}, package="rviz2", arguments=arguments)


def on_one_clock(processes: list[Process], values: Mapping[str, str]) -> list[Process]:
    """Return the processes, each with the launch's `use_sim_time`."""
    use_sim_time = is_on(values, "use_sim_time")
    for process in processes:
        process.parameters["use_sim_time"] = use_sim_time
    return processes
