"""The gates of arms. Each one's name begins with `arm.`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from hand_retarget.audit.gates.joints import joint_gates
from hand_retarget.audit.gates.result import Demand, GateResult, judge, mm, not_applicable, not_computed, worst
from hand_retarget.audit.gates.scopes import TOO_LITTLE, is_enough
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.audit.measures.stretches import Clock, blocks
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.sides import Side
from hand_retarget.core.transforms import Array, from_poses
from hand_retarget.episode.phases import Mask
from hand_retarget.episode.posed import PosedArms, PosedEpisode
from hand_retarget.retargeting.arm.clearance import PackedArms, outermost
from hand_retarget.retargeting.arm.setup import elbow_range

_ROUNDING = 1.02
"""A live arm is solved by one clock and stamped by another, a moment later."""


def gates(measured: MeasuredEpisode) -> list[GateResult]:
    """Return the arms' gates, or none if the episode has no arm."""
    episode = measured.episode
    return [gate for arms in episode.parts_of(PosedArms) for gate in arm_gates(episode, arms, measured.limits)]


def arm_gates(episode: PosedEpisode, arms: PosedArms, limits: Thresholds) -> list[GateResult]:
    """Return the gates of one arm or two."""
    clock = Clock(episode.t)
    tracked = {side: hand.tracked for side, hand in episode.hands.items()}
    of_joints = joint_gates(clock, arms.model, arms.joint_positions, arms.tracked, limits)
    results = [gate for gate in of_joints if gate.name != "speed"]
    results += [_speed(episode.t, arms), _tracking(clock, arms, tracked, limits), _flips(arms)]
    results += [_collision(arms, limits), _table(episode, arms, limits)]
    return [gate._replace(name=f"arm.{gate.name}") for gate in results]


def target_errors(arms: PosedArms, side: Side) -> tuple[Array, Array]:
    """Return the flange's distance from its target in metres, and its angle in degrees."""
    flange = arms.part.arms.flange(side, arms.driven)
    target = from_poses(arms.targets[side].values)
    chord = np.linalg.norm((flange - target)[:, :3, :3], axis=(1, 2)) / np.sqrt(8.0)
    return np.linalg.norm((flange - target)[:, :3, 3], axis=1), np.degrees(2.0 * np.arcsin(np.minimum(chord, 1.0)))


def _speed(t: Array, arms: PosedArms) -> GateResult:
    steps_s = np.nan_to_num(np.diff(t, prepend=t[0]))
    allowed = np.outer(np.maximum(steps_s, 0.0), arms.part.arms.speeds) + 1e-9
    most, place = worst(
        np.abs(np.diff(arms.driven, axis=0, prepend=arms.driven[:1])) / allowed, arms.model.driven_names
    )
    return judge("speed", {"share_of_limit": most}, (most <= _ROUNDING, f"{place} moves at {most:.0%} of its limit."))


def _tracking(clock: Clock, arms: PosedArms, by_side: Mapping[str, Mask], limits: Thresholds) -> GateResult:
    figures: dict[str, Any] = {}
    demands: list[Demand] = []
    for side in arms.targets:
        if not is_enough(tracked := by_side[side], clock, limits):
            return not_computed("tracking", TOO_LITTLE)
        errors = [np.nan_to_num(error, nan=np.inf) for error in target_errors(arms, side)]
        away, turned = (clock.sustained(error, tracked, limits.fault_s) for error in errors)
        figures[side] = {"median_m": np.median(errors[0][tracked]), "median_deg": np.median(errors[1][tracked])}
        figures[side] |= {"worst_m": away.value, "worst_deg": turned.value}
        is_turned = turned.value > limits.arm_error_deg and len(arms.part.arms.own_motors(side)) >= 6
        demands += [
            (away.value <= limits.arm_error_m, f"The {side} arm is {mm(away.value)} from its target in {away.place}."),
            (not is_turned, f"The {side} arm is {turned.value:.0f} degrees from its target in {turned.place}."),
        ]
    return judge("tracking", figures, *demands)


def _flips(arms: PosedArms) -> GateResult:
    """An elbow has flipped if it has been bent both ways."""
    demands = []
    for side in arms.targets:
        elbow, low, high = elbow_range(arms.part.arms, side, least_bend_rad=0.0)
        is_flipped = (arms.driven[:, elbow] < low - 1e-3) | (arms.driven[:, elbow] > high + 1e-3)
        demands.append((not is_flipped.any(), f"The {side} elbow bends the other way in frame {is_flipped.argmax()}."))
    return judge("flips", {}, *demands)


def _collision(arms: PosedArms, limits: Thresholds) -> GateResult:
    packed = PackedArms(arms.part.arms, margin_m=0.0)
    driven = arms.driven
    depth_m, pair = max(((depth_m, pair) for pair, depth_m in packed.overlaps(driven).items()), default=(0.0, ()))
    frame = next((row for row, q in enumerate(driven) if packed.overlaps(q).get(pair) == depth_m), 0) if pair else 0
    reason = f"{' and '.join(pair)} overlap by {mm(depth_m)} in frame {frame}."
    return judge("collision", {"deepest_m": depth_m}, (depth_m <= limits.arm_overlap_m, reason))


def _table(episode: PosedEpisode, arms: PosedArms, limits: Thresholds) -> GateResult:
    """Judge the true shapes of every link that is clear of the table at home, the fingers included."""
    robot = arms.part.arms
    model = arms.part.arms.model
    table_m = arms.part.arms.profile.table_m
    if table_m is None:
        return not_applicable("table", "The profile has no table.")
    standing = PackedArms(robot).add_table(table_m)
    links = [link for link, name in enumerate(model.link_names) if model.chain(link) and name not in standing]
    points = [outermost(model.robot.shapes(model.link_names[link], "collision")) for link in links]
    below_m = np.empty((len(arms.joint_positions), len(links)))
    for rows in blocks(len(below_m), "Checking the table"):
        heights = episode.world_from_links(episode.robot_of(arms), rows)[:, :, 2]
        for place, (link, own) in enumerate(zip(links, points, strict=True)):
            below_m[rows, place] = table_m - heights[:, link, 3] - (heights[:, link, :3] @ own.T).min(1, initial=np.inf)
    most, where = worst(below_m, [model.link_names[link] for link in links])
    return judge("table", {"clearance_m": -most}, (most <= limits.arm_overlap_m, f"{where} is {mm(most)} under it."))
