"""Good episodes pass, and at least 99% of them fail once a track has been damaged in a way that matters.

One track is frozen, dropped, reversed, shifted or swapped over a random stretch of a second or more. Whether that
matters is decided from the undamaged episode, which the audit never sees, and without any of its measurements:

- A point (a fingertip or the wrist of the human or the robot, or the object) is over 4 cm, or two fingers' widths,
  from where it really was, for half a second on end.
- Or the point is missing while it really moves by that much. A hand that is missing only in the first 1.5 s has merely
  come into view late, as in DexYCB.
- Or a step between two time stamps is no longer positive, or is wrong by half a second.

Set HAND_RETARGET_DAMAGE_SEEDS=START:STOP to try other seeds, and run with -s to see the rate.
"""

import os
from importlib import import_module

import numpy as np
import pytest
from episodes import reposed, with_hand

from hand_retarget import load_thresholds
from hand_retarget.audit.measurements import GATE_FILES, Measurements
from hand_retarget.audit.measures.episode import MeasuredEpisode

LIMITS = load_thresholds()
FAR_M = 0.04
LASTING_S = 0.5
LATE_ENTRY_S = 1.5
KINDS = ("freeze", "drop", "reverse", "delay", "offset", "swap")
TRACKS = ("t", "keypoints", "joints", "digit", "base", "object", "tracker")
SEEDS = range(*map(int, os.environ.get("HAND_RETARGET_DAMAGE_SEEDS", "0:40").split(":")))


def reasons(episode):
    return [f"{gate.name}: {gate.reason}" for gate in Measurements(episode, LIMITS).gates if gate.fails]


def fails(episode):
    """The same verdict, but it stops at the first gate that fails, and leaves the slow ones for last."""
    measured = MeasuredEpisode(episode, LIMITS)
    files = sorted(GATE_FILES, key=lambda name: name in ("joints", "pinches", "grasp"))
    return any(
        gate.fails for name in files for gate in import_module(f"hand_retarget.audit.gates.{name}").gates(measured)
    )


def source_rows(kind, count, start, stop, period_s, random):
    """Return the row that each frame shows after a fault of timing."""
    rows = np.arange(count)
    if kind == "freeze":
        rows[start:stop] = start
    elif kind == "reverse":
        rows[start:stop] = rows[start:stop][::-1].copy()
    elif kind == "delay":
        by = round(random.choice((-1, 1)) * random.uniform(0.5, 2.0) / period_s)
        rows[start:stop] = np.clip(rows[start:stop] - by, 0, count - 1)
    elif kind == "swap":
        other = random.integers(count - (stop - start) + 1)
        rows[start:stop] = other + np.arange(stop - start)
        rows[other : other + stop - start] = np.arange(start, stop)
    return rows


def damage(episode, random):
    """Return a damaged copy, and what was done to it."""
    hand = episode.hands["right"]
    count = len(episode.t)
    track = random.choice([name for name in TRACKS if name != "object" or episode.object])
    kind = random.choice(("freeze", "drop") if track == "tracker" else KINDS)
    length = int(np.exp(random.uniform(np.log(np.ceil(1.0 / episode.period_s) + 0.5), np.log(count + 1))))
    start = int(np.clip(random.integers(-length // 4, count - length + length // 4 + 1), 0, count - length))
    span = slice(start, start + length)
    rows = source_rows(kind, count, start, start + length, episode.period_s, random)
    way = random.normal(size=3)
    shift_m = way / np.linalg.norm(way) * random.uniform(0.03, 0.3)

    def edited(values, offset, missing=np.nan):
        values = values[rows]
        values[span] = missing if kind == "drop" else values[span] + offset * (kind == "offset")
        return values

    model = hand.hand.model
    fields = {}
    if track == "t":
        episode = reposed(episode, t=edited(episode.t, random.choice((-1, 1)) * random.uniform(1.0, 5.0)))
    elif track == "object":
        episode = reposed(episode, object_poses=edited(episode.object_poses, np.r_[shift_m, 0, 0, 0, 0]))
    elif track == "keypoints":
        fields = {"keypoints": edited(hand.keypoints, shift_m)}
    elif track == "base":
        fields = {"world_from_root": edited(hand.world_from_root, np.outer(np.r_[shift_m, 0], (0, 0, 0, 1)))}
    elif track == "tracker":  # The fault is upstream, so the robot faithfully holds its pose.
        rows[span] = start
        fields = {key: getattr(hand, key)[rows] for key in ("joint_positions", "world_from_root")}
        fields |= {"keypoints": edited(hand.keypoints, 0.0), "tracked": hand.tracked.copy()}
        fields["tracked"][span] &= kind != "drop"
    else:
        digit = random.integers(len(hand.hand.anatomy.fingers))
        own = np.isin(np.arange(len(model.lower)), hand.hand.driven_joints(digit)) | (track == "joints")
        offset = random.choice((-1, 1)) * random.uniform(0.2, 0.6) * (model.upper - model.lower)
        driven = np.where(own, edited(hand.driven, offset, missing=hand.hand.opened), hand.driven)
        fields = {"joint_positions": model.expand(np.clip(driven, model.lower, model.upper))}
        if track == "digit":
            track = f"digit {digit}"
    return with_hand(episode, **fields), f"{kind} {track} in {start}:{span.stop}"


def points_of(episode):
    hand = episode.hands["right"]
    ends = [hand.hand.anatomy.palm, *(finger.tip for finger in hand.hand.anatomy.fingers)]
    robot = hand.world_from_links()[:, list(map(hand.hand.model.link_index, ends))][..., :3, 3]
    things = [episode.object_poses[:, None, :3]] if episode.object else []
    return np.concatenate([robot, hand.keypoints[:, : 4 * len(ends) : 4], *things], axis=1)


def matters(good, bad):
    steps_s = np.diff(bad.t)
    if not ((steps_s > 0.0) & (np.abs(steps_s - np.diff(good.t)) < LASTING_S)).all():
        return True
    was = points_of(good)
    now = points_of(bad)
    tracked = good.hands["right"].tracked
    is_missing = np.isnan(now[..., 0]) & tracked[:, None]
    if is_missing.any():
        rows = np.flatnonzero(is_missing.any(axis=1))
        if is_missing[:, 0 : -1 if good.object else None].any() and rows[0] == tracked.argmax():
            return good.t[rows[-1]] + good.period_s - good.t[0] > LATE_ENTRY_S and has_moved(was, is_missing, rows)
        return has_moved(was, is_missing, rows)
    is_far = (np.linalg.norm(now - was, axis=2) > FAR_M) & tracked[:, None]
    return np.lib.stride_tricks.sliding_window_view(is_far, good.frames(LASTING_S), axis=0).all(axis=2).any()


def has_moved(points, is_missing, rows):
    return np.linalg.norm(np.ptp(points[rows][:, is_missing.any(axis=0)], axis=0), axis=1).max() > FAR_M


def trials(episodes, seeds):
    """Return how many damaged episodes were audited, and those that passed."""
    assert {name: reasons(episode) for name, episode in episodes.items()} == {name: [] for name in episodes}
    missed = []
    for number, (name, episode) in enumerate(episodes.items()):
        for seed in seeds:
            random = np.random.default_rng([number, seed])
            damaged, words = damage(episode, random)
            while not matters(episode, damaged):
                damaged, words = damage(episode, random)
            if not fails(damaged):
                missed.append(f"{name}, seed {seed}: {words}")
    tried = len(episodes) * len(seeds)
    print(f"{tried - len(missed)} of {tried} damaged episodes fail.", *missed, sep="\n")
    return tried, missed


@pytest.fixture(scope="module")
def built_in(gestures, grasp):
    return trials(gestures | {"ball": grasp}, SEEDS)


def test_built_in_episodes(built_in):
    tried, missed = built_in
    assert len(missed) <= 0.01 * tried, missed


@pytest.fixture(scope="module")
def recordings(shared, retargeted, tmp_path_factory):
    glove = np.load(shared / "data/hands/glove_right.npz")
    thinned = tmp_path_factory.mktemp("glove") / "glove.npz"
    np.savez(thinned, keypoints=glove["keypoints"][1500:3500:4], t=glove["t"][1500:3500:4], side="right")
    webcam = shared / "data/hands/webcam_right.npz"
    return {
        "webcam": retargeted(webcam),
        "webcam grasp": retargeted(webcam, mode="grasp"),
        "glove": retargeted(thinned),
    }


def test_all_episodes_with_the_real_recordings(built_in, recordings):
    tried, missed = trials(recordings, SEEDS[: len(SEEDS) // 2])
    assert len(missed + built_in[1]) <= 0.01 * (tried + built_in[0]), missed


def test_the_whole_glove_recording_passes(shared, retargeted):
    assert reasons(retargeted(shared / "data/hands/glove_right.npz")) == []
