"""Export episodes in two passes: align and compare them all, and only then write any."""

from __future__ import annotations

import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field
from tqdm import tqdm

from hand_retarget.core.errors import ConfigError, InputError, RetargetError
from hand_retarget.core.files import draft_of, remove_drafts, write_json
from hand_retarget.core.schema import Schema
from hand_retarget.dataset.alignment import Table, aligned
from hand_retarget.dataset.choosing import is_discarded, objections
from hand_retarget.dataset.layout import Frames, Layout, Place, Written
from hand_retarget.dataset.sources import read_pictures, read_streams
from hand_retarget.pipeline.workers import Workers, each

REPORT = "export_report.json"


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


class Nature(NamedTuple):
    """What must be the same in all the episodes of a data set."""

    robots: dict[str, str]
    joints: dict[str, list[str]]
    cameras: dict[str, tuple[int, int]]
    measured_parts: list[str]


@dataclass(frozen=True)
class Candidate:
    """An episode after the first pass. Without a `nature`, it is left out for its `reasons`."""

    path: Path
    reasons: list[str] | None
    nature: Nature | None = None
    is_unreadable: bool = False
    task: str = ""
    frames: int = 0
    report: dict[str, Any] | None = None


def export(paths: Sequence[Path], output: Path, settings: ExportSettings, workers: Workers) -> dict[str, Any]:
    """Write a data set, whole or not at all, and return its report."""
    if settings.format == "lerobot" and not find_spec("pyarrow"):
        raise ConfigError("This format needs pyarrow. Run: pip install 'hand_retarget[export]'")
    output = output.resolve()
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise ConfigError(f"{output}: is not an empty folder, and nothing is overwritten. Export to another.")
    draft = draft_of(output)
    try:
        remove_drafts(output.parent, [output])
        (draft / "tables").mkdir(parents=True)
        report = _export(paths, draft, settings, workers)
        shutil.rmtree(draft / "tables")
        write_json(draft / REPORT, report)
        draft.replace(output)
    except OSError as error:
        raise ConfigError(
            f"{output}: cannot be written ({error}). Choose a writable folder with free space."
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return report


def _export(paths: Sequence[Path], draft: Path, settings: ExportSettings, workers: Workers) -> dict[str, Any]:
    jobs = [(path, draft / f"tables/{number}.npz") for number, path in enumerate(paths)]
    found = list(tqdm(each(partial(_prepare, settings), jobs, workers, 2), "Aligning", len(jobs), disable=None))
    kept = [(candidate, table) for candidate, (_, table) in zip(found, jobs, strict=True) if candidate.nature]
    left_out = {str(candidate.path): candidate.reasons for candidate in found if not candidate.nature}
    if not kept:
        reasons = "".join(f"\n  {path}: {' '.join(reasons or ())}" for path, reasons in list(left_out.items())[:10])
        raise InputError(f"No episode is fit to export. --include-failed takes those that can be read.{reasons}")
    nature = _common_nature([candidate for candidate, _ in kept])
    tasks = {task: number for number, task in enumerate(dict.fromkeys(candidate.task for candidate, _ in kept))}
    layout = Layout(draft, settings.fps, "+".join(nature.robots.values()), list(tasks), nature.joints, nature.cameras)
    starts = accumulate((candidate.frames for candidate, _ in kept), initial=0)
    places = [
        (candidate.path, table, Place(number, start, candidate.frames, tasks[candidate.task]))
        for number, ((candidate, table), start) in enumerate(zip(kept, starts, strict=False))
    ]
    work = partial(_write, settings.format, layout)
    written = list(
        tqdm(each(work, places, workers, 2 if nature.cameras else 200), "Writing", len(places), disable=None)
    )
    import_module(f"hand_retarget.dataset.{settings.format}").finish(layout, written)
    return {
        "format_version": 1,
        "fps": settings.fps,
        "state_is_measured": {part: part in nature.measured_parts for part in nature.robots},
        "episodes": [
            {"source": str(one.path), "frames": one.frames, "objections": one.reasons, **(one.report or {})}
            for one, _ in kept
        ],
        "left_out": left_out,
        "unreadable": sum(candidate.is_unreadable for candidate in found),
    }


def _prepare(settings: ExportSettings, job: tuple[Path, Path]) -> Candidate:
    path, stored = job
    try:
        if (reasons := objections(path, settings.reports)) and (not settings.include_failed or is_discarded(path)):
            return Candidate(path, reasons)
        streams = read_streams(path, settings.render)
        table = aligned(streams, settings.fps, settings.trim, settings.wrist)
        sizes = _sizes(path, list(streams.cameras))
    except RetargetError as error:
        return Candidate(path, [str(error).removeprefix(f"{path}: ")], is_unreadable=True)
    if not (task := (settings.task or streams.task).strip()):
        raise ConfigError(f"{path}: has no task. Say what the robot does with --task, as in --task 'Pick up the cup'.")
    arrays: dict[str, Any] = {**table.columns, **{f"pictures/{name}": rows for name, rows in table.pictures.items()}}
    np.savez(stored, **arrays)
    measured = [name for name, part in streams.parts.items() if part.measured]
    nature = Nature({name: part.robot for name, part in streams.parts.items()}, table.names, sizes, measured)
    return Candidate(path, reasons, nature, False, task, len(table), table.report | {"notes": streams.notes})


def _sizes(path: Path, cameras: list[str]) -> dict[str, tuple[int, int]]:
    """Return each camera's width and height, made even, as video needs."""
    sizes: dict[str, tuple[int, int]] = {}
    for name, read in read_pictures(path) if cameras else ():
        if name in cameras and name not in sizes:
            width, height = read().size
            sizes[name] = width - width % 2, height - height % 2
        if len(sizes) == len(cameras):
            break
    return {name: sizes[name] for name in cameras}


def _common_nature(candidates: list[Candidate]) -> Nature:
    first = candidates[0]
    assert first.nature
    for other in candidates:
        for aspect in ("robots", "cameras", "measured_parts", "joints"):
            if (ours := getattr(first.nature, aspect)) != (theirs := getattr(other.nature, aspect)):
                if aspect == "joints":
                    ours, theirs = (
                        {key: one.get(key) for key in ours | theirs if ours.get(key) != theirs.get(key)}
                        for one in (ours, theirs)
                    )
                raise InputError(
                    f"{first.path} and {other.path} differ in their {aspect.replace('_', ' ')}: {ours or 'none'} "
                    f"against {theirs or 'none'}. Export them as separate data sets."
                )
    return first.nature


def _write(kind: str, layout: Layout, job: tuple[Path, Path, Place]) -> Written:
    path, stored, place = job
    with np.load(stored) as arrays:
        pictures = {name: arrays[f"pictures/{name}"] for name in layout.sizes}
        table = Table({key: arrays[key] for key in layout.names}, layout.names, pictures)
    writer = import_module(f"hand_retarget.dataset.{kind}")
    try:
        written: Written = writer.write_episode(layout, place, table, _frames(path, table, layout))
    except InputError as error:
        raise InputError(f"{path}: {error} Move that episode out of the folder.") from None
    return written


def _frames(path: Path, table: Table, layout: Layout) -> Frames:
    """Decode each picture once, and yield it for every frame that shows it."""
    uses = {name: Counter(rows.tolist()) for name, rows in table.pictures.items()}
    numbers = Counter[str]()
    for name, read in read_pictures(path) if uses else ():
        count = uses.get(name, Counter()).pop(numbers[name], 0)
        numbers[name] = numbers[name] + 1
        if count:
            picture = read()
            size = layout.sizes[name]
            if (picture.width // 2, picture.height // 2) != (size[0] // 2, size[1] // 2):
                raise InputError(f"The camera {name} changes its size from {size} to {picture.size}.")
            yield from [(name, picture.crop((0, 0, *size)).convert("RGB"))] * count
    if any(uses.values()):
        raise InputError("It has changed during the export.")
