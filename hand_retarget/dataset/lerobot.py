"""LeRobot's layout, version 3.0. Each episode has files of its own, so no time in a video is ever large."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hand_retarget.core.files import write_json
from hand_retarget.dataset.alignment import SOURCE_TIME, Table
from hand_retarget.dataset.layout import Frames, Layout, Place, Written
from hand_retarget.dataset.statistics import Colours, joined, of_rows

FILES_A_CHUNK = 1000
DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
_CAMERA = "observation.images.{}"
_ENCODING = {"preset": "veryfast", "crf": "23", "g": "2", "bf": "0"}
"""Training reads frames at random, so every second one is a key frame."""
_COUNTERS = ("frame_index", "episode_index", "index", "task_index")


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
    arrays = {key: _array(values) for key, values in columns.items()}
    _write_table(layout.folder / DATA_PATH.format(**files), pa.table(arrays))
    colours = {name: Colours() for name in layout.sizes}
    with ExitStack() as stack:
        videos: dict[str, Any] = {}
        for name, (width, height) in layout.sizes.items():
            path = layout.folder / VIDEO_PATH.format(video_key=_CAMERA.format(name), **files)
            path.parent.mkdir(parents=True, exist_ok=True)
            picture: dict[str, Any] = {"width": width, "height": height, "pix_fmt": "yuv420p", "options": _ENCODING}
            videos[name] = stack.enter_context(av.open(str(path), "w")).add_stream("h264", layout.fps, **picture)
        for name, image in frames:
            colours[name].add(image)
            videos[name].container.mux(videos[name].encode(av.VideoFrame.from_ndarray(np.asarray(image), "rgb24")))
        for video in videos.values():
            video.container.mux(video.encode())
    statistics = {key: of_rows(values) for key, values in columns.items()}
    return Written(place, statistics | {_CAMERA.format(name): one.statistics() for name, one in colours.items()})


def finish(layout: Layout, episodes: Sequence[Written]) -> None:
    """Write what describes the whole."""
    meta = layout.folder / "meta"
    last = episodes[-1].place
    rows = [_episode_row(layout, episode) for episode in episodes]
    _write_table(meta / "episodes/chunk-000/file-000.parquet", pa.Table.from_pylist(rows))
    _write_table(meta / "tasks.parquet", _tasks(layout.tasks))
    keys = episodes[0].statistics
    write_json(meta / "stats.json", {key: joined([one.statistics[key] for one in episodes]).as_json() for key in keys})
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
        "video_path": VIDEO_PATH if layout.sizes else None,
        "features": _features(layout),
    }
    write_json(meta / "info.json", information)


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
    row |= {f"videos/{_CAMERA.format(name)}/{key}": value for name in layout.sizes for key, value in video.items()}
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
        key: {"dtype": "float64" if key == SOURCE_TIME else "float32", "shape": [len(names)], "names": names}
        for key, names in layout.names.items()
    }
    for name, (width, height) in layout.sizes.items():
        features[_CAMERA.format(name)] = {
            "dtype": "video",
            "shape": [height, width, 3],
            "names": ["height", "width", "channels"],
            "info": {
                "video.height": height,
                "video.width": width,
                "video.channels": 3,
                "video.codec": "h264",
                "video.pix_fmt": "yuv420p",
                "video.fps": layout.fps,
                "video.is_depth_map": False,
            },
        }
    kinds = {"timestamp": "float32", **dict.fromkeys(_COUNTERS, "int64")}
    return features | {key: {"dtype": kind, "shape": [1], "names": None} for key, kind in kinds.items()}
