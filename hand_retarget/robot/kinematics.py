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
        markers: For each name, a link and an offset in that link's frame.
    """

    def __init__(
        self, urdf: str | os.PathLike[str] | RobotModel, markers: Mapping[str, tuple[str, ArrayLike]] | None = None
    ) -> None:
        self.model = model = urdf if isinstance(urdf, RobotModel) else RobotModel(read_urdf(Path(urdf).expanduser()))
        self.joint_names = list(model.driven_names)
        self.link_names = list(model.link_names)
        self.lower = model.lower.copy()
        self.upper = model.upper.copy()
        origins = {joint.name: joint.child for joint in model.joints} | {link: link for link in model.link_names}
        self._points = {name: (model.link_index(link), np.zeros(3)) for name, link in origins.items()}
        for name, (link, offset) in (markers or {}).items():
            self._points[name] = model.link_index(link), _numbers(f"marker {name!r}", offset, (3,))
        self._offsets = np.array([np.zeros(3), *(joint.parent_from_joint[:3, 3] for joint in model.joints)])

    def positions(self, q: ArrayLike, points: Sequence[str], scales: Mapping[str, float] | None = None) -> Array:
        """Return (points, 3). `scales` are by link, and 1 where they are not given."""
        return self._posed(q, points, scales)[1]

    def joint_jacobian(self, q: ArrayLike, points: Sequence[str], scales: Mapping[str, float] | None = None) -> Array:
        """Return (points, 3, joints): d position / d q."""
        model = self.model
        frames, positions = self._posed(q, points, scales)
        jacobian = np.zeros((len(points), 3, len(self.joint_names)))
        for row, name in enumerate(points):
            for link in model.chain(self._points[name][0]):
                joint = model.joints[link - 1]
                index = model.joint_index(link)
                axis = model.multiplier[index] * frames[link, :3, :3] @ joint.axis
                lever = positions[row] - frames[link, :3, 3]
                jacobian[row, :, model.driver[index]] += axis if joint.kind == "prismatic" else np.cross(axis, lever)
        return jacobian

    def scale_jacobian(self, q: ArrayLike, points: Sequence[str]) -> Array:
        """Return (points, 3, links): d position / d scale. Positions are linear in the scales, so it needs none."""
        model = self.model
        frames = self._posed(q, points, None)[0]
        jacobian = np.zeros((len(points), 3, len(self.link_names)))
        for row, (link, offset) in enumerate(map(self._points.__getitem__, points)):
            jacobian[row, :, link] = frames[link, :3, :3] @ offset
            for child in model.ancestors(link):
                jacobian[row, :, model.parents[child]] = frames[model.parents[child], :3, :3] @ self._offsets[child]
        return jacobian

    def group_jacobian(self, q: ArrayLike, points: Sequence[str], groups: Mapping[str, Sequence[str]]) -> Array:
        """Return (points, 3, groups): d position / d scale, where each group's links share one scale."""
        members = np.zeros((len(self.link_names), len(groups)))
        for column, links in enumerate(groups.values()):
            members[list(map(self.model.link_index, links)), column] = 1.0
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
        """Return the v that minimises |J v - wanted|^2 + damping^2 |v|^2, given some points' wanted velocities.

        `q + dt_s * v` is within the limits; a joint that starts outside them comes back as quickly as it may. Even at a
        singularity, |v| is at most |wanted| / (2 damping_m).
        """
        from scipy.optimize import lsq_linear

        if not (dt_s > 0.0 and damping_m > 0.0 and most_per_s > 0.0 and velocities):
            raise ConfigError("Give at least one velocity, and a positive dt_s, damping_m and most_per_s.")
        count = len(self.joint_names)
        start = _numbers("q", q, (count,))
        jacobian = self.joint_jacobian(q, list(velocities), scales)
        wanted = [_numbers(f"the velocity of {name!r}", velocity, (3,)) for name, velocity in velocities.items()]
        low, high = (np.clip((limit - start) / dt_s, -most_per_s, most_per_s) for limit in (self.lower, self.upper))
        system = np.vstack([jacobian.reshape(-1, count), damping_m * np.eye(count)])
        found = lsq_linear(system, np.concatenate([*wanted, np.zeros(count)]), (low, high + 1e-12), method="bvls").x
        return np.asarray(np.clip(found, low, high))

    def _posed(self, q: ArrayLike, points: Sequence[str], scales: Mapping[str, float] | None) -> tuple[Array, Array]:
        model = self.model
        factors = np.ones(len(self.link_names))
        for name, factor in (scales or {}).items():
            factors[model.link_index(name)] = factor
        for name in set(points) - self._points.keys():
            raise ConfigError(unknown_choice("point", name, self._points))
        frames = from_poses(model.local_poses(model.expand(_numbers("q", q, (len(self.joint_names),)))))
        for link, parent in enumerate(model.parents[1:], start=1):
            frames[link, :3, 3] += (factors[parent] - 1.0) * self._offsets[link]
            frames[link] = frames[parent] @ frames[link]
        sites = map(self._points.__getitem__, points)
        found = [frames[link, :3] @ (*(factors[link] * offset), 1.0) for link, offset in sites]
        return frames, np.reshape(found, (-1, 3))


def _numbers(what: str, values: ArrayLike, shape: tuple[int, ...]) -> Array:
    numbers = np.asarray(values, np.float64)
    if numbers.shape != shape or not np.isfinite(numbers).all():
        raise ConfigError(f"{what} has shape {numbers.shape}, or is not finite. Give {shape[0]} finite numbers.")
    return numbers
