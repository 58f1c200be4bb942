"""When the object is taken and put down: as the task says, or else where the wrists pause beside it."""

from __future__ import annotations

import numpy as np

from hand_retarget.audit.gates.result import mm
from hand_retarget.audit.measures.stretches import runs
from hand_retarget.core.errors import ConfigError, NoGraspError
from hand_retarget.core.transforms import Array
from hand_retarget.episode.phases import ExpectedContact, Window
from hand_retarget.episode.posed import PosedEpisode
from hand_retarget.grasp.task import Phase, Task

_SAME_VISIT_M = 0.04


def plan_windows(episode: PosedEpisode, task: Task, to_start_m: Array, to_support_m: Array) -> dict[str, Window]:
    """Return the four windows, given how far the grasp is from the start and from the support in each frame."""
    frames = len(episode.t)
    for phase, (start, stop) in task.windows.items():
        if not start < stop <= frames:
            raise ConfigError(
                f"The {phase} window [{start}, {stop}] is empty, or past the motion's {frames} frames. Mend it."
            )
    ends = _proposed(episode, task, to_start_m, to_support_m) | task.windows
    windows: dict[str, Window] = {phase: Window(phase, start, stop) for phase, (start, stop) in ends.items()}
    reach_m = task.rules.reach_m
    is_within_reach = max(to_start_m.min(), to_support_m.min()) <= reach_m
    if is_within_reach and not _follow_each_other(windows, frames):  # Else being out of reach is the true fault.
        found = ", ".join(f"{window.phase} [{window.start}, {window.stop}]" for window in windows.values())
        raise ConfigError(f"The windows {found} do not follow each other. Give all four in the task.")
    _check_reach("object", to_start_m[windows["attach"].start : windows["carry"].start + 1], reach_m)
    _check_reach("support", to_support_m[windows["carry"].stop - 1 : windows["place"].stop + 1], reach_m)
    return windows


def _proposed(
    episode: PosedEpisode, task: Task, to_start_m: Array, to_support_m: Array
) -> dict[Phase, tuple[int, int]]:
    """Return windows that fit around those that the task gives."""
    rules = task.rules
    given = task.windows
    frames = len(episode.t)
    if "carry" in given:
        lift = given["carry"][0]
    elif "attach" in given:
        lift = given["attach"][1]
    else:
        _, lift = _visits(to_start_m, rules.pause_m)[0]
    lift = int(np.clip(lift, 1, max(frames - 3, 1)))

    arrives, leaves = _visits(to_support_m[lift:], rules.pause_m)[-1]
    later_starts = [given[phase][0] for phase in ("place", "release") if phase in given]
    if "carry" in given:
        landing = given["carry"][1]
    elif later_starts:
        landing = min(later_starts)
    else:
        landing = max(lift + arrives - episode.frames(rules.settle_s / 4), lift + 1)

    if "place" in given:
        settled = given["place"][1]
    else:
        settled = min(landing + episode.frames(rules.settle_s), max(frames - 1, landing + 1))
    released = min(max(lift + leaves, settled) + episode.frames(rules.release_s), frames)
    return {
        "attach": (max(0, lift - episode.frames(rules.attach_s)), lift),
        "carry": (lift, landing),
        "place": (landing, settled),
        "release": (settled, released),
    }


def _follow_each_other(windows: dict[str, Window], frames: int) -> bool:
    if not all(window.start < window.stop <= frames for window in windows.values()):
        return False
    attach, carry, place, release = windows.values()
    return attach.stop <= carry.start and carry.stop <= min(place.start, release.start)


def _check_reach(what: str, gaps_m: Array, reach_m: float) -> None:
    gap_m = float(gaps_m.min(initial=np.inf))
    if gap_m > reach_m:
        raise NoGraspError(
            f"The hand never comes near the {what}: its grasp stays {mm(gap_m)} away, and {mm(reach_m)} is "
            "the most that an object is moved. Mend the task, or generate another motion."
        )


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
