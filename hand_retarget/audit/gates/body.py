"""The gates of a humanoid's body."""

from __future__ import annotations

from itertools import product

import numpy as np

from hand_retarget.audit.gates.motion import dropouts, joint_gates, worst
from hand_retarget.audit.gates.result import GateResult, judge, mm, not_applicable, not_computed
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.human.bodies import ANKLE, POINTS, RIGHT, WRIST
from hand_retarget.pipeline.loaded import LoadedBody, LoadedEpisode
from hand_retarget.retargeting.body.humanoid import MARKED
from hand_retarget.robot.transforms import Array


def body_gates(episode: LoadedEpisode, body: LoadedBody, limits: Thresholds) -> list[GateResult]:
    """Return them, each named `body.` and something."""
    model = body.humanoid.body
    positions = body.joint_positions[:, list(map(body.humanoid.model.joint_names.index, model.joint_names))]
    gates = [*joint_gates(episode, model, positions, body.tracked, limits), dropouts(episode, body.tracked, limits)]
    if body.tracked.sum() < 2:
        gates.append(not_computed("tracking", "Under two frames are tracked."))
    else:
        links = body.world_from_links()[body.tracked]
        gates += [_tracking(body, limits), _flips(episode, body, links, limits), _self_collision(body, links, limits)]
        gates += _feet(episode, body, links, limits)
    return [gate._replace(name=f"body.{gate.name}") for gate in gates]


def errors_m(body: LoadedBody) -> dict[str, Array]:
    """Return each marked point's distance from the fitted human's, NaN where the frame is not tracked."""
    errors = np.linalg.norm(body.humanoid.marked(body.world_from_links()) - body.fitted_human[:, MARKED], axis=2)
    return {POINTS[point]: np.where(body.tracked, error, np.nan) for point, error in zip(MARKED, errors.T, strict=True)}


def _tracking(body: LoadedBody, limits: Thresholds) -> GateResult:
    means = {name: np.nanmean(errors) for name, errors in errors_m(body).items()}
    parts = (WRIST, ANKLE) if body.stands else (WRIST,)
    mean_m = np.mean([means[POINTS[part + side]] for part in parts for side in (0, RIGHT)])
    reason = f"The limbs' ends are {mm(float(mean_m))} from the fitted human's on average."
    figures = {"ends_m": mean_m, **{f"{name}_m": mean for name, mean in means.items()}}
    return judge("tracking", figures, (mean_m <= limits.body_error_m, reason))


def _flips(episode: LoadedEpisode, body: LoadedBody, links: Array, limits: Thresholds) -> GateResult:
    """A limb flips when its elbow or knee swings about while the human's does not."""
    moved = [i for i, point in enumerate(MARKED) if body.stands or point % RIGHT > ANKLE]
    offsets = (body.humanoid.marked(links) - body.fitted_human[body.tracked][:, MARKED])[:, moved]
    span = min(episode.frames(limits.flip_s), len(links) - 1)
    most, place = worst(np.linalg.norm(offsets[span:] - offsets[:-span], axis=2), [POINTS[MARKED[i]] for i in moved])
    reason = f"{place} leaves the human's path by {mm(most)} within {limits.flip_s:g} s."
    return judge("flips", {"swing_m": most}, (most <= limits.flip_m, reason))


def _self_collision(body: LoadedBody, links: Array, limits: Thresholds) -> GateResult:
    humanoid = body.humanoid
    pairs = [pair for one, other in humanoid.profile.keep_apart for pair in product(one, other)]
    if not pairs:
        return not_applicable("self_collision", "The profile keeps no links apart.")
    depths = np.column_stack([_deepest(*(humanoid.capsules(link, links) for link in pair)) for pair in pairs])
    most, place = worst(depths, [" and ".join(pair) for pair in pairs])
    return judge(
        "self_collision",
        {"deepest_m": max(most, 0.0)},
        (most <= limits.body_overlap_m, f"{place} overlap by {mm(most)}."),
    )


def _deepest(first: Array, second: Array) -> Array:
    """Return the deepest overlap of two sets of (frames, capsules, 7), from balls along the first's axes."""
    balls = np.linspace(first[..., :3], first[..., 3:6], 17)[:, :, :, None] - second[:, None, :, :3]
    axes = (second[..., 3:6] - second[..., :3])[:, None]
    along = np.clip((balls * axes).sum(-1) / np.maximum((axes**2).sum(-1), 1e-12), 0.0, 1.0)
    gaps = np.linalg.norm(balls - along[..., None] * axes, axis=-1).min(axis=0) - first[..., 6:] - second[:, None, :, 6]
    return np.asarray(-gaps.min(axis=(1, 2)))


def _feet(episode: LoadedEpisode, body: LoadedBody, links: Array, limits: Thresholds) -> list[GateResult]:
    """The floor is where the planted feet stand, and a foot is planted when the human's is still. Neither is told."""
    if not body.stands:
        return [not_applicable(name, "The base is fixed.") for name in ("floor", "skating")]
    ankles, steps_s = [ANKLE, ANKLE + RIGHT], np.maximum(np.diff(episode.t[body.tracked]), episode.period_s)[:, None]
    human = body.human[body.tracked][:, ankles]
    is_planted = np.linalg.norm(np.diff(human, axis=0), axis=2) < limits.planted_m_per_s * steps_s
    if not is_planted.any():
        return [not_applicable(name, "No foot ever stands still.") for name in ("floor", "skating")]
    soles = [body.humanoid.capsules(body.humanoid.marker(ankle)[0], links) for ankle in ankles]
    lowest = np.column_stack([(sole[..., [2, 5]] - sole[..., 6:]).min(axis=(1, 2)) for sole in soles])
    standing = lowest[1:][is_planted]
    floor_m = float(np.median(standing[standing < np.percentile(standing, 10) + 3 * limits.floor_m]))
    under_m = floor_m - lowest.min()
    places = body.humanoid.marked(links)[:, list(map(MARKED.index, ankles)), :2]
    slides = (np.linalg.norm(np.diff(places, axis=0), axis=2) / steps_s)[is_planted]
    mean, p99 = slides.mean(), np.percentile(slides, 99)
    figures = {"mean_m_per_s": mean, "p99_m_per_s": p99, "worst_a_frame_m": slides.max() * episode.period_s}
    return [
        judge(
            "floor",
            {"floor_m": floor_m, "under_m": under_m},
            (under_m <= limits.floor_m, f"A foot is {mm(under_m)} under the floor."),
        ),
        judge("skating", figures, (p99 <= limits.skating_m_per_s, f"A planted foot slides at {mm(p99)} a second.")),
    ]
