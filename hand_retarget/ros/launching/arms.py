"""The processes of `arm.launch.py`."""

from __future__ import annotations

from collections.abc import Mapping

from hand_retarget.core.errors import ConfigError
from hand_retarget.ros.launching.hands import (
    CONTROLLERS,
    HAND_ARGUMENTS,
    HARDWARE,
    SIMULATED,
    controllers,
    inspire_driver,
    with_drivers,
)
from hand_retarget.ros.launching.plan import Argument, Process, chosen, is_on, rviz, with_defaults
from hand_retarget.ros.launching.trackers import AXES_PARAMETERS

ARM_PARAMETERS = (
    *("scale", "heading_deg", "from_head", "workspace", "engaged", "most_lag_rad", "base_frame", "target_topic"),
    *("wrist_smoothing_s", "wrist_jitter_m", "wrist_speed_m_per_s", "wrist_turn_deg_per_s", "control_rate_hz"),
)
PREFIXED_PARAMETERS = (
    *("hardware", "controller", "controller_joints", "joint_prefix", "state_topic"),
    *("speed_share", "ramp_s", "command_timeout_s"),
)
"""The hands have such arguments too, so the arm's begin with `arm_`."""
_FIXED = (
    "side",
    "left_urdf",
    "right_urdf",
    "mode",
    "table",
    "publish_wrist_tf",
    "publish_wrist",
    "join_frames",
    "audit",
)
ARM_ARGUMENTS = {
    **{name: argument for name, argument in HAND_ARGUMENTS.items() if name not in (*_FIXED, "thresholds")},
    "robot": Argument("simple_arm", "A shipped arm's name, or a profile from `hand-retarget init --arm`."),
    "urdf": Argument("", "The arm's URDF, in place of the profile's own."),
    "hardware": Argument("none", f"The hands to drive: {', '.join(dict.fromkeys((*HARDWARE, *CONTROLLERS)))}."),
    "speed_share": Argument("", "The share of each finger joint's speed limit that a controller is sent."),
    **{name: Argument("", f"The arm node's parameter {name}; see docs/arms.md.") for name in ARM_PARAMETERS},
    **{f"arm_{name}": Argument("", f"The arm node's parameter {name}.") for name in PREFIXED_PARAMETERS},
}


def plan_arms(given: Mapping[str, str]) -> list[Process]:
    """Return the processes for some of the arguments. The profile says which hands there are."""
    from hand_retarget.retargeting.arm.robot import load_arms

    values = with_defaults({}, HAND_ARGUMENTS) | with_defaults(given, ARM_ARGUMENTS)
    robot, is_physics = load_arms(values["robot"], values["urdf"]), values["hardware"] == "physics"
    side, first = next(iter(robot.hands.items()))
    hands = values | {"side": "both" if len(robot.hands) > 1 else side, "robot": first.robot, "urdf": ""}
    hands |= {"rviz": "false", "browser": "false", "publish_wrist": "true", "publish_wrist_tf": "false"}
    for side, carried in robot.hands.items():
        hands |= {f"{side}_robot": carried.robot, f"{side}_urdf": str(carried.urdf or "")}
    if is_physics and robot.profile.table_m is not None:
        hands["table_height_m"] = values["table_height_m"] or str(robot.profile.table_m)
    is_inspire = first.robot == "inspire" and values["hardware"] in HARDWARE
    uses_controllers = values["hardware"] in CONTROLLERS and not is_inspire
    processes = with_drivers(hands, controllers(hands) if uses_controllers else inspire_driver(hands))
    shown = chosen(values, ("robot", "urdf"))
    processes.append(Process("arm_retarget_node", "arm_retarget", shown | _arm_parameters(values)))
    if is_on(values, "browser"):
        parameters = shown | chosen(values, ("browser_port",)) | {"physics": is_physics}
        processes.append(Process("arm_viewer_node", "arm_viewer", parameters))
    for process in processes:
        process.parameters["use_sim_time"] = is_on(values, "use_sim_time")
    return [*processes, rviz("arm", values)] if is_on(values, "rviz") else processes


def _arm_parameters(values: Mapping[str, str]) -> dict[str, str | bool]:
    own = {name: values[f"arm_{name}"] for name in PREFIXED_PARAMETERS}
    is_real = own["hardware"] not in ("", "none")
    if not is_real and (unused := chosen(own, PREFIXED_PARAMETERS[1:5])):
        raise ConfigError(f"arm_{', arm_'.join(unused)} would do nothing. Add arm_hardware:=...")
    parameters: dict[str, str | bool] = {"engaged": is_on(values, "demo") and not is_real}
    if values["hardware"] in SIMULATED:
        parameters["fingers"] = "measured_joint_states"
    parameters |= chosen(values, ("frame", *ARM_PARAMETERS, *(() if values["source"] else AXES_PARAMETERS)))
    return parameters | chosen(own, PREFIXED_PARAMETERS)
