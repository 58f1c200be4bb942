"""The gates of arms. Each one's name begins with `arm.`.

`collision` alone measures the solver's own capsules, and so misses whatever they miss.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from hand_retarget.audit.gates.hardware import arm_hardware_gate
from hand_retarget.audit.gates.joints import joint_gates
from hand_retarget.audit.gates.result import Demand, GateResult, judge, mm, not_applicable, not_computed, worst
from hand_retarget.audit.gates.scopes import TOO_LITTLE, is_enough
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.audit.measures.flanges import pose_errors, takes_any_orientation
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
_STANDING_M = 0.008
"""A link that is this near the table at home stands on it."""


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
    results += [
        _speed(episode.t, arms),
        _tracking(clock, arms, tracked, limits),
        _flips(arms),
        _collision(arms, limits),
        _table(episode, arms, limits),
        arm_hardware_gate(arms, episode.t, limits),
    ]
    return [gate._replace(name=f"arm.{gate.name}") for gate in results]


def target_errors(arms: PosedArms, side: Side) -> tuple[Array, Array]:
    """Return the flange's distance from its target in metres, and its angle in degrees."""
    return pose_errors(arms.part.arms.flange(side, arms.driven), from_poses(arms.targets[side].values))


def _speed(t: Array, arms: PosedArms) -> GateResult:
    steps_s = np.nan_to_num(np.diff(t, prepend=t[0]))
    allowed = np.outer(np.maximum(steps_s, 0.0), arms.part.arms.speeds) + 1e-9
    moves = np.abs(np.diff(arms.driven, axis=0, prepend=arms.driven[:1]))
    most, place = worst(moves / allowed, arms.model.driven_names)
    return judge("speed", {"share_of_limit": most}, (most <= _ROUNDING, f"{place} moves at {most:.0%} of its limit."))


def _tracking(clock: Clock, arms: PosedArms, by_side: Mapping[str, Mask], limits: Thresholds) -> GateResult:
    figures: dict[str, Any] = {}
    demands: list[Demand] = []
    for side in arms.targets:
        tracked = by_side[side]
        if not is_enough(tracked, clock, limits):
            return not_computed("tracking", TOO_LITTLE)
        distances_m, angles_deg = np.nan_to_num(target_errors(arms, side), nan=np.inf)
        away = clock.sustained(distances_m, tracked, limits.fault_s)
        turned = clock.sustained(angles_deg, tracked, limits.fault_s)
        figures[side] = {
            "median_m": np.median(distances_m[tracked]),
            "median_deg": np.median(angles_deg[tracked]),
            "worst_m": away.value,
            "worst_deg": turned.value,
        }
        is_turned = turned.value > limits.arm_error_deg and takes_any_orientation(arms.part.arms, side)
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
    overlaps = packed.overlaps(driven)
    if not overlaps:
        return judge("collision", {"deepest_m": 0.0})
    pair = max(overlaps, key=overlaps.__getitem__)
    depth_m = overlaps[pair]
    frame = next((row for row, pose in enumerate(driven) if packed.overlaps(pose).get(pair) == depth_m), 0)
    reason = f"{' and '.join(pair)} overlap by {mm(depth_m)} in frame {frame}."
    return judge("collision", {"deepest_m": depth_m}, (depth_m <= limits.arm_overlap_m, reason))


def _table(episode: PosedEpisode, arms: PosedArms, limits: Thresholds) -> GateResult:
    """Judge the true shapes of every link that is clear of the table at home, the fingers included."""
    robot = episode.robot_of(arms)
    model = robot.model
    if robot.table_m is None:
        return not_applicable("table", "The profile has no table.")
    points = [outermost(model.robot.shapes(name, "collision")) for name in model.link_names]
    at_home = model.link_transforms(robot.home[None])
    of_arms = arms.model.link_names
    links = []
    for link, name in enumerate(model.link_names):
        is_standing = name in of_arms and _lowest_m(at_home[:, link], points[link])[0] < robot.table_m + _STANDING_M
        if model.chain(link) and not is_standing:
            links.append(link)

    below_m = np.empty((len(episode.t), len(links)))
    for rows in blocks(len(below_m), "Checking the table"):
        world_from_links = episode.world_from_links(robot, rows)
        for place, link in enumerate(links):
            below_m[rows, place] = robot.table_m - _lowest_m(world_from_links[:, link], points[link])
    most, where = worst(below_m, [model.link_names[link] for link in links])
    return judge("table", {"clearance_m": -most}, (most <= limits.arm_overlap_m, f"{where} is {mm(most)} under it."))


def _lowest_m(world_from_link: Array, points: Array) -> Array:
    """Return the height of a link's lowest point in each of (frames, 4, 4) poses."""
    heights_m = world_from_link[:, 2, :3] @ points.T + world_from_link[:, 2, 3:]
    return np.asarray(heights_m.min(axis=1, initial=np.inf))
