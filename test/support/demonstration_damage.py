"""Seeded damage to one track or camera of a demonstration, over a random stretch of a second or more.

Whether damage *matters* is decided from the good episode, which the audit never sees, and without its measurements:

- Some link, keypoint or pose is over 4 cm from where it really was, for half of some second. A human's keypoints count
  from the wrist, since a recentred headset moves them all and does no harm.
- Or a force is off by 3 N for so long, or a picture shows the robot so far from where it then was.
- Or a picture is spoilt, or messages are missing, other than in the first 1.5 s or from a driver that holds still.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import uniform_filter1d
from teleoperation import LIMITS, hand_gates

from hand_retarget.audit.gates.cameras import recorded_camera_gate
from hand_retarget.audit.gates.streams import stream_gates
from hand_retarget.audit.recorded import whole_gates
from hand_retarget.core.transforms import from_poses
from hand_retarget.episode.tracks import Track
from hand_retarget.pipeline.loading import load
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.pipeline.posing import joint_positions

FAR_M = 0.04
FAR_N = 3.0
LATE_ENTRY_S = 1.5
OF_TIME = ("freeze", "delay", "swap", "reverse")
MISSING = ("gap", "truncation", "nan")
TRACK_KINDS = (*OF_TIME, *MISSING, "offset", "noise", "columns")
CAMERA_KINDS = (*OF_TIME, *MISSING, "offset", "noise", "black", "white", "slow", "size")


class Damager:
    """Makes damaged copies of one good episode. If its cameras do not show the robot, their order does not matter."""

    def __init__(self, episode, shows_robot=True):
        self._shows_robot = shows_robot
        self.episode = episode
        posed = load(episode)
        self._models = {name: part.model for name, part in posed.parts.items()}
        links = posed.world_from_links(posed.robots[0])[..., :3, 3]
        self._robot = Track(posed.t, links)
        unexported = ("arm/base", "arm/engaged", "arm/enabled")
        self.subjects = [name for name in episode.tracks if name not in unexported]
        self.subjects += [f"camera/{name}" for name in episode.cameras]

    def draw(self, random):
        """Return a copy whose damage matters, its subject, its kind, and its start and stop in seconds."""
        subject = random.choice(self.subjects)
        while True:
            is_camera = subject.startswith("camera/")
            kind = random.choice(CAMERA_KINDS if is_camera else TRACK_KINDS)
            whole_s = np.ptp(self.episode.t)
            length_s = np.exp(random.uniform(0.0, np.log(whole_s)))
            start_s = np.clip(random.uniform(-length_s / 4, whole_s - 0.75 * length_s), 0.0, whole_s - length_s)
            if kind == "truncation":
                start_s = whole_s - length_s
            span_s = (start_s, start_s + length_s)
            damaged = (self.of_camera if is_camera else self.of_track)(subject, kind, span_s, random)
            if damaged:
                return damaged, str(subject), str(kind), span_s

    def of_track(self, name, kind, span_s, random):
        """Return the damaged episode, or None if the damage does not matter."""
        track = self.episode.tracks[name]
        inside = self._inside(track.t, span_s)
        if inside.sum() < 2:
            return None
        values = track.values[_sources(kind, track.t, inside, random)]
        size = random.uniform(*_sizes(name)) * random.choice((-1, 1))
        moved = values[..., :3] if name.endswith(("base", "target")) else values
        if kind == "nan":
            values[inside] = np.nan
        elif kind == "offset":
            moved[inside, ..., random.integers(moved.shape[-1])] += size
        elif kind == "noise":
            moved[inside] += size * random.normal(size=moved[inside].shape)
        elif kind == "columns":
            first, second = random.choice(moved.shape[1], 2, replace=False)
            moved[inside, first], moved[inside, second] = moved[inside, second], moved[inside, first]
        bad = replace(track, values=values)
        if kind in ("gap", "truncation"):
            bad = bad.rows(~inside)
        if len(bad.t) < 2 or not self._matters(name, kind, span_s, track, bad):
            return None
        return replace(self.episode, tracks=self._beside(name, kind, bad, inside))

    def of_camera(self, subject, kind, span_s, random):
        """Return the damaged episode, or None if the damage does not matter."""
        name = subject.removeprefix("camera/")
        film = self.episode.cameras[name]
        inside = self._inside(film.t, span_s)
        sources = _sources(kind, film.t, inside, random)
        if kind in OF_TIME and kind != "freeze" and not self._shows_robot:
            return None
        if kind in OF_TIME:
            places = self._robot.at(film.t, "nearest")
            if not _lasts(film.t, np.linalg.norm(places[sources] - places, axis=2).max(axis=1) > FAR_M):
                return None
        spoil = _spoiler(kind, random)
        bad = film.showing(
            [spoil(film.frames[row]) if is_in else film.frames[row] for row, is_in in zip(sources, inside, strict=True)]
        )
        if kind in ("gap", "truncation"):
            bad = bad.rows(~inside)
        elif kind == "slow":
            bad = bad.rows(~inside | (np.arange(len(inside)) % random.choice([4, 10, 30]) == 0))
        if kind in ("offset", "size") and inside.all():  # That is only another camera.
            return None
        return replace(self.episode, cameras=self.episode.cameras | {name: bad})

    def _inside(self, t, span_s):
        since_s = t - self.episode.t[0]
        is_last = span_s[1] >= np.ptp(self.episode.t) - 1e-6
        return ((since_s >= span_s[0]) | (span_s[0] == 0.0)) & ((since_s < span_s[1]) | is_last)

    def _beside(self, name, kind, bad, inside):
        """A reader gives all of a hand's frames the times of its joint states, and NaN for what such a frame lacks."""
        tracks = self.episode.tracks
        good = tracks[name]
        if kind not in ("gap", "truncation"):
            return tracks | {name: bad}
        if name == "arm/joints":
            is_kept = {
                key: np.isin(one.t, bad.t) for key, one in tracks.items() if key.endswith(("target", "arm/base"))
            }
            return tracks | {name: bad} | {key: tracks[key].rows(rows) for key, rows in is_kept.items()}
        framed = [key for key, one in tracks.items() if np.array_equal(one.t, good.t)]
        if name.endswith("joints"):
            side = name.partition("/")[0]
            return tracks | {key: tracks[key].rows(~inside) for key in framed if side in key}
        if name.startswith("human") or (name.endswith("base") and "arm/joints" not in tracks):
            values = good.values.copy()
            values[inside] = np.nan
            return tracks | {name: replace(good, values=values)}
        return tracks | {name: bad}

    def _matters(self, name, kind, span_s, good, bad):
        if kind in MISSING and not name.endswith("command"):
            return span_s[1] > LATE_ENTRY_S + 0.1 or span_s[0] > 0.0
        is_whole = np.isfinite(bad.values).reshape(len(bad.t), -1).all(axis=1)
        if not is_whole.any():
            return True
        now = bad.rows(is_whole).at(good.t)
        now[good.t < bad.t[is_whole][0]] = good.values[0]
        if name.endswith("forces"):
            return _lasts(good.t, np.abs(now - good.values).max(axis=1) > FAR_N)
        apart_m = np.linalg.norm(self._points(name, replace(good, values=now)) - self._points(name, good), axis=2)
        return _lasts(good.t, apart_m.max(axis=1) > FAR_M)

    def _points(self, name, track):
        if name.startswith("human"):
            return track.values - track.values[:, :1]
        if name.endswith(("base", "target")):
            return from_poses(track.values)[:, None, :3, 3]
        model = self._models[name.partition("/")[0]]
        driven = joint_positions(track, model)[:, [model.joint_names.index(one) for one in model.driven_names]]
        return model.link_transforms(model.expand(driven))[..., :3, 3]


def fails(episode, subject):
    """Return whether some gate fails. To save time, only the gates that can see the damaged subject are run."""
    if subject.startswith("camera/"):
        return recorded_camera_gate(subject.removeprefix("camera/"), episode, LIMITS).fails
    if any(gate.fails for gate in stream_gates(episode, LIMITS)):
        return True
    sides = [side for side in episode.sides if side in subject and not subject.endswith("target")]
    if any(gate.fails for side in sides for gate in hand_gates(episode, side)):
        return True
    return any(gate.fails for gate in whole_gates(replace(episode, cameras={}), Path("bag"), Overrides(), LIMITS))


def _lasts(t, is_far):
    width = round(1.0 / np.median(np.diff(t)))
    return uniform_filter1d(is_far.astype(float), width, mode="constant").max() > 0.5


def _sizes(name):
    if name.endswith("forces"):
        return 3.0, 30.0
    if name.startswith("human") or name.endswith(("base", "target")):
        return 0.03, 0.3
    return 0.1, 1.0


def _sources(kind, t, inside, random):
    """Return the row that each row shows after a fault of timing."""
    rows = np.arange(len(t))
    chosen = rows[inside]
    if kind == "freeze":
        rows[inside] = chosen[0]
    elif kind == "reverse":
        rows[inside] = chosen[::-1]
    elif kind == "delay":
        rows[inside] = np.searchsorted(t, t[inside] - random.uniform(0.6, 2.0))
    elif kind == "swap":
        other = random.integers(len(t) - len(chosen) + 1) + np.arange(len(chosen))
        rows[chosen] = other
        rows[other] = chosen
    return rows


def _spoiler(kind, random):
    shift = random.integers(8, 30)
    noise = random.uniform(40.0, 120.0)
    spoilers = {
        "nan": lambda rgb: None,
        "offset": lambda rgb: np.roll(rgb, shift, axis=1),
        "noise": lambda rgb: np.uint8(np.clip(rgb + random.normal(0.0, noise, rgb.shape), 0, 255)),
        "black": lambda rgb: np.uint8(random.integers(0, 8, rgb.shape)),
        "white": lambda rgb: np.full_like(rgb, 255),
        "size": lambda rgb: np.asarray(Image.fromarray(rgb).reduce(2)),
    }
    return spoilers.get(kind, lambda rgb: rgb)
