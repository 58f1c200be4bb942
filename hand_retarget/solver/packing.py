"""Fill the solver's records from a robot model."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hand_retarget.core.transforms import Array, apply, frame_along, invert
from hand_retarget.kernels.records import new_record
from hand_retarget.robot.geometry.capsules import (
    SPHERES_WITHIN_M,
    enclosing_capsule,
    exact_capsules,
    fit_capsules,
    hull_capsules,
    moved_capsules,
    spheres_in,
)
from hand_retarget.robot.model import RobotModel
from hand_retarget.solver.records import MAX_BODIES, MAX_CAPSULES, MAX_DRIVEN, MAX_PAIRS, MAX_SPHERES, Tree
from hand_retarget.solver.terms import Objective

_LONGEST_SLIDE_M = 10.0
_FEW_SHAPES = 2
_BASE_JOINTS = 6
"""A floating base has three joints that slide, and then three that turn."""


class Site(NamedTuple):
    """A point in a body's frame."""

    body: int
    point: Array


class PackedRobot:
    """A model packed into a `Tree` record, with the map from its links to bodies. Joint j moves body root + j + 1.

    Args:
        model: The robot.
        pivot: (3,) metres in the root link's frame. If it is given, the base floats: it slides along x, y and z, and
            turns about this point.

    Attributes:
        tree: The record. It has no collision shapes until they are added.
        body_of: For each link, the body that carries it.
        body_from_link: For each link, its (4, 4) pose on that body.
    """

    def __init__(self, model: RobotModel, pivot: Array | None = None) -> None:
        self.model = model
        motors = len(model.driven_names)
        self._require("moving joints", len(model.joint_names), MAX_BODIES - _BASE_JOINTS - 1)
        self._require("driven joints", motors, MAX_DRIVEN - _BASE_JOINTS)

        tree = new_record(Tree)
        tree.root = 0 if pivot is None else _BASE_JOINTS
        tree.bodies = tree.root + len(model.joint_names) + 1
        tree.driven = tree.root + motors
        tree.lower = -np.inf
        tree.upper = np.inf
        tree.multiplier = 1.0
        tree.lower[:motors] = model.lower
        tree.upper[:motors] = model.upper
        of_model = slice(tree.root + 1, tree.bodies)
        tree.driver[of_model] = model.driver
        tree.multiplier[of_model] = model.multiplier
        tree.offset[of_model] = model.offset
        tree.parent_from_body[0] = frame_rows(np.eye(4))
        self.tree = tree

        body_from_root = np.eye(4) if pivot is None else self._add_floating_base(pivot)
        tree.body_from_root = frame_rows(body_from_root)
        self.body_of = [int(tree.root)]
        self.body_from_link = [body_from_root]
        for link in range(1, len(model.link_names)):
            self._add_link(link)

    def _add_floating_base(self, pivot: Array) -> Array:
        """Add the base's six bodies. Return the root link's pose on the last."""
        tree = self.tree
        motors = len(self.model.driven_names)
        parent_from_root = np.eye(4)
        for body in range(1, _BASE_JOINTS + 1):
            root_from_body = frame_along(np.eye(3)[body % 3], origin=pivot)
            tree.parent[body] = body - 1
            tree.slides[body] = body <= 3
            tree.driver[body] = motors + body - 1
            tree.parent_from_body[body] = frame_rows(parent_from_root @ root_from_body)
            parent_from_root = invert(root_from_body)
        return parent_from_root

    def _add_link(self, link: int) -> None:
        """Put a link on its parent's body if its joint is fixed, and otherwise on a body of its own."""
        tree = self.tree
        joint = self.model.joints[link - 1]
        parent_link = self.model.parents[link]
        parent = self.body_of[parent_link]
        parent_from_link = self.body_from_link[parent_link] @ joint.parent_from_joint
        if joint.kind == "fixed":
            self.body_of.append(parent)
            self.body_from_link.append(parent_from_link)
            return

        body = int(tree.root) + self.model.joint_index(link) + 1
        link_from_body = frame_along(joint.axis)
        tree.parent[body] = parent
        tree.parent_from_body[body] = frame_rows(parent_from_link @ link_from_body)
        tree.span_m[body] = np.linalg.norm(tree.parent_from_body[body, 3])
        if joint.kind == "prismatic":
            tree.slides[body] = 1
            tree.span_m[body] += min(max(-joint.lower, joint.upper), _LONGEST_SLIDE_M)
        self.body_of.append(body)
        self.body_from_link.append(invert(link_from_body))

    def site(self, link: str, point: ArrayLike = (0.0, 0.0, 0.0)) -> Site:
        """Return a point given in a link's frame."""
        index = self.model.link_index(link)
        return Site(self.body_of[index], apply(self.body_from_link[index], point))

    def add_capsules(self, bare_m: float = np.inf, merged: Collection[int] = ()) -> None:
        """Fit capsules to every link's collision shapes, whose corners may stick out by `bare_m`.

        On the `merged` bodies, a link of many shapes counts as their convex hull, as it would if it were one mesh.
        """
        tree = self.tree
        robot = self.model.robot
        groups = [np.empty((0, 7))] * tree.bodies
        for name, body, body_from_link in zip(self.model.link_names, self.body_of, self.body_from_link, strict=True):
            shapes = robot.shapes(name, "collision")
            if body in merged and len(exact_capsules(shapes)) > _FEW_SHAPES:
                corners = np.unique(np.vstack([shape.mesh().vertices for shape in shapes]), axis=0)
                fitted = hull_capsules(corners, bare_m)
            else:
                fitted = fit_capsules(shapes, bare_m)
            groups[body] = np.vstack([groups[body], moved_capsules(body_from_link, fitted)])
        enclosing = [enclosing_capsule(group) if len(group) else np.zeros(7) for group in groups]
        capsules = np.vstack(enclosing + groups)
        self._require("collision capsules", len(capsules), MAX_CAPSULES)
        tree.first_capsule[: tree.bodies + 1] = np.cumsum([tree.bodies, *map(len, groups)])
        tree.capsule_start[: len(capsules)] = capsules[:, :3]
        tree.capsule_end[: len(capsules)] = capsules[:, 3:6]
        tree.capsule_radius[: len(capsules)] = capsules[:, 6]
        for body, group in enumerate(groups):
            ends = group[:, :6].reshape(-1, 3)
            tree.reach_m[body] = np.linalg.norm(ends, axis=1).max(initial=0.0)

    def add_spheres(self, within_m: float = SPHERES_WITHIN_M) -> None:
        """Turn the capsules into spheres. A hand of very many parts gets coarser ones, so that they fit."""
        solid = [capsules[capsules[:, 6] > 0.0] for capsules in self._capsules_by_body()]  # Some are thinned away.
        for coarseness in (1, 2, 4):
            groups = [spheres_in(capsules, coarseness * within_m) for capsules in solid]
            if sum(map(len, groups)) <= MAX_SPHERES:
                break
        self.set_spheres(groups)

    def add_end_spheres(self) -> None:
        """Turn the capsules' ends into spheres, which is enough where the only obstacle is a plane."""
        groups = []
        for capsules in self._capsules_by_body():
            ends = capsules[:, :6].reshape(-1, 3)
            radii = capsules[:, 6].repeat(2)
            groups.append(np.column_stack([ends, radii]))
        self.set_spheres(groups)

    def set_spheres(self, groups: Sequence[Array]) -> None:
        """Set each body's spheres, as rows of a centre and a radius."""
        tree = self.tree
        spheres = np.vstack(groups)
        self._require("collision spheres", len(spheres), MAX_SPHERES)
        tree.first_sphere[: tree.bodies + 1] = np.cumsum([0, *map(len, groups)])
        tree.sphere_centre[: len(spheres)] = spheres[:, :3]
        tree.sphere_radius[: len(spheres)] = spheres[:, 3]
        tree.sphere_step[1 : len(spheres)] = np.linalg.norm(np.diff(spheres[:, :3], axis=0), axis=1)

    def set_pairs(self, pairs: Sequence[tuple[int, int]]) -> None:
        """Set the pairs of bodies that are checked for self-collision."""
        self._require("collision pairs", len(pairs), MAX_PAIRS)
        self.tree.pairs = len(pairs)
        self.tree.pair[: len(pairs)] = np.reshape(pairs, (-1, 2))

    def _capsules_by_body(self) -> list[Array]:
        """Return each body's (capsules, 7): both ends, and the radius."""
        tree = self.tree
        capsules = np.column_stack([tree.capsule_start, tree.capsule_end, tree.capsule_radius])
        return [capsules[start:end] for start, end in pairwise(tree.first_capsule[: tree.bodies + 1])]

    def _require(self, what: str, count: int, most: int) -> None:
        if count > most:
            remedy = "Fix some joints, or simplify its shapes."
            raise self.model.robot.error(f"needs {count} {what}; the solver holds {most}. {remedy}")


def frame_rows(transform: Array) -> Array:
    """Return a 4x4 transform as the kernels' frame: x, y, z and the origin, as rows."""
    return transform[:3].T


def add_vector(objective: Objective, tail: Site, head: Site, weight: float = 1.0, knee_m: float = 0.02) -> None:
    """Add a vector term whose target is zero."""
    k = objective.vectors
    objective.vector_body[k] = tail.body, head.body
    objective.vector_site[k] = tail.point, head.point
    objective.vector_weight[k] = weight
    objective.vector_knee_m[k] = knee_m
    objective.vectors = k + 1
