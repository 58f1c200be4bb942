"""Many operators: every shared recording and each DexYCB person, on other hands and seen by other trackers.

The population has two halves. Only the `tuning` half may inform a constant; the `untuned` half is for reporting.
"""

from typing import NamedTuple

import numpy as np
from operators import another_person, palm_axes
from scipy.spatial.transform import Rotation

from hand_retarget.human.keypoints import BASES

HALVES = ("tuning", "untuned")
RECORDINGS = (
    *(f"data/hands/{name}_right.npz" for name in ("webcam", "glove", "leap_pinch", "leap_grab", "leap_waiting")),
    *(f"data/hands/leap_noisy_{side}.npz" for side in ("left", "right")),
    *(f"data/headset/quest3_{side}.npz" for side in ("left", "right")),
    "cases/teleop/thumb_beside_index.npz",
)
PEOPLE = {"tuning": (1, 3, 5, 7), "untuned": (2, 4, 6, 8)}
STRANGERS_A_RECORDING = 4
GRASPS_A_PERSON = 6
DEXYCB_HZ = 30
SLOW_STEP_M = 0.0005


class Operator(NamedTuple):
    """One hand's recording. `source` names the real one that it was made from."""

    name: str
    source: str
    keypoints: np.ndarray
    t: np.ndarray
    side: str
    touching_gap_m: float = 0.02

    def as_side(self, side):
        mirror = (1, 1, 1) if side == self.side else (-1, 1, 1)
        return self._replace(keypoints=self.keypoints * mirror, side=side)


def recorded(shared):
    """Return the shared recordings as they are, without the frames in which the hand was lost."""
    operators = []
    for file in RECORDINGS:
        content = np.load(shared / file)
        points = content["keypoints"].astype(float)
        seen = np.isfinite(points).all(axis=(1, 2)) & points.any(axis=(1, 2))
        name = (shared / file).stem
        gap_m = float(content.get("touching_gap_m", 0.02))
        operators.append(Operator(name, name, points[seen], content["t"][seen], str(content["side"]), gap_m))
    return operators


def population(shared, half):
    """Return one half: four strangers for each recording, and both hands of four DexYCB people, each also changed."""
    seeds = iter(range(1000 * HALVES.index(half), 2000))
    operators = []
    for operator in recorded(shared):
        for number in range(STRANGERS_A_RECORDING):
            operators.append(stranger(operator, next(seeds)).as_side(("right", "left")[number % 2]))
    for side in ("right", "left"):
        content = dict(np.load(shared / f"data/grasps/dexycb_{side}.npz"))
        for person in PEOPLE[half]:
            operator = _grasping(content, person, side)
            operators += [operator, stranger(operator, next(seeds))]
    return operators


def stranger(operator, seed):
    """Return a recording on a hand of another size, build and thumb, as a tracker with other biases would report it."""
    random = np.random.default_rng([seed, 1])
    points = another_person(operator.as_side("right").keypoints, seed, noise_m=0.0)
    axes = palm_axes(points)
    local = (points - points[:, :1]) @ axes
    bias = Rotation.from_euler("y", random.uniform(-3, 3), degrees=True)  # At each joint of each finger.
    for base in BASES[1:]:
        for joint in range(base, base + 3):
            pivot = local[:, joint, None]
            local[:, joint + 1 : base + 4] = pivot + (local[:, joint + 1 : base + 4] - pivot) @ bias.as_matrix().T
    local[:, 0] += random.uniform(-1, 1, 3) * (0.003, 0.003, 0.01)  # Trackers disagree on where the wrist is.
    noisy = local + random.normal(0.0, random.uniform(0.0, 0.0003), local.shape)
    local = random.uniform(0.88, 1.12) * _with_bones(noisy, _bones_m(local))
    changed = operator._replace(keypoints=points[:, :1] + local @ axes.swapaxes(1, 2), side="right")
    return changed._replace(name=f"{operator.name}-{seed}").as_side(operator.side)


def slowed(keypoints):
    """Return a hand's poses in slow motion, with the palm still and no point moving over half a millimetre a frame."""
    local = (keypoints - keypoints[:, :1]) @ palm_axes(keypoints)
    steps_m = np.linalg.norm(np.diff(local, axis=0), axis=-1).max(axis=1)
    travel_m = np.r_[0.0, steps_m.cumsum()]
    places = np.interp(np.arange(0.0, travel_m[-1], SLOW_STEP_M), travel_m, np.arange(len(local)))
    rows = np.minimum(places.astype(int), len(local) - 2)
    return local[rows] + (places - rows)[:, None, None] * (local[rows + 1] - local[rows])


def morphed(first, second, shares):
    """Return poses on the way from one to another, in the palm's frame. The bones turn, and do not shrink."""

    def mixed(measure):
        return measure(first) + np.multiply.outer(shares, measure(second) - measure(first))

    points = mixed(lambda pose: pose)
    # A finger's last bone turns through over half a circle, so its angle about the knuckles' line is mixed.
    curls = mixed(lambda pose: (np.arctan2(_bones(pose)[1:, :, 0], _bones(pose)[1:, :, 2]) + 1.0) % (2 * np.pi) - 1.0)
    flat_m = mixed(lambda pose: np.linalg.norm(_bones(pose)[1:, :, ::2], axis=-1))
    sideways_m = mixed(lambda pose: _bones(pose)[1:, :, 1])
    bones = np.stack([flat_m * np.sin(curls), sideways_m, flat_m * np.cos(curls)], axis=-1)
    for finger, base in enumerate(BASES[1:]):
        points[:, base + 1 : base + 4] = points[:, base, None] + bones[:, finger].cumsum(axis=1)
    return _with_bones(points, mixed(_bones_m))


def _grasping(content, person, side):
    """Return some of a person's grasps, each made and undone, with half a second to change from one to the next."""
    own = np.flatnonzero(np.char.find(content["sequence"], f"subject-{person:02}") >= 0)
    pieces = []
    for sequence in own[np.linspace(0, len(own) - 1, GRASPS_A_PERSON).astype(int)]:
        rows = slice(*content["start"][sequence : sequence + 2])
        points = content["keypoints"][rows][content["valid"][rows]].astype(float)
        points *= (1, 1, 1) if side == "right" else (-1, 1, 1)
        local = (points - points[:, :1]) @ palm_axes(points)
        if pieces:
            shares = (1 - np.cos(np.linspace(0, np.pi, DEXYCB_HZ // 2))) / 2
            pieces.append(morphed(pieces[-1][-1], local[0], shares))
        pieces += [local, local[::-1]]
    keypoints = np.concatenate(pieces)
    t = np.arange(len(keypoints)) / DEXYCB_HZ
    return Operator(f"dexycb_{person}_{side}", "dexycb", keypoints, t, "right").as_side(side)


def _bones(points):
    """Return (..., digits, 3 bones, 3) vectors."""
    return np.diff(points[..., 1:, :].reshape(*points.shape[:-2], 5, 4, 3), axis=-2)


def _bones_m(points):
    return np.linalg.norm(_bones(points), axis=-1, keepdims=True)


def _with_bones(points, bones_m):
    """Return poses whose digits point the same way, with bones of these lengths."""
    digits = points[:, 1:].reshape(-1, 5, 4, 3).copy()
    digits[:, :, 1:] = digits[:, :, :1] + (_bones(points) * bones_m / _bones_m(points)).cumsum(axis=2)
    return np.concatenate([points[:, :1], digits.reshape(-1, 20, 3)], axis=1)
