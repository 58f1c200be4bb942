"""The process that brings a tracker's poses to the hands' input topics."""

from __future__ import annotations

from hand_retarget.core.errors import ConfigError, check_choice
from hand_retarget.ros.launching.plan import Argument, Process, chosen, is_on

SOURCES = ("webxr", "hts", "avp", "isaac", "manus", "webcam")
TRACKER_PARAMETERS = ("tracker_host", "tracker_port", "certificate", "private_key", "camera", "landmarker")
TRACKER_ARGUMENTS = {
    "source": Argument("", f"A tracker to connect: {', '.join(SOURCES)}."),
    "topic": Argument("", "A topic that has the poses, of any type that is read. {side} stands for the side."),
    **{name: Argument("", f"The tracker's parameter {name}; see docs/trackers.md.") for name in TRACKER_PARAMETERS},
}
AXES_PARAMETERS = ("units", "axes", "left_handed", "mirrored")


def plan_tracker(values: dict[str, str]) -> tuple[dict[str, str], list[Process]]:
    """Return the values for the other nodes, and the process if one is needed. A tracker converts the axes itself."""
    if sum(map(bool, (values["source"], values["topic"], is_on(values, "demo")))) > 1:
        raise ConfigError("A hand follows one input. Give only one of source, topic and demo.")
    if not values["source"]:
        if unused := chosen(values, TRACKER_PARAMETERS):
            raise ConfigError(f"{', '.join(unused)} would do nothing. Add source:=...")
        relay = Process("hand_relay_node", "hand_relay", chosen(values, ("side", "topic")))
        return values, [relay] if values["topic"] else []
    check_choice("source", values["source"], SOURCES)
    parameters = chosen(values, ("source", "side", "frame", *TRACKER_PARAMETERS, *AXES_PARAMETERS))
    return values | dict.fromkeys(AXES_PARAMETERS, ""), [Process("hand_tracker_node", "hand_tracker", parameters)]
