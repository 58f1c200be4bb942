"""LeRobot's layout, version 3.0. Each episode has files of its own, so no time in a video is ever large."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from hand_retarget.core.files import write_json
from hand_retarget.dataset.alignment import SOURCE_TIME_NS, Table
from hand_retarget.dataset.cameras import CameraFormat
from hand_retarget.dataset.layout import Frames, Layout, Place, Written
from hand_retarget.dataset.object_states import least_spreads
from hand_retarget.dataset.statistics import Colours, Depths, Statistics, joined, of_rows
from hand_retarget.episode.channels import ACTION, ENVIRONMENT_STATE, INTERVENTION, NEXT_SUCCESS, STATE
from hand_retarget.formats.bags.pixels import compress

FILES_A_CHUNK = 1000
DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
_CAMERA = "observation.images.{}"
_ENCODING = {"preset": "ultrafast", "qp": "26", "g": "2", "threads": "1"}
"""Training reads frames at random, so every second one is a key frame.

As faithful as the preset `veryfast` at its usual quality, it is written three times and read twice as quickly, and
takes about twice the bytes.
"""
_COUNTERS = ("frame_index", "episode_index", "index", "task_index")
_IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
"""A picture's file within a row. LeRobot's videos of depth keep only 12 bits, so depth is stored like this."""
_DEPTH_ROWS_AT_ONCE = 100
_LARGE_BLOCK_BYTES = 30 << 20
_LEAST_JOINT_SPREAD = 0.01
"""In radians, or metres. A joint that varies less stands still, but for its sensor's noise."""


def write_episode(layout: Layout, place: Place, table: Table, frames: Frames) -> Written:
    """Write an episode's rows and videos."""
    rows = np.arange(place.frames)
    files = _files(place)
    columns = {
        **table.columns,
        "timestamp": (rows / layout.fps).astype(np.float32),
        "frame_index": rows,
        "episode_index": np.full_like(rows, place.episode),
        "index": rows + place.first_frame,
        "task_index": np.full_like(rows, place.task_index),
    }
    statistics = {key: of_rows(values) for key, values in columns.items()}
    depth_frames = {}
    for name, camera in layout.cameras.items():
        key = _CAMERA.format(name)
        if camera.is_colour:
            path = layout.folder / VIDEO_PATH.format(video_key=key, **files)
            statistics[key] = _write_video(path, camera, layout.fps, frames[name])
        else:
            depth_frames[key] = frames[name]
    numbers = pa.table({key: _array(values) for key, values in columns.items()})
    statistics |= _write_rows(layout.folder / DATA_PATH.format(**files), numbers, depth_frames)
    return Written(place, statistics)


def _write_video(path: Path, camera: CameraFormat, fps: int, pictures: Iterator[Image.Image]) -> Statistics:
    width, height = _video_size(camera)
    colours = Colours()
    # Once glibc has freed a block so large, it keeps smaller ones. It would otherwise fetch new pages for each picture.
    np.empty(_LARGE_BLOCK_BYTES, np.uint8)
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as file:
        video = file.add_stream("h264", fps, width=width, height=height, pix_fmt="yuv420p", options=_ENCODING)
        frame = av.VideoFrame(width, height, "rgb0")  # As Pillow holds its pixels. A new frame for each is slow.
        (plane,) = frame.planes
        for picture in pictures:
            cropped = picture if picture.size == (width, height) else picture.crop((0, 0, width, height))
            colours.add(cropped)
            plane.update(cropped.tobytes("raw", "RGBX", plane.line_size))
            file.mux(video.encode(frame))
        file.mux(video.encode())
    return colours.statistics()


def _video_size(camera: CameraFormat) -> tuple[int, int]:
    """Video needs an even width and height."""
    return max(camera.width // 2 * 2, 2), max(camera.height // 2 * 2, 2)


def _write_rows(path: Path, numbers: pa.Table, depth_frames: Frames) -> dict[str, Statistics]:
    """Write an episode's rows with their depth pictures, and return the statistics of those."""
    schema = pa.schema([*numbers.schema, *(pa.field(key, _IMAGE) for key in depth_frames)])
    depths = {key: Depths() for key in depth_frames}
    at_once = _DEPTH_ROWS_AT_ONCE if depth_frames else len(numbers)
    path.parent.mkdir(parents=True, exist_ok=True)
    with pq.ParquetWriter(path, schema) as writer:
        for first in range(0, len(numbers), at_once):
            rows = numbers.slice(first, at_once)
            for key, pictures in depth_frames.items():
                files = []
                for picture in islice(pictures, len(rows)):
                    depths[key].add(picture)
                    _, file = compress(picture)
                    files.append({"bytes": file, "path": None})
                rows = rows.append_column(key, pa.array(files, _IMAGE))
            writer.write_table(rows)
    return {key: one.statistics() for key, one in depths.items()}


def finish(layout: Layout, episodes: Sequence[Written]) -> None:
    """Write what describes the whole."""
    meta = layout.folder / "meta"
    last = episodes[-1].place
    rows = [_episode_row(layout, episode) for episode in episodes]
    _write_table(meta / "episodes/chunk-000/file-000.parquet", pa.Table.from_pylist(rows))
    _write_table(meta / "tasks.parquet", _tasks(layout.tasks))
    write_json(meta / "stats.json", {key: _whole_statistics(layout, episodes, key) for key in episodes[0].statistics})
    information = {
        "codebase_version": "v3.0",
        "robot_type": layout.robot,
        "fps": layout.fps,
        "total_episodes": len(episodes),
        "total_frames": last.first_frame + last.frames,
        "total_tasks": len(layout.tasks),
        "splits": {"train": f"0:{len(episodes)}"},
        "chunks_size": FILES_A_CHUNK,
        "data_files_size_in_mb": 100,
        "video_files_size_in_mb": 200,
        "data_path": DATA_PATH,
        "video_path": VIDEO_PATH if _video_keys(layout) else None,
        "features": _features(layout),
    }
    write_json(meta / "info.json", information)


def _whole_statistics(layout: Layout, episodes: Sequence[Written], key: str) -> dict[str, Any]:
    """LeRobot divides by a value's spread, so one that hardly varies would reach a policy as a huge number."""
    whole = joined([one.statistics[key] for one in episodes])
    if key == ENVIRONMENT_STATE:
        return whole.as_json(least_spreads(layout.names[key]))
    return whole.as_json(_LEAST_JOINT_SPREAD if key in (ACTION, STATE) else 0.0)


def _video_keys(layout: Layout) -> list[str]:
    return [_CAMERA.format(name) for name, camera in layout.cameras.items() if camera.is_colour]


def _files(place: Place) -> dict[str, int]:
    return {"chunk_index": place.episode // FILES_A_CHUNK, "file_index": place.episode % FILES_A_CHUNK}


def _array(values: Any) -> pa.Array:
    """A vector of one element is stored as a number."""
    flat = pa.array(values.ravel())
    return flat if len(flat) == len(values) else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def _write_table(path: Path, table: pa.Table) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path)


def _episode_row(layout: Layout, episode: Written) -> dict[str, Any]:
    place = episode.place
    row = {"episode_index": place.episode, "tasks": [layout.tasks[place.task_index]], "length": place.frames}
    row |= {"dataset_from_index": place.first_frame, "dataset_to_index": place.first_frame + place.frames}
    row |= {f"data/{key}": value for key, value in _files(place).items()}
    video = {**_files(place), "from_timestamp": 0.0, "to_timestamp": place.frames / layout.fps}
    for video_key in _video_keys(layout):
        row |= {f"videos/{video_key}/{key}": value for key, value in video.items()}
    for feature, statistics in episode.statistics.items():
        row |= {f"stats/{feature}/{key}": value for key, value in statistics.as_json().items()}
    return row | {"meta/episodes/chunk_index": 0, "meta/episodes/file_index": 0}


def _tasks(tasks: list[str]) -> pa.Table:
    """LeRobot takes a task's text from pandas's index, so the file must say that the text is that index."""
    columns = [
        {"name": name, "field_name": name, "pandas_type": kind, "numpy_type": stored, "metadata": None}
        for name, kind, stored in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ]
    pandas = json.dumps({"index_columns": ["task"], "column_indexes": [], "columns": columns})
    return pa.table({"task_index": range(len(tasks)), "task": tasks}, metadata={"pandas": pandas})


def _features(layout: Layout) -> dict[str, Any]:
    features: dict[str, Any] = {
        key: {"dtype": "int64" if key == SOURCE_TIME_NS else "float32", "shape": [len(names)], "names": names}
        for key, names in layout.names.items()
    }
    for key in (NEXT_SUCCESS, INTERVENTION):
        if key in features:
            features[key] = {"dtype": "bool", "shape": [1], "names": None}
    for name, camera in layout.cameras.items():
        features[_CAMERA.format(name)] = (
            _video_feature(camera, layout.fps) if camera.is_colour else _depth_feature(camera)
        )
    kinds = {"timestamp": "float32", **dict.fromkeys(_COUNTERS, "int64")}
    return features | {key: {"dtype": kind, "shape": [1], "names": None} for key, kind in kinds.items()}


def _video_feature(camera: CameraFormat, fps: int) -> dict[str, Any]:
    width, height = _video_size(camera)
    return {
        "dtype": "video",
        "shape": [height, width, 3],
        "names": ["height", "width", "channels"],
        "info": {
            "video.height": height,
            "video.width": width,
            "video.channels": 3,
            "video.codec": "h264",
            "video.pix_fmt": "yuv420p",
            "video.fps": fps,
            "video.is_depth_map": False,
        },
    }


def _depth_feature(camera: CameraFormat) -> dict[str, Any]:
    """Without a unit, as for `mono16`, LeRobot gives the values as they are."""
    return {
        "dtype": "image",
        "shape": [camera.height, camera.width, 1],
        "names": ["height", "width", "channels"],
        "info": {"is_depth_map": True, "depth_unit": camera.unit or None},
    }
