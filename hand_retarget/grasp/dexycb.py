"""One DexYCB sequence, from its files to its results and its row of the manifest. This runs in the worker processes."""

from __future__ import annotations

import contextlib
import hashlib
import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import repack_fields

from hand_retarget.core.errors import ConfigError, InputError, ModelError
from hand_retarget.core.files import sha256_of
from hand_retarget.core.transforms import from_poses
from hand_retarget.episode.episode import Episode, Scene
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.bags.summary import read_summary
from hand_retarget.formats.dexycb.folders import DexYcbFolders
from hand_retarget.formats.dexycb.packed import PackedDexYcb
from hand_retarget.formats.dexycb.sequence import Collection, find_mesh, in_frame, reach_of
from hand_retarget.formats.motion import read_motion_file, write_motion
from hand_retarget.formats.recordings.hands import is_recording
from hand_retarget.grasp.physics.settings import PhysicsSettings
from hand_retarget.grasp.planning import plan_physics, planning_warnings
from hand_retarget.human.keypoints import TIPS
from hand_retarget.human.source import Source
from hand_retarget.pipeline.overrides import Overrides, robot_of
from hand_retarget.pipeline.run import retarget
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.robot.hand.servos import servos_of
from hand_retarget.robot.parts import HandPart

COLUMNS = ("sequence", "side", "object", "result", "frames", "tracked", "tip_mm", "first_tip_mm", "remarks")
PHYSICS_COLUMNS = ("held", "followed", "reason")


@dataclass(frozen=True)
class Conversion:
    """What every sequence of a run shares. `arguments` is JSON of the retargeter's arguments but the side."""

    root: Path
    output: Path
    arguments: str
    source: Source
    frame: str
    reach_only: bool
    models: Path | None
    uses_object: bool
    uses_table: bool
    storage: str | None
    """The bags', if there are to be any."""
    physics: PhysicsSettings | None = None

    def results(self, name: str) -> tuple[Path, Path]:
        """Return a sequence's motion file and its bag."""
        stem = name.replace("/", "_").lstrip(".")
        return self.output / f"{stem}.npz", self.output / stem

    def mesh(self, object_name: str) -> Path | None:
        """Return an object's mesh. A run that ignores it notes it for audits, but can do without."""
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
def retargeter(arguments: str, side: str) -> Retargeter:
    """Return this process's retargeter for a side."""
    return Retargeter(side=side, **json.loads(arguments))


def convert(conversion: Conversion, name: str) -> tuple[dict[str, Any], bool]:
    """Return a sequence's row, and whether its results were there already. A fault of its own is in the row."""
    row: dict[str, Any] = {"sequence": name}
    try:
        row |= collection(conversion.root).label(name)._asdict()
        sequence = collection(conversion.root).read(name, conversion.source)
        motion, was_there = _converted(
            conversion, reach_of(sequence) if conversion.reach_only else sequence, row["object"]
        )
    except (InputError, ModelError) as error:
        return row | {"result": "failed", "remarks": str(error)}, False
    hand = retargeter(conversion.arguments, motion.side)
    tracked = motion.human.tracked
    bases, joints = (motion.tracks[f"{motion.side}/{role}"].values for role in ("base", "joints"))
    links = from_poses(bases)[:, None] @ hand.model.link_transforms(joints)
    tips = links[..., :3, 3][:, list(map(hand.model.link_index, hand.tip_links))]
    errors_mm = 1e3 * np.linalg.norm(tips - motion.human.values[:, TIPS[: tips.shape[1]]], axis=2).mean(axis=1)[tracked]
    row |= {"result": "done", "frames": len(tracked), "tracked": int(tracked.sum())}
    row |= {"tip_mm": f"{errors_mm.mean():.2f}", "first_tip_mm": f"{errors_mm[0]:.2f}"}
    remarks = list(sequence.provenance.notes)
    if record := motion.provenance.physics:
        row |= {"result": "done" if record["held"] else "not_held", "reason": record["reason"]}
        row |= {name: int(record[name]) for name in ("held", "followed")}
        remarks += planning_warnings(record)
    return row | {"remarks": " ".join(remarks)}, was_there


def _converted(conversion: Conversion, sequence: Episode, object_name: str) -> tuple[Episode, bool]:
    if not np.isfinite(sequence.human.values).all(axis=(1, 2)).any():
        raise InputError(f"has no frame with a hand{' before the object moves' if conversion.reach_only else ''}.")
    hand = retargeter(conversion.arguments, sequence.side)
    mesh = conversion.mesh(object_name)
    scene = Scene(table=sequence.scene.table if conversion.uses_table else None)
    sequence = replace(sequence, scene=scene.holding(str(mesh.absolute()) if mesh else None))
    if hand.takes_objects:  # The scene is part of what is hashed below.
        hand.set_scene(sequence.scene.held_mesh if conversion.uses_object else None, sequence.scene.table)
    file, bag = conversion.results(sequence.provenance.name)
    plan = repack_fields(hand.kernel_data[0], recurse=True)  # The padding between its fields is arbitrary.
    models = {"mesh": mesh and sha256_of(mesh), "robot": hashlib.sha256(plan.tobytes()).hexdigest()}
    source = {"frame": conversion.frame, "recipe": hand.recipe, "sha256": models}
    sequence = sequence.changed(source=source | _physics_source(conversion, sequence.changed(recipe=hand.recipe)))
    with contextlib.suppress(InputError):  # A file that was changed in its place has the same name, so hashes decide.
        motion = read_motion_file(Archive(file))
        made_from = [(one.provenance.sha256, one.provenance.source, one.scene.held_mesh) for one in (motion, sequence)]
        if made_from[0] == made_from[1] and (conversion.storage is None or _is_bag_of(bag, motion, conversion.storage)):
            return motion, True
    if is_recording(file):
        raise ConfigError(f"{file}: is a recording, and would be lost. Choose another output.")
    motion = retarget(hand, sequence, conversion.uses_object)
    if not motion.human.tracked.any():
        raise InputError(f"has no usable frame: {', '.join(sorted(set(motion.human.status or ())))}.")
    if conversion.physics:
        motion = plan_physics(motion, **conversion.physics.model_dump())
    motion = in_frame(motion, conversion.frame)
    if conversion.storage:
        from hand_retarget.formats.bags.motion import write_motion_bag

        write_motion_bag(bag, motion, hand.model, conversion.storage)
    write_motion(file, motion)  # Last, since it marks the sequence as done.
    return motion, False


def _physics_source(conversion: Conversion, sequence: Episode) -> dict[str, Any]:
    """Return what else a planned result depends on."""
    if conversion.physics is None:
        return {}
    if sequence.scene.table is None:
        raise InputError("has no calibration, so no direction of gravity. Download calibration.tar.gz too.")
    (part,) = robot_of(conversion.root, sequence, Overrides()).parts_of(HandPart)
    servos = servos_of(part.hand)
    return {"physics": conversion.physics.model_dump(), "motors": [servos.torque.tolist(), servos.speed.tolist()]}


def _is_bag_of(bag: Path, motion: Episode, storage: str) -> bool:
    from hand_retarget.formats.bags.motion import stated_input

    summary = read_summary(bag)
    name = "motion.mcap" if storage == "mcap" else "motion.db3"
    is_whole = summary.counts.get(f"/hand/{motion.side}/points") == len(motion.t) and (bag / name).is_file()
    return is_whole and (summary.recipe, summary.input) == (motion.provenance.recipe, stated_input(motion))
