"""Play results of `lift_quality.py` in PyBullet, which the planner has never seen, and count what holds.

    pip install pybullet
    python benchmarks/lift_pybullet.py OUTPUT [--count 100]

The hand is loaded from its URDF by PyBullet itself. The verdict is that of the audit's `physics` gate.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pybullet as bullet
import trimesh

from hand_retarget.audit.measures.lifts import Lifts, Outcome
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.core.errors import NoGraspError
from hand_retarget.core.transforms import Array, from_poses, invert, to_poses
from hand_retarget.pipeline.loading import open_episode
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.pipeline.workers import each
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.servos import servos_of
from hand_retarget.sim.motions import Commands, Played, resampled
from hand_retarget.sim.objects import RigidObject, convex_parts, rigid_object

STEP_S = 0.001
SOLVER_ITERATIONS = 100
ARM_KG = 2.0
ARM_KG_M2 = 0.02
ROTOR_KG_M2 = 2e-4
TORSION_M = 0.005


def load_without_visuals(urdf: Path, base: Array) -> int:
    """Return a new body. PyBullet refuses a URDF whose visual meshes are GLB files."""
    document = ElementTree.parse(urdf)
    for link in document.findall("link"):
        link[:] = [part for part in link if part.tag != "visual"]
    for mesh in document.iter("mesh"):
        mesh.set("filename", str(urdf.parent / mesh.attrib["filename"]))
    with tempfile.TemporaryDirectory() as folder:
        document.write(file := f"{folder}/hand.urdf")
        return int(bullet.loadURDF(file, base[:3], base[3:], flags=bullet.URDF_USE_INERTIA_FROM_FILE))


class Hand:
    """A hand on a wrist that follows a pose, with its couplings as gears."""

    def __init__(self, hand: RobotHand, base: Array, driven: Array) -> None:
        model = hand.model
        self.servos = servos_of(hand)
        body = load_without_visuals(model.robot.path, base)
        self.body = body
        index = {bullet.getJointInfo(body, joint)[1].decode(): joint for joint in range(bullet.getNumJoints(body))}
        self.motors = [index[name] for name in model.driven_names]
        for link in range(-1, len(index)):
            mass_kg, _, inertia = bullet.getDynamicsInfo(body, link)[:3]
            bullet.changeDynamics(body, link, lateralFriction=1.0, linearDamping=0.0, angularDamping=0.0)
            if link in map(index.get, model.joint_names):
                bullet.changeDynamics(body, link, mass=mass_kg, localInertiaDiagonal=np.add(inertia, ROTOR_KG_M2))
            elif mass_kg == 1.0:  # PyBullet's guess for a link without a mass.
                bullet.changeDynamics(body, link, mass=1e-4, localInertiaDiagonal=[1e-9] * 3)
        bullet.changeDynamics(body, -1, mass=ARM_KG, localInertiaDiagonal=[ARM_KG_M2] * 3)
        for place, (joint, position) in enumerate(zip(model.moving_joints, model.expand(driven), strict=True)):
            bullet.resetJointState(body, index[joint.name], position)
            bullet.setJointMotorControl2(body, index[joint.name], bullet.VELOCITY_CONTROL, force=0.0)
            if joint.leader is not None:
                ends = body, self.motors[model.driver[place]], body, index[joint.name]
                gear = bullet.createConstraint(*ends, bullet.JOINT_GEAR, joint.axis, (0, 0, 0), (0, 0, 0))
                ratio = -1.0 / model.multiplier[place]
                offset = -ratio * model.offset[place]
                bullet.changeConstraint(gear, gearRatio=ratio, relativePositionTarget=offset, erp=0.2, maxForce=100.0)
        self.wrist = bullet.createConstraint(body, -1, -1, -1, bullet.JOINT_FIXED, (0, 0, 0), (0, 0, 0), base[:3])

    def command(self, base: Array, joints: Array) -> None:
        """A servo's speed when it is free, and its torque when it is blocked, both grow with its error."""
        bullet.changeConstraint(self.wrist, base[:3], base[3:], maxForce=1000.0)
        positions = [state[0] for state in bullet.getJointStates(self.body, self.motors)]
        drive = np.clip((joints - positions) / self.servos.saturation, -1.0, 1.0)
        speeds = drive * self.servos.speed
        torques = np.abs(drive) * self.servos.torque
        bullet.setJointMotorControlArray(
            self.body, self.motors, bullet.VELOCITY_CONTROL, targetVelocities=speeds, forces=torques
        )


def add_object(held: RigidObject, start: Array) -> tuple[int, Array]:
    """Return the object's body, and the transform from its principal axes, which PyBullet tracks, to its own frame."""
    hulls = [trimesh.convex.convex_hull(part) for part in convex_parts(held.mesh)]
    whole = trimesh.Trimesh(*trimesh.util.append_faces([one.vertices for one in hulls], [one.faces for one in hulls]))
    moments, axes = np.linalg.eigh(whole.moment_inertia * held.mass_kg / whole.mass)
    object_from_axes = np.eye(4)
    object_from_axes[:3] = np.c_[axes * np.linalg.det(axes), whole.center_mass]
    with tempfile.TemporaryDirectory() as folder:
        trimesh.Scene(hulls).apply_transform(invert(object_from_axes)).export(file := f"{folder}/parts.obj")
        shape = bullet.createCollisionShape(bullet.GEOM_MESH, fileName=file)
    pose = to_poses(from_poses(start) @ object_from_axes)
    body = bullet.createMultiBody(held.mass_kg, shape, -1, pose[:3], pose[3:])
    material = {"lateralFriction": held.friction, "spinningFriction": TORSION_M}
    bullet.changeDynamics(body, -1, localInertiaDiagonal=moments, linearDamping=0.0, angularDamping=0.0, **material)
    return body, object_from_axes


def play(robot: RobotHand, held: RigidObject, commands: Commands, start: Array) -> Played:
    """Return what happens to the object. The hand is reported as it was commanded."""
    bullet.setGravity(0.0, 0.0, -9.81)
    bullet.setPhysicsEngineParameter(fixedTimeStep=STEP_S, numSolverIterations=SOLVER_ITERATIONS, enableFileCaching=0)
    table = bullet.createMultiBody(0.0, bullet.createCollisionShape(bullet.GEOM_PLANE))
    bullet.changeDynamics(table, -1, lateralFriction=1.0)
    hand = Hand(robot, commands.bases[0], commands.joints[0])
    body, object_from_axes = add_object(held, start)
    steps = np.rint((commands.t - commands.t[0]) / STEP_S).astype(int)
    fine = resampled(commands, commands.t[0] + STEP_S * np.arange(steps[-1] + 1))
    poses = []
    depths_m = []
    for step, (base, joints) in enumerate(zip(fine.bases, fine.joints, strict=True)):
        hand.command(base, joints)
        bullet.stepSimulation()
        if step in steps:
            poses.append(np.concatenate(bullet.getBasePositionAndOrientation(body)))
            depths_m.append(max((-point[8] for point in bullet.getContactPoints(body)), default=0.0))
    objects = to_poses(from_poses(np.array(poses)) @ invert(object_from_axes))
    return Played(objects, commands.bases, commands.joints, np.array(depths_m), False)


def outcome_of(path: Path) -> Outcome | None:
    """Return the verdict on a result, or None if the human does not carry the object."""
    episode = open_episode(path, Overrides(physics=True))
    try:
        lifts = Lifts(episode, load_thresholds())
    except NoGraspError:
        return None
    assert episode.object is not None
    track = lifts.track
    held = rigid_object(episode.object, episode.material.mass_kg, episode.material.friction)
    commands = lifts.commands(lifts.levelled(track.world_from_root), lifts.rows(track.commands))
    bullet.connect(bullet.DIRECT)
    try:
        return lifts.judge(play(track.hand, held, commands, lifts.wanted[0]))
    finally:
        bullet.disconnect()


def main() -> None:
    """Print the figures of the planned results, and of the plain ones."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("output", type=Path)
    parser.add_argument("--count", type=int, default=100)
    args = parser.parse_args()
    names = sorted(path.name for path in (args.output / "physics").glob("*.npz"))
    names = np.random.default_rng(0).permutation(names)[: args.count].tolist()
    for kind in ("physics", "plain"):
        outcomes = list(filter(None, each(outcome_of, [args.output / kind / name for name in names], None, 4)))
        held = sum(one.held for one in outcomes)
        followed = sum(one.followed for one in outcomes)
        print(f"\n{kind}: of {len(outcomes)}, {held} hold and {followed} follow.", flush=True)


if __name__ == "__main__":
    main()
