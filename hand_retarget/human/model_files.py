"""Find and read the user's MANO, SMPL+H and DMPL files."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hand_retarget.core.errors import ModelError
from hand_retarget.core.transforms import Array
from hand_retarget.human.model import HandSpace, SkinnedModel
from hand_retarget.human.pickles import as_array, read_pickle

REGISTER = "Register at https://mano.is.tue.mpg.de to download it"
LARGEST_FILE_BYTES = 1 << 30
_KINDS = {16: ("MANO", 778), 24: ("SMPL", 6890), 52: ("SMPL+H", 6890), 55: ("SMPL-X", 10475)}
"""By its number of joints, a model's name and its number of vertices."""


def configured_path(setting: str, variable: str) -> Path | None:
    """Return the path that a setting gives, or else an environment variable."""
    text = setting or os.environ.get(variable)
    return Path(text).expanduser() if text else None


def load_mano(place: Path, side: str, fix_left_shape: bool = False) -> SkinnedModel:
    """Read one side's MANO model from a folder."""
    if place.is_file():
        raise ModelError(f"{place}: is a file. Set mano_dir to the folder that holds MANO_LEFT and MANO_RIGHT.")
    folders = ("", "models/", "mano/", "mano_v1_2/models/")
    file = _ModelFile(place, [f"{folder}MANO_{side.upper()}" for folder in folders])
    model = file.model("MANO", {side: ""})
    is_left = model.rest[4, 0] > model.rest[0, 0]  # A left hand's middle finger lies along +x.
    if is_left != (side == "left"):
        raise file.error(f"is not the model of a {side} hand. Give each side its own file.")
    if fix_left_shape and side == "left":
        return replace(model, shape_directions=model.shape_directions * (-1.0, 1.0, 1.0))
    return model


def load_smplh(place: Path, gender: str, dmpl_place: Path | None = None) -> SkinnedModel:
    """Read SMPL+H as smplx or AMASS has it, from a file or a folder, and DMPL likewise."""
    names = (f"SMPLH_{gender.upper()}", f"{gender}/model")
    file = _ModelFile(place, [folder + name for folder in ("", "smplh/") for name in names])
    model = file.model("SMPL+H", {"left": "l", "right": "r"})
    if dmpl_place is None:
        return model
    dmpl = _ModelFile(dmpl_place, [f"{gender}/model", f"dmpls/{gender}/model"])
    directions = dmpl.numbers("eigvec", (len(model.weights), 3, None))
    return replace(model, dmpl_directions=file.with_joints(directions))


class _ModelFile:
    """A model in a pickle or an `.npz`. `place` is the file, or a folder that is searched for each of `names`."""

    def __init__(self, place: Path, names: Sequence[str]) -> None:
        candidates = [place, *(place / f"{name}{suffix}" for name in names for suffix in (".pkl", ".npz"))]
        found = next((path for path in candidates if path.is_file()), None)
        if found is None:
            raise ModelError(f"{place}: there is no {names[0]}.pkl or {names[1]}.npz here. {REGISTER}.")
        self._path = found
        if found.stat().st_size > LARGEST_FILE_BYTES:
            raise self.error(f"is over {LARGEST_FILE_BYTES >> 30} GiB, which no model is. Check the path.")
        try:
            self._entries = self._read()
        except Exception as error:  # A damaged pickle or archive raises any kind.
            raise self.error(f"cannot be read as a model: {error}. {REGISTER} again.") from error

    def error(self, problem: str) -> ModelError:
        """Return an error that names the file."""
        return ModelError(f"{self._path}: {problem}")

    def numbers(self, key: str, shape: tuple[int | None, ...]) -> Array:
        """Return an entry that is finite and of this shape, in which None stands for any length."""
        if key not in self._entries:
            raise self.error(f"has no {key!r} entry, so it is not this kind of model. Check the path.")
        try:
            values = np.array(as_array(self._entries[key]), dtype=np.float64, order="C")
        except Exception as error:  # A damaged entry raises any kind.
            raise self.error(f"{key!r} is not plain numbers ({error}). Use the official file.") from error
        if not _has_shape(values, shape) or not np.isfinite(values).all():
            raise self.error(f"{key!r} has shape {values.shape}, not finite {shape}. Use the official file.")
        return values

    def with_joints(self, directions: Array) -> Array:
        """Turn (V, 3, n) displacements of the vertices into (n, J + V, 3) displacements of joints and vertices."""
        moves = directions.transpose(2, 0, 1)
        regressor = self.numbers("J_regressor", (None, len(directions)))
        return np.ascontiguousarray(np.concatenate([regressor @ moves, moves], axis=1))

    def model(self, wanted: str, hand_suffixes: Mapping[str, str]) -> SkinnedModel:
        """Return the model, if it is of the wanted kind. `hand_suffixes` end the keys of each side's PCA space."""
        joints = self.numbers("kintree_table", (2, None)).shape[1]
        kind, vertices = _KINDS.get(joints, (f"a model of {joints} joints", 0))
        if kind != wanted:
            raise self.error(f"is {kind}, not {wanted}. {REGISTER}.")
        parents = np.array([-1, *self.numbers("kintree_table", (2, joints))[0, 1:]]).astype(np.int64)
        if not ((parents[1:] >= 0) & (parents[1:] < np.arange(1, joints))).all():
            raise self.error("'kintree_table' does not list parents first. Use the official file.")
        self.numbers("J_regressor", (joints, vertices))  # Only its shape is checked here.

        spaces = {}
        for side, suffix in hand_suffixes.items():
            if f"hands_components{suffix}" in self._entries:
                components = self.numbers(f"hands_components{suffix}", (45, 45))
                spaces[side] = HandSpace(components, self.numbers(f"hands_mean{suffix}", (45,)))
        template = self.numbers("v_template", (vertices, 3))
        return SkinnedModel(
            parents=parents,
            rest=self.with_joints(template[..., None])[0],
            shape_directions=self.with_joints(self.numbers("shapedirs", (vertices, 3, None))),
            dmpl_directions=np.empty((0, joints + vertices, 3)),
            pose_directions=self.numbers("posedirs", (vertices, 3, 9 * (joints - 1))),
            weights=self.numbers("weights", (vertices, joints)),
            faces=self.numbers("f", (None, 3)).astype(np.int64),
            hand_spaces=spaces,
        )

    def _read(self) -> Mapping[str, Any]:
        with self._path.open("rb") as stream:
            is_archive = stream.read(2) == b"PK"
            stream.seek(0)
            entries = np.load(self._path, allow_pickle=False) if is_archive else read_pickle(stream)
        if not isinstance(entries, Mapping):
            raise ValueError("it holds no named entries")
        return entries


def _has_shape(values: Array, shape: tuple[int | None, ...]) -> bool:
    if values.ndim != len(shape):
        return False
    return all(wanted in (None, length) for wanted, length in zip(shape, values.shape, strict=True))
