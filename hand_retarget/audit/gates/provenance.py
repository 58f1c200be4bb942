"""The gates of where a motion file came from. They read files, so `audit_file` runs them itself.

`freeze` checks that refinement changed only what it may, and `final_motion` that the right file was audited.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np

from hand_retarget.audit.gates.result import GateResult, judge, not_applicable, not_computed
from hand_retarget.audit.measures.flanges import pose_errors
from hand_retarget.audit.thresholds import Thresholds
from hand_retarget.core.errors import RetargetError
from hand_retarget.core.files import sha256_of
from hand_retarget.core.schema import Schema
from hand_retarget.core.transforms import Array
from hand_retarget.episode.posed import PosedEpisode, PosedHand
from hand_retarget.pipeline.loading import open_episode
from hand_retarget.pipeline.overrides import Overrides


class Reference(Schema):
    """A file's hash, and its path relative to the file that refers to it."""

    path: str
    sha256: str


class Allowance(Schema):
    """The changes that a refinement declares. `frames` has the stretches in which each hand may have changed."""

    input: Reference
    frames: dict[str, list[tuple[int, int]]]
    delta_rad: float
    wrist_m: float
    wrist_deg: float


def freeze_gate(
    episode: PosedEpisode, path: Path, unrefined: Path | None, overrides: Overrides, limits: Thresholds
) -> GateResult:
    """Compare a refined episode with the file that it was made from, which is identified by its hash."""
    refinement = episode.stored.provenance.refinement
    if refinement is None:
        if unrefined:
            return not_computed("freeze", f"It is to be compared with {unrefined}, but has no record of a refinement.")
        return not_applicable("freeze", "The motion is not refined.")
    try:
        allowed = Allowance.parse(refinement.get("allowance"), "its record of refinement")
        source = unrefined or path.parent / allowed.input.path
        if sha256_of(source) != allowed.input.sha256:
            return not_computed("freeze", f"{source} is not the file that was refined. Give that with --unrefined.")
        before = open_episode(source, overrides)
    except RetargetError as error:
        return not_computed("freeze", f"{error} The file that was refined may be given with --unrefined.")
    if not _identical(before.t, episode.t) or before.hands.keys() != episode.hands.keys():
        return judge("freeze", {}, (False, "The times or the hands differ from those before refinement."))
    same_object = _identical(before.object_poses, episode.object_poses)
    figures: dict[str, object] = {"object_identical": same_object}
    demands = [(same_object, "The object's trajectory is not bit-identical to that before refinement.")]
    frozen = episode.frozen
    for name, old in before.frozen.items():
        new = frozen.get(name, np.empty(0))
        is_same = new.shape == old.shape and np.allclose(new, old, rtol=0.0, atol=limits.frozen, equal_nan=True)
        demands.append((is_same, f"The body's {name} has changed by more than {limits.frozen:g}."))
    for side, track in episode.hands.items():
        inside = np.zeros(len(episode.t), bool)
        for start, stop in allowed.frames.get(side, ()):
            inside[start:stop] = True
        bounds = {
            "joints_rad": allowed.delta_rad,
            "wrist_m": allowed.wrist_m,
            "wrist_rad": np.radians(allowed.wrist_deg),
        }
        for what, change in changes(before.hands[side], track).items():
            allowance = np.where(inside, bounds[what], 0.0)
            frame = int((change - allowance).argmax())
            figures[f"{side}_{what}"] = change.max()
            reason = f"The {side} hand's {what} changed by {change[frame]:.5f} in frame {frame}."
            demands.append((change[frame] <= allowance[frame] + limits.frozen, reason))
    return judge("freeze", figures, *demands)


def changes(before: PosedHand, after: PosedHand) -> dict[str, Array]:
    """Return each frame's greatest change of a driven joint, and the wrist's shift and turn."""
    root_from_palm = after.hand.anatomy.root_from_palm
    old = np.nan_to_num(before.world_from_root @ root_from_palm)
    new = np.nan_to_num(after.world_from_root @ root_from_palm)
    shifts_m, turns_deg = pose_errors(new, old)
    return {
        "joints_rad": np.abs(after.driven - before.driven).max(axis=1),
        "wrist_m": shifts_m,
        "wrist_rad": np.radians(turns_deg),
    }


def final_motion_gate(path: Path, measured_sha256: str, final: dict[str, str]) -> GateResult:
    """Check that the manifest's final motion, the file that was measured and the file now on disk are the same."""
    now = sha256_of(path)
    name = Path(final["path"]).name
    return judge(
        "final_motion",
        {"manifest_sha256": final["sha256"], "measured_and_rendered_sha256": measured_sha256, "on_disk_sha256": now},
        (
            final["sha256"] == measured_sha256,
            f"The manifest's final motion, {name}, is not the file that was measured. Run its pipeline again, or "
            "remove the manifest if the file was replaced on purpose.",
        ),
        (now == measured_sha256, "The file changed while it was being audited."),
    )


def _identical(first: Array | None, second: Array | None) -> bool:
    if first is None or second is None:
        return first is second
    return first.tobytes() == second.tobytes()
