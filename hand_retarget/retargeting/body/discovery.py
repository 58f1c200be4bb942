"""Make a humanoid's profile from the tree and the geometry of its URDF, without using names.

The robot must stand upright in its zero pose, with x forward and z up, as ROS has it.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from hand_retarget.core.transforms import Array, apply, invert, to_rpy, unit
from hand_retarget.human.skeleton import built_in_body
from hand_retarget.human.smplh import JOINT_NAMES
from hand_retarget.retargeting.body.fitting import ROBOT_FROM_SMPL
from hand_retarget.robot.hand.anatomy import joint_axes
from hand_retarget.robot.model import RobotModel

_FEWEST_JOINTS = 3
_LIMB_SHARE = 0.15
_ACROSS_COSINE = 0.7
_SHORTEST_LEG_M = 0.1
_FOREARM_SHARE = 0.9
"""Of the upper arm's length. It places the wrist of an arm whose last joint is short of it."""


class Limbs(NamedTuple):
    """Each limb's own moving links, from the trunk outward. The left comes first."""

    legs: list[list[int]]
    arms: list[list[int]]


def find_limbs(model: RobotModel) -> Limbs | None:
    """Return two legs and two arms, if the robot has them. A limb ends where it forks into digits."""
    origins = model.link_transforms(model.expand(model.neutral))[:, :3, 3]
    moving = np.flatnonzero(model.moving).tolist()
    size_m = np.linalg.norm(np.ptp(origins, axis=0))
    children = {link: [one for one in moving if model.chain(one)[-2:-1] == [link]] for link in moving}
    limbs = []
    for link in (one for one in moving if len(children.get((model.chain(one)[-2:-1] or [0])[0], ())) != 1):
        limb = [link]
        while len(children[limb[-1]]) == 1:
            limb += children[limb[-1]]
        length_m = np.linalg.norm(np.diff(origins[limb], axis=0), axis=1).sum()
        is_trunk = any(
            np.linalg.norm(origins[one] - origins[limb[-1]]) > 0.2 * size_m
            for one in model.beyond(limb[-1])
            if model.moving[one]
        )
        if len(limb) >= _FEWEST_JOINTS and length_m > _LIMB_SHARE * size_m and not is_trunk:
            limbs.append(limb)
    if len(limbs) != 4:
        return None
    limbs.sort(key=lambda limb: origins[limb[0], 2])
    hip_m = origins[limbs[1][0], 2]
    shoulder_m = origins[limbs[2][0], 2]
    leg_m = hip_m - max(origins[leg[-1], 2] for leg in limbs[:2])
    if leg_m < _SHORTEST_LEG_M or shoulder_m - hip_m < 0.2 * leg_m:  # Such as a hand's four fingers.
        return None
    return Limbs(*(sorted(pair, key=lambda limb: -origins[limb[1], 1]) for pair in (limbs[:2], limbs[2:])))


class Surveyor:
    """Collects the profile's keys. Every place is in the root's frame until it is stored on a link."""

    def __init__(self, model: RobotModel, limbs: Limbs) -> None:
        self._model = model
        self._root_from = model.link_transforms(np.zeros(len(model.joint_names)))
        self._origins = self._root_from[:, :3, 3]
        self._axes = joint_axes(model, self._root_from)
        self._points: dict[str, Array] = {}
        self._mapping: dict[str, Any] = {}
        self._turns: dict[str, list[float]] = {}
        self._shapes: dict[str, list[Any]] = {}
        self._limbs = limbs

    def profile(self) -> dict[str, Any]:
        """Return `mapping`, `rotation_map`, `shapes` and `keep_apart`."""
        legs = [self._leg(side, limb) for side, limb in zip("LR", self._limbs.legs, strict=True)]
        arms = [self._arm(side, limb) for side, limb in zip("LR", self._limbs.arms, strict=True)]
        points = self._points
        model = self._model
        hips, shoulders = ((points[f"L_{part}"] + points[f"R_{part}"]) / 2 for part in ("Hip", "Shoulder"))
        pelvis, chest = (model.parents[pair[0][0]] for pair in self._limbs)
        human_hips = (_at_rest("L_Hip") + _at_rest("R_Hip")) / 2
        width = np.linalg.norm(points["L_Hip"] - hips) / np.linalg.norm(_at_rest("L_Hip") - human_hips)
        self._mark("Pelvis", pelvis, hips + width * ROBOT_FROM_SMPL @ (_at_rest("Pelvis") - human_hips))
        radius_m = 0.25 * np.linalg.norm(points["L_Shoulder"] - points["R_Shoulder"])
        torso = self._capsule(chest, hips + 0.3 * (shoulders - hips), shoulders - (0.0, 0.0, radius_m), radius_m)
        return {
            "mapping": {"Pelvis": self._mapping.pop("Pelvis"), **self._mapping},
            "rotation_map": self._turns,
            "shapes": self._shapes,
            "keep_apart": [[[torso], [*arms[0], *arms[1]]], legs],
        }

    def _leg(self, side: str, limb: list[int]) -> list[str]:
        """Return the links that are kept from the other leg."""
        knee = self._hinge(limb, self._origins[limb[-1]])
        ankle = limb[-1]
        at_hip = self._pivot(limb[: limb.index(knee)])
        at_ankle = self._origins[ankle]
        at_knee = self._pivot([knee], (at_hip + at_ankle) / 2)
        for part, link, point in (("Hip", limb[1], at_hip), ("Knee", knee, at_knee), ("Ankle", ankle, at_ankle)):
            self._mark(f"{side}_{part}", link, point)
        length_m = np.linalg.norm(at_ankle - at_hip)
        surface = self._surface(ankle)
        low, high = at_ankle + length_m * np.array([(-0.08, -0.05, -0.07), (0.2, 0.05, 0.0)])
        if len(surface) and surface[:, 2].min() < at_ankle[2]:
            low = surface.min(axis=0)
            high = surface.max(axis=0)
        radius_m = 0.015 * length_m
        for y in (low[1] + radius_m, high[1] - radius_m):
            foot = self._capsule(
                ankle, (low[0] + radius_m, y, low[2] + radius_m), (high[0] - radius_m, y, low[2] + radius_m), radius_m
            )
        thigh = self._turn(f"{side}_Hip", Rotation.identity(), f"{side}_Knee", at_knee - at_hip)
        self._turn(f"{side}_Knee", thigh, f"{side}_Ankle", at_ankle - at_knee)
        self._capsule(self._model.parents[knee], at_hip, at_knee, 0.06 * length_m)
        return [self._capsule(knee, at_knee, at_knee + 0.8 * (at_ankle - at_knee), 0.055 * length_m), foot]

    def _arm(self, side: str, limb: list[int]) -> list[str]:
        """Return the links that are kept from the trunk."""
        shoulder = self._origins[limb[1]]
        end = self._origins[limb[-1]]
        surface = self._surface(limb[-1])
        tip = surface[np.linalg.norm(surface - end, axis=1).argmax()] if len(surface) else end
        elbow = self._hinge(limb[1:], end if len(limb) > 5 else tip)
        shoulder = self._pivot(limb[: limb.index(elbow)], shoulder)
        at_elbow = self._pivot([elbow], self._origins[[self._model.parents[elbow], limb[-1]]].mean(axis=0))
        upper_m = np.linalg.norm(at_elbow - shoulder)
        way = end - at_elbow
        if np.linalg.norm(way) < 0.5 * upper_m:
            if np.linalg.norm(way) < 0.1 * upper_m:
                way = surface.mean(axis=0) - at_elbow if len(surface) else at_elbow - shoulder
            way = _FOREARM_SHARE * upper_m * unit(way)
        self._mark(f"{side}_Shoulder", limb[1], shoulder)
        self._mark(f"{side}_Elbow", elbow, at_elbow)
        self._mark(f"{side}_Wrist", limb[-1], at_elbow + way)
        upper = self._turn(f"{side}_Shoulder", Rotation.identity(), f"{side}_Elbow", at_elbow - shoulder)
        self._turn(f"{side}_Elbow", upper, f"{side}_Wrist", way)
        return [
            self._capsule(self._model.parents[elbow], (shoulder + at_elbow) / 2, at_elbow, 0.15 * upper_m),
            self._capsule(elbow, at_elbow, at_elbow + way, 0.14 * upper_m),
        ]

    def _pivot(self, links: list[int], near: Array | None = None) -> Array:
        """Return the point that is nearest the axes of some joints. Where they leave a choice, it is `near` a point."""
        across = np.eye(3) - self._axes[links, :, None] * self._axes[links, None, :]
        near = self._origins[links].mean(axis=0) if near is None else near
        pulls = np.einsum("lij,lj->i", across, self._origins[links] - near)
        return np.asarray(near + np.linalg.solve(across.sum(axis=0) + 1e-3 * np.eye(3), pulls))

    def _hinge(self, limb: list[int], end: Array) -> int:
        """Return the knee or the elbow: the joint across the limb that is farthest from both its ends."""
        start = self._origins[limb[0]]

        def worth(link: int) -> float:
            above = self._origins[link] - start
            below = end - self._origins[link]
            is_across = all(
                abs(self._axes[link] @ way) <= _ACROSS_COSINE * np.linalg.norm(way) for way in (above, below)
            )
            return float(min(np.linalg.norm(above), np.linalg.norm(below) + 0.3 * np.linalg.norm(above)) * is_across)

        return max(limb[1:], key=worth)

    def _surface(self, link: int) -> Array:
        """Return points on what moves with a link."""
        model = self._model
        points = [np.empty((0, 3))]
        for one in (one for one in model.beyond(link) if model.chain(one) == model.chain(link)):
            shapes = model.robot.shapes(model.link_names[one], "collision") or model.robot.shapes(
                model.link_names[one], "visual"
            )
            points += [apply(self._root_from[one], shape.mesh().vertices) for shape in shapes if not shape.missing]
        return np.vstack(points)

    def _on(self, link: int, point: Any) -> list[float]:
        return list((apply(invert(self._root_from[link]), point).round(4) + 0.0).tolist())

    def _mark(self, name: str, link: int, point: Array) -> None:
        self._mapping[name] = {"link": self._model.link_names[link], "offset": self._on(link, point)}
        self._points[name] = point

    def _capsule(self, link: int, start: Any, end: Any, radius_m: Any) -> str:
        capsule = {"start": self._on(link, start), "end": self._on(link, end), "radius": round(float(radius_m), 4)}
        self._shapes.setdefault(name := self._model.link_names[link], []).append(capsule)
        return name

    def _turn(self, joint: str, parent: Rotation, child: str, way: Array) -> Rotation:
        """Store the least turn of a human's joint that points its bone the robot's way. Return the bone's rotation."""
        bone = unit(_at_rest(child) - _at_rest(joint))
        own, _ = Rotation.align_vectors([parent.inv().apply(unit(way) @ ROBOT_FROM_SMPL)], [bone])
        self._turns[joint] = (np.round(to_rpy(own.as_matrix()), 3) + 0.0).tolist()
        return parent * own


def _at_rest(joint: str) -> Array:
    return np.asarray(built_in_body().rest[JOINT_NAMES.index(joint)])
