"""The processes of `inspire.launch.py` and `hand.launch.py`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from hand_retarget.core.errors import ConfigError, check_choice
from hand_retarget.core.resources import resource_path
from hand_retarget.core.sides import sides_of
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
from hand_retarget.ros.launching.trackers import TRACKER_ARGUMENTS, plan_tracker

SETTINGS = (
    *("smoothing_s", "smoothing_speed_per_s", "noise_gain_per_s", "speed_window_s", "timeout_s", "recovery_s"),
    *("open_curl_deg", "closed_curl_deg", "pinch_closed_m", "pinch_open_m", "learn_pinch"),
)
HAND_PARAMETERS = (
    *("robot", "urdf", "mode", "device", "solver", "calibration", "object_mesh", "table"),
    *("frame", "publish_tf", "publish_wrist_tf", "publish_wrist", "restamp_tf", "join_frames", "idle_joint_states"),
    *SETTINGS,
    *("torch_loss", "torch_learning_rate", "torch_first_steps", "torch_steps", "torch_budget_s"),
    *SOURCE_PARAMETERS,
)
DRIVER_PARAMETERS = (
    *("follow", "driver_rate_hz", "sim_protocol", "start_enabled", "one_handed"),
    *("speed", "force_g", "gentle", "ramp_s", "command_timeout_s", "link_timeout_s", "warm_c", "hot_c", "most_clears"),
)
DRIVER_SIDE_PARAMETERS = (
    *("port", "baud", "host", "tcp_port", "hand_id", "byte_layout", "count_table"),
    *("controller", "controller_joints", "joint_prefix", "state_topic"),
)
PHYSICS_PARAMETERS = ("table_height_m", "mass_kg", "friction")
EPISODE_PARAMETERS = ("task", "cameras", "topics", "least_free_gb")
SIMULATED = ("sim", "physics")
HARDWARE = ("none", *SIMULATED, "serial", "rtu", "tcp", "unitree", "forward_position", "trajectory")
_LAST_AUDIT_S = 120.0
_PER_SIDE = ("urdf", "calibration", "object_mesh", *DRIVER_SIDE_PARAMETERS)


def _unsided(name: str) -> str:
    return name.removeprefix("left_").removeprefix("right_")


HAND_ARGUMENTS = {
    "side": Argument("right", "right, left or both."),
    "demo": Argument("false", "Play the built-in gestures into the input topic."),
    "rviz": Argument("true", "Start RViz."),
    "hardware": Argument("none", f"The hands to drive: {', '.join(HARDWARE)}."),
    "record": Argument("", "A new folder, to record a bag in."),
    "audit": Argument("", "A folder: audit each hand live, and keep each episode's bag and reports there."),
    "thresholds": Argument("", "The audit's thresholds, in place of the shipped ones."),
    "episodes": Argument("", "A folder, to record demonstrations in; see docs/demonstrations.md."),
    **{name: Argument("", f"The episode recorder's parameter {name}.") for name in EPISODE_PARAMETERS},
    "browser": Argument("false", "Serve the browser view on loopback."),
    "browser_port": Argument("", "Its port: 8080 by default, and 0 for any free one."),
    "use_sim_time": Argument("false", "Follow /clock."),
    "params_file": Argument("", "A ROS parameter file for the hand nodes. Launch arguments override it."),
    **TRACKER_ARGUMENTS,
    **{name: Argument("", f"The hand nodes' parameter {name}; see docs/ros.md.") for name in HAND_PARAMETERS},
    **{
        name: Argument("", f"The driver's parameter {name}; see docs/inspire.md.")
        for name in (*DRIVER_PARAMETERS, *DRIVER_SIDE_PARAMETERS, *PHYSICS_PARAMETERS)
    },
    **{
        f"{side}_{name}": Argument("", f"{name}, for the {side} hand alone.")
        for name in _PER_SIDE
        for side in sides_of("both")
    },
}
CONTROLLERS = ("driver", "forward_position", "trajectory", "joint_state")
CONTROLLER_PARAMETERS = (
    *("follow", "driver_rate_hz", "ramp_s", "command_timeout_s"),
    *("controller", "controller_joints", "joint_prefix", "state_topic"),
)
_ONLY_INSPIRES = {*DRIVER_PARAMETERS, *DRIVER_SIDE_PARAMETERS, *PHYSICS_PARAMETERS}.difference(CONTROLLER_PARAMETERS)
ANY_HAND_ARGUMENTS = {
    **{name: one for name, one in HAND_ARGUMENTS.items() if _unsided(name) not in _ONLY_INSPIRES},
    "hardware": Argument("none", f"The hands' controllers: none, {', '.join(CONTROLLERS)}."),
    "speed_share": Argument("", "The share of each joint's speed limit that a controller is sent."),
    "joint_limits": Argument("", "MoveIt's joint_limits.yaml for the hands."),
}


def plan_hands(given: Mapping[str, str]) -> list[Process]:
    """Return the processes of `inspire.launch.py` for some of its arguments."""
    values = with_defaults(given, HAND_ARGUMENTS)
    return with_drivers(values, inspire_driver(values))


def plan_any_hand(given: Mapping[str, str]) -> list[Process]:
    """Return the processes of `hand.launch.py` for some of its arguments."""
    values = with_defaults({}, HAND_ARGUMENTS) | with_defaults(given, ANY_HAND_ARGUMENTS)
    if not values["robot"]:
        shipped = ", ".join(sorted(path.stem for path in resource_path("config").glob("*.yaml")))
        raise ConfigError(f"Give robot:= a profile from `hand-retarget init`, or one of: {shipped}.")
    return with_drivers(values, controllers(values))


def with_drivers(values: dict[str, str], drivers: list[Process]) -> list[Process]:
    """Return some drivers, and every other process of the hands."""
    sides = sides_of(values["side"])
    values, tracker = plan_tracker(values)
    for name in ("urdf", "calibration"):
        if len(sides) > 1 and values[name] and not (name == "urdf" and "{side}" in values[name]):
            raise ConfigError(f"One {name} cannot serve both hands. Give left_{name} and right_{name}.")
    is_physics = values["hardware"] == "physics"
    if is_physics and values["mode"] != "grasp":  # The object is then the simulator's alone.
        values |= dict.fromkeys(("object_mesh", "left_object_mesh", "right_object_mesh"), "")
    processes = [*(_hand(values, side) for side in sides), *drivers, *tracker]
    if values["record"]:
        processes.append(Process("hand_recorder_node", "hand_recorder", chosen(values, ("side", "record"))))
    for side in sides if values["audit"] else ():
        names = ("audit", "thresholds", "robot", "urdf", "mode", "object_mesh", "table", *SOURCE_PARAMETERS)
        parameters = chosen(_for_side(values, side), names) | {"side": side}
        processes.append(Process("hand_audit_node", f"hand_audit_{side}", parameters, ends_within_s=_LAST_AUDIT_S))
    processes += _episode_recorder(values, sides)
    if is_on(values, "demo"):
        gestures = chosen(values, ("side", "frame")) | ({"picks_up": True} if is_physics else {})
        processes.append(Process("hand_gesture_node", "hand_gestures", gestures))
    if is_on(values, "browser"):
        processes.append(_viewer(values, sides))
    if is_on(values, "rviz"):
        has_object = len(sides) == 1 and _for_side(values, sides[0])["object_mesh"]  # That view stands further back.
        processes.append(rviz(values["side"] + ("_physics" if is_physics else "_object" if has_object else ""), values))
    for process in processes:
        process.parameters["use_sim_time"] = is_on(values, "use_sim_time")
    return processes


def _hand(values: Mapping[str, str], side: str) -> Process:
    is_idle_safe = values["hardware"] == "none"  # A driver would take the idle pose for a command, and let go.
    if not is_idle_safe and values["idle_joint_states"] and is_on(values, "idle_joint_states"):
        raise ConfigError("idle_joint_states would open a driven hand before any pose arrives. Leave it out.")
    parameters: dict[str, str | bool] = {"side": side, "idle_joint_states": is_idle_safe}
    if is_on(values, "rviz"):
        parameters["join_frames"] = True
    parameters |= chosen(_for_side(values, side), HAND_PARAMETERS)
    return Process("hand_retarget_node", f"hand_retarget_{side}", parameters, parameter_file(values))


def controllers(values: Mapping[str, str]) -> list[Process]:
    """Return a node for each hand that has a controller."""
    if values["hardware"] in HARDWARE and values["hardware"] not in ("none", *CONTROLLERS):
        raise ConfigError(f"hardware:={values['hardware']} is for Inspire hands. Use inspire.launch.py.")
    check_choice("hardware", values["hardware"], ("none", *CONTROLLERS))
    if values["hardware"] == "none":
        return inspire_driver(values)  # It refuses any setting that would do nothing.
    names = ("hardware", "robot", "urdf", "speed_share", "joint_limits", *CONTROLLER_PARAMETERS)
    sides = sides_of(values["side"])
    if len(sides) > 1 and values["controller"]:
        raise ConfigError("Each hand needs its own controller. Give left_controller and right_controller.")
    own = {side: chosen(_for_side(values, side), names) | {"side": side} for side in sides}
    return [Process("hand_controller_node", f"hand_controller_{side}", parameters) for side, parameters in own.items()]


def inspire_driver(values: Mapping[str, str]) -> list[Process]:
    """Return the Inspire hands' driver, if they have hardware."""
    check_choice("hardware", values["hardware"], HARDWARE)
    parameters = chosen(values, DRIVER_PARAMETERS)
    sides = sides_of(values["side"])
    for side in sides:
        own = chosen(_for_side(values, side), DRIVER_SIDE_PARAMETERS)
        parameters |= {f"{side}_{name}": value for name, value in own.items()}
    simulators = []
    if values["hardware"] == "physics":
        if len(sides) > 1:
            raise ConfigError("The physics world has one hand. Choose a side, or use hardware:=sim for both.")
        names = ("side", "robot", "urdf", "count_table", "sim_protocol", "object_mesh", *PHYSICS_PARAMETERS)
        simulators.append(Process("hand_simulator_node", "hand_simulator", chosen(_for_side(values, sides[0]), names)))
    elif unused := chosen(values, PHYSICS_PARAMETERS):
        raise ConfigError(f"{', '.join(unused)} would do nothing. Add hardware:=physics.")
    if values["hardware"] == "none":
        if parameters:
            raise ConfigError(f"Without hardware, {', '.join(parameters)} would do nothing. Add hardware:=...")
        return []
    parameters |= {f"{side}_urdf": _for_side(values, side)["urdf"] for side in sides}
    parameters = {"start_enabled": values["hardware"] in SIMULATED, **parameters}
    return [
        Process("inspire_driver_node", "inspire_driver", parameters | chosen(values, ("hardware", "side", "robot"))),
        *simulators,
    ]


def _episode_recorder(values: Mapping[str, str], sides: Iterable[str]) -> list[Process]:
    if not values["episodes"]:
        if unused := chosen(values, EPISODE_PARAMETERS):
            raise ConfigError(f"{', '.join(unused)} would do nothing. Add episodes:=FOLDER.")
        return []
    parameters = chosen(values, ("episodes", "side", "mode", "thresholds", *EPISODE_PARAMETERS, *SOURCE_PARAMETERS))
    if values["hardware"] == "physics":
        parameters.setdefault("cameras", f"table=hand/{values['side']}/camera/image_raw")
    for side in sides:
        parameters |= {
            f"{side}_{name}": one for name, one in chosen(_for_side(values, side), ("robot", "urdf")).items()
        }
    return [Process("episode_recorder_node", "episode_recorder", parameters)]


def _viewer(values: Mapping[str, str], sides: Iterable[str]) -> Process:
    urdfs = {f"{side}_urdf": _for_side(values, side)["urdf"] for side in sides}
    parameters = chosen({**values, **urdfs}, ("side", "robot", "browser_port", *urdfs))
    return Process("hand_viewer_node", "hand_viewer", parameters | {"physics": values["hardware"] == "physics"})


def _for_side(values: Mapping[str, str], side: str) -> dict[str, str]:
    """An arm's profile may also give each side its own `robot`."""
    return {**values, **{name: values.get(f"{side}_{name}") or values[name] for name in (*_PER_SIDE, "robot")}}
