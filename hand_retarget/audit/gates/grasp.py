"""The gates of how a hand holds an object.

Each kind of window (attach, carry, place and release) has gates of its own, so that a good carry cannot hide a bad
start. `measures/windows.py` finds the windows, and `measures/grasp.py` says when the object counts as held.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from hand_retarget.audit.gates.result import Demand, GateResult, judge, mm, not_applicable, not_computed, worst
from hand_retarget.audit.gates.scopes import is_enough, with_object
from hand_retarget.audit.measures.contact import surfaces_of
from hand_retarget.audit.measures.distances import Surfaces
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.audit.measures.grasp import Grasp
from hand_retarget.audit.measures.stretches import blocks, runs, spread
from hand_retarget.audit.measures.windows import PHASES, has_pose
from hand_retarget.core.transforms import Array, from_poses, invert
from hand_retarget.episode.phases import Mask, Window
from hand_retarget.episode.posed import PosedHand
from hand_retarget.robot.geometry.surface_points import skin_of, surface_points

_WINDOW_NAMES = [f"{phase}.{kind}" for phase in PHASES for kind in ("distance", "grasp")]
NAMES = (*_WINDOW_NAMES, "penetration_elsewhere", "no_contact_after_release", "slip", "teleport", "flicker", "clutter")
_LAST_MOMENT_S = 0.1
_FEWEST_KNOWN = 0.5
_MOST_POOLED_FRAMES = 2000
_UNKNOWN = "Most of its frames lack the hand's tracking, its base's pose or the object's pose."
_FAULTS = {
    "touching": "the hand does not touch it",
    "opposed": "the thumb is not opposed by a finger",
    "on_pads": "the contact is on the back of the hand, not on the pads",
    "shallow": "the hand is too deep in it",
    "possible_pose": "the hand is beyond its limits or collides with itself",
}


@with_object(NAMES)
def gates(_: MeasuredEpisode, grasp: Grasp) -> list[GateResult]:
    """Return the gates of `NAMES`."""
    windows = [gate for phase in PHASES for gate in (_distance(grasp, phase), strict_gate(grasp, phase))]
    return [
        *windows,
        _elsewhere(grasp),
        _after_release(grasp),
        _slip(grasp),
        _teleport(grasp),
        _flicker(grasp),
        _clutter(grasp),
    ]


def strict_gate(grasp: Grasp, phase: str) -> GateResult:
    """Check that the hand is never too deep, that a carried object is held, and that each window ends as it should."""
    name = f"{phase}.grasp"
    window = grasp.expected.mask(phase)
    stand_in = _unmeasurable(grasp, name, window, f"The episode has no {phase} window.")
    if stand_in:
        return stand_in
    window = window & grasp.known
    figures = {"frames": window.sum(), "deepest_m": grasp.depth_m[window].max()}
    demands = [_depth(grasp, window)]
    carried = window & grasp.expected.carried
    if carried.any():
        share = grasp.held[carried].mean()
        loose = grasp.clock.longest(carried & ~grasp.held)
        figures["held_share"] = share
        figures |= {key: mask[carried].mean() for key, mask in grasp.criteria.items()}
        figures["longest_unheld_s"] = loose.value
        is_mostly_held = share >= grasp.limits.held_share
        reason = f"The object is held in {share:.0%} of the frames that carry it: {_why_not_held(grasp, carried)}."
        demands.append((is_mostly_held, reason, grasp.clock.spans(carried & ~grasp.held)))
        if is_mostly_held:
            reason = f"The object is carried but not held in {loose.place}."
            spans = grasp.clock.longer(carried & ~grasp.held, grasp.limits.fault_s)
            demands.append((loose.value <= grasp.limits.fault_s, reason, spans))
    demands += [_ending(grasp, found) for found in grasp.expected.windows if found.phase == phase]
    return judge(name, figures, *demands)


def _ending(grasp: Grasp, window: Window) -> Demand:
    """Return what must be true in a window's last moment."""
    last = window.stop - 1
    rows = window.start + np.flatnonzero(grasp.known[window.start : window.stop])
    if len(rows) == 0:
        return (
            False,
            f"Frames {window.start} to {last} lack the hand's pose or the object's.",
            grasp.clock.span(window.start, window.stop),
        )
    end = np.zeros_like(grasp.known)
    end[rows[-grasp.clock.frames(_LAST_MOMENT_S) :]] = True
    spans = grasp.clock.spans(end)
    if window.phase == "attach":
        return grasp.held[end].any(), f"No grasp has formed by frame {last}: {_why_not_held(grasp, end)}.", spans
    if window.phase == "place":
        return grasp.supported[end].any(), f"The object is not on its support in frame {last}.", spans
    if window.phase == "release" and window.stop < len(end):  # Or the recording may have cut it short.
        return not _any_touch(grasp)[end].all(), f"The hand still touches the object in frame {last}.", spans
    return True, ""


def _unmeasurable(grasp: Grasp, name: str, frames: Mask, if_none: str) -> GateResult | None:
    """Return what a gate answers if it has no frames to judge or too few of them are known, and otherwise None."""
    if frames.any():
        return not_computed(name, _UNKNOWN) if grasp.known[frames].mean() < _FEWEST_KNOWN else None
    if is_enough(grasp.known, grasp.clock, grasp.limits):
        return not_applicable(name, if_none)
    return not_computed(name, _UNKNOWN)


def _any_touch(grasp: Grasp) -> Mask:
    return np.any([contact.touching for contact in grasp.contacts.values()], axis=0)


def _depth(grasp: Grasp, frames: Mask) -> Demand:
    depths_m = np.where(frames, grasp.depth_m, 0.0)
    frame = int(depths_m.argmax())
    deepest_m = depths_m[frame]
    spans = grasp.clock.spans(depths_m >= grasp.limits.deepest_m)
    return not spans, f"The hand is {mm(deepest_m)} inside the object in frame {frame}.", spans


def _why_not_held(grasp: Grasp, frames: Mask) -> str:
    """Return the commonest reason why the object is not held. A frame counts for the first criterion it fails."""
    shares = {}
    explained = np.zeros_like(frames)
    for key in ("shallow", "touching", "opposed", "on_pads", "possible_pose"):
        shares[key] = (frames & ~grasp.criteria[key] & ~explained).sum()
        explained |= ~grasp.criteria[key]
    return _FAULTS[max(shares, key=shares.__getitem__)]


def _distance(grasp: Grasp, phase: str) -> GateResult:
    """Judge the distances of points all over the hand. Those of each frame's nearest point are only reported."""
    name = f"{phase}.distance"
    limits = grasp.limits
    window = grasp.expected.mask(phase)
    expected = window & np.any(list(grasp.expected.contact.values()), axis=0)
    absent = "No contact is expected in this window." if window.any() else f"The episode has no {phase} window."
    stand_in = _unmeasurable(grasp, name, expected, absent)
    if stand_in:
        return stand_in

    def statistics(distances: Array) -> dict[str, float]:
        p05, median = np.percentile(distances, (5, 50))
        return {"p05_m": p05, "median_m": median, "near_share": float((distances < limits.near_m).mean())}

    figures = {}
    demands: list[Demand] = []
    spans = grasp.clock.spans(expected)
    for side in grasp.expected.contact:
        contact = grasp.contacts[side]
        rows = spread(expected & grasp.known, _MOST_POOLED_FRAMES)
        pooled_m = contact.pooled_m(rows)
        pooled = statistics(pooled_m)
        figures[side] = {"pooled": pooled, "per_frame": statistics(np.maximum(contact.least_m(rows, pooled_m), 0.0))}
        p05, median, share = pooled.values()
        demands += [
            (p05 <= limits.distance_p05_m, f"The {side} hand's nearest twentieth is {mm(p05)} from the object.", spans),
            (median <= limits.distance_median_m, f"The {side} hand's median distance is {mm(median)}.", spans),
            (share >= limits.near_share, f"Only {share:.0%} of the {side} hand is within {mm(limits.near_m)}.", spans),
        ]
    return judge(name, figures, *demands)


def _elsewhere(grasp: Grasp) -> GateResult:
    name = "penetration_elsewhere"
    outside = ~grasp.expected.mask(*PHASES)
    if not grasp.known.any():
        return not_computed(name, _UNKNOWN)
    frames = outside & grasp.known
    if not frames.any():
        return not_applicable(name, "Every tracked frame is in a window.")
    return judge(name, {"deepest_m": grasp.depth_m[frames].max()}, _depth(grasp, frames))


def _after_release(grasp: Grasp) -> GateResult:
    name = "no_contact_after_release"
    after = np.zeros_like(grasp.known)
    for window in sorted(grasp.expected.windows, key=lambda window: window.start):
        if window.phase == "attach":
            after[window.start :] = False
        elif window.phase == "release":
            after[window.stop :] = True
    after &= ~np.any(list(grasp.expected.contact.values()), axis=0)
    stand_in = _unmeasurable(grasp, name, after, "The episode has no frame after a release.")
    if stand_in and not after.any():
        return stand_in
    touches = np.flatnonzero(after & _any_touch(grasp))
    reason = f"The hand touches the object in {len(touches)} frames after its release, from {touches[:1].tolist()}."
    figures = {"frames": after.sum(), "touching": len(touches)}
    return judge(name, figures, (len(touches) == 0, reason, grasp.clock.spans_of_rows(touches)))


def _slip(grasp: Grasp) -> GateResult:
    stand_in = _unmeasurable(grasp, "slip", grasp.expected.carried, "The object is never carried.")
    if stand_in:
        return stand_in
    slips_m = np.zeros(len(grasp.known))
    for start, stop in runs(grasp.expected.carried):
        rows = start + np.flatnonzero(grasp.known[start:stop])
        if len(rows) == 0:
            continue
        for contact in grasp.active:
            place = contact.grasped_place(rows)
            if place is None:
                place = grasp.mesh.vertices.mean(axis=0)
            moves = (contact.object_from_root(rows[block]) for block in blocks(len(rows), "Measuring slip"))
            in_hand = np.vstack([np.linalg.inv(move)[:, :3] @ np.append(place, 1.0) for move in moves])
            slips_m[rows] = np.maximum(slips_m[rows], np.linalg.norm(in_hand - np.median(in_hand, axis=0), axis=1))
    slip_m = slips_m.max()
    spans = grasp.clock.spans(slips_m > grasp.limits.slip_m)
    return judge("slip", {"slip_m": slip_m}, (slip_m <= grasp.limits.slip_m, f"The object slips {mm(slip_m)}.", spans))


def _steps(poses_at: Callable[[Any], Array], rows: Any) -> tuple[Array, Array]:
    """Return the distance and the angle, in degrees, from each of some frames to the next."""
    shifts_m = np.empty(len(rows) - 1)
    cosines = np.empty(len(rows) - 1)
    for block in blocks(len(rows) - 1, "Measuring speeds"):
        old = poses_at(rows[block])
        new = poses_at(rows[1:][block])
        shifts_m[block] = np.linalg.norm(new[:, :3, 3] - old[:, :3, 3], axis=1)
        cosines[block] = ((new[:, :3, :3] * old[:, :3, :3]).sum(axis=(1, 2)) - 1.0) / 2.0
    return shifts_m, np.degrees(np.arccos(np.clip(cosines, -1.0, 1.0)))


def _world_from_palm(track: PosedHand, rows: Any) -> Array:
    return np.asarray(track.world_from_root[rows] @ track.hand.anatomy.root_from_palm)


def _teleport(grasp: Grasp) -> GateResult:
    clock = grasp.clock
    limits = grasp.limits
    tracks: dict[str, tuple[Mask, Callable[[Any], Array]]] = {
        "object": (has_pose(grasp.poses), lambda rows: from_poses(grasp.poses[rows]))
    }
    for side, track in grasp.episode.hands.items():
        is_posed = track.tracked & np.isfinite(track.world_from_root).all(axis=(1, 2))
        tracks[f"{side} wrist"] = is_posed, partial(_world_from_palm, track)
    figures = {}
    demands = []
    for name, (is_posed, poses_at) in tracks.items():
        rows = np.flatnonzero(is_posed)
        if len(rows) < 2:
            return not_computed("teleport", f"The {name} has under two poses.")
        steps_s = np.maximum(np.diff(clock.edges_s[rows]), clock.period_s)
        shifts_m, turns_deg = _steps(poses_at, rows)
        speeds = shifts_m / steps_s
        turns = turns_deg / steps_s
        figures[name] = {"m_per_s": speeds.max(), "deg_per_s": turns.max()}
        for values, most, unit in ((speeds, limits.teleport_m_per_s, "m"), (turns, limits.teleport_deg_per_s, "deg")):
            reason = f"The {name} leaps at {values.max():.1f} {unit}/s in frame {rows[1 + values.argmax()]}."
            demands.append((values.max() <= most, reason, clock.spans_of_rows(rows[1:][values > most])))
    return judge("teleport", figures, *demands)


def _flicker(grasp: Grasp) -> GateResult:
    stand_in = _unmeasurable(grasp, "flicker", grasp.expected.carried, "The object is never carried.")
    if stand_in:
        return stand_in
    holds = [
        grasp.criteria["opposed"][start:stop][grasp.known[start:stop]] for start, stop in runs(grasp.expected.carried)
    ]
    count = max(0, *(len(runs(hold)) - 1 for hold in holds))
    reason = f"The grip breaks and returns {count} times during a carry."
    spans = grasp.clock.spans(grasp.expected.carried & grasp.known & ~grasp.criteria["opposed"])
    return judge("flicker", {"count": count}, (count <= grasp.limits.flickers, reason, spans))


def _clutter(grasp: Grasp) -> GateResult:
    episode = grasp.episode
    if not episode.clutter:
        return not_applicable("clutter", "The scene has no other objects.")
    movers = {"object": (Surfaces([surface_points(grasp.mesh)]), from_poses(grasp.poses)[:, None])}
    for side, track in episode.hands.items():
        skin = skin_of(track.hand)
        movers[f"{side} hand"] = surfaces_of(skin), track.world_from_links()[:, [patch.link for patch in skin.patches]]
    depths = {}
    for name, (surfaces, moves) in movers.items():
        for number, prop in enumerate(episode.clutter, start=1):
            gaps_m = surfaces.nearest(prop.mesh, invert(prop.world_from_mesh) @ moves, 0.0).distance.min(axis=1)
            depths[f"{name} and clutter {number} ({prop.mesh.path.name})"] = np.maximum(-gaps_m, 0.0)
    depths_m = np.column_stack(list(depths.values()))
    most, place = worst(depths_m, list(depths))
    spans = grasp.clock.spans(depths_m.max(axis=1) > grasp.limits.penetration_m)
    return judge("clutter", {"deepest_m": most}, (not spans, f"The {place} overlap by {mm(most)}.", spans))
