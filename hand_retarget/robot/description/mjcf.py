"""Read a MuJoCo model into a `RobotDescription`. MuJoCo itself settles its defaults and units."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.core.errors import ModelError
from hand_retarget.core.transforms import Array, apply, from_poses, from_xyz_rpy, invert
from hand_retarget.robot.description.mjcf_source import MjcfSource
from hand_retarget.robot.description.robot_description import Inertial, Joint, Link, RobotDescription
from hand_retarget.robot.description.shapes import Shape, capsule_shapes

_MOST_BODIES = 1000
# The values of MuJoCo's mjtJoint, mjtGeom, mjtEq and mjtObj.
_FREE, _BALL, _SLIDE, _HINGE = range(4)
_SPHERE, _CAPSULE, _ELLIPSOID, _CYLINDER, _BOX, _MESH = range(2, 8)
_CONNECT_EQUALITY = 0
_JOINT_EQUALITY = 2
_SITE_OBJECT = 6
_VISIBLE_GROUPS = 3
"""By default, MuJoCo draws the geoms of the groups below this."""


def read_mjcf(path: Path) -> RobotDescription:
    """Return the trees of bodies that have joints. A linear joint equality becomes a mimic joint."""
    import mujoco

    source = MjcfSource(path)
    try:
        spec = mujoco.MjSpec.from_string(source.text, include=source.models)
        if len(spec.bodies) > _MOST_BODIES:
            raise ValueError(f"it has over {_MOST_BODIES} bodies")
        model = spec.compile()
    except (ValueError, mujoco.FatalError) as error:
        raise ModelError(f"{path}: MuJoCo cannot load it ({' '.join(str(error).split())}). Mend that.") from error
    return _MjcfReader(path, spec, model).description()


class _MjcfReader:
    """A URDF's joint lies at its link's origin, so a body's link is at its last joint, after a link for each other."""

    def __init__(self, path: Path, spec: Any, model: Any) -> None:
        self._path = path
        self._spec = spec
        self._model = model
        self._links: dict[str, Link] = {}
        self._joints: list[Joint] = []
        self._link_from_body: dict[int, tuple[str, Array]] = {}
        self._roots = np.unique(model.body_rootid[model.jnt_bodyid[model.jnt_type != _FREE]]).tolist()

    def description(self) -> RobotDescription:
        model = self._model
        if not self._roots:
            raise ModelError(f"{self._path}: has no body with a hinge or a slide. Give the file of a robot.")
        self._links["world"] = Link()
        self._link_from_body[0] = ("world", np.eye(4))
        for body in np.flatnonzero(np.isin(model.body_rootid, self._roots)).tolist():
            self._add_body(body)
        name = self._spec.modelname or self._path.stem
        return RobotDescription(name, self._path, self._links, self._coupled_joints(), loops=self._loops())

    def _add_body(self, body: int) -> None:
        model = self._model
        name = model.body(body).name or f"body_{body}"
        link_from_body = self._add_joints(body, name)
        self._link_from_body[body] = name, link_from_body

        solid = []
        seen = []
        for geom in np.flatnonzero(model.geom_bodyid == body).tolist():
            shapes = self._shapes(geom, link_from_body)
            if model.geom_contype[geom] or model.geom_conaffinity[geom]:
                solid += shapes
            if model.geom_group[geom] < _VISIBLE_GROUPS:
                seen += shapes
        inertial = Inertial(
            link_from_inertial=link_from_body @ _pose(model.body_ipos[body], model.body_iquat[body]),
            mass_kg=float(model.body_mass[body]),
            inertia_kg_m2=np.diag(model.body_inertia[body]),
        )
        self._links[name] = Link({"collision": tuple(solid or seen), "visual": tuple(seen or solid)}, inertial)

    def _add_joints(self, body: int, name: str) -> Array:
        """Join a body to its parent's link. Return the body's pose in its own link."""
        model = self._model
        parent, link_from_parent = self._link_from_body[model.body_parentid[body]]
        joints = [
            joint for joint in np.flatnonzero(model.jnt_bodyid == body).tolist() if model.jnt_type[joint] != _FREE
        ]
        is_floating = len(joints) < model.body_jntnum[body]
        link_from_body = link_from_parent @ _pose(model.body_pos[body], model.body_quat[body])
        if is_floating and len(self._roots) == 1:  # Where a lone robot was dropped into its scene means nothing.
            link_from_body = np.eye(4)
        if not joints:
            self._joints.append(Joint(f"{name}_fixed", "fixed", parent, name, link_from_body))
            return np.eye(4)

        for joint in joints:
            child = name if joint == joints[-1] else f"{name}_{joint}"
            self._joints.append(self._joint(joint, parent, child, link_from_body @ from_xyz_rpy(model.jnt_pos[joint])))
            self._links[child] = Link()
            parent = child
            link_from_body = from_xyz_rpy(-model.jnt_pos[joint])
        return link_from_body

    def _joint_name(self, joint: int) -> str:
        return str(self._model.joint(joint).name or f"joint_{joint}")

    def _joint(self, joint: int, parent: str, child: str, origin: Array) -> Joint:
        model = self._model
        name = self._joint_name(joint)
        axis = model.jnt_axis[joint].copy()
        if model.jnt_type[joint] == _BALL:
            raise ModelError(f"{self._path}: {name!r} is a ball joint. Replace it with three hinges.")

        # MuJoCo gives a body's pose with its joint at `ref`, and a URDF with the joint at zero.
        ref = model.qpos0[model.jnt_qposadr[joint]]
        to_zero = np.array([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0])
        if model.jnt_type[joint] == _SLIDE:
            kind = "prismatic"
            to_zero[:3] = -ref * axis
        else:
            kind = "revolute" if model.jnt_limited[joint] else "continuous"
            to_zero[3:6] = -math.sin(ref / 2) * axis
            to_zero[6] = math.cos(ref / 2)
        unlimited = Joint(name, kind, parent, child, origin @ from_poses(to_zero), axis)
        if not model.jnt_limited[joint]:
            return unlimited
        lower, upper = model.jnt_range[joint].tolist()
        return replace(unlimited, lower=lower, upper=upper)

    def _shapes(self, geom: int, link_from_body: Array) -> list[Shape]:
        """Return a geom's shapes. A plane or a height field has none."""
        model = self._model
        kind = model.geom_type[geom]
        half = model.geom_size[geom]
        pose = link_from_body @ _pose(model.geom_pos[geom], model.geom_quat[geom])
        shapes = []
        if kind == _SPHERE:
            shapes = [Shape("sphere", pose, np.full(3, 2 * half[0]))]
        elif kind == _ELLIPSOID:
            shapes = [Shape("sphere", pose, np.full(3, 2 * np.median(half)))]
        elif kind == _CYLINDER:
            shapes = [Shape("cylinder", pose, 2 * half[[0, 0, 1]])]
        elif kind == _BOX:
            shapes = [Shape("box", pose, 2 * half)]
        elif kind == _CAPSULE:
            shapes = capsule_shapes(apply(pose, (0, 0, -half[1])), apply(pose, (0, 0, half[1])), half[0])
        elif kind == _MESH:
            shapes = [self._mesh(model.geom_dataid[geom], pose)]
        material = model.geom_matid[geom]
        rgba = model.mat_rgba[material] if material >= 0 else model.geom_rgba[geom]
        return [replace(shape, rgba=tuple(rgba.tolist())) for shape in shapes]

    def _mesh(self, mesh: int, link_from_geom: Array) -> Shape:
        """Return a mesh in the frame of its file. MuJoCo has moved the geom to the mesh's centre of mass."""
        model = self._model
        name = self._spec.mesh(model.mesh(mesh).name).file
        file = Path(name) if name else None
        geom_from_file = invert(_pose(model.mesh_pos[mesh], model.mesh_quat[mesh]))
        return Shape("mesh", link_from_geom @ geom_from_file, model.mesh_scale[mesh].copy(), file)

    def _loops(self) -> tuple[tuple[str, str], ...]:
        """Return the pairs of links that a `connect` equality pins together."""
        model = self._model
        loops = []
        for equality in np.flatnonzero((model.eq_type == _CONNECT_EQUALITY) & model.eq_active0.astype(bool)):
            ends = [model.eq_obj1id[equality], model.eq_obj2id[equality]]
            if model.eq_objtype[equality] == _SITE_OBJECT:
                ends = model.site_bodyid[ends].tolist()
            links = [self._link_from_body[body][0] for body in ends if body in self._link_from_body]
            if len(links) == 2:
                loops.append((links[0], links[1]))
        return tuple(loops)

    def _coupled_joints(self) -> tuple[Joint, ...]:
        """Return every joint, with each one that an equality ties to another as its mimic."""
        model = self._model
        by_name = {joint.name: joint for joint in self._joints}
        ties_two_joints = (model.eq_type == _JOINT_EQUALITY) & (model.eq_obj2id >= 0)
        for equality in np.flatnonzero(ties_two_joints & model.eq_active0.astype(bool)):
            follower = model.joint(model.eq_obj1id[equality])
            leader = model.joint(model.eq_obj2id[equality])
            constant, slope, *higher = model.eq_data[equality, :5].tolist()
            if any(higher):
                raise ModelError(f"{self._path}: the coupling of {follower.name!r} is not linear. Fit a line to it.")
            offset = float(follower.qpos0[0] + constant - slope * leader.qpos0[0])
            name = self._joint_name(follower.id)
            by_name[name] = replace(by_name[name], leader=self._joint_name(leader.id), multiplier=slope, offset=offset)
        return tuple(by_name.values())


def _pose(position: Array, wxyz: Array) -> Array:
    return from_poses(np.concatenate([position, np.roll(wxyz, -1)]))
