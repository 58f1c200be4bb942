"""The processes of `humanoid.launch.py`."""

from __future__ import annotations

from collections.abc import Mapping

from hand_retarget.core.errors import ConfigError
from hand_retarget.ros.launching.plan import (
    SOURCE_PARAMETERS,
    Argument,
    Process,
    chosen,
    is_on,
    parameter_file,
    rviz,
    with_defaults,
)

BODY_PARAMETERS = (
    *("urdf", "robot", "fit", "device", "frame", "publish_tf", "restamp_tf"),
    *("floating_base", "upper_body", "standing_ankle_m", "joint_speed_rad_per_s", *SOURCE_PARAMETERS),
)
BODY_ARGUMENTS = {
    **{name: Argument("", f"The node's parameter {name}; see docs/humanoids.md.") for name in BODY_PARAMETERS},
    "rviz": Argument("true", "Start RViz."),
    "use_sim_time": Argument("false", "Follow /clock."),
    "params_file": Argument("", "A ROS parameter file for the node. Launch arguments override it."),
}


def plan_body(given: Mapping[str, str]) -> list[Process]:
    """Return the processes for some of the arguments."""
    values = with_defaults(given, BODY_ARGUMENTS)
    if not (values["urdf"] or values["robot"] or values["params_file"]):
        raise ConfigError("No humanoid's URDF is shipped. Give yours with urdf:=FILE.")
    parameters = chosen(values, BODY_PARAMETERS) | {"use_sim_time": is_on(values, "use_sim_time")}
    node = Process("body_retarget_node", "body_retarget", parameters, parameter_file(values))
    return [node, rviz("humanoid", values)] if is_on(values, "rviz") else [node]
