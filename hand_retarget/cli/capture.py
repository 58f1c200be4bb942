"""A recording from a file or from a live topic, for `check` and `calibrate`."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

import typer

from hand_retarget.core.errors import InputError, check_choice
from hand_retarget.core.sides import SIDES
from hand_retarget.episode.episode import Episode
from hand_retarget.formats.recordings.hands import read_recording
from hand_retarget.human.source import Source
from hand_retarget.pipeline.input_diagnosis import Finding

_TOPIC = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


def capture(
    place: str, side: str | None, source: Source, prompts: Sequence[tuple[str, float]]
) -> tuple[Episode, list[Finding]]:
    """Read a file, or listen to a topic for each prompt's seconds. The findings are those of the ROS graph."""
    check_choice("side", side, SIDES, optional=True)
    if os.path.exists(place) or not _TOPIC.fullmatch(place):
        return read_recording(Path(place), side, source), []
    try:
        from hand_retarget.ros.topic_sampler import listening
    except ImportError as error:
        raise InputError(f"{place}: is no file, and a topic needs ROS ({error}). Source ROS 2 first.") from error
    with listening(place) as listener:
        for prompt, duration_s in prompts:
            typer.echo(prompt, err=True)
            listener.record(duration_s)
        return listener.recording(side, source), list(listener.findings())
