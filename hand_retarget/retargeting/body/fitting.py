"""Fit SMPL+H's shape to a robot's skeleton.

With the poses fixed, a joint is linear in the shape b: h = h0 + D b. So the scaled human, s h0 + D (s b), is linear in
s and s b, and the fit is one least-squares problem.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hand_retarget.core.errors import ConfigError, unknown_choice
from hand_retarget.core.transforms import Array, from_xyz_rpy
from hand_retarget.human.model import SkinnedModel
from hand_retarget.human.skeleton import built_in_body
from hand_retarget.human.smplh import JOINT_NAMES, SmplhDecoder
from hand_retarget.human.source import Source
from hand_retarget.retargeting.body.fit import BodyFit, PoseFit
from hand_retarget.robot.description.address import description_sha256
from hand_retarget.robot.humanoid.profile import AUTO, BodyProfile, PosePair, find_body_profile
from hand_retarget.robot.kinematics import Kinematics

ROBOT_FROM_SMPL = np.array([[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])
ARMS_DOWN = {"L_Shoulder": (0.0, 0.0, -np.pi / 2), "R_Shoulder": (0.0, 0.0, np.pi / 2)}
LIMBS = {
    "hips": "Hip",
    "thighs": "Knee",
    "shins": "Ankle",
    "feet": "Foot",
    "spine": r"Spine\d",
    "neck": "Neck|Head",
    "shoulders": "Collar|Shoulder",
    "upper arms": "Elbow",
    "forearms": "Wrist",
    "hands": r"(?!Spine)\D+\d",
}
"""The built-in skeleton's shape parameters. Each scales the bones that end at the matching joints, on both sides."""
_MOST_BETAS = 16
_MOST_DMPLS = 8
_GOOD_FIGURE = 0.1
_LEAST_LIKELY_SCALE = 0.2
_MOST_LIKELY_SCALE = 3.0
_SWAPPED_SHARE = 0.7
"""Sides count as swapped if exchanging them lowers the figures to this share."""


class Pose(NamedTuple):
    """A pair of poses: the human's (52, 3, 3) local rotations, and the robot's driven joints."""

    name: str
    rotations: Array
    q: Array


class _Solution(NamedTuple):
    """The solution of the least-squares problem."""

    scale: float
    scaled_shape: Array  # The shape times the scale.
    errors_mm: Array  # (poses, mapped joints)
    figures: Array  # (poses,): GBC's score.


class BodyFitter:
    """Fits a human's proportions to a humanoid: a scale, and SMPL+H's betas and DMPL coefficients.

    With no model file, it fits the lengths of the built-in skeleton's limbs in place of those coefficients.

    Args:
        robot: A shipped humanoid's name, `auto` for the shipped one that fits the URDF, a profile's path, or a
            profile's content, such as `{"mapping": {"Pelvis": "pelvis", ...}}`.
        urdf: The robot's file.
        source: Names the SMPL+H and DMPL files, and the gender.
        ridge_m: What one unit of shape costs, as an error of one joint. A skeleton leaves much of the shape open.
        built_in: Fit the built-in skeleton even if the environment names a model file.

    Attributes:
        poses: The matching poses of human and robot that are fitted.
        kinematics: The robot's `Kinematics`, with a marker for each mapped joint.

    Raises:
        RetargetError: The profile, the URDF or a model file is missing or wrong.
    """

    def __init__(
        self,
        robot: str | os.PathLike[str] | Mapping[str, Any] | BodyProfile = AUTO,
        urdf: str | os.PathLike[str] | None = None,
        source: Source | None = None,
        ridge_m: float = 0.001,
        built_in: bool = False,
    ) -> None:
        if isinstance(robot, str | os.PathLike):
            _, self.profile, self.urdf = find_body_profile(robot, Path(urdf) if urdf else None)
        elif urdf:
            self.profile = BodyProfile.parse(robot, "the profile")
            self.urdf = Path(urdf).expanduser()
        else:
            raise ConfigError("Give the robot's urdf.")
        self._source = source or Source()
        self._ridge_m = ridge_m
        markers = {name: (marker.link, marker.offset) for name, marker in self.profile.mapping.items()}
        self.kinematics = Kinematics(self.urdf, markers)

        self.smplh = None if built_in else SmplhDecoder(self._source).model
        if self.smplh:
            self._skeleton = self.smplh.with_vertices([0])  # Only its joints are needed.
        else:
            self._skeleton = _with_limb_shapes(built_in_body())
        self._beta_count = min(len(self._skeleton.shape_directions), _MOST_BETAS)
        dmpl_count = min(len(self._skeleton.dmpl_directions), _MOST_DMPLS)
        self._shape_count = self._beta_count + dmpl_count

        pairs = {"zero pose": PosePair(human=ARMS_DOWN | self.profile.rotation_map)}
        if self.profile.t_pose is not None:
            pairs["T-pose"] = PosePair(robot=self.profile.t_pose)
        for number, pair in enumerate(self.profile.poses, start=1):
            pairs[f"pose {number}"] = pair
        self.poses = [Pose(name, _rotations(pair.human), self._driven(pair.robot)) for name, pair in pairs.items()]

    def fit(self, progress: Callable[[int, int], None] | None = None) -> BodyFit:
        """Find the scale and the shape that bring the human's joints nearest the robot's, in all poses at once.

        Args:
            progress: Called after each pose is set up, with the number done and the number of poses.

        Returns:
            The fit, with its errors and a diagnosis if it is poor.

        Raises:
            RetargetError: The mapped links are all in one place, or have no weight.
        """
        bases = []
        for pose in self.poses:
            bases.append(self._basis(pose))
            if progress:
                progress(len(bases), len(self.poses))
        names = list(self.profile.mapping)
        solution = self._solve(bases, names)
        if abs(solution.scale) < 1e-9:
            raise ConfigError("The mapped links are all in one place, or have no weight. Check the mapping.")

        shape = solution.scaled_shape / solution.scale
        rest = solution.scale * self._shaped_joints(_rotations({}), shape)
        if self.smplh:
            betas = shape[: self._beta_count].tolist()
            limb_scales = {}
        else:
            betas = []
            limb_scales = dict(zip(LIMBS, (1.0 + shape).tolist(), strict=True))
        poses = []
        for pose, figure, errors_mm in zip(self.poses, solution.figures, solution.errors_mm, strict=True):
            by_joint = dict(zip(names, errors_mm.tolist(), strict=True))
            poses.append(PoseFit(name=pose.name, figure=figure, errors_mm=by_joint))
        return BodyFit(
            model="smplh" if self.smplh else "built-in",
            gender=self._source.gender,
            scale=solution.scale,
            betas=betas,
            dmpls=shape[self._beta_count :].tolist(),
            limb_scales=limb_scales,
            rest_joints=rest.tolist(),
            mapping=self.profile.mapping,
            urdf_name=self.urdf.name,
            urdf_sha256=description_sha256(self.urdf),
            poses=poses,
            diagnosis=self._diagnose(bases, solution),
        )

    def human(self, fit: BodyFit, pose: Pose, with_mesh: bool = False) -> Array:
        """Pose the fitted human, with its pelvis on the robot's.

        Args:
            fit: What `fit` returned.
            pose: One of `poses`.
            with_mesh: Whether to add every vertex of SMPL+H, if its file was given.

        Returns:
            (points, 3) metres in the robot's root frame: the 52 joints, and then any vertices.
        """
        shape = fit.betas or [value - 1.0 for value in fit.limb_scales.values()]
        model = self.smplh if with_mesh and self.smplh else self._skeleton
        points = model.posed(pose.rotations, np.array(shape), np.array(fit.dmpls))
        pelvis = self.kinematics.positions(pose.q, ["Pelvis"])
        return np.asarray(fit.scale * (points - points[0]) @ ROBOT_FROM_SMPL.T + pelvis)

    def unshaped(self, pose: Pose) -> Array:
        """Pose the average human.

        Args:
            pose: One of `poses`.

        Returns:
            (52, 3) metres: its joints relative to its pelvis, in the robot's axes.
        """
        return self._joints_from_pelvis(pose, np.zeros(self._shape_count))

    def _shaped_joints(self, rotations: Array, shape: Array) -> Array:
        """Return the (52, 3) joints in SMPL's axes. A shape is the betas and then the DMPL coefficients."""
        betas = shape[: self._beta_count]
        dmpls = shape[self._beta_count :]
        return self._skeleton.posed(rotations, betas, dmpls)[: len(JOINT_NAMES)]

    def _joints_from_pelvis(self, pose: Pose, shape: Array) -> Array:
        joints = self._shaped_joints(pose.rotations, shape)
        return np.asarray((joints - joints[0]) @ ROBOT_FROM_SMPL.T)

    def _basis(self, pose: Pose) -> Array:
        """Return (52, 3, 1 + shapes): the average human's joints h0, and then the columns of D."""
        average = self.unshaped(pose)
        directions = [self._joints_from_pelvis(pose, shape) - average for shape in np.eye(self._shape_count)]
        return np.stack([average, *directions], axis=-1)

    def _solve(self, bases: list[Array], human_joints: Sequence[str]) -> _Solution:
        """Fit these human joints to the robot's mapped points, one to each."""
        mapped = list(self.profile.mapping)
        robot = np.array([self.kinematics.positions(pose.q, mapped) for pose in self.poses])
        robot -= robot[:, [mapped.index("Pelvis")]]
        weights = np.array([marker.weight for marker in self.profile.mapping.values()])[:, None]
        basis = np.array(bases)[:, [JOINT_NAMES.index(name) for name in human_joints]]

        unknown_count = 1 + self._shape_count
        joint_rows = (weights[..., None] * basis).reshape(-1, unknown_count)
        ridge_rows = self._ridge_m * np.eye(unknown_count)[1:]  # The scale costs nothing.
        wanted = np.append(weights * robot, np.zeros(self._shape_count))
        unknowns = np.linalg.lstsq(np.vstack([joint_rows, ridge_rows]), wanted, rcond=None)[0]

        errors = basis @ unknowns - robot
        return _Solution(
            scale=float(unknowns[0]),
            scaled_shape=unknowns[1:],
            errors_mm=1e3 * np.linalg.norm(errors, axis=2),
            figures=1e3 * ((weights * errors) ** 2).mean(axis=(1, 2)),
        )

    def _driven(self, positions: Mapping[str, float]) -> Array:
        """Return the robot's driven joints, with zero for those that are not named."""
        names = self.kinematics.joint_names
        for name in positions:
            if name not in names:
                raise ConfigError(f"The profile's poses: {unknown_choice('driven joint', name, names)}")
        return np.array([positions.get(name, 0.0) for name in names])

    def _diagnose(self, bases: list[Array], solution: _Solution) -> list[str]:
        """Name the likely cause of a poor fit."""
        swapped = self._swapped_parts(bases, solution)
        if swapped:
            return [f"Left and right are swapped in the mapping of: {', '.join(swapped)}. Exchange those links."]
        if not _LEAST_LIKELY_SCALE < solution.scale < _MOST_LIKELY_SCALE:
            return [f"The scale is {solution.scale:.3g}. Check that the URDF is in metres, with x forward and z up."]
        figures = solution.figures
        if figures.max() <= _GOOD_FIGURE:
            return []

        worst = int(figures.argmax())
        errors_mm = solution.errors_mm[worst]
        joint = list(self.profile.mapping)[int(errors_mm.argmax())]
        link = self.profile.mapping[joint].link
        found = f"{joint} is {errors_mm.max():.0f} mm from {link} in the {self.poses[worst].name}."
        if figures[worst] > 3 * figures.min():
            return [f"{found} The other poses fit, so check its angles: rotation_map, t_pose or poses."]
        return [f"{found} Check that link, give it an offset, or lower its weight if no human is built so."]

    def _swapped_parts(self, bases: list[Array], solution: _Solution) -> list[str]:
        """Return the parts whose left point lies right of their right one, if exchanging them fits much better."""
        names = list(self.profile.mapping)
        parts = []
        opposite = {}
        for left in names:
            part = left.removeprefix("L_")
            right = f"R_{part}"
            if not left.startswith("L_") or right not in names:
                continue
            left_y, right_y = self.kinematics.positions(self.poses[0].q, [left, right])[:, 1]
            if left_y < right_y:
                parts.append(part)
                opposite[left] = right
                opposite[right] = left
        if not parts:
            return []
        exchanged = self._solve(bases, [opposite.get(name, name) for name in names])
        return parts if exchanged.figures.sum() < _SWAPPED_SHARE * solution.figures.sum() else []


def _rotations(angles: Mapping[str, Sequence[float]]) -> Array:
    """Return (52, 3, 3) rotations from the roll, pitch and yaw of some joints."""
    zeros = (0.0, 0.0, 0.0)
    return np.array([from_xyz_rpy(zeros, angles.get(name, zeros))[:3, :3] for name in JOINT_NAMES])


def _limb_of(joint: str) -> int:
    """Return the place in `LIMBS` of the bone that ends at a joint."""
    matches = [bool(re.fullmatch(f"([LR]_)?({ends})", joint)) for ends in LIMBS.values()]
    return matches.index(True)


def _with_limb_shapes(skeleton: SkinnedModel) -> SkinnedModel:
    """Return the skeleton with a shape direction for each limb. A value of one doubles that limb's bones."""
    directions = np.zeros((len(LIMBS), *skeleton.rest.shape))
    for joint, parent in enumerate(skeleton.parents[1:], start=1):
        directions[:, joint] = directions[:, parent]
        directions[_limb_of(JOINT_NAMES[joint]), joint] += skeleton.rest[joint] - skeleton.rest[parent]
    carriers = skeleton.weights.argmax(axis=1)  # Each fingertip moves with one joint.
    directions[:, len(JOINT_NAMES) :] = directions[:, carriers]
    return replace(skeleton, shape_directions=directions)
