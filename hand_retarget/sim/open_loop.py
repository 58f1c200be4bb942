"""Play a floating hand's commands on one object, open loop: what the grasp planner tries, and the audit replays."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from hand_retarget.core.transforms import Array, from_poses, rotation_about, to_poses, unit
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.robot import hand_robot
from hand_retarget.sim.motions import NOMINAL, Commands, Played, Variation, bases_at, joints_at
from hand_retarget.sim.objects import RigidObject
from hand_retarget.sim.robots import WELD_LAG_S
from hand_retarget.sim.rows import CONTACT_DEPTHS, OBJECT_POSES, Row, base_track, command_track, joints_track
from hand_retarget.sim.world import STEP_S, BlowUpError, World

TRIAL_STEP_S = 0.004
"""A step that is fine enough to tell whether a grasp holds, where many runs are needed."""
_CHUNK_S = 0.3
"""A run can be given up after each stretch of this length."""
_ALOFT = (0.0, 0.0, 10.0, 0.0, 0.0, 0.0, 1.0)


class OpenLoop:
    """A `World` of one hand and one object, whose table is the plane z = 0.

    Args:
        hand: The hand, whose wrist is welded to its commanded pose.
        held: The object.
        step_s: The length of one step of the physics.

    Attributes:
        centre_of_mass: (3,): in the object's frame, in metres.
    """

    def __init__(self, hand: RobotHand, held: RigidObject, step_s: float = STEP_S) -> None:
        self.hand = hand
        self.held = held
        self._world = World(hand_robot(hand), [held], step_s)
        self.centre_of_mass: Array = self._world.centres_of_mass[0]

    def play(
        self,
        commands: Commands,
        start: Array,
        variation: Variation = NOMINAL,
        gives_up: Callable[[int, Array], bool] | None = None,
    ) -> Played:
        """Return what happens at the commands' times.

        Args:
            commands: The hand starts at the first, at rest.
            start: (7,): the object's first pose.
            variation: How this run differs from the nominal one.
            gives_up: It is now and then shown a row's index and the object's pose there, and ends the run if true.
        """
        model = self.hand.model
        side = self.hand.side
        step_s = self._world.step_s
        bases = commands.bases.copy()
        bases[:, 2] += variation.raised_m
        commands = Commands(commands.t, bases, np.clip(commands.joints, model.lower, model.upper))
        first_row = {
            base_track(side): commands.bases[0],
            joints_track(side): model.expand(commands.joints[0]),
            OBJECT_POSES: self._misplaced(start, variation)[None],
        }
        self._world.reset(first_row, friction_scale=variation.friction, mass_scale=variation.mass)

        count = len(commands.t)
        played = Played(
            objects=np.full((count, 7), np.nan),
            bases=np.full((count, 7), np.nan),
            joints=np.full((count, len(model.joint_names)), np.nan),
            depths_m=np.zeros(count),
            blew_up=False,
        )
        # Each command's time is that at the end of one step.
        row_steps = np.maximum(np.rint((commands.t - commands.t[0]) / step_s).astype(int) - 1, 0)
        total_steps = row_steps[-1] + 1
        chunk_steps = math.ceil(_CHUNK_S / step_s)
        for first in range(0, total_steps, chunk_steps):
            stop = min(first + chunk_steps, total_steps)
            try:
                chunk = self._roll_out(commands, commands.t[0] + step_s * (1 + np.arange(first, stop)))
            except BlowUpError:
                return played._replace(blew_up=True)
            rows = np.flatnonzero((first <= row_steps) & (row_steps < stop))
            steps = row_steps[rows] - first
            played.objects[rows] = chunk[OBJECT_POSES][steps, 0]
            played.bases[rows] = chunk[base_track(side)][steps]
            played.joints[rows] = chunk[joints_track(side)][steps]
            played.depths_m[rows] = chunk[CONTACT_DEPTHS][steps, 0]
            if gives_up and len(rows) and gives_up(rows[-1], played.objects[rows[-1]]):
                break
        return played

    def left_alone(self, start: Array, t: Array, variation: Variation = NOMINAL) -> Array:
        """Return (len(t), 7): the object's poses at the times `t`, while the hand is far away."""
        bases = np.tile(_ALOFT, (len(t), 1))
        joints = np.tile(self.hand.opened, (len(t), 1))
        return self.play(Commands(t, bases, joints), start, variation).objects

    def _roll_out(self, commands: Commands, t: Array) -> Row:
        """Simulate the steps that end at the times `t`. The wrist lags, so it is sent each pose that much earlier."""
        side = self.hand.side
        return self._world.roll_out(
            {
                command_track(side): joints_at(commands, t),
                base_track(side): bases_at(commands, t + WELD_LAG_S),
            }
        )

    def _misplaced(self, start: Array, variation: Variation) -> Array:
        """Return the object's shifted and tilted pose. Its lowest point keeps its height, and so clears the table."""
        pose = from_poses(start)
        x, y = variation.shift_m
        if variation.tilt_rad:
            tilted = rotation_about(unit((-y, x, 0.0)), variation.tilt_rad) @ pose[:3, :3]
            upward_axes = np.column_stack([pose[2, :3], tilted[2]])
            lowest_before, lowest_after = (self.held.mesh.vertices @ upward_axes).min(axis=0)
            pose[:3, :3] = tilted
            pose[2, 3] = pose[2, 3] + lowest_before - lowest_after
        pose[:2, 3] += variation.shift_m
        return to_poses(pose)


@lru_cache(maxsize=8)
def open_loop(hand: RobotHand, held: RigidObject, step_s: float) -> OpenLoop:
    """Return an `OpenLoop`. The last few are kept, since a data set has many recordings of each object."""
    return OpenLoop(hand, held, step_s)
