"""When the object is taken and put down: as the task says, or else where the wrists pause beside it."""

from __future__ import annotations

import numpy as np

from hand_retarget.audit.gates.result import mm
from hand_retarget.audit.measures.windows import runs
from hand_retarget.core.errors import ConfigError, NoGraspError
from hand_retarget.core.transforms import Array
from hand_retarget.episode.phases import ExpectedContact, Window
from hand_retarget.episode.posed import PosedEpisode
from hand_retarget.grasp.task import Task

_SAME_VISIT_M = 0.04


def plan_windows(episode: PosedEpisode, task: Task, to_start_m: Array, to_support_m: Array) -> dict[str, Window]:
    """Return the four windows, given how far the grasp is from the start and from the support in each frame."""
    rules = task.rules
    given = task.windows
    frames = len(episode.t)
    for phase, (start, stop) in given.items():
        if not start < stop <= frames:
            raise ConfigError(
                f"The {phase} window [{start}, {stop}] is empty, or past the motion's {frames} frames. Mend it."
            )
    carry = given.get("carry")
    lift = carry[0] if carry else given["attach"][1] if "attach" in given else _visits(to_start_m, rules.pause_m)[0][1]
    lift = int(np.clip(lift, 1, max(frames - 3, 1)))
    arrives, leaves = (lift + frame for frame in _visits(to_support_m[lift:], rules.pause_m)[-1])
    later = [given[phase][0] for phase in ("place", "release") if phase in given]
    landing = carry[1] if carry else min(later, default=max(arrives - episode.frames(rules.settle_s / 4), lift + 1))
    place = given.get("place", (landing, min(landing + episode.frames(rules.settle_s), max(frames - 1, landing + 1))))
    ends = {"attach": (max(0, lift - episode.frames(rules.attach_s)), lift), "carry": (lift, landing), "place": place}
    ends["release"] = place[1], min(max(leaves, place[1]) + episode.frames(rules.release_s), frames)
    windows = {phase: Window(phase, *given.get(phase, own)) for phase, own in ends.items()}  # type: ignore[call-overload]
    attach, carried, *after = windows.values()
    if (
        any(not w.start < w.stop <= frames for w in windows.values())
        or attach.stop > carried.start
        or carried.stop > min(w.start for w in after)
    ):
        found = ", ".join(f"{w.phase} [{w.start}, {w.stop}]" for w in windows.values())
        if max(to_start_m.min(), to_support_m.min()) <= rules.reach_m:  # Or else being out of reach is the true fault.
            raise ConfigError(f"The windows {found} do not follow each other. Give all four in the task.")
    for what, gaps_m in (
        ("object", to_start_m[attach.start : carried.start + 1]),
        ("support", to_support_m[landing - 1 : place[1] + 1]),
    ):
        if (gap_m := float(gaps_m.min(initial=np.inf))) > rules.reach_m:
            raise NoGraspError(
                f"The hand never comes near the {what}: its grasp stays {mm(gap_m)} away, and {mm(rules.reach_m)} is "
                "the most that an object is moved. Mend the task, or generate another motion."
            )
    return windows


def _visits(distances_m: Array, pause_m: float) -> list[tuple[int, int]]:
    """Return when the hand is at its nearest, for each time that it comes about as near as it ever does."""
    found = []
    for start, stop in runs(distances_m < distances_m.min() + _SAME_VISIT_M):
        there = np.flatnonzero(distances_m[start:stop] < distances_m[start:stop].min() + pause_m)
        found.append((start + int(there[0]), start + int(there[-1]) + 1))
    return found


def expectation(episode: PosedEpisode, task: Task, windows: dict[str, Window]) -> tuple[ExpectedContact, Array, Array]:
    """Return the labels, and in each frame how far the object has come into the grasp, and onto the support."""
    rows = np.arange(len(episode.t))
    attach, carry, place, release = windows.values()
    stirs = max(attach.start, attach.stop - episode.frames(task.rules.settle_s))

    def eased(start: int, stop: int) -> Array:
        x = np.clip((rows - start + 1) / (stop - start), 0.0, 1.0)
        return np.asarray(x**3 * (10.0 - 15.0 * x + 6.0 * x**2))

    contact = (rows >= stirs) & (rows < release.start)
    carried = (rows >= carry.start) & (rows < carry.stop)
    supported = (rows < stirs) | (rows >= place.stop - 1)
    expected = ExpectedContact(list(windows.values()), dict.fromkeys(task.sides, contact), carried, supported)
    return expected, eased(stirs, attach.stop), eased(carry.stop, place.stop)
