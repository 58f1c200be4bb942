"""Choose a home pose: one from which the arm can follow as much as possible of what an operator does."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import product

import numpy as np

from hand_retarget.core.sides import Side
from hand_retarget.core.transforms import Array, frame_along, to_poses
from hand_retarget.retargeting.arm.clearance import PackedArms
from hand_retarget.retargeting.arm.records import INPUTS, OK
from hand_retarget.retargeting.arm.solver import ArmSolver
from hand_retarget.robot.arm.loading import ArmRobot

_SEEDS = 24
_LEVER_M = 0.15
_AHEAD = (0.3, 0.4, 0.5, 0.6)
_ABOVE = (-0.2, -0.05, 0.1, 0.25)
_TILTS_DEG = (0.0, 30.0, 60.0)
"""The places that are tried, in reaches from the shoulder, and how far the fingers point down."""
_ABOVE_TABLE_M = 0.2
_MOST_MISS_M = 0.005
_MOVES = (-0.1, -0.35, -0.1, -1.2, -1.0, -0.7), (0.35, 0.35, 0.4, 1.2, 0.5, 0.7)
"""An operator engages with the hand near and low. From there it goes this far in x, y and z, and turns this far."""
_TRIALS = 100
_FRAMES = 40
_FRAME_S = 0.05


def reach_m(robot: ArmRobot, side: Side) -> float:
    """Return the greatest distance from an arm's shoulder to its palm."""
    arms = robot.arms
    own = robot.own_motors(side)
    lower, upper = np.clip([arms.lower, arms.upper], -np.pi, np.pi)
    poses = np.random.default_rng(0).uniform(lower, upper, (2000, len(robot.home)))
    spans = _palm(robot, side, poses)[:, :3, 3] - robot.joint_origins(own[1:2], poses)[:, 0]
    return float(np.linalg.norm(spans, axis=1).max())


class Poser:
    """Finds natural poses of one arm. A humanoid's elbow hangs, and any other points up."""

    def __init__(self, robot: ArmRobot, side: Side, is_humanoid: bool) -> None:
        self._robot = robot
        self._side = side
        self._own = robot.own_motors(side)
        self._is_humanoid = is_humanoid
        self._limits = np.clip([robot.arms.lower[self._own], robot.arms.upper[self._own]], -np.pi - 1.0, np.pi + 1.0)
        self._rest = np.clip(self._limits.mean(axis=0) * (not is_humanoid), *self._limits)
        self._shoulder = robot.joint_origins(self._own[1:2], robot.home)[0]
        self._reach_m = reach_m(robot, side)

    def natural(self, packed: PackedArms) -> Array:
        """Return the robot's joints, with this arm's palm ahead of the shoulder. A humanoid's palm faces inward."""
        sign = 1.0 if self._side == "right" else -1.0
        target = self._over_table(0.6, 0.25, 30.0)
        if self._is_humanoid:
            place = self._shoulder + self._reach_m * np.array([0.6, -0.2 * sign, -0.4])
            target = frame_along((1, 0, 0), (0, 0, sign), place)
        middle = self._limits.mean(axis=0)
        span = np.ptp(self._limits, axis=0)

        def badness(q: Array) -> float:
            elbow_m = self._robot.joint_origins(self._own[2:-2] or self._own[-1:], self._whole(q))[:, 2].mean()
            crowding = ((2 * (q - middle) / span)[:-1] ** 4).sum() + 0.3 * np.abs(q - self._rest)[:-1].sum()
            faults = 50 * np.linalg.norm(self._errors(q, target)[:12]) + 3 * len(packed.overlaps(self._whole(q)))
            return float(faults + crowding + (10 if self._is_humanoid else -10) * elbow_m / self._reach_m)

        seeds = [self._rest, *(middle + np.random.default_rng(0).uniform(-0.3, 0.3, (_SEEDS, len(span))) * span)]
        return self._whole(min((self._solve(seed, target) for seed in seeds), key=badness))

    def roomiest(self, packed: PackedArms) -> Array:
        """Return, of some poses that are bent as the robot's home is, that from which most random moves succeed."""
        from scipy.spatial.transform import Rotation

        robot = self._robot
        table_m = self._robot.profile.table_m
        moves = np.random.default_rng(0).uniform(*_MOVES, (_TRIALS, 1, 6)) * np.linspace(0, 1, _FRAMES)[:, None] ** 0.7
        moves = moves.reshape(-1, 6)
        t = np.tile(_FRAME_S * np.arange(_FRAMES), _TRIALS)
        solver = ArmSolver(replace(robot, notes=()), count=_TRIALS)
        allowed = packed.overlaps(robot.home).keys()

        def successes(home: Array) -> int:
            palm = to_poses(_palm(robot, self._side, home))
            poses = np.full((len(t), INPUTS, 7), np.nan)
            turns = Rotation.from_rotvec(moves[:, 3:]) * Rotation.from_quat(palm[3:])
            poses[:, 0] = np.hstack([palm[:3] + moves[:, :3], turns.as_quat()])
            solver.restart_at(home)
            targets, _ = solver.solve(_FRAMES * np.arange(_TRIALS + 1), poses, t)
            return int((targets[_FRAMES - 1 :: _FRAMES, 0, 7] == OK).sum())

        homes = [robot.home]
        for target in (self._over_table(*choice) for choice in product(_AHEAD, _ABOVE, _TILTS_DEG)):
            if table_m is None or (target @ (0.0, 0.0, _LEVER_M, 1.0))[2] > table_m + _ABOVE_TABLE_M:
                home = self._whole(q := self._solve(robot.home[self._own], target))
                if (
                    np.linalg.norm(self._errors(q, target)[:12]) < _MOST_MISS_M
                    and packed.overlaps(home).keys() <= allowed
                ):
                    homes.append(home)
        return max(homes, key=successes)

    def _over_table(self, ahead: float, above: float, tilt_deg: float) -> Array:
        place = self._shoulder + self._reach_m * np.array([ahead, 0.0, above])
        tilt = math.radians(tilt_deg)
        return frame_along((math.cos(tilt), 0, -math.sin(tilt)), (0, 1, 0), place)

    def _solve(self, seed: Array, target: Array) -> Array:
        from scipy.optimize import least_squares

        def slopes(q: Array, target: Array) -> Array:
            return np.asarray((self._errors(q + 1e-6 * np.eye(len(q)), target) - self._errors(q, target)).T / 1e-6)

        return np.asarray(least_squares(self._errors, seed, slopes, self._limits, max_nfev=40, args=(target,)).x)

    def _errors(self, q: Array, target: Array) -> Array:
        """Return twelve errors of the palm, and then those that keep the joints at rest and the elbow upright."""
        lever_m = _LEVER_M if len(self._own) >= 6 else 0.01
        poses = self._whole(q)
        miss = (_palm(self._robot, self._side, poses) - target)[..., :3, :] * (lever_m, lever_m, lever_m, 1.0)
        aside_m = (self._robot.joint_origins(self._own[3:4], poses) - self._shoulder)[..., 1]
        upright = 0.1 * aside_m * (len(self._own) > 6 and not self._is_humanoid)
        return np.concatenate([miss.reshape(*q.shape[:-1], 12), 0.003 * (q - self._rest), upright], axis=-1)

    def _whole(self, q: Array) -> Array:
        poses = np.tile(self._robot.home, (*q.shape[:-1], 1))
        poses[..., self._own] = q
        return poses


def _palm(robot: ArmRobot, side: Side, driven: Array) -> Array:
    return robot.flange(side, driven) @ robot.hands[side].flange_from_palm
