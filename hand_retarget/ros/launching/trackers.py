"""The process that brings a tracker's poses to the hands' input topics."""

from __future__ import annotations

from collections.abc import Mapping

from hand_retarget.core.errors import ConfigError, check_choice
from hand_retarget.ros.launching.parameters import arguments_of, choices_of, parameters_for
from hand_retarget.ros.launching.plan import Argument, Process, chosen, is_on, refuse_unused

_TRACKER = "hand_tracker_node"
_SOURCES = choices_of(_TRACKER, "source")
_CONNECTION_ARGUMENTS = arguments_of(_TRACKER, schema="Connection")

TRACKER_ARGUMENTS = {
    "source": Argument("", f"A tracker to connect: {', '.join(_SOURCES)}."),
    "topic": Argument("", "A topic that has the poses, of any type that is read. {side} stands for the side."),
    **_CONNECTION_ARGUMENTS,
}
AXES_ARGUMENTS = ("units", "axes", "left_handed", "mirrored")
"""With a `source`, these go to the tracker's node alone, which publishes metres in ROS's axes."""


def plan_tracker(values: Mapping[str, str]) -> list[Process]:
    """Return the node that connects a `source` or relays a `topic`, if either is given."""
    inputs = [name for name in ("source", "topic") if values[name]]
    if is_on(values, "demo"):
        inputs.append("demo")
    if len(inputs) > 1:
        raise ConfigError("A hand follows one input. Give only one of source, topic and demo.")
    if values["source"]:
        check_choice("source", values["source"], _SOURCES)
        parameters = chosen(values, ("source", "side", "frame", *_CONNECTION_ARGUMENTS, *AXES_ARGUMENTS))
        return [Process(_TRACKER, "hand_tracker", parameters)]
    refuse_unused(values, _CONNECTION_ARGUMENTS, "source:=...")
    if values["topic"]:
        return [Process("hand_relay_node", "hand_relay", parameters_for("hand_relay_node", values))]
    return []
