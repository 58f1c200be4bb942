"""Export episodes in two passes: align and compare them all, and only then write any."""

from __future__ import annotations

import copy
import shutil
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field
from tqdm import tqdm

from hand_retarget.core.errors import ConfigError, InputError, RetargetError
from hand_retarget.core.files import draft_of, remove_drafts, write_json
from hand_retarget.core.schema import Schema
from hand_retarget.dataset.alignment import Table, aligned
from hand_retarget.dataset.choosing import is_discarded, reasons_against
from hand_retarget.dataset.layout import Frames, Layout, Place, Written
from hand_retarget.dataset.observation import Observer
from hand_retarget.dataset.sources import open_source
from hand_retarget.episode.channels import STATE
from hand_retarget.episode.pictures import Pictures
from hand_retarget.pipeline.workers import Workers, each

REPORT = "export_report.json"
_TABLES = "tables"
"""The draft's folder in which the aligned episodes wait for the second pass."""
_MOST_LISTED = 10


class ExportSettings(Schema):
    """The options of `hand-retarget export`."""

    format: Literal["lerobot", "hdf5"] = "lerobot"
    task: str = ""
    fps: int = Field(default=30, ge=1, le=240)
    trim: bool = False
    render: bool = False
    wrist: bool = False
    include_failed: bool = False
    reports: Path | None = None


class Features(NamedTuple):
    """What must be the same in all the episodes of a data set, in the order in which it is compared.

    Attributes:
        robots: The name in each part's URDF.
        cameras: Each camera's width and height.
        measured_parts: The parts whose state is measured.
        joints: The names of each feature's elements.
    """

    robots: dict[str, str]
    cameras: dict[str, tuple[int, int]]
    measured_parts: list[str]
    joints: dict[str, list[str]]


class _LeftOut(NamedTuple):
    path: Path
    reasons: list[str]
    is_unreadable: bool = False


class _Aligned(NamedTuple):
    """An episode after the first pass. Its rows wait in `table_file`, and `reasons` is None if it has had no audit."""

    path: Path
    table_file: Path
    reasons: list[str] | None
    features: Features
    cameras: dict[str, Pictures]
    task: str
    frames: int
    report: dict[str, Any]


def export(paths: Sequence[Path], output: Path, settings: ExportSettings, workers: Workers) -> dict[str, Any]:
    """Write a data set, whole or not at all.

    Args:
        paths: Demonstrations, bags or motion files.
        output: A folder that is new or empty.
        settings: The format, the rate and which episodes to take.
        workers: The processes to use.

    Returns:
        The report, which is also written into the data set.
    """
    if settings.format == "lerobot" and not find_spec("pyarrow"):
        raise ConfigError("This format needs pyarrow. Run: pip install 'hand_retarget[export]'")
    output = output.resolve()
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise ConfigError(f"{output}: is not an empty folder, and nothing is overwritten. Export to another.")
    draft = draft_of(output)
    try:
        remove_drafts(output.parent, [output])
        (draft / _TABLES).mkdir(parents=True)
        report = _export(paths, draft, settings, workers)
        shutil.rmtree(draft / _TABLES)
        write_json(draft / REPORT, report)
        draft.replace(output)
    except OSError as error:
        cause = f"{output}: cannot be written ({error})"
        raise ConfigError(f"{cause}. Choose a writable folder with free space.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return report


def _export(paths: Sequence[Path], draft: Path, settings: ExportSettings, workers: Workers) -> dict[str, Any]:
    jobs = [(path, draft / _TABLES / f"{number}.npz") for number, path in enumerate(paths)]
    found = list(tqdm(each(partial(_align, settings), jobs, workers, 2), "Aligning", len(jobs), disable=None))
    kept = [episode for episode in found if isinstance(episode, _Aligned)]
    left_out = [episode for episode in found if isinstance(episode, _LeftOut)]
    if not kept:
        listed = "".join(f"\n  {one.path}: {' '.join(one.reasons)}" for one in left_out[:_MOST_LISTED])
        raise InputError(f"No episode is fit to export. --include-failed takes those that can be read.{listed}")
    for episode in kept:
        _check_same_features(kept[0], episode)

    features = kept[0].features
    tasks = list(dict.fromkeys(episode.task for episode in kept))
    layout = Layout(draft, settings.fps, "+".join(features.robots.values()), tasks, features.joints, features.cameras)
    placed = []
    first_frame = 0
    for number, episode in enumerate(kept):
        placed.append((episode, Place(number, first_frame, episode.frames, tasks.index(episode.task))))
        first_frame += episode.frames
    worth_a_process = 2 if features.cameras else 200
    writing = each(partial(_write, settings.format, layout), placed, workers, worth_a_process)
    _writer(settings.format).finish(layout, list(tqdm(writing, "Writing", len(placed), disable=None)))
    return {
        "format_version": 1,
        "fps": settings.fps,
        "state_is_measured": {part: part in features.measured_parts for part in features.robots},
        "episodes": [
            {"source": str(one.path), "frames": one.frames, "objections": one.reasons, **one.report} for one in kept
        ],
        "left_out": {str(episode.path): episode.reasons for episode in left_out},
        "unreadable": sum(episode.is_unreadable for episode in left_out),
    }


def _writer(format_name: str) -> ModuleType:
    """Each format needs libraries that the other does not."""
    return import_module(f"hand_retarget.dataset.{format_name}")


def _align(settings: ExportSettings, job: tuple[Path, Path]) -> _Aligned | _LeftOut:
    path, table_file = job
    try:
        reasons = reasons_against(path, settings.reports)
        if reasons and (not settings.include_failed or is_discarded(path)):
            return _LeftOut(path, reasons)
        episode, robots, joints = open_source(path, settings.render)
        observer = Observer(episode.tracks, joints, settings.wrist)
        table = aligned(observer, episode.cameras, settings.fps, settings.trim)
        sizes = {name: _even(camera.size) for name, camera in episode.cameras.items()}
    except RetargetError as error:
        return _LeftOut(path, [str(error).removeprefix(f"{path}: ")], is_unreadable=True)
    task = (settings.task or episode.task).strip()
    if not task:
        raise ConfigError(f"{path}: has no task. Say what the robot does with --task, as in --task 'Pick up the cup'.")

    arrays: dict[str, Any] = {f"pictures/{name}": rows for name, rows in table.pictures.items()}
    arrays |= table.columns
    np.savez(table_file, **arrays)
    features = Features(robots, sizes, [part for part in joints if observer.source(part, STATE)], table.names)
    report = table.report | {"notes": list(episode.provenance.notes)}
    return _Aligned(path, table_file, reasons, features, episode.cameras, task, len(table), report)


def _even(size: tuple[int, int]) -> tuple[int, int]:
    """Video needs an even width and height."""
    width, height = size
    return width - width % 2, height - height % 2


def _check_same_features(first: _Aligned, other: _Aligned) -> None:
    for aspect in Features._fields:
        ours = getattr(first.features, aspect)
        theirs = getattr(other.features, aspect)
        if ours == theirs:
            continue
        if aspect == "joints":
            differing = [key for key in ours | theirs if ours.get(key) != theirs.get(key)]
            ours = {key: ours.get(key) for key in differing}
            theirs = {key: theirs.get(key) for key in differing}
        raise InputError(
            f"{first.path} and {other.path} differ in their {aspect.replace('_', ' ')}: {ours or 'none'} "
            f"against {theirs or 'none'}. Export them as separate data sets."
        )


def _write(format_name: str, layout: Layout, job: tuple[_Aligned, Place]) -> Written:
    episode, place = job
    with np.load(episode.table_file) as arrays:
        pictures = {name: arrays[f"pictures/{name}"] for name in layout.sizes}
        table = Table({key: arrays[key] for key in layout.names}, layout.names, pictures)
    try:
        written: Written = _writer(format_name).write_episode(layout, place, table, _frames(episode, table))
    except InputError as error:
        raise InputError(f"{episode.path}: {error} Move that episode out of the folder.") from None
    return written


def _frames(episode: _Aligned, table: Table) -> Frames:
    """Decode each picture once, and yield it for every frame that shows it."""
    for name, rows in table.pictures.items():
        camera = copy.copy(episode.cameras[name])  # What it opens is then let go with this episode.
        width, height = episode.features.cameras[name]
        for row, frames in groupby(rows.tolist()):
            picture = camera.read(row)
            if _even(picture.size) != (width, height):
                raise InputError(f"The camera {name} changes its size from {(width, height)} to {picture.size}.")
            cropped = picture.crop((0, 0, width, height)).convert("RGB")
            for _ in frames:
                yield name, cropped
