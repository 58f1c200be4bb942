"""A world to teleoperate in: a hand, a table and a row of objects, stepped as commands arrive."""

from __future__ import annotations

from collections.abc import Sequence

import mujoco
import numpy as np

from hand_retarget.core.transforms import Array, apply, from_poses
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.sim.hand import WRIST
from hand_retarget.sim.objects import RigidObject
from hand_retarget.sim.world import ALOFT, STEP_S, TO_WXYZ, Addresses, build_model

HEADROOM_M = 0.1
SPACING_M = 0.23
"""From the hand down to the tallest object, and between two objects."""
_FOLLOW_S = 0.04
_RESPOND_S = 0.012
_MOST_M_PER_S = 1.5
_MOST_RAD_PER_S = 8.0
_MOST_N = 40.0
_MOST_NM = 6.0
"""The wrist yields as a compliant arm does, since an operator cannot feel the table, and will push into it."""


class TableTop:
    """Poses are in the operator's frame, whose z must point up. `table` is the middle of the table's top."""

    def __init__(self, hand: RobotHand, objects: Sequence[RigidObject]) -> None:
        mujoco.set_mju_user_warning(lambda _: None)
        self.hand = hand
        self.objects = objects
        self.table = np.zeros(3)
        self._model = build_model(hand, objects)
        self._model.eq_active0[0] = False  # The weld, which would force the hand through anything.
        self._data = mujoco.MjData(self._model)
        self._at = Addresses.of(self._model, hand, len(objects))
        wrist = self._model.body(WRIST)
        self._mass_kg = float(wrist.subtreemass[0])
        self._inertia_kg_m2 = float(wrist.inertia[0])
        self._dofs = [int(self._model.joint(f"joint {j}").dofadr[0]) for j in range(len(hand.model.joint_names))]
        self._target = np.zeros(7)
        self.reset(np.array(ALOFT), hand.opened)

    @property
    def base(self) -> Array:
        """The pose of the hand's root link."""
        return self._poses(self._at.wrist)

    @property
    def object_poses(self) -> Array:
        """A row for each object."""
        return self._poses(self._at.objects)

    @property
    def joint_positions(self) -> Array:
        """Every joint of the hand, followers included."""
        return np.asarray(self._data.qpos[self._at.joints])

    @property
    def contact_torques(self) -> Array:
        """What contacts exert on each motor. The couplings' own forces cancel in this sum."""
        model = self.hand.model
        return np.asarray(np.bincount(model.driver, model.multiplier * self._data.qfrc_constraint[self._dofs]), float)

    def reset(self, base: Array, driven: Array, table_m: float | None = None) -> None:
        """Put the hand in a pose, with the first object under its half-closed fingertips and the others beside it.

        Unless it is given a height, the table goes where the hand has some room above the objects.
        """
        model = self.hand.model
        data = self._data
        boxes = [_bounds(one) for one in self.objects]
        poses = model.expand([(model.lower + model.upper) / 2, self.hand.opened])
        origins = apply(from_poses(base), model.link_transforms(poses)[..., :3, 3])
        thumb, index, middle = (origins[0, model.link_index(finger.tip)] for finger in self.hand.anatomy.fingers[:3])
        below_m = origins[..., 2].min() - HEADROOM_M - max(high[2] - low[2] for low, high in boxes)
        self.table = np.append((thumb / 2 + (index + middle) / 4)[:2], below_m if table_m is None else table_m)
        mujoco.mj_resetData(self._model, data)
        self.aim(base)
        data.qpos[:7] = self._target
        data.qpos[self._at.joints] = model.expand(driven)
        data.ctrl[:] = driven
        pitch_m = SPACING_M + max(high[1] - low[1] for low, high in boxes)
        for place, (low, high) in enumerate(boxes):
            along_m = pitch_m * ((place + 1) // 2) * (-1) ** place
            data.qpos[self._at.objects[place, :3]] = np.array([0, along_m, 0]) - [*(low + high)[:2] / 2, low[2]]

    def aim(self, base: Array) -> None:
        """Give the wrist a new target."""
        self._target = np.concatenate([base[:3] - self.table, base[3:] / np.linalg.norm(base[3:])])[TO_WXYZ]

    def advance(self, driven: Array, duration_s: float) -> bool:
        """Simulate a few milliseconds, with these targets for the motors. Return False if the simulation blew up."""
        data = self._data
        turn = np.empty(3)
        before_s = self._data.time
        mujoco.mju_subQuat(turn, self._target[3:], data.qpos[3:7])
        speed = _at_most((self._target[:3] - data.qpos[:3]) / _FOLLOW_S, _MOST_M_PER_S)
        force = _at_most(self._mass_kg * (speed - data.qvel[:3]) / _RESPOND_S, _MOST_N)
        spin = _at_most(turn / _FOLLOW_S, _MOST_RAD_PER_S)
        torque = _at_most(self._inertia_kg_m2 * (spin - data.qvel[3:6]) / _RESPOND_S, _MOST_NM)
        data.qfrc_applied[:6] = data.qfrc_bias[:6] + np.concatenate([force, torque])
        data.ctrl[:] = driven
        mujoco.mj_step(self._model, data, round(duration_s / STEP_S))
        return bool(data.time > before_s)

    def _poses(self, addresses: Array) -> Array:
        return np.asarray(self._data.qpos[addresses] + np.pad(self.table, (0, 4)))


def _bounds(one: RigidObject) -> tuple[Array, Array]:
    return one.mesh.vertices.min(axis=0), one.mesh.vertices.max(axis=0)


def _at_most(vector: Array, length: float) -> Array:
    return vector * length / max(length, float(vector @ vector) ** 0.5)
