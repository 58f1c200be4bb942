"""`hand-retarget demo`: the built-in gestures, retargeted live."""

from __future__ import annotations

import contextlib
import statistics
import sys
import time
from typing import Any

import typer

from hand_retarget.cli.pacing import ticks
from hand_retarget.core.sides import sides_of
from hand_retarget.display.browser.scene import HandViewer
from hand_retarget.human.gestures import GESTURES_DURATION_S, gesture_keypoints, gesture_name
from hand_retarget.retargeting.retargeter import Retargeter

_RATE_HZ = 60.0
_REPORT_EVERY_S = 2.0


def play_gestures(side: str, recipe: dict[str, Any], port: int, duration_s: float | None) -> None:
    """Show the gestures on one hand or both. `recipe` holds the retargeter's arguments but the side."""
    sides = sides_of(side)
    if duration_s is None and not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        duration_s = GESTURES_DURATION_S
    typer.echo("Loading the solver. The first run compiles it, which takes longer.")
    hands = [Retargeter(side=name, **recipe) for name in sides]
    gesture_keypoints(0.0, "right")  # Compile before the clock starts.
    with HandViewer({hand.side: hand.model for hand in hands}, port) as viewer, contextlib.suppress(KeyboardInterrupt):
        typer.echo(f"Open {viewer.url} in a browser. Ctrl-C stops.")
        report_s = min(_REPORT_EVERY_S, (duration_s or _REPORT_EVERY_S) / 2)
        since_s = 0.0
        steps_s: list[float] = []
        for t_s in ticks(_RATE_HZ, duration_s):
            if t_s - since_s >= report_s:
                rate_hz = len(steps_s) / len(hands) / (t_s - since_s)
                step_us = 1e6 * statistics.median(steps_s)
                typer.echo(f"{gesture_name(t_s):<16} rate {rate_hz:.1f} Hz, median step {step_us:.0f} us")
                since_s = t_s
                steps_s = []
            steps_s += [_advance(hand, viewer, t_s) for hand in hands]


def _advance(hand: Retargeter, viewer: HandViewer, t_s: float) -> float:
    """Retarget and show one frame; return the seconds that the step took."""
    keypoints = gesture_keypoints(t_s, hand.side)
    start_s = time.perf_counter()
    result = hand.step(keypoints, t_s)
    step_s = time.perf_counter() - start_s
    viewer.show(
        hand.side, keypoints, result.joint_positions, result.base_position, result.base_quaternion, result.status.value
    )
    return step_s
