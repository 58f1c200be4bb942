"""A robot's kinematic tree, mimic joints and limits as flat arrays."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hand_retarget.core.errors import unknown_choice
from hand_retarget.core.transforms import Array, to_poses
from hand_retarget.robot.description.robot_description import Joint, RobotDescription
from hand_retarget.robot.description.shapes import PLAIN_GREY, Rgba
from hand_retarget.robot.description.writing import urdf_text

if TYPE_CHECKING:
    import trimesh


class _PoseBasis(NamedTuple):
    """For each link, what gives its pose on its parent at any position of its joint."""

    at_zero: Array  # (links, 7)
    turned: Array  # (links, 4): the quaternion after half a turn.
    slide: Array  # (links, 7): the change of the pose for each metre.
    half_turn: Array  # (links, 1): 0.5 if the joint turns, and 0 if it slides.


class RobotModel:
    """A robot's kinematic tree. Links are numbered depth first, so parents come before their children.

    A *driven* joint has a motor. The others mimic one: `positions = multiplier * driven[driver] + offset`.

    Args:
        robot: The links and joints, as a file gave them.

    Attributes:
        link_names: Every link, with the root first.
        joints: Every joint, fixed ones included. `joints[i]` carries link i + 1.
        parents: (links,): each link's parent, with -1 for the root.
        moving: (links,): whether a link's own joint moves.
        joint_names: The joints that move, mimic joints included. `moving_joints` holds them.
        driven_names: Those with a motor.
        driver: (joints,): the driven joint that each joint follows, as its `multiplier` and `offset` say.
        lower: (driven,) radians or metres: the least positions at which the mimic joints are within their limits too.
        upper: (driven,): the greatest such positions.

    Raises:
        ModelError: The links are no tree, or a mimic joint has no driven joint.
    """

    def __init__(self, robot: RobotDescription) -> None:
        self.robot = robot
        root, self.joints = _sorted_tree(robot)
        self.link_names = [root, *(joint.child for joint in self.joints)]
        self.parents = np.array([-1, *(self.link_names.index(joint.parent) for joint in self.joints)])
        self.moving = np.array([False, *(joint.kind != "fixed" for joint in self.joints)])
        self.moving_joints = [joint for joint in self.joints if joint.kind != "fixed"]
        self.joint_names = [joint.name for joint in self.moving_joints]
        driven = [joint for joint in self.moving_joints if joint.leader is None]
        self.driven_names = [joint.name for joint in driven]

        couplings = [self._flattened(joint) for joint in self.moving_joints]
        self.driver = np.array([self.driven_names.index(name) for name, _, _ in couplings], dtype=int)
        self.multiplier = np.array([multiplier for _, multiplier, _ in couplings])
        self.offset = np.array([offset for _, _, offset in couplings])
        self.lower = np.array([joint.lower for joint in driven])
        self.upper = np.array([joint.upper for joint in driven])
        self._respect_mimic_limits()

    def link_index(self, name: str) -> int:
        """Return a link's index in `link_names`."""
        if name not in self.link_names:
            raise self.robot.error(unknown_choice("link", name, self.link_names))
        return self.link_names.index(name)

    def check_links(self, names: Iterable[str]) -> None:
        """Refuse a name that is no link's."""
        for name in names:
            self.link_index(name)

    @property
    def neutral(self) -> Array:
        """The driven joints as near zero as their limits allow."""
        return np.clip(0.0, self.lower, self.upper)

    def ancestors(self, link: int) -> list[int]:
        """Return the links on the way from the root to this one, with it and without the root."""
        path = []
        while link > 0:
            path.append(link)
            link = int(self.parents[link])
        return path[::-1]

    def beyond(self, link: int) -> list[int]:
        """Return a link, followed by all its descendants."""
        stop = link + 1
        while stop < len(self.parents) and self.parents[stop] >= link:  # Links are in depth-first order.
            stop += 1
        return list(range(link, stop))

    def chain(self, link: int) -> list[int]:
        """Return the moving links on the way from the root to this link, itself included."""
        return [step for step in self.ancestors(link) if self.moving[step]]

    def carrier(self, link: int) -> int:
        """Return the link that this one moves with: the last of its chain, or the root."""
        chain = self.chain(link)
        return chain[-1] if chain else 0

    def is_end(self, link: int) -> bool:
        """Return whether a link moves, and no link beyond it does."""
        descendants = self.beyond(link)[1:]
        return bool(self.moving[link] and not self.moving[descendants].any())

    def joint_index(self, link: int) -> int:
        """Return the place in `joint_names` of the joint that carries a moving link."""
        return self.joint_names.index(self.joints[link - 1].name)

    def expand(self, driven: ArrayLike) -> Array:
        """Return every joint's position from the driven joints'."""
        return self.multiplier * np.asarray(driven)[..., self.driver] + self.offset

    def posed(self, driven: ArrayLike) -> Array:
        """Return (..., links, 4, 4): `root_from_link`, given the (..., driven) positions."""
        return self.link_transforms(self.expand(driven))

    def link_transforms(self, joint_positions: ArrayLike) -> Array:
        """Return (..., links, 4, 4): `root_from_link`, given the (..., joints) positions."""
        shape = np.shape(joint_positions)[:-1]
        links = len(self.link_names)
        positions = np.zeros((links, math.prod(shape)))  # Each link's frames lie together, which is far quicker.
        positions[self.moving] = np.reshape(joint_positions, (positions.shape[1], len(self.joint_names))).T
        amounts = np.stack([np.ones_like(positions), positions, np.sin(positions), 1.0 - np.cos(positions)], axis=-1)
        transforms = (amounts @ self._transform_basis).reshape(links, -1, 4, 4)
        for link, parent in enumerate(self.parents[1:].tolist(), start=1):
            transforms[link] = transforms[parent] @ transforms[link]
        return np.ascontiguousarray(transforms.swapaxes(0, 1)).reshape(*shape, links, 4, 4)

    def local_poses(self, joint_positions: ArrayLike) -> Array:
        """Return (..., links, 7): `parent_from_link` as x, y, z, qx, qy, qz, qw."""
        basis = self._pose_basis
        positions = np.zeros((*np.shape(joint_positions)[:-1], len(self.link_names), 1))
        positions[..., self.moving, 0] = joint_positions
        poses = basis.at_zero + positions * basis.slide
        half_angles = basis.half_turn * positions
        poses[..., 3:] = np.cos(half_angles) * basis.at_zero[:, 3:] + np.sin(half_angles) * basis.turned
        return poses

    def visuals(self) -> list[tuple[str, trimesh.Trimesh, Rgba]]:
        """Return each visual shape's link, its triangles in that link's frame, and its colour."""
        visuals = []
        for link in self.link_names:
            for shape in self.robot.shapes(link, "visual"):
                visuals.append((link, shape.mesh(), shape.rgba or PLAIN_GREY))
        return visuals

    @property
    def description(self) -> str:
        """The URDF text to publish."""
        return urdf_text(self.robot)

    @cached_property
    def _transform_basis(self) -> Array:
        """(links, 4, 16): by Rodrigues's formula, `parent_from_link` is a sum of these times 1, q, sin q, 1 - cos q."""
        basis = np.zeros((len(self.link_names), 4, 4, 4))
        basis[:, 0] = np.eye(4)
        for own, joint in zip(basis[1:], self.joints, strict=True):
            if joint.kind == "prismatic":
                own[1, :3, 3] = joint.axis
            elif joint.kind != "fixed":
                x, y, z = joint.axis
                own[2, :3, :3] = [[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]]
                own[3] = own[2] @ own[2]
            own[:] = joint.parent_from_joint @ own
        return basis.reshape(-1, 4, 16)

    @cached_property
    def _pose_basis(self) -> _PoseBasis:
        origins = np.array([np.eye(4), *(joint.parent_from_joint for joint in self.joints)])
        axes = np.array([np.zeros(3), *(joint.axis for joint in self.joints)])
        slides = np.array([False, *(joint.kind == "prismatic" for joint in self.joints)])[:, None]
        at_zero = to_poses(origins)

        # This is the product of the quaternion at zero and the quaternion (axis, 0).
        vector = at_zero[:, 3:6]
        scalar = at_zero[:, 6:]
        turned = np.hstack([scalar * axes + np.cross(vector, axes), -(vector * axes).sum(1, keepdims=True)])

        axes_in_parent = (origins[:, :3, :3] @ axes[..., None])[..., 0]
        slide = np.zeros_like(at_zero)
        slide[:, :3] = np.where(slides, axes_in_parent, 0.0)
        return _PoseBasis(at_zero, turned, slide, half_turn=np.where(slides, 0.0, 0.5))

    def _flattened(self, joint: Joint) -> tuple[str, float, float]:
        """Follow a chain of mimics to its driven joint; return that, the multiplier and the offset."""
        multiplier = 1.0
        offset = 0.0
        follower = joint.name
        for _ in self.moving_joints:  # A chain that is longer than this is a loop.
            if joint.leader is None:
                return joint.name, multiplier, offset
            if joint.leader not in self.joint_names:
                choice = unknown_choice("joint to mimic", joint.leader, self.joint_names)
                raise self.robot.error(f"joint {joint.name!r}: {choice}")
            offset = offset + multiplier * joint.offset
            multiplier = multiplier * joint.multiplier
            joint = self.moving_joints[self.joint_names.index(joint.leader)]
        raise self.robot.error(f"the mimics from joint {follower!r} form a loop. One of them must be driven.")

    def _respect_mimic_limits(self) -> None:
        """Narrow each driven joint's range so that its mimic joints stay within their limits.

        A mimic joint's limit that would remove over half the range is taken to be a mistake in the file, and is
        ignored.
        """
        couplings = zip(self.moving_joints, self.driver, self.multiplier, self.offset, strict=True)
        for joint, i, multiplier, offset in couplings:
            if multiplier == 0.0:
                continue
            low, high = sorted(((joint.lower - offset) / multiplier, (joint.upper - offset) / multiplier))
            low = max(low, self.lower[i])
            high = min(high, self.upper[i])
            span = self.upper[i] - self.lower[i]
            if np.isinf(span) or high - low >= 0.5 * span:
                self.lower[i] = low
                self.upper[i] = high


def _sorted_tree(robot: RobotDescription) -> tuple[str, list[Joint]]:
    """Return the root link and the joints, depth first and otherwise in the file's order."""
    joints = robot.joints
    children = {joint.child for joint in joints}
    roots = [link for link in robot.links if link not in children]
    if len(roots) != 1:
        raise robot.error(f"has {len(roots)} root links {roots}. Join the links into one tree.")
    ordered = []
    if len(children) == len(joints):  # Otherwise a link has two parents, and the walk might never end.
        pending = [joint for joint in reversed(joints) if joint.parent == roots[0]]
        while pending:
            joint = pending.pop()
            ordered.append(joint)
            pending += [other for other in reversed(joints) if other.parent == joint.child]
    if len(ordered) != len(joints):
        raise robot.error("has a closed loop, or a link with two parents. Join the links into one tree.")
    return roots[0], ordered
