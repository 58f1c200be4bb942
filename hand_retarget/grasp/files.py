"""Refine a motion file into another, with its manifest."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.audit.thresholds import Thresholds, load_thresholds
from hand_retarget.core.errors import ConfigError, InputError, check_choice
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.manifest import MANIFEST, manifest_for, read_manifest, reference, sidecar_of, write_manifest
from hand_retarget.formats.motion import Motion, motion_in, write_motion
from hand_retarget.grasp.settings import RefineSettings
from hand_retarget.pipeline.loaded import LoadedEpisode
from hand_retarget.pipeline.loading import is_of_body
from hand_retarget.pipeline.of_motions import episode_of
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.pipeline.scenes import read_scene, write_refined
from hand_retarget.retargeting.backends.devices import torch_lacks
from hand_retarget.robot.transforms import to_poses

_FOR_OPEN_HANDS = {"delta_rad": 1.4, "steps": 100, "nearness": 0.02}
"""A generated body's fingers have all the way to close."""


@dataclass(frozen=True)
class RefineOptions:
    """`device` is `cuda` or `cpu`."""

    device: str = "cuda"
    settings: RefineSettings = field(default_factory=RefineSettings)
    thresholds: Thresholds = field(default_factory=load_thresholds)
    overrides: Overrides = field(default_factory=Overrides)


def refine_file(path: Path, output: Path, options: RefineOptions) -> dict[str, Any]:
    """Write the refined motion and then its pipeline's manifest. Return the record of what was done."""
    check_device(options.device)
    from hand_retarget.grasp.refinement import refine

    found, source = manifest_for(path), reference(path, output.parent)
    manifest = found if found and found.resolve() == (output.parent / MANIFEST).resolve() else sidecar_of(output)
    earlier = read_manifest(found, manifest.parent)[1] if found else []
    episode, settings, write = _open(Archive(path), options)
    if episode.refinement:
        raise InputError(f"{path}: is refined already, and a second pass would double the bounds. Give its input.")
    try:
        refined = refine(episode, settings, options.thresholds, options.device)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    bounds = settings.model_dump(include={"delta_rad", "wrist_m", "wrist_deg"})
    record = refined.record | {"allowance": {"input": source, "frames": refined.frames, **bounds}}
    write(output, replace(refined.episode, refinement=record))
    final = reference(output, manifest.parent)
    stage = {"name": "refine", "input": source, "output": final, **refined.record}
    write_manifest(manifest, final, [*(one for one in earlier if one["name"] not in ("refine", "audit")), stage])
    return record


def check_device(device: str) -> None:
    """Refuse a device that cannot be used, and say so if torch is missing."""
    check_choice("device", device, ("cuda", "cpu"))
    if (lack := torch_lacks()) and device == "cuda":
        raise ConfigError(f"Refinement runs on CUDA unless told otherwise, but {lack} Or give --device cpu.")


def describe(record: dict[str, Any]) -> str:
    """Return a record in one line."""
    terms = ", ".join(f"{term} {'on' if state['on'] else 'off'}" for term, state in record["terms"].items())
    parts = [
        f"{side} joints by up to {most['joints_rad']:.2f} rad, wrist by {1e3 * most['wrist_m']:.1f} mm"
        for side, most in record["deltas"].items()
    ]
    outcome = (
        f"the input stands. {record['input_kept']}" if record["input_kept"] else f"changed the {'; '.join(parts)}."
    )
    failing = ", ".join(record["failed_gates"]["after"]) or "none"
    return f"{outcome} On {record['device']}, with {terms}. Gates that fail: {failing}."


def _open(
    archive: Archive, options: RefineOptions
) -> tuple[LoadedEpisode, RefineSettings, Callable[[Path, LoadedEpisode], None]]:
    """Return a file's episode, the settings that suit it, and what writes the refined episode in the same form."""
    settings = options.settings
    if not is_of_body(archive):
        motion = motion_in(archive)
        episode = episode_of(motion, archive.path, options.overrides)
        return episode, settings, lambda path, refined: write_motion(path, _changed(motion, episode, refined))
    if settings.moves_wrist:
        raise ConfigError("A body's wrist stays as it was generated. Leave out --wrist-m and --wrist-deg.")
    scene = read_scene(archive, options.overrides)
    settings = RefineSettings.parse(_FOR_OPEN_HANDS | settings.model_dump(exclude_unset=True))
    return scene.episode, settings, lambda path, refined: write_refined(path, scene, refined)


def _changed(motion: Motion, before: LoadedEpisode, episode: LoadedEpisode) -> Motion:
    """Whatever was not refined keeps its very bytes."""
    track, positions = episode.hands[motion.recording.side], motion.joint_positions.copy()
    positions[:, [motion.joint_names.index(name) for name in track.hand.model.joint_names]] = track.joint_positions
    assert episode.object
    recording = replace(motion.recording, object_mesh=str(episode.object.path))
    motion = replace(motion, recording=recording, joint_positions=positions, refinement=episode.refinement)
    if np.array_equal(track.world_from_root, before.hands[motion.recording.side].world_from_root):
        return motion
    bases = to_poses(track.world_from_root)
    turns = bases[:, 3:] * np.sign((bases[:, 3:] * motion.base_quaternion).sum(axis=1, keepdims=True))
    return replace(motion, base_position=bases[:, :3], base_quaternion=turns)
