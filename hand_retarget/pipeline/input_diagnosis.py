"""What a recording says of its tracker, and the settings that it needs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.status import STATUSES
from hand_retarget.core.transforms import Array
from hand_retarget.human.frame_checks import LARGEST_HAND, SMALLEST_HAND, wrist_reach_m, wrist_speed
from hand_retarget.human.hand_statistics import Survey, apparent_side, survey, typical_size
from hand_retarget.human.keypoints import TIPS, WRIST
from hand_retarget.human.proportions import sample_of
from hand_retarget.human.source import METRES, Source
from hand_retarget.retargeting.settings import Settings

SLOWEST_HZ = 10.0
MOST_LOST = 0.5
"""A share of the frames."""
MOST_FROZEN = 0.9
"""A share of the frames. Animated poses that are held, and resampled streams, repeat many frames harmlessly."""
NOISY_M = 0.004
NO_WRIST_POSITION = (
    "The input has no wrist position: the hand never leaves the origin, as from a glove or MediaPipe's world "
    "landmarks. An arm only turns its wrist, and goes nowhere. To move one, record the wrist's place in the room."
)
_AT_ORIGIN_M = 0.001
_CENTRED_M = 0.04
"""MediaPipe's origin is in the hand, which therefore stays this near it."""
_TIME_UNITS = {"ms": 1e3, "us": 1e6, "ns": np.inf}
"""Frames that are less than this far apart are timed in that unit."""


class Finding(NamedTuple):
    """One line of a report. A fault stops or spoils retargeting; `setting` is the name and value that mend it."""

    subject: str
    text: str
    fault: bool = False
    setting: tuple[str, str] | None = None


def lacks_wrist_position(keypoints: Array) -> bool:
    """Return whether (frames, 21, 3) keypoints are measured from the wrist or from the hand's own centre."""
    seen = sample_of(keypoints)
    if len(seen) == 0:
        return False
    wrists_m = np.linalg.norm(seen[:, WRIST], axis=1)
    centres_m = np.linalg.norm(seen.mean(axis=1), axis=1)
    return bool(wrists_m.max() < _AT_ORIGIN_M or np.percentile(centres_m, 95) < _CENTRED_M)


def fitting_units(size: float, source: Source) -> str | None:
    """Return the unit that makes a hand human, given its size as it was read with `source`, relative to the average."""
    for name, metres in METRES.items():
        if SMALLEST_HAND <= size * metres / METRES[source.units] <= LARGEST_HAND:
            return name
    return None


def examine(keypoints: Array, t: Array | None, side: str, source: Source) -> Iterator[Finding]:
    """Yield the findings on keypoints that were read with `source`. Each assumes that those before are acted on."""
    size = typical_size(keypoints)
    scales = {name: metres / METRES[source.units] for name, metres in METRES.items()}
    units = fitting_units(size, source)
    if np.isnan(size):
        yield Finding("units", "No frame holds a hand. Bring it into the tracker's view.", True)
    elif units is None:
        text = f"The hand is {size:.3g} times an average one. Send metres, not pixels or shares of the image."
        yield Finding("units", text, True)
    else:
        text = f"{units}; the hand is {size * scales[units]:.2f} times an average one."
        yield Finding("units", text, units != source.units, ("units", units))
        keypoints = keypoints * scales[units]
    yield from _side(keypoints, side, source)
    if t is None:
        yield Finding("rate", "Unknown: it has no times. Give its frame rate with --rate-hz.", True)
    else:
        yield from _timing(t)
    found = survey(keypoints, side)
    yield from _frames(keypoints, found)
    if lacks_wrist_position(keypoints):
        yield Finding("wrist", "It has no position, which suits a hand alone but moves no arm.")
    if t is not None:
        yield from _wrist_jumps(keypoints[:, WRIST], t, np.flatnonzero(found.good))


def _side(keypoints: Array, side: str, source: Source) -> Iterator[Finding]:
    apparent = apparent_side(keypoints)
    if apparent is None:
        yield Finding("side", f"{side}, which the shape neither confirms nor denies. Bend the fingers to show it.")
        yield Finding("mirroring", "Unknown, for the same reason.")
    elif apparent == side:
        yield Finding("side", f"{side}, and the shape agrees.")
        yield Finding("mirroring", "None remains.")
    else:
        yield Finding("side", f"{side}, but the shape is a {apparent} hand's. If it is one, change the side.", True)
        text = "If the side is right, this is a mirror image. For left-handed axes, set left_handed instead."
        yield Finding("mirroring", text, True, ("mirrored", str(not source.mirrored).lower()))


def _timing(t: Array) -> Iterator[Finding]:
    steps_s = np.diff(t[np.isfinite(t)])
    if not (steps_s > 0.0).any():
        yield Finding("rate", "Unknown: no frame follows another.")
        return
    step_s = float(np.median(steps_s[steps_s > 0.0]))
    backward = int((steps_s <= 0.0).sum())
    if step_s > 2.0:
        units = next(name for name, below in _TIME_UNITS.items() if step_s < below)
        text = f"Frames are {step_s:g} apart, so times seem to be in {units}."
        yield Finding("rate", text, True, ("time_units", units))
        return
    slow = 1.0 / step_s < SLOWEST_HZ
    remark = ", too slow for smooth motion" if slow else ""
    yield Finding("rate", f"{1.0 / step_s:.1f} Hz{remark}.", slow)
    gaps = steps_s > max(Settings().timeout_s, 3.0 * step_s)
    text = f"{gaps.sum()} long enough to count as lost tracking; the longest wait is {steps_s.max():.3f} s."
    yield Finding("gaps", text)
    if backward:
        text = f"{backward} are not later than the one before. Use one publisher, and stamp each frame."
        yield Finding("stamps", text, backward > 0.1 * len(steps_s))


def _frames(keypoints: Array, found: Survey) -> Iterator[Finding]:
    good = found.good
    frames = len(keypoints)
    causes = Counter(STATUSES[code].value for code in found.status[~good])
    counts = [f"{frames - good.sum()} of {frames}", *(f"{count} {cause}" for cause, count in causes.items())]
    yield Finding("bad frames", f"{', '.join(counts)}.", bool(good.mean() < 1.0 - MOST_LOST))
    if good.sum() < 3:
        return
    repeats = (np.diff(keypoints[good], axis=0) == 0.0).all(axis=(1, 2))
    frozen = bool(repeats.mean() > MOST_FROZEN)
    advice = " The tracker repeats its last pose, as some do when the hand is out of view." if frozen else ""
    yield Finding("frozen frames", f"{repeats.sum()} repeat the one before.{advice}", frozen)
    tips = found.points[good][1:][~repeats][:, TIPS]
    if len(tips) >= 3:
        # White noise of deviation s has second differences of s * sqrt(6), whose median size is 0.6745 of that.
        noise_m = float(np.median(np.abs(np.diff(tips, 2, axis=0)))) / (0.6745 * np.sqrt(6.0))
        advice = " That is much: improve the light or the distance, or raise smoothing_s." if noise_m > NOISY_M else ""
        yield Finding("noise", f"{1e3 * noise_m:.2f} mm at the fingertips.{advice}")


def _wrist_jumps(wrists: Array, t: Array, good_frames: NDArray[np.intp]) -> Iterator[Finding]:
    distances_m = np.linalg.norm(np.diff(wrists[good_frames], axis=0), axis=1)
    steps_s = np.diff(t[good_frames])
    steps_s = np.where(steps_s > 0.0, steps_s, np.inf)
    speeds = [wrist_speed(distance_m, step_s) for distance_m, step_s in zip(distances_m, steps_s, strict=True)]
    speeds_before = [0.0, *speeds]
    reaches_m = [wrist_reach_m(speed, step_s) for speed, step_s in zip(speeds_before, steps_s, strict=False)]
    jumps = np.flatnonzero(distances_m > reaches_m)
    if len(jumps):
        text = (
            f"{len(jumps)}, the first by {distances_m[jumps[0]]:.2f} m in frame {good_frames[jumps[0] + 1]}. The robot "
            "holds its pose in such frames. Check the tracker, and that only one hand is in its view."
        )
        yield Finding("wrist jumps", text, True)
