"""The processes that drive the hands: the Inspire driver and its simulator, or a node for each hand's controller."""

from __future__ import annotations

from collections.abc import Mapping

from hand_retarget.core.errors import ConfigError, check_choice
from hand_retarget.core.sides import sides_of
from hand_retarget.ros.launching.parameters import arguments_of, choices_of, parameters_for
from hand_retarget.ros.launching.plan import (
    SIMULATED,
    Process,
    combined,
    for_one_hand,
    refuse_unused,
    side_arguments,
)

_DRIVER = "inspire_driver_node"
_SIMULATOR = "hand_simulator_node"
_CONTROLLER = "hand_controller_node"
_GENERAL = ("hardware", "side", "robot", "urdf", "object_mesh")
"""The parameters whose arguments serve other nodes too."""

INSPIRE_HARDWARE = ("none", *choices_of(_DRIVER, "hardware"))
CONTROLLER_HARDWARE = ("none", *choices_of(_CONTROLLER, "hardware"))

DRIVER_ARGUMENTS = arguments_of(_DRIVER, without=_GENERAL)
SIMULATOR_ARGUMENTS = arguments_of(_SIMULATOR, without=(*_GENERAL, *DRIVER_ARGUMENTS))
CONTROLLER_ARGUMENTS = combined(
    arguments_of(_CONTROLLER, without=_GENERAL),
    side_arguments(["controller", "controller_joints", "joint_prefix", "state_topic"]),
)


def plan_inspire_driver(values: Mapping[str, str]) -> list[Process]:
    """Return the Inspire hands' driver if they have hardware, and the simulator if that is `physics`."""
    hardware = values["hardware"]
    check_choice("hardware", hardware, INSPIRE_HARDWARE)
    if hardware != "physics":
        refuse_unused(values, SIMULATOR_ARGUMENTS, "hardware:=physics.")
    if hardware == "none":
        _refuse_driving_arguments(values)
        return []
    parameters = parameters_for(_DRIVER, values)
    parameters.setdefault("start_enabled", hardware in SIMULATED)
    processes = [Process(_DRIVER, "inspire_driver", parameters)]
    if hardware == "physics":
        processes.append(_simulator(values))
    return processes


def plan_controllers(values: Mapping[str, str]) -> list[Process]:
    """Return a node for each hand that has a controller."""
    hardware = values["hardware"]
    if hardware in INSPIRE_HARDWARE and hardware not in CONTROLLER_HARDWARE:
        raise ConfigError(f"hardware:={hardware} is for Inspire hands. Use inspire.launch.py.")
    check_choice("hardware", hardware, CONTROLLER_HARDWARE)
    if hardware == "none":
        _refuse_driving_arguments(values)
        return []
    if values["side"] == "both" and values["controller"]:
        raise ConfigError("Each hand needs its own controller. Give left_controller and right_controller.")
    return [
        Process(_CONTROLLER, f"hand_controller_{side}", parameters_for(_CONTROLLER, for_one_hand(values, side)))
        for side in sides_of(values["side"])
    ]


def _simulator(values: Mapping[str, str]) -> Process:
    if values["side"] == "both":
        raise ConfigError("The physics world has one hand. Choose a side, or use hardware:=sim for both.")
    return Process(_SIMULATOR, "hand_simulator", parameters_for(_SIMULATOR, for_one_hand(values, values["side"])))


def _refuse_driving_arguments(values: Mapping[str, str]) -> None:
    """Refuse the settings of a driver that does not run. Those for a hand that does not run either may stay."""
    names = [name for name in DRIVER_ARGUMENTS if not name.startswith(("left_", "right_"))]
    for side in sides_of(values["side"]):
        refuse_unused(for_one_hand(values, side), names, "hardware:=...")
