"""Put a robot hand into a MuJoCo model: its links, couplings and servos, on a wrist that follows a target."""

from __future__ import annotations

from functools import lru_cache
from itertools import combinations
from typing import Any

import mujoco
import numpy as np

from hand_retarget.core.transforms import Array, to_poses
from hand_retarget.robot.description.robot_description import Inertial, Joint
from hand_retarget.robot.description.shapes import Shape
from hand_retarget.robot.geometry.capsules import exact_capsules
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.servos import servos_of
from hand_retarget.sim.objects import has_volume
from hand_retarget.solver.contacts import add_collisions
from hand_retarget.solver.packing import PackedRobot

WRIST = "wrist"
TARGET = "target"
_ARM_KG = 2.0
_ARM_KG_M2 = 0.02
"""The wrist carries an arm's inertia, since MuJoCo's constraints are only as stiff as their bodies are heavy."""
_ROTOR_KG_M2 = 0.002
WRIST_LAG_S = 0.016
"""The wrist trails its target by so long, and so is sent each pose that much earlier."""
_HULL_VERTICES = 64
_PRIMITIVES = {"box": mujoco.mjtGeom.mjGEOM_BOX, "cylinder": mujoco.mjtGeom.mjGEOM_CYLINDER}


def add_hand(spec: Any, hand: RobotHand) -> None:
    """Add the hand. Joint j of its model is named `joint j`, and the actuators follow the driven joints' order."""
    model = hand.model
    bodies = [_add_wrist(spec).add_body(name="link 0")]
    for link, joint in enumerate(model.joints, start=1):
        body = bodies[model.parents[link]].add_body(name=f"link {link}", **placed(joint.parent_from_joint))
        if joint.kind != "fixed":
            _add_joint(body, joint, f"joint {model.joint_index(link)}")
        bodies.append(body)
    for name, body in zip(model.link_names, bodies, strict=True):
        _set_inertia(body, model.robot.links[name].inertial)
        for part in exact_capsules(model.robot.shapes(name, "collision")):
            _add_shape(spec, body, part)
    _add_motors(spec, hand)
    for first, second in _pairs_that_pass(hand):
        spec.add_exclude(bodyname1=f"link {first}", bodyname2=f"link {second}")


def placed(parent_from_child: Array) -> dict[str, Array]:
    """Return a transform as MuJoCo's `pos` and `quat`."""
    pose = to_poses(parent_from_child)
    return {"pos": pose[:3], "quat": np.roll(pose[3:], 1)}


def add_hull(spec: Any, body: Any, vertices: Array, most_vertices: int = -1) -> None:
    """Give a body the convex hull of some points, simplified if there is a limit."""
    mesh = spec.add_mesh(name=f"hull {len(spec.meshes)}", uservert=vertices.ravel(), maxhullvert=most_vertices)
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name)


def _add_wrist(spec: Any) -> Any:
    """A mocap body has no velocity as far as contacts know, so the hand is a free body that is welded to one."""
    spec.worldbody.add_body(name=TARGET, mocap=True)
    wrist = spec.worldbody.add_body(name=WRIST, explicitinertial=True, mass=_ARM_KG, inertia=[_ARM_KG_M2] * 3)
    wrist.ipos = np.zeros(3)
    wrist.add_freejoint(name=WRIST)
    weld = spec.add_equality(type=mujoco.mjtEq.mjEQ_WELD, objtype=mujoco.mjtObj.mjOBJ_BODY, name1=TARGET, name2=WRIST)
    anchor = (0, 0, 0)
    same_pose = (0, 0, 0, 1, 0, 0, 0)
    torque_scale = 1
    weld.data[:11] = [*anchor, *same_pose, torque_scale]
    weld.solref = [WRIST_LAG_S / 2, 1.0]
    return wrist


def _add_joint(body: Any, joint: Joint, name: str) -> None:
    slides = joint.kind == "prismatic"
    added = body.add_joint(name=name, axis=joint.axis, armature=0.5 if slides else _ROTOR_KG_M2)
    added.type = mujoco.mjtJoint.mjJNT_SLIDE if slides else mujoco.mjtJoint.mjJNT_HINGE


def _set_inertia(body: Any, inertial: Inertial | None) -> None:
    """A link without a possible mass and inertia gets them from its shapes, at the density of water."""
    if inertial is None or not (inertial.mass_kg > 0.0 and np.isfinite(inertial.inertia_kg_m2).all()):
        return
    turn = inertial.link_from_inertial[:3, :3]
    inertia = turn @ inertial.inertia_kg_m2 @ turn.T
    if np.linalg.eigvalsh(inertia).min() > 1e-12:
        body.explicitinertial = True
        body.mass = inertial.mass_kg
        body.ipos = inertial.link_from_inertial[:3, 3]
        body.fullinertia = inertia[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)]


def _add_shape(spec: Any, body: Any, part: Shape | Array) -> None:
    if not isinstance(part, Shape):
        if np.array_equal(part[:3], part[3:6]):
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_SPHERE, pos=part[:3], size=[part[6], 0, 0])
        else:
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_CAPSULE, fromto=part[:6], size=[part[6], 0, 0])
    elif part.kind in _PRIMITIVES:
        size = part.size / 2 if part.kind == "box" else [part.size[0] / 2, part.size[2] / 2, 0]
        body.add_geom(type=_PRIMITIVES[part.kind], size=size, **placed(part.link_from_shape))
    elif (vertices := _solid_vertices(part)) is not None:
        add_hull(spec, body, vertices, _HULL_VERTICES)


@lru_cache(maxsize=512)
def _solid_vertices(shape: Shape) -> Array | None:
    """Reading a hand's meshes takes longer than all the rest of building a world."""
    vertices = np.asarray(shape.mesh().vertices)
    return vertices if has_volume(vertices) else None


def _add_motors(spec: Any, hand: RobotHand) -> None:
    """A servo's damping stands for its top speed: at that speed, it takes the whole torque."""
    model = hand.model
    servos = servos_of(hand)
    driven = [f"joint {model.joint_names.index(name)}" for name in model.driven_names]
    for motor, name in enumerate(driven):
        joint = spec.joint(name)
        torque = servos.torque[motor]
        if model.lower[motor] < model.upper[motor]:
            joint.range = model.lower[motor], model.upper[motor]
        joint.damping[0] = torque / servos.speed[motor]
        servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT, forcerange=[-torque, torque])
        servo.set_to_position(kp=torque / servos.saturation[motor])
    for place, follower in enumerate(model.moving_joints):
        if follower.leader is not None:
            coupling = spec.add_equality(
                type=mujoco.mjtEq.mjEQ_JOINT, name1=f"joint {place}", name2=driven[model.driver[place]]
            )
            coupling.data[:5] = model.offset[place], model.multiplier[place], 0.0, 0.0, 0.0
            coupling.solref[0] = 0.004
            coupling.solimp[:2] = (0.99, 0.999)  # The default yields under a grasp's load.


@lru_cache(maxsize=4)
def _pairs_that_pass(hand: RobotHand) -> list[tuple[int, int]]:
    """Return the links that pass through each other: all but those that the retargeter keeps apart."""
    add_collisions(hand, packed := PackedRobot(hand.model))
    colliding = [set(pair) for pair in packed.tree.pair[: packed.tree.pairs].tolist()]
    solid = [link for link, name in enumerate(hand.model.link_names) if hand.model.robot.shapes(name, "collision")]
    return [pair for pair in combinations(solid, 2) if {packed.body_of[link] for link in pair} not in colliding]
