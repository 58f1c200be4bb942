"""The processes of `replay.launch.py`."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hand_retarget.core.errors import ConfigError
from hand_retarget.formats.bags.summary import Summary, bag_of, is_bag, read_summary
from hand_retarget.ros.launching.hands import HAND_ARGUMENTS, SETTINGS, plan_hands
from hand_retarget.ros.launching.plan import SOURCE_PARAMETERS, Argument, Process, chosen, is_on
from hand_retarget.ros.launching.trackers import TRACKER_ARGUMENTS

_OWN = {
    "bag": Argument("", "A bag's folder, its .db3 or .mcap file, or an .npz motion or recording."),
    "rate": Argument("1.0", "The speed, over the recording's."),
    "loop": Argument("true", "Start again at the end."),
    "paused": Argument("false", "Start paused."),
    "retarget": Argument("", "Solve the bag's inputs live. By default, only if it holds no joint states."),
}
REPLAY_ARGUMENTS = {
    **_OWN,
    **{
        name: argument
        for name, argument in HAND_ARGUMENTS.items()
        if name not in ("demo", "use_sim_time", *TRACKER_ARGUMENTS)
    },
    "side": Argument("", "right, left or both; the bag's own by default."),
}


def plan_replay(given: Mapping[str, str]) -> list[Process]:
    """Return the replay node, and those of `inspire.launch.py`. A bag of this package's brings its own settings."""
    values = {**{name: argument.default for name, argument in REPLAY_ARGUMENTS.items()}, **given}
    bag = bag_of(Path(values["bag"]).expanduser())
    is_file = bag.suffix.lower() == ".npz" and bag.is_file()
    if not (is_file or (values["bag"] and bag.exists() and is_bag(bag))):
        raise ConfigError(f"bag {values['bag']!r} is not a bag. Give bag:= {_OWN['bag'].description.lower()}")
    summary = _summary_of_file(bag, values["side"]) if is_file else read_summary(bag)
    topics = [topic for topic, count in summary.counts.items() if count]
    sides = [side for side in ("right", "left") if any(f"/{side}/" in topic for topic in topics)]
    values["side"] = values["side"] or (sides[0] if len(sides) == 1 else "both")
    lacks_joints = bool(topics) and not any(topic.endswith("/joint_states") for topic in topics)
    is_live = is_on(values, "retarget") if values["retarget"] else lacks_joints
    has_commands = not is_live and any(topic.endswith("/joint_commands") for topic in topics)
    if values["follow"] == "joint_commands" and not has_commands:
        raise ConfigError("No joint_commands would be played. Give a result of `--physics`, without retarget:=true.")

    for name, value in _stored_arguments(summary, values).items():
        if not values[name] and value is not None:
            values[name] = value if isinstance(value, str) else json.dumps(value)
    taken = (*_OWN, *SOURCE_PARAMETERS) if is_file else _OWN  # A file's poses are converted as it is read.
    own = {name: value for name, value in values.items() if name not in taken}
    others = plan_hands({**own, "use_sim_time": "true", "idle_joint_states": "false"})
    parameters = chosen(values, ("bag", "rate", "loop", "paused", "robot", "urdf", "frame", *SOURCE_PARAMETERS))
    parameters |= {"retarget": is_live, "beside_driver": values["hardware"] != "none"}
    parameters |= chosen(values, ["side"] if is_file else [])
    parameters["join_frames"] = values["join_frames"] or is_on(values, "rviz")
    replay = Process("hand_replay_node", "hand_replay", parameters)
    return [replay, *(process for process in others if is_live or process.executable != "hand_retarget_node")]


def _summary_of_file(path: Path, side: str) -> Summary:
    """Return the summary that a bag of a motion or of a recording would have."""
    from hand_retarget.formats.archive import Archive  # Bags need no NumPy here.

    archive = Archive(path)
    if archive.find("input_points"):
        raise ConfigError(f"{path}: is a humanoid's motion. Watch it with `hand-retarget view`.")
    if side == "both":
        raise ConfigError(f"{path}: is played one hand at a time. Give side:=right or side:=left.")
    is_motion = "joint_positions" in archive.keys
    key = archive.find("side")
    side = side or ("left" if key and archive.text(key).strip().lower().startswith("l") else "right")
    topics = ["points", *["joint_states"] * is_motion, *{"joint_commands"}.intersection(archive.keys)]
    recipe = archive.json("settings") if is_motion else {}
    counts = {f"/hand/{side}/{topic}": 1 for topic in topics}
    return Summary([path.name], counts, False, recipe if isinstance(recipe, dict) else {}, {})


def _stored_arguments(summary: Summary, values: Mapping[str, str]) -> dict[str, Any]:
    """Return the launch arguments that a bag may bring. None of them runs code, writes a file or reaches hardware."""
    stored = summary.retargeting
    scene = ("object_mesh", "table") if values["mode"] in ("", "grasp") else ()
    settings = {} if values["params_file"] else stored.get("settings", {})
    gives_gap = values["pinch_closed_m"] or values["pinch_open_m"]
    return {name: stored.get(name) for name in ("robot", "urdf", "mode", *scene)} | {
        name: settings.get(name) for name in SETTINGS if not (gives_gap and name == "learn_pinch")
    }
