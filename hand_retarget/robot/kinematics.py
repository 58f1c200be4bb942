"""Positions of points on a robot, their Jacobians, and the joint velocities that move them as wanted."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hand_retarget.core.errors import ConfigError, unknown_choice
from hand_retarget.core.transforms import Array, from_poses
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.model import RobotModel


class Kinematics:
    """Forward and differential kinematics, in metres and radians in the frame of the URDF's root link.

    A *point* is named by a marker, a link (its origin) or a joint (its child's origin). `q` holds the driven joints, in
    the order of `joint_names`; mimic joints follow them. A link's *scale* stretches it about its origin, and so moves
    its markers and the joints that it carries.

    Args:
        urdf: The robot's file, or its model.
        markers: For each name, a link and a (3,) offset in metres in that link's frame.

    Attributes:
        joint_names: The driven joints, in the order of `q`.
        link_names: The links, with parents before their children.
        lower: (joints,) radians: each driven joint's least position.
        upper: (joints,) radians: each driven joint's greatest position.

    Raises:
        RetargetError: The URDF cannot be read, or a marker is on an unknown link.
    """

    def __init__(
        self, urdf: str | os.PathLike[str] | RobotModel, markers: Mapping[str, tuple[str, ArrayLike]] | None = None
    ) -> None:
        model = urdf if isinstance(urdf, RobotModel) else RobotModel(read_urdf(Path(urdf).expanduser()))
        self.model = model
        self.joint_names = list(model.driven_names)
        self.link_names = list(model.link_names)
        self.lower = model.lower.copy()
        self.upper = model.upper.copy()

        # Each point is a link and an offset. Where names clash, a marker wins over a link, and a link over a joint.
        self._points: dict[str, tuple[int, Array]] = {}
        for joint in model.joints:
            self._points[joint.name] = model.link_index(joint.child), np.zeros(3)
        for index, link in enumerate(model.link_names):
            self._points[link] = index, np.zeros(3)
        for name, (link, offset) in (markers or {}).items():
            self._points[name] = model.link_index(link), _numbers(f"marker {name!r}", offset, (3,))
        self._joint_origins = np.array([np.zeros(3), *(joint.parent_from_joint[:3, 3] for joint in model.joints)])

    def positions(self, q: ArrayLike, points: Sequence[str], scales: Mapping[str, float] | None = None) -> Array:
        """Compute forward kinematics.

        Args:
            q: (joints,) radians: the driven joints.
            points: The names of markers, links or joints.
            scales: By link, its scale. One that is not given is 1.

        Returns:
            (points, 3) metres.

        Raises:
            RetargetError: A name is unknown, or `q` is not a finite number for each joint.
        """
        return self._posed(q, points, scales)[1]

    def joint_jacobian(self, q: ArrayLike, points: Sequence[str], scales: Mapping[str, float] | None = None) -> Array:
        """Compute d position / d q.

        Args:
            q: (joints,) radians: the driven joints.
            points: The names of markers, links or joints.
            scales: By link, its scale. One that is not given is 1.

        Returns:
            (points, 3, joints) metres per radian.

        Raises:
            RetargetError: A name is unknown, or `q` is not a finite number for each joint.
        """
        model = self.model
        frames, positions = self._posed(q, points, scales)
        jacobian = np.zeros((len(points), 3, len(self.joint_names)))
        for row, name in enumerate(points):
            carrier, _ = self._points[name]
            for link in model.chain(carrier):
                joint = model.joints[link - 1]
                index = model.joint_index(link)
                axis = model.multiplier[index] * frames[link, :3, :3] @ joint.axis
                lever = positions[row] - frames[link, :3, 3]
                velocity = axis if joint.kind == "prismatic" else np.cross(axis, lever)
                jacobian[row, :, model.driver[index]] += velocity
        return jacobian

    def scale_jacobian(self, q: ArrayLike, points: Sequence[str]) -> Array:
        """Compute d position / d scale. Positions are linear in the scales, so it does not depend on them.

        Args:
            q: (joints,) radians: the driven joints.
            points: The names of markers, links or joints.

        Returns:
            (points, 3, links) metres, in the order of `link_names`.

        Raises:
            RetargetError: A name is unknown, or `q` is not a finite number for each joint.
        """
        frames, _ = self._posed(q, points, None)
        jacobian = np.zeros((len(points), 3, len(self.link_names)))
        for row, name in enumerate(points):
            carrier, offset = self._points[name]
            jacobian[row, :, carrier] = frames[carrier, :3, :3] @ offset
            for child in self.model.ancestors(carrier):
                parent = self.model.parents[child]
                jacobian[row, :, parent] = frames[parent, :3, :3] @ self._joint_origins[child]
        return jacobian

    def group_jacobian(self, q: ArrayLike, points: Sequence[str], groups: Mapping[str, Sequence[str]]) -> Array:
        """Compute d position / d scale, where each group's links share one scale.

        Args:
            q: (joints,) radians: the driven joints.
            points: The names of markers, links or joints.
            groups: By any name, the links of a group.

        Returns:
            (points, 3, groups) metres.

        Raises:
            RetargetError: A name is unknown, or `q` is not a finite number for each joint.
        """
        members = np.zeros((len(self.link_names), len(groups)))
        for column, links in enumerate(groups.values()):
            for link in links:
                members[self.model.link_index(link), column] = 1.0
        return self.scale_jacobian(q, points) @ members

    def joint_velocities(
        self,
        q: ArrayLike,
        velocities: Mapping[str, ArrayLike],
        dt_s: float,
        *,
        damping_m: float = 0.02,
        most_per_s: float = np.inf,
        scales: Mapping[str, float] | None = None,
    ) -> Array:
        """Find the joint velocities v that minimise |J v - wanted|^2 + damping_m^2 |v|^2.

        `q + dt_s * v` is within the limits; a joint that starts outside them comes back as quickly as it may. Even at a
        singularity, |v| is at most |wanted| / (2 damping_m).

        Args:
            q: (joints,) radians: the driven joints.
            velocities: By point, its wanted (3,) velocity in metres per second.
            dt_s: How long the result will be applied.
            damping_m: The damping. A larger one is calmer, and less exact.
            most_per_s: Every joint's greatest speed, in radians per second.
            scales: By link, its scale. One that is not given is 1.

        Returns:
            (joints,) radians per second.

        Raises:
            RetargetError: A name is unknown, an array is malformed, there is no velocity, or a number is not positive.
        """
        from scipy.optimize import lsq_linear

        if not (dt_s > 0.0 and damping_m > 0.0 and most_per_s > 0.0 and velocities):
            raise ConfigError("Give at least one velocity, and a positive dt_s, damping_m and most_per_s.")
        count = len(self.joint_names)
        start = _numbers("q", q, (count,))
        jacobian = self.joint_jacobian(q, list(velocities), scales)
        wanted = [_numbers(f"the velocity of {name!r}", velocity, (3,)) for name, velocity in velocities.items()]
        low = np.clip((self.lower - start) / dt_s, -most_per_s, most_per_s)
        high = np.clip((self.upper - start) / dt_s, -most_per_s, most_per_s)
        system = np.vstack([jacobian.reshape(-1, count), damping_m * np.eye(count)])
        target = np.concatenate([*wanted, np.zeros(count)])
        solution = lsq_linear(system, target, (low, high + 1e-12), method="bvls")  # SciPy refuses equal bounds.
        return np.asarray(np.clip(solution.x, low, high))

    def _posed(self, q: ArrayLike, points: Sequence[str], scales: Mapping[str, float] | None) -> tuple[Array, Array]:
        """Return the (links, 4, 4) transforms and the (points, 3) positions."""
        model = self.model
        factors = np.ones(len(self.link_names))
        for name, factor in (scales or {}).items():
            factors[model.link_index(name)] = factor
        for name in points:
            if name not in self._points:
                raise ConfigError(unknown_choice("point", name, self._points))

        driven = _numbers("q", q, (len(self.joint_names),))
        frames = from_poses(model.local_poses(model.expand(driven)))
        for link, parent in enumerate(model.parents[1:], start=1):
            frames[link, :3, 3] += (factors[parent] - 1.0) * self._joint_origins[link]
            frames[link] = frames[parent] @ frames[link]

        positions = np.empty((len(points), 3))
        for row, name in enumerate(points):
            link, offset = self._points[name]
            positions[row] = frames[link, :3] @ np.append(factors[link] * offset, 1.0)
        return frames, positions


def _numbers(what: str, values: ArrayLike, shape: tuple[int, ...]) -> Array:
    numbers = np.asarray(values, np.float64)
    if numbers.shape != shape or not np.isfinite(numbers).all():
        raise ConfigError(f"{what} has shape {numbers.shape}, or is not finite. Give {shape[0]} finite numbers.")
    return numbers
