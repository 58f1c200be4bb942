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
from hand_retarget.core.files import sha256_of
from hand_retarget.core.transforms import Array, from_xyz_rpy
from hand_retarget.human.model import SkinnedModel
from hand_retarget.human.skeleton import built_in_body
from hand_retarget.human.smplh import JOINT_NAMES, SmplhDecoder
from hand_retarget.human.source import Source
from hand_retarget.retargeting.body.fit import BodyFit, PoseFit
from hand_retarget.robot.humanoid.profile import AUTO, BodyProfile, PosePair, find_body_profile
from hand_retarget.robot.kinematics import Kinematics

ROBOT_FROM_SMPL = np.array([[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])
ARMS_DOWN = {"L_Shoulder": (0.0, 0.0, -np.pi / 2), "R_Shoulder": (0.0, 0.0, np.pi / 2)}
LIMBS = {
    **{"hips": "Hip", "thighs": "Knee", "shins": "Ankle", "feet": "Foot", "spine": r"Spine\d", "neck": "Neck|Head"},
    **{"shoulders": "Collar|Shoulder", "upper arms": "Elbow", "forearms": "Wrist", "hands": r"(?!Spine)\D+\d"},
}
"""The built-in skeleton's shape parameters. Each scales the bones that end at the matching joints, on both sides."""
_MOST_BETAS = 16
_MOST_DMPLS = 8
_GOOD_FIGURE = 0.1
_LIKELY_SCALES = (0.2, 3.0)


class Pose(NamedTuple):
    """A pair of poses: the human's (52, 3, 3) local rotations, and the robot's driven joints."""

    name: str
    rotations: Array
    q: Array


class BodyFitter:
    """Fits betas, DMPL coefficients and a scale. With no model file, it fits the built-in skeleton's limbs.

    Args:
        robot: A shipped humanoid's name, a profile's path, or a profile's content, such as
            `{"mapping": {"Pelvis": "pelvis", ...}}`.
        urdf: The robot's file.
        source: Names the SMPL+H and DMPL files, and the gender.
        ridge_m: What one unit of shape costs, as an error of one joint. A skeleton leaves much of the shape open.
        built_in: Fit the built-in skeleton even if the environment names a model file.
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
        mapping = self.profile.mapping
        markers = {name: (marker.link, marker.offset) for name, marker in mapping.items()}
        self.kinematics = Kinematics(self.urdf, markers)
        self.smplh = None if built_in else SmplhDecoder(self._source).model
        self._skeleton = self.smplh.with_vertices([0]) if self.smplh else _with_limb_shapes(built_in_body())
        self._betas = min(len(self._skeleton.shape_directions), _MOST_BETAS)
        self._shapes = self._betas + min(len(self._skeleton.dmpl_directions), _MOST_DMPLS)
        pairs = {"zero pose": PosePair(human=ARMS_DOWN | self.profile.rotation_map)}
        pairs |= {} if self.profile.t_pose is None else {"T-pose": PosePair(robot=self.profile.t_pose)}
        pairs |= {f"pose {number}": pair for number, pair in enumerate(self.profile.poses, start=1)}
        self.poses = [Pose(name, _rotations(pair.human), self._driven(pair.robot)) for name, pair in pairs.items()]

    def fit(self, progress: Callable[[int, int], None] | None = None) -> BodyFit:
        """Return the best shape. `progress` is told how many poses are set up, and how many there are."""
        names = list(self.profile.mapping)
        bases = []
        for done, pose in enumerate(self.poses, start=1):
            plain = self.unshaped(pose)
            bases.append(np.stack([plain, *(self._joints(pose, one) - plain for one in np.eye(self._shapes))], axis=-1))
            if progress:
                progress(done, len(self.poses))
        robot = np.array([self.kinematics.positions(pose.q, names) for pose in self.poses])
        robot -= robot[:, [names.index("Pelvis")]]
        weights = np.array([marker.weight for marker in self.profile.mapping.values()])[:, None]

        def solve(human_names: Sequence[str]) -> tuple[Array, Array, Array]:
            basis = np.array(bases)[:, [JOINT_NAMES.index(name) for name in human_names]]
            ridge = self._ridge_m * np.eye(1 + self._shapes)[1:]
            system = np.vstack([(weights[..., None] * basis).reshape(-1, 1 + self._shapes), ridge])
            unknowns = np.linalg.lstsq(system, np.append(weights * robot, np.zeros(self._shapes)), rcond=None)[0]
            errors = basis @ unknowns - robot
            return unknowns, 1e3 * np.linalg.norm(errors, axis=2), 1e3 * ((weights * errors) ** 2).mean(axis=(1, 2))

        unknowns, errors_mm, figures = solve(names)
        if abs(scale := float(unknowns[0])) < 1e-9:
            raise ConfigError("The mapped links are all in one place, or have no weight. Check the mapping.")
        shape = unknowns[1:] / scale
        rest = scale * self._skeleton.posed(_rotations({}), shape[: self._betas], shape[self._betas :])
        return BodyFit(
            model="smplh" if self.smplh else "built-in",
            gender=self._source.gender,
            scale=scale,
            betas=shape[: self._betas].tolist() if self.smplh else [],
            dmpls=shape[self._betas :].tolist(),
            limb_scales={} if self.smplh else dict(zip(LIMBS, (1.0 + shape).tolist(), strict=True)),
            rest_joints=rest[: len(JOINT_NAMES)].tolist(),
            mapping=self.profile.mapping,
            urdf_name=self.urdf.name,
            urdf_sha256=sha256_of(self.urdf),
            poses=[
                PoseFit(name=pose.name, figure=figure, errors_mm=dict(zip(names, errors.tolist(), strict=True)))
                for pose, figure, errors in zip(self.poses, figures, errors_mm, strict=True)
            ],
            diagnosis=self._diagnose(names, scale, errors_mm, figures, lambda other: float(solve(other)[2].sum())),
        )

    def human(self, fit: BodyFit, pose: Pose, with_mesh: bool = False) -> Array:
        """Return the fitted human's joints, and then any vertices, with its pelvis on the robot's."""
        shape = fit.betas or [value - 1.0 for value in fit.limb_scales.values()]
        model = self.smplh if with_mesh and self.smplh else self._skeleton
        points = model.posed(pose.rotations, np.array(shape), np.array(fit.dmpls))
        pelvis = self.kinematics.positions(pose.q, ["Pelvis"])
        return np.asarray(fit.scale * (points - points[0]) @ ROBOT_FROM_SMPL.T + pelvis)

    def unshaped(self, pose: Pose) -> Array:
        """Return the average human's joints in a pose, relative to its pelvis."""
        return self._joints(pose, np.zeros(self._shapes))

    def _joints(self, pose: Pose, shape: Array) -> Array:
        joints = self._skeleton.posed(pose.rotations, shape[: self._betas], shape[self._betas :])[: len(JOINT_NAMES)]
        return np.asarray((joints - joints[0]) @ ROBOT_FROM_SMPL.T)

    def _driven(self, positions: Mapping[str, float]) -> Array:
        names = self.kinematics.joint_names
        for name in positions.keys() - names:
            raise ConfigError(f"The profile's poses: {unknown_choice('driven joint', name, names)}")
        return np.array([positions.get(name, 0.0) for name in names])

    def _diagnose(
        self, names: list[str], scale: float, errors_mm: Array, figures: Array, total: Callable[[list[str]], float]
    ) -> list[str]:
        """Name the likely cause of a poor fit. Swapped sides are reported if exchanging them fits much better."""
        parts = [name[2:] for name in names if name.startswith("L_") and f"R_{name[2:]}" in names]
        left = {part: self.kinematics.positions(self.poses[0].q, [f"L_{part}", f"R_{part}"])[:, 1] for part in parts}
        crossed = [part for part, (of_left, of_right) in left.items() if of_left < of_right]
        opposite = {f"{side}_{part}": f"{other}_{part}" for part in crossed for side, other in (("L", "R"), ("R", "L"))}
        if crossed and total([opposite.get(name, name) for name in names]) < 0.7 * figures.sum():
            return [f"Left and right are swapped in the mapping of: {', '.join(crossed)}. Exchange those links."]
        if not _LIKELY_SCALES[0] < scale < _LIKELY_SCALES[1]:
            return [f"The scale is {scale:.3g}. Check that the URDF is in metres, with x forward and z up."]
        if figures.max() <= _GOOD_FIGURE:
            return []
        worst = int(figures.argmax())
        joint = names[int(errors_mm[worst].argmax())]
        pose = self.poses[worst].name
        found = f"{joint} is {errors_mm[worst].max():.0f} mm from {self.profile.mapping[joint].link} in the {pose}."
        if figures[worst] > 3 * figures.min():
            return [f"{found} The other poses fit, so check its angles: rotation_map, t_pose or poses."]
        return [f"{found} Check that link, give it an offset, or lower its weight if no human is built so."]


def _rotations(angles: Mapping[str, Sequence[float]]) -> Array:
    return np.array([from_xyz_rpy((0, 0, 0), angles.get(name, (0, 0, 0)))[:3, :3] for name in JOINT_NAMES])


def _with_limb_shapes(skeleton: SkinnedModel) -> SkinnedModel:
    """Return the skeleton with a shape direction for each limb. A value of one doubles that limb's bones."""
    directions = np.zeros((len(LIMBS), *skeleton.rest.shape))
    for joint, parent in enumerate(skeleton.parents[1:], start=1):
        limb = next(i for i, ends in enumerate(LIMBS.values()) if re.fullmatch(f"([LR]_)?({ends})", JOINT_NAMES[joint]))
        directions[:, joint] = directions[:, parent]
        directions[limb, joint] += skeleton.rest[joint] - skeleton.rest[parent]
    directions[:, len(JOINT_NAMES) :] = directions[:, skeleton.weights.argmax(axis=1)]
    return replace(skeleton, shape_directions=directions)
