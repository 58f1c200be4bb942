"""One DexYCB sequence, from its files to its results and its row of the manifest. This runs in the worker processes."""

from __future__ import annotations

import contextlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.core.errors import ConfigError, InputError, ModelError
from hand_retarget.formats.bags.summary import read_summary
from hand_retarget.formats.dexycb.folders import DexYcbFolders
from hand_retarget.formats.dexycb.packed import PackedDexYcb
from hand_retarget.formats.dexycb.sequence import Collection, Sequence, find_mesh
from hand_retarget.formats.motion import Motion, read_motion, write_motion
from hand_retarget.formats.recordings.hands import is_recording
from hand_retarget.human.keypoints import TIPS
from hand_retarget.human.source import Source
from hand_retarget.pipeline.run import retarget
from hand_retarget.retargeting.retargeter import Retargeter

COLUMNS = ("sequence", "side", "object", "result", "frames", "tracked", "tip_mm", "first_tip_mm", "remarks")


@dataclass(frozen=True)
class Job:
    """What every sequence of a run shares. `recipe` is JSON of the retargeter's arguments but the side."""

    root: Path
    output: Path
    recipe: str
    source: Source
    frame: str
    reach_only: bool
    models: Path | None
    uses_object: bool
    uses_table: bool
    storage: str | None
    """The bags', if there are to be any."""

    def results(self, name: str) -> tuple[Path, Path]:
        """Return a sequence's motion file and its bag."""
        stem = name.replace("/", "_").lstrip(".")
        return self.output / f"{stem}.npz", self.output / stem

    def mesh(self, object_name: str) -> Path | None:
        """Return an object's mesh. A run that pays it no heed notes it for audits, but can do without."""
        with contextlib.nullcontext() if self.uses_object else contextlib.suppress(InputError):
            return find_mesh(self.models or collection(self.root).models, object_name)
        return None


@cache
def collection(root: Path) -> Collection:
    """Open DexYCB's folder, or a packed file."""
    if not root.exists():
        raise InputError(f"{root}: does not exist. Give the folder that DexYCB is in, or a packed file.")
    return DexYcbFolders(root) if root.is_dir() else PackedDexYcb(root)


@cache
def retargeter(recipe: str, side: str) -> Retargeter:
    """Return this process's retargeter for a side."""
    return Retargeter(side=side, **json.loads(recipe))


def convert(job: Job, name: str) -> tuple[dict[str, Any], bool]:
    """Return a sequence's row, and whether its results were there already. A fault of its own is in the row."""
    row: dict[str, Any] = {"sequence": name}
    try:
        row |= collection(job.root).label(name)._asdict()
        sequence = collection(job.root).read(name, job.source)
        motion, was_there = _converted(job, sequence.reach() if job.reach_only else sequence)
    except (InputError, ModelError) as error:
        return row | {"result": "failed", "remarks": str(error)}, False
    hand, tracked = retargeter(job.recipe, row["side"]), motion.tracked
    tips = motion.link_transforms(hand.model)[..., :3, 3][:, list(map(hand.model.link_index, hand.tip_links))]
    human_tips = motion.recording.keypoints[:, TIPS[: len(hand.tip_links)]]
    errors_mm = 1e3 * np.linalg.norm(tips - human_tips, axis=2).mean(axis=1)[tracked]
    row |= {
        "result": "done",
        "frames": len(tracked),
        "tracked": int(tracked.sum()),
        "remarks": " ".join(sequence.notes),
    }
    return row | {"tip_mm": f"{errors_mm.mean():.2f}", "first_tip_mm": f"{errors_mm[0]:.2f}"}, was_there


def _converted(job: Job, sequence: Sequence) -> tuple[Motion, bool]:
    if not np.isfinite(sequence.keypoints).all(axis=(1, 2)).any():
        raise InputError(f"has no frame with a hand{' before the object moves' if job.reach_only else ''}.")
    hand, (file, bag) = retargeter(job.recipe, sequence.label.side), job.results(sequence.name)
    recording = sequence.recording(job.mesh(sequence.label.object), job.uses_table)
    if hand.takes_objects:
        hand.set_scene(recording.object_mesh if job.uses_object else None, recording.table)
    made_with = {"frame": job.frame, "recipe": hand.recipe}
    with contextlib.suppress(InputError):
        motion = read_motion(file)
        is_same = (motion.recording.sha256, motion.recording.source) == (recording.sha256, made_with)
        is_same &= motion.recording.object_mesh == recording.object_mesh
        if is_same and (job.storage is None or _is_bag_of(bag, motion, job.storage)):
            return motion, True
    if is_recording(file):
        raise ConfigError(f"{file}: is a recording, and would be lost. Choose another output.")
    recording.source.update(made_with)
    motion = sequence.in_frame(retarget(hand, recording, job.uses_object), job.frame)
    if not motion.tracked.any():
        raise InputError(f"has no usable frame: {', '.join(sorted(set(motion.status)))}.")
    if job.storage:
        from hand_retarget.formats.motion_bags import write_motion_bag

        write_motion_bag(bag, motion, hand.model, job.storage)
    write_motion(file, motion)  # Last, since it marks the sequence as done.
    return motion, False


def _is_bag_of(bag: Path, motion: Motion, storage: str) -> bool:
    summary, name = read_summary(bag), "motion.mcap" if storage == "mcap" else "motion.db3"
    frames = summary.counts.get(f"/hand/{motion.recording.side}/points")
    return (summary.recipe, frames) == (motion.recipe, len(motion.status)) and (bag / name).is_file()
