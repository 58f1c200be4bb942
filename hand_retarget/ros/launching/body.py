"""The processes of `humanoid.launch.py`."""

from __future__ import annotations

from collections.abc import Mapping

from hand_retarget.core.errors import ConfigError
from hand_retarget.ros.launching.parameters import arguments_of, parameters_for
from hand_retarget.ros.launching.plan import (
    Argument,
    Process,
    is_on,
    on_one_clock,
    parameter_file,
    rviz,
    with_defaults,
)

_RETARGETER = "body_retarget_node"
_FINGER_SETTINGS = arguments_of(_RETARGETER, schema="Settings")
"""These are set in `params_file` only."""

BODY_ARGUMENTS = {
    **arguments_of(_RETARGETER, without=_FINGER_SETTINGS),
    "rviz": Argument("true", "Start RViz."),
    "use_sim_time": Argument("false", "Follow /clock."),
    "params_file": Argument("", "A ROS parameter file for the node. Launch arguments override it."),
}


def plan_body(given: Mapping[str, str]) -> list[Process]:
    """Return the processes for some of the arguments."""
    values = with_defaults(given, BODY_ARGUMENTS)
    if not (values["urdf"] or values["robot"] or values["params_file"]):
        raise ConfigError("No humanoid's URDF is shipped. Give yours with urdf:=FILE.")
    processes = [Process(_RETARGETER, "body_retarget", parameters_for(_RETARGETER, values), parameter_file(values))]
    if is_on(values, "rviz"):
        processes.append(rviz("humanoid", values))
    return on_one_clock(processes, values)
