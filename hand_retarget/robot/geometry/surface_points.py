"""Points on a hand's true collision shapes, each with its digit and whether it is on the pad side or the back."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.transforms import Array, invert, unit
from hand_retarget.robot.geometry.solids import Solid
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.profile import FINGER_NAMES

if TYPE_CHECKING:
    import trimesh

Indices = NDArray[np.int64]

SPACING_M = 0.002
PALM = -1
BACK_COSINE = -(0.5**0.5)
"""A surface within 45 degrees of facing backward is a digit's back. Its pad, sides and tip can all grip."""
_MOST_SAMPLES = 60_000


class Patch(NamedTuple):
    """One side of one rigid part. `points` are in the frame of `link`."""

    link: int
    digit: int  # 0 for the thumb, or `PALM`.
    is_back: bool
    points: Array
    facing: Array  # The direction in which the part's pad faces.

    @property
    def region(self) -> str:
        """The patch's name in reports, such as `index pad`."""
        if self.digit == PALM:
            return "back of hand" if self.is_back else "palm"
        return f"{FINGER_NAMES[self.digit]} {'back' if self.is_back else 'pad'}"


class Skin:
    """A hand's rigid parts, each named by the link that it moves with, and their surfaces."""

    def __init__(self, hand: RobotHand) -> None:
        model = hand.model
        root_from = model.posed(hand.opened)
        self.digits = [[model.link_index(link) for link in finger.links] for finger in hand.anatomy.fingers]
        meshes: dict[int, list[trimesh.Trimesh]] = {}
        for link, name in enumerate(model.link_names):
            part = model.carrier(link)
            for shape in model.robot.shapes(name, "collision"):
                mesh = shape.mesh().apply_transform(invert(root_from[part]) @ root_from[link])
                meshes.setdefault(part, []).append(mesh)
        if not meshes:
            raise model.robot.error("has no collision shapes, so no contact can be measured. Supply them.")

        self.solids = {part: [Solid(mesh.vertices, mesh.faces) for mesh in own] for part, own in meshes.items()}
        self.patches: list[Patch] = []
        for part, own in meshes.items():
            digit = digit_of(hand, part)
            facing = root_from[part, :3, :3].T @ _pad_direction(hand, root_from, part, digit)
            points, normals = _points_and_normals(own)
            is_back = normals @ facing < BACK_COSINE
            for back in np.unique(is_back):
                self.patches.append(Patch(part, digit, bool(back), thinned(points[is_back == back], SPACING_M), facing))

    def spread(self, spacing_m: float) -> tuple[Array, Indices]:
        """Return points evenly spread over the hand, and the patch of each."""
        found = [thinned(patch.points, spacing_m) for patch in self.patches]
        return np.vstack(found), np.repeat(np.arange(len(found)), list(map(len, found)))

    def placed(self, transforms: Array, points: Array, patches: Indices) -> Array:
        """Return (frames, points, 3): points of `spread`, moved by (frames, links, 4, 4) transforms."""
        moved = np.empty((len(transforms), len(points), 3))
        for index, patch in enumerate(self.patches):
            moves = transforms[:, patch.link]
            own = patches == index
            moved[:, own] = points[own] @ moves[:, :3, :3].swapaxes(1, 2) + moves[:, None, :3, 3]
        return moved

    def clashing_parts(self) -> list[tuple[int, int]]:
        """Return the pairs that must not overlap: two digits' parts, and the palm with a digit's outer half."""
        digits = {patch.link: patch.digit for patch in self.patches}
        outer = {link for links in self.digits for link in links[(len(links) + 1) // 2 :]}
        return [(a, b) for a in digits for b in digits if digits[a] > digits[b] and (digits[b] != PALM or a in outer)]


def digit_of(hand: RobotHand, part: int) -> int:
    """Return the digit that a part is of, or `PALM`. A part that carries several fingers is of the palm."""
    name = hand.model.link_names[part]
    owners = [digit for digit, finger in enumerate(hand.anatomy.fingers) if name in finger.links]
    return owners[0] if len(owners) == 1 else PALM


@lru_cache(maxsize=8)
def skin_of(hand: RobotHand) -> Skin:
    """Return a hand's `Skin`, which is cached because it is slow to build."""
    return Skin(hand)


def surface_points(solid: Solid) -> Array:
    """Return points all over a solid."""
    import trimesh

    mesh = trimesh.Trimesh(solid.vertices, solid.faces, process=False)
    samples = trimesh.sample.sample_surface(mesh, _MOST_SAMPLES, seed=0)[0]
    return thinned(np.vstack([solid.vertices, samples]), SPACING_M)


def thinned(points: Array, spacing_m: float) -> Array:
    """Return the first point in each cube of this size."""
    cubes = np.floor(points / spacing_m).astype(np.int64)
    order = np.lexsort(cubes.T)  # It is stable, and ten times as quick as `np.unique` of rows.
    is_first = np.ones(len(points), bool)
    is_first[1:] = np.diff(cubes[order], axis=0).any(axis=1)
    return points[np.sort(order[is_first])]


def _points_and_normals(meshes: list[trimesh.Trimesh]) -> tuple[Array, Array]:
    """Return points all over some meshes, with their normals. The corners come first, since they penetrate most."""
    import trimesh

    mesh = sum(meshes[1:], meshes[0])
    count = min(int(4 * mesh.area / SPACING_M**2) + 1, _MOST_SAMPLES)
    samples, faces = trimesh.sample.sample_surface(mesh, count, seed=0)[:2]
    points = np.vstack([mesh.triangles.reshape(-1, 3), samples])
    normals = np.vstack([mesh.face_normals.repeat(3, axis=0), mesh.face_normals[faces]])
    return points, normals


def _pad_direction(hand: RobotHand, root_from: Array, part: int, digit: int) -> Array:
    """Return the direction in which a part's pad faces in the open hand: the way it moves as the last joint closes."""
    if digit == PALM:
        return hand.anatomy.root_from_palm[:3, 0]
    model = hand.model
    finger = hand.anatomy.fingers[digit]
    last = model.link_index(finger.links[-1])
    joint = model.joint_index(last)
    closing = np.sign(model.expand(hand.closed)[joint] - model.expand(hand.opened)[joint]) or 1.0
    axis = closing * root_from[last, :3, :3] @ model.joints[last - 1].axis
    if model.joints[last - 1].kind == "prismatic":
        return np.asarray(axis)
    ahead = root_from[model.link_index(finger.tip), :3, 3] - root_from[part, :3, 3]
    return unit(np.cross(axis, ahead) + 1e-9 * hand.anatomy.root_from_palm[:3, 0])
