"""HDF5 as ACT reads it, with a file for each episode. `robomimic` adds the file that shows robomimic the same data.

ACT stacks whole episodes, and all its cameras. So an episode is lengthened to the longest by repeating its last frame,
and a colour picture is enlarged to the largest by a black border at its right and below it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hand_retarget.dataset import robomimic
from hand_retarget.dataset.alignment import Table
from hand_retarget.dataset.layout import Frames, Layout, Place, Written
from hand_retarget.episode.channels import STATE

_SAMPLES = {"RGB": (3, np.uint8), "I;16": (1, np.uint16), "F": (1, np.float32)}


def write_episode(layout: Layout, place: Place, table: Table, frames: Frames) -> Written:
    """Write an episode's file."""
    state = table.columns[STATE]
    velocity = np.diff(state, axis=0, prepend=state[:1]) * layout.fps  # A later state would give the action away.
    padding = [(0, layout.most_frames - place.frames), (0, 0)]
    with h5py.File(layout.folder / _name(place), "w") as file:
        # Unless `sim` is true, ACT pairs each observation with the action before it, to allow for its own robot's lag.
        file.attrs.update(sim=True, compress=False, fps=layout.fps, task=layout.tasks[place.task_index])
        file.attrs["frames"] = place.frames
        for key, values in table.columns.items():
            dataset = file.create_dataset(_key(key), data=np.pad(values, padding, "edge"))
            dataset.attrs["names"] = table.names[key]
        file["observations/qvel"] = np.pad(velocity, padding)
        file.create_group("observations/images")
        pictures = {name: _write_pictures(file, layout, name, frames[name]) for name in layout.cameras}
        robomimic.add_observations(file, layout, place, pictures)
    return Written(place, {})


def finish(layout: Layout, episodes: Sequence[Written]) -> None:
    """Write what describes the whole."""
    robomimic.write_index(layout, {_name(episode.place): episode.place for episode in episodes})


def _name(place: Place) -> str:
    return f"episode_{place.episode}.hdf5"


def _key(feature: str) -> str:
    return "observations/qpos" if feature == STATE else feature


def _write_pictures(file: h5py.File, layout: Layout, name: str, pictures: Iterator[Image.Image]) -> h5py.Dataset:
    camera = layout.cameras[name]
    alike = [other for other in layout.cameras.values() if other.is_colour] if camera.is_colour else [camera]
    channels, sample = _SAMPLES[camera.mode]
    shape = (max(other.height for other in alike), max(other.width for other in alike), channels)
    key = f"observations/images/{name}" if camera.is_colour else f"observations/depth/{name}"
    dataset = file.create_dataset(key, (layout.most_frames, *shape), sample, chunks=(1, *shape), compression="lzf")
    dataset.attrs.update(width=camera.width, height=camera.height, unit=camera.unit)

    canvas: NDArray[Any] = np.zeros(shape, sample)
    for row, picture in enumerate(pictures):
        canvas[: camera.height, : camera.width] = np.atleast_3d(np.asarray(picture))
        dataset[row] = canvas
    file.flush()
    filters, last = dataset.id.read_direct_chunk((row, 0, 0, 0))
    for repeat in range(row + 1, layout.most_frames):
        dataset.id.write_direct_chunk((repeat, 0, 0, 0), last, filters)
    return dataset
