"""A world with a table at z = 0, a hand and an object, in which commands are played open loop."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import mujoco
import numpy as np
from mujoco import rollout

from hand_retarget.core.errors import ModelError
from hand_retarget.core.transforms import Array, from_poses, rotation_about, to_poses, unit
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.sim.hand import WRIST, WRIST_LAG_S, add_hand, add_hull
from hand_retarget.sim.motions import NOMINAL, Commands, Played, Variation, resampled
from hand_retarget.sim.objects import RigidObject, convex_parts

STEP_S = 0.002
_CHUNK_S = 0.4
_STATE = mujoco.mjtState.mjSTATE_FULLPHYSICS
_CONTROL = mujoco.mjtState.mjSTATE_CTRL | mujoco.mjtState.mjSTATE_MOCAP_POS | mujoco.mjtState.mjSTATE_MOCAP_QUAT
TO_WXYZ = [0, 1, 2, 6, 3, 4, 5]
_TO_XYZW = [0, 1, 2, 4, 5, 6, 3]
_TORSION_M = 0.005
ALOFT = (0.0, 0.0, 10.0, 0.0, 0.0, 0.0, 1.0)


def build_model(hand: RobotHand, objects: Sequence[RigidObject], step_s: float = STEP_S) -> Any:
    """Return MuJoCo's model. Object i is the body and the free joint `object i`, and has a sensor of that name."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.compiler.balanceinertia = True
    spec.compiler.boundmass = 1e-4
    spec.compiler.boundinertia = 1e-9
    # Soft contacts creep under a steady load, unless their cones are elliptic and friction is made the stiffer.
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10.0
    spec.option.timestep = step_s
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    surface = spec.default.geom
    surface.condim = 4
    surface.solref[0] = 0.005
    surface.solimp[:2] = (0.95, 0.99)
    surface.friction[1] = _TORSION_M
    spec.worldbody.add_geom(name="table", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    add_hand(spec, hand)
    for place, one in enumerate(objects):
        _add_object(spec, f"object {place}", one)
    try:
        model = spec.compile()
    except ValueError as error:
        meshes = " and ".join(str(one.mesh.path) for one in objects)
        raise ModelError(f"MuJoCo cannot simulate {hand.model.robot.path} with {meshes}: {error}") from None
    for place, one in enumerate(objects):
        _weigh(model, f"object {place}", one.mass_kg)
    return model


def _add_object(spec: Any, name: str, one: RigidObject) -> None:
    body = spec.worldbody.add_body(name=name)
    body.add_freejoint(name=name)
    for vertices in convex_parts(one.mesh):
        add_hull(spec, body, vertices)
    for geom in body.geoms:
        geom.priority = 1
        geom.friction[0] = one.friction  # So its own friction holds in all its contacts.
    depth = 1 << int(mujoco.mjtConDataField.mjCONDATA_DIST)
    deepest = 1
    count = 1
    contact = mujoco.mjtSensor.mjSENS_CONTACT
    kind = mujoco.mjtObj.mjOBJ_BODY
    spec.add_sensor(name=name, type=contact, objtype=kind, objname=name, intprm=[depth, deepest, count])


def _weigh(model: Any, name: str, mass_kg: float) -> None:
    body = model.body(name)
    body.inertia[:] *= mass_kg / body.mass[0]
    body.mass[0] = mass_kg
    mujoco.mj_setConst(model, mujoco.MjData(model))


class Addresses(NamedTuple):
    """Where things are in MuJoCo's `qpos`. Poses are indexed in our order: a position and an xyzw quaternion."""

    joints: list[int]
    wrist: Any
    objects: Any

    @classmethod
    def of(cls, model: Any, hand: RobotHand, objects: int) -> Addresses:
        joints = [int(model.joint(f"joint {place}").qposadr[0]) for place in range(len(hand.model.joint_names))]
        free = [WRIST, *(f"object {place}" for place in range(objects))]
        poses = np.array([model.joint(name).qposadr + _TO_XYZW for name in free])
        return cls(joints, poses[0], poses[1:])


class World:
    """One hand and one object. `centre_of_mass` is in the object's frame."""

    def __init__(self, hand: RobotHand, held: RigidObject, step_s: float = STEP_S) -> None:
        mujoco.set_mju_user_warning(lambda _: None)  # It would write a log file. A run that blows up says so itself.
        self.hand = hand
        self.held = held
        self.step_s = step_s
        self._model = build_model(hand, [held], step_s)
        self._data = mujoco.MjData(self._model)
        self._at = Addresses.of(self._model, hand, 1)
        self._varied = lru_cache(partial(_varied, self._model, held.mass_kg))  # With no cycle, it is freed at once.
        self.centre_of_mass: Array = self._model.body("object 0").ipos.copy()

    def play(
        self,
        commands: Commands,
        start: Array,
        variation: Variation = NOMINAL,
        gives_up: Callable[[int, Array], bool] = lambda _row, _pose: False,
    ) -> Played:
        """Return what happens, at the commands' times. The hand starts at its first command, the object at `start`.

        Now and then, `gives_up` is shown a row and the object's pose there. It can end the run, as a blow-up does.
        """
        model = self._varied(variation.friction, variation.mass)
        at = self._at
        hand = self.hand.model
        commands = commands._replace(joints=np.clip(commands.joints, hand.lower, hand.upper))
        state = self._first_state(commands, self._misplaced(start, variation))
        steps = np.maximum(np.rint((commands.t - commands.t[0]) / self.step_s).astype(int), 1)
        positions = np.full((len(steps), model.nq), np.nan)
        depths_m = np.zeros(len(steps))
        chunk = math.ceil(_CHUNK_S / self.step_s)
        blew_up = False
        for first in range(0, steps[-1], chunk):
            t = commands.t[0] + self.step_s * (1 + np.arange(first, min(first + chunk, steps[-1])))
            bases = resampled(commands, t + WRIST_LAG_S).bases
            control = np.hstack([resampled(commands, t).joints, bases[:, TO_WXYZ]])
            (states,), (sensed,) = rollout.rollout(model, self._data, state, control, control_spec=_CONTROL)
            if blew_up := not (np.diff(states[:, 0], prepend=state[0]) > 0.0).all():  # MuJoCo then stops the clock.
                break
            state = states[-1]
            rows = np.flatnonzero((steps > first) & (steps <= first + chunk))
            within = steps[rows] - first - 1
            positions[rows] = states[within, 1 : 1 + model.nq]
            depths_m[rows] = -sensed[within, 0]
            if len(rows) and gives_up(rows[-1], positions[rows[-1], at.objects[0]]):
                break
        return Played(positions[:, at.objects[0]], positions[:, at.wrist], positions[:, at.joints], depths_m, blew_up)

    def _misplaced(self, start: Array, variation: Variation) -> Array:
        """A tilted object is raised, so that it does not start inside the table."""
        pose = from_poses(start)
        x, y = variation.shift_m
        if variation.tilt_rad:
            tilted = rotation_about(unit((-y, x, 0.0)), variation.tilt_rad) @ pose[:3, :3]
            lowest = (self.held.mesh.vertices @ np.column_stack([pose[2, :3], tilted[2]])).min(axis=0)
            pose[:3, :3], pose[2, 3] = tilted, pose[2, 3] + lowest[0] - lowest[1]
        pose[:2, 3] += x, y
        return to_poses(pose)

    def left_alone(self, start: Array, t: Array, variation: Variation = NOMINAL) -> Array:
        """Return the object's poses at the times `t`, while the hand is far away."""
        bases = np.tile(ALOFT, (len(t), 1))
        joints = np.tile(self.hand.opened, (len(t), 1))
        return self.play(Commands(t, bases, joints), start, variation).objects

    def _first_state(self, commands: Commands, start: Array) -> Array:
        model = self._model
        data = self._data
        at = self._at
        mujoco.mj_resetData(model, data)
        data.qpos[at.joints] = self.hand.model.expand(commands.joints[0])
        data.qpos[at.wrist] = commands.bases[0]
        data.qpos[at.objects[0]] = start
        state = np.empty(mujoco.mj_stateSize(model, _STATE))
        mujoco.mj_getState(model, data, state, _STATE)
        return state


def _varied(nominal: Any, mass_kg: float, friction: float, mass: float) -> Any:
    model = copy.copy(nominal)
    model.geom_friction[:, 0] *= friction
    _weigh(model, "object 0", mass * mass_kg)
    return model


@lru_cache(maxsize=8)
def world_of(hand: RobotHand, held: RigidObject, step_s: float) -> World:
    """Return a world. The last few are kept, since a data set has many recordings of each object."""
    return World(hand, held, step_s)
