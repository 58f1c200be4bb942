"""Build MuJoCo's model of some robots, a table and objects."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import mujoco

from hand_retarget.core.errors import ModelError
from hand_retarget.robot.robot import Robot
from hand_retarget.sim.objects import RigidObject, convex_parts
from hand_retarget.sim.robots import add_hull, add_robot

_TORSION_M = 0.005
"""A contact resists twisting as a patch of this radius would."""


def object_name(place: int) -> str:
    """Return the name of an object's body and of its free joint."""
    return f"object {place}"


def build_model(robots: Sequence[Robot], objects: Sequence[RigidObject], step_s: float) -> Any:
    """Return an `MjModel` whose table is the plane z = 0. Sensor i gives the distance of object i's deepest contact."""
    spec = _empty_spec(step_s)
    spec.worldbody.add_geom(name="table", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    for robot in robots:
        add_robot(spec, robot)
    for place, rigid in enumerate(objects):
        _add_object(spec, object_name(place), rigid)
    try:
        model = spec.compile()
    except ValueError as error:
        files = [robot.model.robot.path for robot in robots] + [rigid.mesh.path for rigid in objects]
        raise ModelError(f"MuJoCo cannot simulate {' with '.join(map(str, files))}: {error}") from None
    _weigh(model, [rigid.mass_kg for rigid in objects])
    return model


def scaled_model(nominal: Any, objects: Sequence[RigidObject], friction_scale: float, mass_scale: float) -> Any:
    """Return a copy of a model, with a factor on every friction and on every object's mass."""
    model = copy.copy(nominal)
    model.geom_friction[:, 0] *= friction_scale
    _weigh(model, [mass_scale * rigid.mass_kg for rigid in objects])
    return model


def _empty_spec(step_s: float) -> Any:
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.compiler.balanceinertia = True
    spec.compiler.boundmass = 1e-4
    spec.compiler.boundinertia = 1e-9
    spec.option.timestep = step_s
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # Soft contacts creep under a steady load, unless their cones are elliptic and friction is made the stiffer.
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10.0
    surface = spec.default.geom
    surface.condim = 4
    surface.solref[0] = 0.005
    surface.solimp[:2] = [0.95, 0.99]
    surface.friction[1] = _TORSION_M
    return spec


def _add_object(spec: Any, name: str, rigid: RigidObject) -> None:
    body = spec.worldbody.add_body(name=name)
    body.add_freejoint(name=name)
    for vertices in convex_parts(rigid.mesh):
        add_hull(spec, body, vertices)
    for geom in body.geoms:
        geom.priority = 1  # So its own friction holds in all its contacts.
        geom.friction[0] = rigid.friction
    distance_only = 1 << int(mujoco.mjtConDataField.mjCONDATA_DIST)
    deepest_first = 1
    count = 1
    spec.add_sensor(
        name=name,
        type=mujoco.mjtSensor.mjSENS_CONTACT,
        objtype=mujoco.mjtObj.mjOBJ_BODY,
        objname=name,
        intprm=[distance_only, deepest_first, count],
    )


def _weigh(model: Any, masses_kg: Sequence[float]) -> None:
    """Give each object its mass, and an inertia to match."""
    for place, mass_kg in enumerate(masses_kg):
        body = model.body(object_name(place))
        body.inertia[:] *= mass_kg / body.mass[0]
        body.mass[0] = mass_kg
    mujoco.mj_setConst(model, mujoco.MjData(model))
