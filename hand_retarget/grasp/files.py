"""Refine a motion file into another, with its manifest."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.audit.thresholds import Thresholds, load_thresholds
from hand_retarget.core.errors import ConfigError, InputError, check_choice
from hand_retarget.core.transforms import to_poses
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.posed import PosedEpisode
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.attached import write_body_file
from hand_retarget.formats.manifest import MANIFEST, manifest_for, read_manifest, reference, sidecar_of, write_manifest
from hand_retarget.formats.motion import write_motion
from hand_retarget.formats.reading import read_episode
from hand_retarget.grasp.settings import RefineSettings
from hand_retarget.pipeline.loading import load, with_fingers
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.retargeting.backends.devices import torch_lacks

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

    found = manifest_for(path)
    source = reference(path, output.parent)
    manifest = found if found and found.resolve() == (output.parent / MANIFEST).resolve() else sidecar_of(output)
    earlier = read_manifest(found, manifest.parent)[1] if found else []
    episode = read_episode(path, options.overrides.side, options.overrides.source)
    settings = options.settings
    if episode.has_human_body:
        if settings.moves_wrist:
            raise ConfigError("A body's wrist stays as it was generated. Leave out --wrist-m and --wrist-deg.")
        settings = RefineSettings.parse(_FOR_OPEN_HANDS | settings.model_dump(exclude_unset=True))
    loaded = load(episode, path, options.overrides)
    if episode.provenance.physics:
        raise InputError(f"{path}: was planned in physics, and its commands would no longer fit. Use it as it is.")
    if episode.provenance.refinement:
        raise InputError(f"{path}: is refined already, and a second pass would double the bounds. Give its input.")
    try:
        refined = refine(loaded, settings, options.thresholds, options.device)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    bounds = settings.model_dump(include={"delta_rad", "wrist_m", "wrist_deg"})
    record = refined.record | {"allowance": {"input": source, "frames": refined.frames, **bounds}}
    _write(output, path, episode.changed(refinement=record), loaded, refined.episode)
    final = reference(output, manifest.parent)
    stage = {"name": "refine", "input": source, "output": final, **refined.record}
    standing = [one for one in earlier if one["name"] not in ("refine", "audit")]
    write_manifest(manifest, final, [*standing, stage])
    return record


def check_device(device: str) -> None:
    """Refuse a device that cannot be used, and say so if torch is missing."""
    check_choice("device", device, ("cuda", "cpu"))
    lack = torch_lacks()
    if lack and device == "cuda":
        raise ConfigError(f"Refinement runs on CUDA unless told otherwise, but {lack} Or give --device cpu.")


def describe(record: dict[str, Any]) -> str:
    """Return a record in one line."""
    terms = ", ".join(f"{term} {'on' if state['on'] else 'off'}" for term, state in record["terms"].items())
    parts = [
        f"{side} joints by up to {most['joints_rad']:.2f} rad, wrist by {1e3 * most['wrist_m']:.1f} mm"
        for side, most in record["deltas"].items()
    ]
    outcome = f"changed the {'; '.join(parts)}."
    if record["input_kept"]:
        outcome = f"the input stands. {record['input_kept']}"
    failing = ", ".join(record["failed_gates"]["after"]) or "none"
    return f"{outcome} On {record['device']}, with {terms}. Gates that fail: {failing}."


def _write(output: Path, path: Path, episode: Episode, before: PosedEpisode, after: PosedEpisode) -> None:
    """Write the refined episode in its input's form. Whatever was not refined keeps its very bytes."""
    episode = with_fingers(episode, after)
    if episode.has_human_body:
        write_body_file(output, Archive(path), episode)
        return
    side = episode.side
    mesh = str(after.object.path) if after.object else None
    if not np.array_equal(after.hands[side].world_from_root, before.hands[side].world_from_root):
        bases = to_poses(after.hands[side].world_from_root)
        old = episode.tracks[f"{side}/base"].values
        bases[:, 3:] *= np.sign((bases[:, 3:] * old[:, 3:]).sum(axis=1, keepdims=True))
        episode = episode.changed({f"{side}/base": Track(episode.t, bases)})
    write_motion(output, replace(episode, scene=episode.scene.holding(mesh)))
