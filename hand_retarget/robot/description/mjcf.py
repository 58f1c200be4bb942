"""Read a MuJoCo model into a `RobotDescription`. MuJoCo itself settles its defaults, units and includes."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.core.errors import ModelError
from hand_retarget.core.transforms import Array, apply, from_poses, from_xyz_rpy, invert
from hand_retarget.robot.description.robot_description import Inertial, Joint, Link, RobotDescription
from hand_retarget.robot.description.shapes import Shape, capsule_shapes

_MOST_BODIES = 1000
_FREE, _BALL, _SLIDE, _HINGE = range(4)
_SPHERE, _CAPSULE, _ELLIPSOID, _CYLINDER, _BOX, _MESH = range(2, 8)
_JOINT_EQUALITY = 2


def read_mjcf(path: Path) -> RobotDescription:
    """Return the one tree of bodies that has joints. A linear joint equality becomes a mimic joint."""
    try:
        import mujoco
    except ImportError as error:
        raise ModelError(f"{path}: is a MuJoCo model. To read it, run: pip install mujoco") from error
    try:
        spec = mujoco.MjSpec.from_file(str(path))
        if len(spec.bodies) > _MOST_BODIES or spec.plugins:
            raise ValueError(f"it has plugins, or over {_MOST_BODIES} bodies")
        model = spec.compile()
    except (ValueError, mujoco.FatalError) as error:
        raise ModelError(f"{path}: MuJoCo cannot load it ({' '.join(str(error).split())}). Mend that.") from error
    return _Reader(path, spec, model).description()


class _Reader:
    """A URDF's joint lies at its link's origin, so a body's link is at its last joint, after a link for each other."""

    def __init__(self, path: Path, spec: Any, model: Any) -> None:
        self._path = path
        self._spec = spec
        self._model = model
        self._links: dict[str, Link] = {}
        self._joints: list[Joint] = []
        self._link_from_body: dict[int, tuple[str, Array]] = {}

    def description(self) -> RobotDescription:
        model = self._model
        roots = set(model.body_rootid[model.jnt_bodyid[model.jnt_type != _FREE]].tolist())
        if len(roots) != 1:
            raise ModelError(f"{self._path}: has {len(roots)} trees of bodies with joints. Give a file of one robot.")
        self._links["world"] = Link()
        self._link_from_body[0] = ("world", np.eye(4))
        for body in np.flatnonzero(model.body_rootid == roots.pop()).tolist():
            self._add_body(body)
        return RobotDescription(
            self._spec.modelname or self._path.stem, self._path, self._links, tuple(self._coupled())
        )

    def _add_body(self, body: int) -> None:
        model = self._model
        name = self._model.body(body).name or f"body_{body}"
        parent, link_from_body = self._link_from_body[model.body_parentid[body]]
        own = [j for j in np.flatnonzero(model.jnt_bodyid == body).tolist() if model.jnt_type[j] != _FREE]
        is_floating = len(own) < model.body_jntnum[body]
        link_from_body = (
            np.eye(4) if is_floating else link_from_body @ _pose(model.body_pos[body], model.body_quat[body])
        )
        if not own:
            self._joints.append(Joint(f"{name}_fixed", "fixed", parent, name, link_from_body))
            link_from_body = np.eye(4)
        for j in own:
            child = name if j == own[-1] else f"{name}_{j}"
            self._joints.append(self._joint(j, parent, child, link_from_body @ from_xyz_rpy(model.jnt_pos[j])))
            self._links[child] = Link()
            parent = child
            link_from_body = from_xyz_rpy(-model.jnt_pos[j])
        self._link_from_body[body] = name, link_from_body
        shapes = [
            (g, shape)
            for g in np.flatnonzero(model.geom_bodyid == body).tolist()
            for shape in self._shapes(g, link_from_body)
        ]
        solid = [shape for g, shape in shapes if model.geom_contype[g] or model.geom_conaffinity[g]]
        seen = [shape for g, shape in shapes if model.geom_group[g] < 3]
        mass = (
            _pose(model.body_ipos[body], model.body_iquat[body]),
            float(model.body_mass[body]),
            np.diag(model.body_inertia[body]),
        )
        self._links[name] = Link(
            {"collision": tuple(solid or seen), "visual": tuple(seen or solid)},
            Inertial(link_from_body @ mass[0], *mass[1:]),
        )

    def _joint(self, j: int, parent: str, child: str, origin: Array) -> Joint:
        """The body is drawn with its joint at `ref`, and a URDF's at zero."""
        model = self._model
        name = self._model.joint(j).name or f"joint_{j}"
        axis = self._model.jnt_axis[j].copy()
        if model.jnt_type[j] == _BALL:
            raise ModelError(f"{self._path}: {name!r} is a ball joint. Replace it with three hinges.")
        ref = model.qpos0[model.jnt_qposadr[j]]
        slides = model.jnt_type[j] == _SLIDE
        back = [*(-ref * axis), 0, 0, 0, 1] if slides else [0, 0, 0, *(-math.sin(ref / 2) * axis), math.cos(ref / 2)]
        lower, upper = model.jnt_range[j].tolist() if model.jnt_limited[j] else (-math.inf, math.inf)
        kind = "prismatic" if slides else "revolute" if model.jnt_limited[j] else "continuous"
        return Joint(name, kind, parent, child, origin @ from_poses(np.array(back, float)), axis, lower, upper)

    def _shapes(self, g: int, link_from_body: Array) -> list[Shape]:
        model = self._model
        kind = self._model.geom_type[g]
        half = self._model.geom_size[g]
        pose = link_from_body @ _pose(model.geom_pos[g], model.geom_quat[g])
        material = model.geom_matid[g]
        if kind == _CAPSULE:
            shapes = capsule_shapes(apply(pose, (0, 0, -half[1])), apply(pose, (0, 0, half[1])), half[0])
        elif kind == _MESH:  # MuJoCo has moved the geom to the mesh's centre of mass.
            mesh = model.geom_dataid[g]
            file = self._path.resolve().parent / self._spec.meshdir / self._spec.mesh(model.mesh(mesh).name).file
            shapes = [
                Shape(
                    "mesh",
                    pose @ invert(_pose(model.mesh_pos[mesh], model.mesh_quat[mesh])),
                    model.mesh_scale[mesh].copy(),
                    file,
                )
            ]
        else:
            primitives = {_SPHERE: ("sphere", half[[0, 0, 0]]), _ELLIPSOID: ("sphere", np.full(3, np.median(half)))}
            primitives |= {_CYLINDER: ("cylinder", half[[0, 0, 1]]), _BOX: ("box", half)}
            shapes = [Shape(primitives[kind][0], pose, 2 * primitives[kind][1])] if kind in primitives else []
        rgba = tuple((model.mat_rgba[material] if material >= 0 else model.geom_rgba[g]).tolist())
        return [replace(shape, rgba=rgba) for shape in shapes]

    def _coupled(self) -> list[Joint]:
        model = self._model
        by_name = {joint.name: joint for joint in self._joints}
        for e in np.flatnonzero(
            (model.eq_type == _JOINT_EQUALITY) & (model.eq_obj2id >= 0) & model.eq_active0.astype(bool)
        ):
            follower, leader = (model.joint(j) for j in (model.eq_obj1id[e], model.eq_obj2id[e]))
            constant, slope, *higher = model.eq_data[e, :5].tolist()
            if any(higher):
                raise ModelError(f"{self._path}: the coupling of {follower.name!r} is not linear. Fit a line to it.")
            offset = float(follower.qpos0[0] + constant - slope * leader.qpos0[0])
            name = follower.name or f"joint_{follower.id}"
            by_name[name] = replace(
                by_name[name], leader=leader.name or f"joint_{leader.id}", multiplier=slope, offset=offset
            )
        return list(by_name.values())


def _pose(position: Array, wxyz: Array) -> Array:
    return from_poses(np.concatenate([position, np.roll(wxyz, -1)]))
