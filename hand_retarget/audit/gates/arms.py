"""The gates of arms. Each one's name begins with `arm.`.

`collision` alone measures the solver's own capsules, and so misses whatever they miss.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from hand_retarget.audit.gates.arm_following import following_gate
from hand_retarget.audit.gates.hardware import arm_hardware_gate
from hand_retarget.audit.gates.joints import joint_gates
from hand_retarget.audit.gates.result import Demand, GateResult, judge, mm, not_applicable, not_computed, worst
from hand_retarget.audit.gates.scopes import TOO_LITTLE, is_enough
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.audit.measures.flanges import errors_behind, pose_errors, takes_any_orientation
from hand_retarget.audit.measures.stretches import Clock, blocks
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.sides import Side
from hand_retarget.core.transforms import Array, from_poses, invert
from hand_retarget.episode.phases import Mask
from hand_retarget.episode.posed import PosedArms, PosedEpisode
from hand_retarget.retargeting.arm.clearance import PackedArms, outermost
from hand_retarget.retargeting.arm.setup import elbow_range
from hand_retarget.robot.arm.loading import ArmRobot
from hand_retarget.robot.model import RobotModel

_ROUNDING = 1.02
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
        _speed(clock, arms, limits),
        following_gate(episode, arms, clock, limits),
        _tracking(clock, arms, tracked, limits),
        _wrists(clock, episode, arms, limits),
        _flips(clock, arms),
        _collision(clock, arms, limits),
        _table(clock, episode, arms, limits),
        arm_hardware_gate(arms, episode.t, limits),
    ]
    return [gate.named(arms.part.name) for gate in results]


def target_errors(arms: PosedArms, side: Side) -> tuple[Array, Array]:
    """Return the flange's distance from its target in metres, and its angle in degrees."""
    return pose_errors(_flanges(arms, side), from_poses(arms.targets[side].values))


def _flanges(arms: PosedArms, side: Side) -> Array:
    """An arm's root is the world's origin, so a root that is stated to be elsewhere puts the flange off too."""
    return np.asarray(arms.world_from_root @ arms.part.arms.flange(side, arms.driven))


def _speed(clock: Clock, arms: PosedArms, limits: Thresholds) -> GateResult:
    """Between any two frames, a joint may move as far as its limit allows in that time.

    A live arm is solved by one clock and stamped by another, so the time gets as much slack as the stamps are uneven.
    That slack is given once, and not for each frame, so a joint that stays too fast soon uses it up.
    """
    t = clock.edges_s[:-1]
    steps_s = np.diff(clock.edges_s)
    slack_s = min(float(np.ptp(steps_s)), limits.stamp_jitter_s)
    needed_s = np.abs(np.diff(arms.driven, axis=0, prepend=arms.driven[:1])) / arms.part.arms.speeds
    ahead_s = np.cumsum(needed_s, axis=0) - _ROUNDING * t[:, None]
    gained_s = ahead_s - np.minimum.accumulate(ahead_s)
    shares = needed_s / np.maximum(np.diff(t, prepend=0.0), clock.period_s)[:, None]
    is_fast = (gained_s > slack_s + 1e-9) & (shares > 1.0)
    most, place = worst(np.where(is_fast, shares, 0.0), arms.model.driven_names)
    figures = {"share_of_limit": shares.max(), "gained_s": gained_s.max(), "slack_s": slack_s}
    reason = f"{place} moves at {most:.0%} of its limit."
    return judge("speed", figures, (not is_fast.any(), reason, clock.spans_of_rows(np.nonzero(is_fast)[0])))


def _tracking(clock: Clock, arms: PosedArms, by_side: Mapping[str, Mask], limits: Thresholds) -> GateResult:
    """A real arm keeps to a share of its speed, so it may be where its target was."""
    behind_s = limits.arm_behind_s if arms.hardware else 0.0
    lasting_s = limits.hardware_stall_s if arms.hardware else limits.fault_s
    figures: dict[str, Any] = {}
    demands: list[Demand] = []
    for side in arms.targets:
        tracked = by_side[side]
        if not is_enough(tracked, clock, limits):
            return not_computed("tracking", TOO_LITTLE)
        targets = from_poses(arms.targets[side].values)
        distances_m, angles_deg = errors_behind(_flanges(arms, side), targets, clock, behind_s)
        away = clock.sustained(distances_m, tracked, lasting_s)
        turned = clock.sustained(angles_deg, tracked, lasting_s)
        figures[side] = {
            "median_m": np.median(distances_m[tracked]),
            "median_deg": np.median(angles_deg[tracked]),
            "worst_m": away.value,
            "worst_deg": turned.value,
        }
        is_turned = turned.value > limits.arm_error_deg and takes_any_orientation(arms.part.arms, side)
        demands += [
            (
                away.value <= limits.arm_error_m,
                f"The {side} arm is {mm(away.value)} from its target in {away.place}.",
                clock.lasting(distances_m > limits.arm_error_m, tracked, lasting_s),
            ),
            (
                not is_turned,
                f"The {side} arm is {turned.value:.0f} degrees from its target in {turned.place}.",
                clock.lasting(angles_deg > limits.arm_error_deg, tracked, lasting_s),
            ),
        ]
    return judge("tracking", figures, *demands)


def _wrists(clock: Clock, episode: PosedEpisode, arms: PosedArms, limits: Thresholds) -> GateResult:
    """A recording has some poses apart from the joints, and a data set takes those too."""
    figures: dict[str, Any] = {}
    demands: list[Demand] = []
    for name, stated, solutions in _stated_poses(episode, arms):
        is_stated = np.isfinite(stated).all(axis=(1, 2))
        if not is_stated.any():
            continue
        errors = [pose_errors(stated, solved) for solved in solutions]
        distances_m, angles_deg = min(errors, key=lambda pair: float(np.median(pair[0][is_stated])))
        spans = clock.mostly((distances_m > limits.arm_error_m) | (angles_deg > limits.arm_error_deg), limits.fault_s)
        figures[name] = {"worst_m": distances_m[is_stated].max()}
        demands.append((not spans, f"{name} is not where the arm's joints put it.", spans))
    if not demands:
        return not_applicable("wrists", "No pose is stored apart from the joints.")
    return judge("wrists", figures, *demands)


def _stated_poses(episode: PosedEpisode, arms: PosedArms) -> Iterator[tuple[str, Array, list[Array]]]:
    """Yield the name and the (frames, 4, 4) poses of each such track, and what the joints say that it may be.

    A Cartesian controller is sent poses in the frame of some link that is fixed to the root.
    """
    model = arms.model
    tracks = episode.stored.tracks
    at_home = model.link_transforms(model.expand(arms.part.home))
    fixed = [link for link in range(len(model.link_names)) if not model.chain(link)]
    for side in arms.targets:
        name = f"{side}/base"
        if name in tracks:
            yield name, from_poses(tracks[name].at(episode.t)), [episode.hands[side].world_from_root]
        name = f"{side}/flange_command"
        if name in tracks:
            flanges = _flanges(arms, side)
            yield name, from_poses(tracks[name].at(episode.t)), [invert(at_home[link]) @ flanges for link in fixed]


def _flips(clock: Clock, arms: PosedArms) -> GateResult:
    """An elbow has flipped if it has been bent both ways."""
    demands = []
    for side in arms.targets:
        elbow, low, high = elbow_range(arms.part.arms, side, least_bend_rad=0.0)
        is_flipped = (arms.driven[:, elbow] < low - 1e-3) | (arms.driven[:, elbow] > high + 1e-3)
        reason = f"The {side} elbow bends the other way in frame {is_flipped.argmax()}."
        demands.append((not is_flipped.any(), reason, clock.spans(is_flipped)))
    return judge("flips", {}, *demands)


def _collision(clock: Clock, arms: PosedArms, limits: Thresholds) -> GateResult:
    packed = _packed(arms.part.arms)
    driven = arms.driven
    overlaps = packed.overlaps(driven)
    if not overlaps:
        return judge("collision", {"deepest_m": 0.0})
    pair = max(overlaps, key=overlaps.__getitem__)
    depth_m = overlaps[pair]
    if depth_m <= limits.arm_overlap_m:
        return judge("collision", {"deepest_m": depth_m})
    depths_m = np.array([max(packed.overlaps(pose).values(), default=0.0) for pose in driven])
    reason = f"{' and '.join(pair)} overlap by {mm(depth_m)} in frame {depths_m.argmax()}."
    return judge("collision", {"deepest_m": depth_m}, (False, reason, clock.spans(depths_m > limits.arm_overlap_m)))


def _table(clock: Clock, episode: PosedEpisode, arms: PosedArms, limits: Thresholds) -> GateResult:
    """Judge the true shapes of every link that is clear of the table at home, the fingers included."""
    robot = episode.robot_of(arms)
    model = robot.model
    if robot.table_m is None:
        return not_applicable("table", "The profile has no table.")
    points = _outermost_points(model)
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
    spans = clock.spans(below_m.max(axis=1) > limits.arm_overlap_m)
    reason = f"{where} is {mm(most)} under it."
    return judge("table", {"clearance_m": -most}, (most <= limits.arm_overlap_m, reason, spans))


@lru_cache(maxsize=8)
def _packed(robot: ArmRobot) -> PackedArms:
    """A folder's episodes share one robot, so this and its links' points are kept."""
    return PackedArms(robot, margin_m=0.0)


@lru_cache(maxsize=8)
def _outermost_points(model: RobotModel) -> list[Array]:
    return [outermost(model.robot.shapes(name, "collision")) for name in model.link_names]


def _lowest_m(world_from_link: Array, points: Array) -> Array:
    """Return the height of a link's lowest point in each of (frames, 4, 4) poses."""
    heights_m = world_from_link[:, 2, :3] @ points.T + world_from_link[:, 2, 3:]
    return np.asarray(heights_m.min(axis=1, initial=np.inf))
