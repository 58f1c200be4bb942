"""What a simulation must do to match a recording, and the verdict on what it did."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hand_retarget.audit.measures.stretches import Clock
from hand_retarget.audit.measures.windows import expect, fill_gaps, human_touch
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.errors import NoGraspError
from hand_retarget.core.transforms import Array, apply, frame_along, from_poses, invert, to_poses
from hand_retarget.episode.posed import PosedEpisode
from hand_retarget.sim.motions import Commands, Played, turn_between

LONGEST_S = 600.0
SETTLE_S = 0.2
"""The object is given this long to come to rest before the first frame."""
_DEEPEST_IN_TABLE_M = 0.015
"""A tracked object may seem this far inside its table. The simulated table is lowered to meet it."""


class PickUp(NamedTuple):
    """The object is carried from frame `lift` to `landing`. `start` to `stop` is its share of the recording."""

    start: int
    lift: int
    landing: int
    stop: int
    let_go: int | None
    """The frame in which the human's grip ends, if it does."""


class Outcome(NamedTuple):
    """`reason` says why the object was not held or did not follow. The errors are means over the carried frames."""

    held: bool
    followed: bool
    reason: str
    error_m: float
    error_deg: float
    deepest_m: float


class Lifts:
    """An episode of one hand and an object, in the *level* frame, where the object starts on the plane z = 0.

    Rows count from `first`, the first tracked frame. A last row is added, in which everything has stood still for
    `hold_s`. `wanted` has the recorded object's poses. An episode that cannot be simulated raises `NoGraspError`.
    """

    def __init__(self, episode: PosedEpisode, limits: Thresholds) -> None:
        (self.track,) = episode.hands.values()
        mesh = episode.object
        poses = episode.recorded_poses
        assert mesh is not None and poses is not None
        self.limits = limits
        self.first = int(self.track.tracked.argmax())
        filled = fill_gaps(poses)
        t = Clock(episode.t).edges_s[self.first : -1]
        if t[-1] - t[0] > LONGEST_S:
            raise NoGraspError(f"It lasts {t[-1] - t[0]:.0f} s, and physics takes up to {LONGEST_S:.0f}. Cut it up.")
        self.t: Array = np.r_[t, t[-1] + limits.hold_s]

        lowest = (apply(from_poses(filled[self.first]), mesh.vertices) @ episode.up).min()
        depth_m = episode.table[3] / np.linalg.norm(episode.table[:3]) - lowest if episode.table else 0.0
        if depth_m > _DEEPEST_IN_TABLE_M:
            raise NoGraspError(
                f"The object starts {1e3 * depth_m:.0f} mm inside the table. Correct its pose or the table."
            )
        below = filled[self.first, :3] + episode.up * (lowest - filled[self.first, :3] @ episode.up)
        self.world_from_level = frame_along(episode.up, origin=below)
        self.wanted = self.levelled(from_poses(filled))

        touch = human_touch(self.track, mesh, filled, limits)
        windows = expect(episode, mesh, filled, {self.track.hand.side: touch.anywhere}, limits).windows
        carries = [(one.start - self.first, one.stop - self.first) for one in windows if one.phase == "carry"]
        self.pick_ups = _pick_ups(
            [(max(lift, 1), landing) for lift, landing in carries if landing > 1],
            self.rows(touch.gripping),
            self.rows(self.track.tracked & ~touch.anywhere),
        )
        if not self.pick_ups:
            raise NoGraspError(
                f"The object is never carried {1e3 * limits.lifted_m:.0f} mm, so there is no grasp to simulate."
            )

    def rows(self, values: Any) -> Any:
        """Return values that are given for each of the episode's frames, for each row."""
        return np.concatenate([values[self.first :], values[-1:]])

    def levelled(self, world_from_things: Array) -> Array:
        """Return transforms that are given for each of the episode's frames, as poses for each row."""
        return to_poses(invert(self.world_from_level) @ self.rows(world_from_things))

    def frames(self, values: Array) -> Array:
        """Return the reverse of `rows`. The frames before the first row repeat it."""
        return np.concatenate([values[:1].repeat(self.first, axis=0), values[:-1]])

    def unlevelled(self, poses: Array) -> Array:
        """Return poses that are given for each row, in the episode's frames and coordinates."""
        return to_poses(self.world_from_level @ from_poses(self.frames(poses)))

    def commands(self, bases: Array, joints: Array) -> Commands:
        """Return rows as commands. The last is to stand still, and one more at the start lets the object settle."""
        last_frame = len(self.t) - 2
        rows = [0, *range(last_frame + 1), last_frame]
        return Commands(np.r_[self.t[0] - SETTLE_S, self.t], bases[rows], joints[rows])

    def judge(self, played: Played) -> Outcome:
        """Return the verdict on a run of `commands`, with the first pick-up's reason that fails."""
        outcomes = [self.judge_one(pick_up, played.objects[1:], played.depths_m[1:]) for pick_up in self.pick_ups]
        worst = min(outcomes, key=lambda outcome: (outcome.held, outcome.followed, -outcome.error_m))
        if played.blew_up:
            frame = self.first + int(np.isfinite(played.objects[1:, 0]).sum())
            reason = f"The simulation blew up near frame {frame}. Check the object's mass and the hand's path there."
            return worst._replace(held=False, followed=False, reason=reason)
        return worst

    def judge_one(self, pick_up: PickUp, got: Array, depths_m: Array) -> Outcome:
        """Judge one pick-up, given the simulated object's pose and its deepest contact in each row."""
        limits = self.limits
        wanted = self.wanted
        carried = slice(pick_up.lift, pick_up.landing)
        off_m = np.nan_to_num(np.linalg.norm(got[:, :3] - wanted[:, :3], axis=1), nan=np.inf)
        error_m = off_m[carried].mean()
        error_deg = np.degrees(turn_between(got[carried], wanted[carried]).mean())
        is_aloft = got[carried, 2] > wanted[pick_up.start, 2] + limits.lifted_m
        deepest_m = depths_m[carried][is_aloft].max(initial=0.0)
        reason = self._loss(pick_up, got, off_m)
        if not reason and deepest_m > limits.penetration_m:
            reason = f"The hand presses {1e3 * deepest_m:.0f} mm into the object, which no real one could."
        is_held = not reason
        if is_held and (error_m > limits.followed_m or error_deg > limits.followed_deg):
            reason = f"The object shifts in the hand, by {1e3 * error_m:.0f} mm and {error_deg:.0f} degrees on average."
        return Outcome(is_held, not reason, reason, float(error_m), float(error_deg), float(deepest_m))

    def _loss(self, pick_up: PickUp, got: Array, off_m: Array) -> str:
        """Say how the object was lost, if it is astray where it should be farthest from its rest, or at the end."""
        limits = self.limits
        start, lift, landing, stop, _ = pick_up
        moves = self.wanted[:, :3] - self.wanted[start, :3]
        made = got[:, :3] - self.wanted[start, :3]
        far = lift + int(np.linalg.norm(moves[lift:landing], axis=1).argmax())
        has_risen = moves[far, 2] < limits.lifted_m or made[far, 2] > moves[far, 2] / 2
        is_past_halfway = made[far] @ moves[far] > moves[far] @ moves[far] / 2
        is_there = has_risen and is_past_halfway and off_m[far] < limits.astray_m
        if is_there and off_m[stop - 1] < limits.astray_m:
            return ""
        lost = start + int((off_m[start:stop] >= min(limits.astray_m, off_m[start:stop].max())).argmax())
        if lost < lift:
            return f"The object is knocked away or falls over before the lift, by frame {self.first + lost}."
        if not is_there and not (made[lift : lost + 1, 2] > limits.lifted_m).any():
            return f"The hand does not get the object off the table, from frame {self.first + lift}."
        if lost == len(self.t) - 1:
            return f"The object slips out of the hand in the {limits.hold_s:g} s after the last frame."
        if lost >= landing:
            return f"The object does not stay where it is put down, from frame {self.first + lost}."
        return f"The object slips out of the hand by frame {self.first + lost}."


def _pick_ups(carries: list[tuple[int, int]], is_gripped: Any, is_free: Any) -> list[PickUp]:
    """Share the rows among the carries. A grip ends only if the human's hand is then seen to be off the object."""
    found: list[PickUp] = []
    rows = len(is_gripped)
    for place, (lift, landing) in enumerate(carries):
        next_lift = carries[place + 1][0] if place + 1 < len(carries) else rows
        free = lift + np.flatnonzero(is_free[lift:next_lift])
        free = free[free > lift + np.flatnonzero(is_gripped[lift:landing]).max(initial=0)]
        let_go = None
        if len(free):
            gripped = lift + np.flatnonzero(is_gripped[lift : free[0]])
            let_go = int(gripped[-1] + 1 if len(gripped) else free[0])
        stop = rows if next_lift == rows else (max(let_go or 0, landing) + next_lift) // 2
        found.append(PickUp(found[-1].stop if found else 0, lift, landing, stop, let_go))
    return found
