"""HDF5 as ACT reads it, with a file for each episode, and one more file that shows the same data to robomimic."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence

import h5py
import numpy as np

from hand_retarget.dataset.alignment import Table
from hand_retarget.dataset.layout import Frames, Layout, Place, Written
from hand_retarget.episode.channels import ACTION, STATE

ROBOMIMIC = "robomimic.hdf5"
_GYM = 2
"""robomimic's number for an environment that is not one of its own."""


def write_episode(layout: Layout, place: Place, table: Table, frames: Frames) -> Written:
    """Write an episode's file."""
    with h5py.File(layout.folder / _name(place), "w") as file:
        file.attrs.update(sim=False, compress=False, fps=layout.fps, task=layout.tasks[place.task_index])
        for key, values in table.columns.items():
            dataset = file.create_dataset("observations/qpos" if key == STATE else key, data=values)
            dataset.attrs["names"] = table.names[key]
        file["observations/qvel"] = np.gradient(table.columns[STATE], 1.0 / layout.fps, axis=0).astype(np.float32)
        images = file.create_group("observations/images")
        counts = Counter[str]()
        for name, (width, height) in layout.sizes.items():
            shape = height, width, 3
            images.create_dataset(name, (place.frames, *shape), np.uint8, chunks=(1, *shape), compression="lzf")
        for name, image in frames:
            images[name][counts[name]] = np.asarray(image)
            counts[name] += 1
    return Written(place, {})


def finish(layout: Layout, episodes: Sequence[Written]) -> None:
    """Write robomimic's file, which only links to the episodes' own."""
    links = {"actions": ACTION, "obs/qpos": "observations/qpos", "obs/qvel": "observations/qvel"}
    links |= {f"obs/{name}_image": f"observations/images/{name}" for name in layout.sizes}
    with h5py.File(layout.folder / ROBOMIMIC, "w") as file:
        environment = json.dumps({"env_name": layout.robot, "type": _GYM, "env_kwargs": {}})
        file.create_group("data").attrs.update(total=sum(one.place.frames for one in episodes), env_args=environment)
        for place, _ in episodes:
            demo = file.create_group(f"data/demo_{place.episode}")
            is_last = np.arange(1, place.frames + 1) == place.frames
            demo.attrs["num_samples"] = place.frames
            demo["dones"] = is_last.astype(np.int64)
            demo["rewards"] = is_last.astype(np.float64)
            for name, inside in links.items():
                demo[name] = h5py.ExternalLink(_name(place), inside)


def _name(place: Place) -> str:
    return f"episode_{place.episode}.hdf5"
