"""Other operators and their moves, made by changing recorded keypoints."""

import numpy as np
from scipy.spatial.transform import Rotation

from hand_retarget.human.gestures import held_keypoints
from hand_retarget.human.keypoints import BASES


def palm_axes(keypoints):
    """Return, as columns, the palm's normal (for a right hand), its line toward the thumb, and its length."""
    along = keypoints[..., 5::4, :].mean(axis=-2) - keypoints[..., 0, :]
    normal = np.cross(keypoints[..., 5, :] - keypoints[..., 17, :], along)
    axes = np.stack([normal, np.cross(along, normal), along], axis=-1)
    return axes / np.linalg.norm(axes, axis=-2, keepdims=True)


def another_person(keypoints, seed, noise_m=0.0003):
    """Change each bone's length by up to 12%, move and turn the thumb by up to 8 mm and 12 degrees, and add noise."""
    random = np.random.default_rng(seed)
    axes = palm_axes(keypoints)
    local = (keypoints - keypoints[:, :1]) @ axes
    for base in BASES:
        bones = np.diff(local[:, base : base + 4], axis=1) * random.uniform(0.88, 1.12, (3, 1))
        if base == BASES[0]:
            bones = bones @ Rotation.from_rotvec(random.uniform(-12, 12, 3), degrees=True).as_matrix()
            local[:, base] += random.uniform(-0.008, 0.008, 3)
        local[:, base + 1 : base + 4] = local[:, base, None] + bones.cumsum(axis=1)
    return keypoints[:, :1] + local @ axes.swapaxes(1, 2) + random.normal(0.0, noise_m, local.shape)


def squeezed(pose, curls_deg, side="right", thumb_share=0.0):
    """Return a pose with its fingers curled further by each of the angles, and its thumb by a share of them."""
    across = (1 if side == "right" else -1) * palm_axes(pose)[:, 1]
    toward_fingers = np.cross(pose[4] - pose[2], pose[[9, 13]].mean(axis=0) - pose[2])
    frames = np.tile(pose, (len(curls_deg), 1, 1)).astype(float)
    for base in BASES:
        axis = across if base != BASES[0] else thumb_share * toward_fingers / np.linalg.norm(toward_fingers)
        for joint, share in enumerate((0.34, 0.41, 0.25), start=base):
            turns = Rotation.from_rotvec(np.outer(share * np.radians(curls_deg), axis)).as_matrix()
            beyond = slice(joint + 1, base + 4)
            pivot = frames[:, joint, None]
            frames[:, beyond] = pivot + (frames[:, beyond] - pivot) @ turns.swapaxes(1, 2)
    return frames


def between(opened, closed, shares):
    """Return poses that lie shares of the way between two others, in the palm's frame."""
    opened, closed = ((pose - pose[0]) @ palm_axes(pose) for pose in (opened, closed))
    return opened + np.multiply.outer(shares, closed - opened)


def tripod():
    """Return a right hand whose thumb meets the tips of both the index and the middle finger."""
    pinch, to_middle = between(held_keypoints("pinch", "right"), held_keypoints("thumb to middle", "right"), [0, 1])
    return np.vstack([(pinch[:5] + to_middle[:5]) / 2, pinch[5:9], to_middle[9:]])


def key_pinch(curl_deg):
    """Return a right hand whose thumb tip lies 16 mm beside the middle bone of a curled index finger."""
    (pose,) = squeezed(between(*[held_keypoints("release", "right")] * 2, 0.0), [curl_deg - 34])
    pose[1:5] += np.outer([0, 0.4, 0.7, 1], pose[6:8].mean(axis=0) + np.array([0, 0.016, 0]) - pose[4])
    return pose


def slow_pinch(opened, pinched):
    """Return the keypoints and times of one ordinary pinch, and after three seconds a slow one."""
    t = np.arange(0.0, 16.0, 1 / 60)
    return between(opened, pinched, np.interp(t, [0.5, 0.8, 1.8, 2.1, 3, 9, 10, 16], [0, 1, 1, 0, 0, 1, 1, 0])), t
