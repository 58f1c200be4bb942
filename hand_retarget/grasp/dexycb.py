"""One DexYCB sequence, from its files to its results and its row of the manifest. This runs in the worker processes."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import repack_fields

from hand_retarget.core.errors import ConfigError, InputError, ModelError
from hand_retarget.core.files import inside, sha256_of
from hand_retarget.core.transforms import Array, from_poses
from hand_retarget.episode.episode import Episode, Scene
from hand_retarget.formats.bags.summary import read_summary
from hand_retarget.formats.dexycb.folders import DexYcbFolders
from hand_retarget.formats.dexycb.packed import PackedDexYcb
from hand_retarget.formats.dexycb.sequence import Sequences, find_mesh, in_frame, reach_of
from hand_retarget.formats.motion import read_motion, write_motion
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
    """What every sequence of a run shares. `arguments` is JSON of the retargeter's, but for the side."""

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
        return inside(self.output, f"{stem}.npz"), inside(self.output, stem)

    def mesh(self, object_name: str) -> Path | None:
        """Return an object's mesh. A run that ignores it notes it for audits, but can do without."""
        try:
            return find_mesh(self.models or collection(self.root).models, object_name)
        except InputError:
            if self.uses_object:
                raise
            return None


@cache
def collection(root: Path) -> Sequences:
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
        if conversion.reach_only:
            sequence = reach_of(sequence)
        sequence = _prepared(conversion, sequence, row["object"])
        earlier = _earlier_result(conversion, sequence)
        motion = earlier or _converted(conversion, sequence)
    except (InputError, ModelError) as error:
        return row | {"result": "failed", "remarks": str(error)}, False
    errors_mm = _tip_errors_mm(retargeter(conversion.arguments, motion.side), motion)
    row["result"] = "done"
    row["frames"] = len(motion.t)
    row["tracked"] = len(errors_mm)
    row["tip_mm"] = f"{errors_mm.mean():.2f}"
    row["first_tip_mm"] = f"{errors_mm[0]:.2f}"
    remarks = list(sequence.provenance.notes)
    if motion.physics:
        row["result"] = "done" if motion.physics["held"] else "not_held"
        row["held"] = int(motion.physics["held"])
        row["followed"] = int(motion.physics["followed"])
        row["reason"] = motion.physics["reason"]
        remarks += planning_warnings(motion.physics)
    row["remarks"] = " ".join(remarks)
    return row, earlier is not None


def _tip_errors_mm(hand: Retargeter, motion: Episode) -> Array:
    """Return the mean distance between the robot's fingertips and the human's, in each tracked frame."""
    world_from_root = from_poses(np.hstack([motion.base_position, motion.base_quaternion]))
    world_from_links = world_from_root[:, None] @ hand.model.link_transforms(motion.joint_positions)
    tip_links = [hand.model.link_index(name) for name in hand.tip_links]
    robot_tips = world_from_links[..., :3, 3][:, tip_links]
    human_tips = motion.keypoints[:, TIPS[: len(tip_links)]]
    errors_m = np.linalg.norm(robot_tips - human_tips, axis=2).mean(axis=1)
    return np.asarray(1e3 * errors_m[motion.tracked])


def _prepared(conversion: Conversion, sequence: Episode, object_name: str) -> Episode:
    """Return a sequence with its scene, and with all that its result depends on as its `source`."""
    if not np.isfinite(sequence.keypoints).all(axis=(1, 2)).any():
        when = " before the object moves" if conversion.reach_only else ""
        raise InputError(f"has no frame with a hand{when}.")
    hand = retargeter(conversion.arguments, sequence.side)
    mesh = conversion.mesh(object_name)
    scene = Scene(table=sequence.scene.table if conversion.uses_table else None)
    scene = scene.holding(str(mesh.absolute()) if mesh else None)
    if hand.takes_objects:  # The scene is part of the plan that is hashed.
        hand.set_scene(scene.held_mesh if conversion.uses_object else None, scene.table)
    plan = repack_fields(hand.kernel_data[0], recurse=True)  # The padding between its fields is arbitrary.
    hashes = {"mesh": sha256_of(mesh) if mesh else None, "robot": hashlib.sha256(plan.tobytes()).hexdigest()}
    sequence = replace(sequence, scene=scene).changed(arguments=hand.arguments)
    # The keys are those of stored results, which a resumed run compares with.
    source = {"frame": conversion.frame, "recipe": hand.arguments, "sha256": hashes}
    return sequence.changed(source=source | _physics_source(conversion, sequence))


def _earlier_result(conversion: Conversion, sequence: Episode) -> Episode | None:
    """A file that was changed in its place has the same name, so hashes decide whether a result still stands."""
    file, bag = conversion.results(sequence.provenance.name)
    try:
        motion = read_motion(file)
        has_its_bag = conversion.storage is None or _is_bag_of(bag, motion, conversion.storage)
    except InputError:
        return None
    return motion if has_its_bag and _made_from(motion) == _made_from(sequence) else None


def _made_from(episode: Episode) -> tuple[object, ...]:
    return episode.provenance.sha256, episode.provenance.source, episode.scene.held_mesh


def _converted(conversion: Conversion, sequence: Episode) -> Episode:
    """Retarget a sequence, and write its results."""
    file, bag = conversion.results(sequence.provenance.name)
    if is_recording(file):
        raise ConfigError(f"{file}: is a recording, and would be lost. Choose another output.")
    hand = retargeter(conversion.arguments, sequence.side)
    motion = retarget(hand, sequence, conversion.uses_object)
    if not motion.tracked.any():
        raise InputError(f"has no usable frame: {', '.join(sorted(set(motion.status)))}.")
    if conversion.physics:
        motion = plan_physics(motion, **conversion.physics.model_dump())
    motion = in_frame(motion, conversion.frame)
    if conversion.storage:
        from hand_retarget.formats.bags.motion import write_motion_bag

        write_motion_bag(bag, motion, hand.model, conversion.storage)
    write_motion(file, motion)  # Last, since it marks the sequence as done.
    return motion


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
    return is_whole and (summary.arguments, summary.input) == (motion.provenance.arguments, stated_input(motion))
