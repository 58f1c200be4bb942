"""The processes of `arm.launch.py`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from hand_retarget.core.documents import read_yaml_file
from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.core.resources import resource_path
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
    *("speed_share", "ramp_s", "command_timeout_s", "joint_limits"),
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
    **{name: argument for name, argument in HAND_ARGUMENTS.items() if name not in _FIXED},
    "robot": Argument("simple_arm", "A shipped arm's name, or a profile from `hand-retarget init --arm`."),
    "urdf": Argument("", "The arm's URDF, in place of the profile's own."),
    "hardware": Argument("none", f"The hands to drive: {', '.join(dict.fromkeys((*HARDWARE, *CONTROLLERS)))}."),
    "speed_share": Argument("", "The share of each finger joint's speed limit that a controller is sent."),
    "joint_limits": Argument("", "MoveIt's joint_limits.yaml for hands behind a controller."),
    **{name: Argument("", f"The arm node's parameter {name}; see docs/arms.md.") for name in ARM_PARAMETERS},
    **{f"arm_{name}": Argument("", f"The arm node's parameter {name}.") for name in PREFIXED_PARAMETERS},
}


def plan_arms(given: Mapping[str, str]) -> list[Process]:
    """Return the processes for some of the arguments. The profile says which hands there are."""
    values = with_defaults({}, HAND_ARGUMENTS) | with_defaults(given, ARM_ARGUMENTS)
    hands = values | _hands_of(values)
    is_physics = values["hardware"] == "physics"
    hands |= {"rviz": "false", "browser": "false", "publish_wrist": "true", "publish_wrist_tf": "false"}
    is_inspire = hands["robot"] == "inspire" and values["hardware"] in HARDWARE
    uses_controllers = values["hardware"] in CONTROLLERS and not is_inspire
    if values["joint_limits"] and not uses_controllers:
        raise ConfigError("joint_limits is for hands behind a controller. For the arm, give arm_joint_limits.")
    processes = with_drivers(hands, controllers(hands) if uses_controllers else inspire_driver(hands))
    shown = chosen(values, ("robot", "urdf"))
    for process in (process for process in processes if process.executable == "episode_recorder_node"):
        process.parameters.update(arm=values["robot"], arm_urdf=values["urdf"])
    processes.append(Process("arm_retarget_node", "arm_retarget", shown | _arm_parameters(values)))
    if is_on(values, "browser"):
        parameters = shown | chosen(values, ("browser_port",)) | {"physics": is_physics}
        processes.append(Process("arm_viewer_node", "arm_viewer", parameters))
    for process in processes:
        process.parameters["use_sim_time"] = is_on(values, "use_sim_time")
    return [*processes, rviz("arm", values)] if is_on(values, "rviz") else processes


def _hands_of(values: Mapping[str, str]) -> dict[str, str]:
    """Return the hands' arguments. Only a little of the profile is read, with PyYAML. The arm node checks it all."""
    shipped = resource_path("config", "arms", f"{values['robot']}.yaml")
    given = Path(values["robot"]).expanduser()
    path = shipped if shipped.is_file() else given.absolute()
    found = {"urdf": ""}
    try:
        profile = read_yaml_file(path)
        urdf = Path(values["urdf"]).expanduser().absolute() if values["urdf"] else path.parent / profile["urdf"]
        for side, arm in profile["arms"].items():
            hand = arm.get("hand", "inspire")
            mounted = arm.get("hand_urdf") and path.parent / arm["hand_urdf"]
            found["robot"] = hand if resource_path("config", f"{hand}.yaml").is_file() else str(path.parent / hand)
            found |= {"side": "both" if "side" in found else side, f"{side}_robot": found["robot"]}
            found[f"{side}_urdf"] = f"{urdf}#{arm['flange']}" if arm.get("mount") is None else str(mounted or "")
        if values["hardware"] == "physics" and profile.get("table_m") is not None:
            found["table_height_m"] = values["table_height_m"] or str(profile["table_m"])
        return found | {"side": found["side"]}
    except (InputError, KeyError, TypeError, AttributeError) as error:
        remedy = "Give simple_arm, or a profile from `hand-retarget init ROBOT.urdf --arm`."
        raise ConfigError(f"{values['robot']}: is not an arm's profile ({error}). {remedy}") from error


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
