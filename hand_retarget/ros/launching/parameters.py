"""The nodes' parameters, from `config/parameters.yml`: as launch arguments, and as what a node is started with."""

from __future__ import annotations

from collections.abc import Container, Mapping
from functools import cache
from typing import Any

from hand_retarget.core.documents import read_yaml_file
from hand_retarget.core.resources import resource_path
from hand_retarget.core.sides import sides_of
from hand_retarget.ros.launching.plan import Argument, Parameters, for_one_hand, side_arguments

_FILE_FIELDS = ("check_anatomy", "rate_hz", "time_units", "topic")
"""The fields of `Source` that are for recordings. No launch argument sets them."""


@cache
def _programs() -> dict[str, dict[str, dict[str, Any]]]:
    return dict(read_yaml_file(resource_path("config", "parameters.yml")))


def parameters_of(program: str) -> dict[str, dict[str, Any]]:
    """Return a program's parameters by name.

    Each has a `schema`, a `type` and a `description`, and may have a `default`, `choices` and `per_side`.
    """
    return _programs()[program]


def choices_of(program: str, name: str) -> list[str]:
    """Return the values that a parameter may have."""
    return list(parameters_of(program)[name]["choices"])


def arguments_of(program: str, schema: str = "", without: Container[str] = ()) -> dict[str, Argument]:
    """Return a launch argument for each of a program's parameters, and two more for each that is per side.

    Args:
        program: The program's name, such as `hand_retarget_node`.
        schema: If given, only the parameters of the schema of this name are taken.
        without: The parameters to leave out.
    """
    arguments = {}
    for name, parameter in _launch_parameters(program).items():
        if name in without or (schema and parameter["schema"] != schema):
            continue
        arguments[name] = Argument("", parameter["description"])
        if parameter.get("per_side"):
            arguments.update(side_arguments([name]))
    return arguments


def parameters_for(program: str, values: Mapping[str, str]) -> Parameters:
    """Return those of the arguments' values that are set, and for which a program has a parameter of the same name.

    A parameter that is per side is passed as `left_port` or `right_port`, say, for each hand that runs.
    """
    parameters: Parameters = {}
    for name, parameter in _launch_parameters(program).items():
        if parameter.get("per_side"):
            for side in sides_of(values["side"]):
                parameters[f"{side}_{name}"] = for_one_hand(values, side).get(name, "")
        else:
            parameters[name] = values.get(name, "")
    return {name: value for name, value in parameters.items() if value}


def _launch_parameters(program: str) -> dict[str, dict[str, Any]]:
    return {
        name: parameter
        for name, parameter in parameters_of(program).items()
        if not (parameter["schema"] == "Source" and name in _FILE_FIELDS)
    }
