"""DexYCB as it is downloaded. A sequence needs its `meta.yml`, and either one camera's labels or a MANO model."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hand_retarget.core.documents import read_yaml_file
from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import Side
from hand_retarget.core.transforms import Array, apply, to_poses
from hand_retarget.episode.episode import Episode
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.dexycb.sequence import Label, as_sequence, object_poses
from hand_retarget.human.mano import ManoDecoder
from hand_retarget.human.source import Source

OBJECTS = (
    "002_master_chef_can",
    "003_cracker_box",
    "004_sugar_box",
    "005_tomato_soup_can",
    "006_mustard_bottle",
    "007_tuna_fish_can",
    "008_pudding_box",
    "009_gelatin_box",
    "010_potted_meat_can",
    "011_banana",
    "019_pitcher_base",
    "021_bleach_cleanser",
    "024_bowl",
    "025_mug",
    "035_power_drill",
    "036_wood_block",
    "037_scissors",
    "040_large_marker",
    "051_large_clamp",
    "052_extra_large_clamp",
    "061_foam_brick",
)
"""By `ycb_ids`, which count from 1."""
_mano_decoder = lru_cache(maxsize=2)(ManoDecoder)


class _Entries(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class _Meta(_Entries):
    serials: list[str]
    num_frames: int = Field(ge=1, le=100_000)
    extrinsics: str
    ycb_ids: list[Annotated[int, Field(ge=1, le=len(OBJECTS))]]
    ycb_grasp_ind: int = Field(ge=0)
    mano_sides: list[Side] = Field(min_length=1, max_length=1)
    mano_calib: list[str] = Field(min_length=1)


class _Extrinsics(_Entries):
    extrinsics: dict[str, Annotated[list[float], Field(min_length=12, max_length=12)]]
    master: str


class _Shape(_Entries):
    betas: list[float]


def _load(kind: type[_Entries], path: Path) -> Any:
    try:
        return kind.model_validate(read_yaml_file(path))
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}. Unpack it again.") from None


class DexYcbFolders:
    """The sequences under a folder: the data set's, one subject's or one sequence's."""

    def __init__(self, folder: Path) -> None:
        folder = folder.absolute()
        marks = ("meta.yml", "pose.npz")
        found = {path.parent for depth in ("", "*/", "*/*/") for mark in marks for path in folder.glob(depth + mark)}
        self._folders = {f"{path.parent.name}/{path.name}": path for path in sorted(found)}
        if not found:
            raise InputError(f"{folder}: holds no <subject>/<sequence>/meta.yml. Give the folder that DexYCB is in.")
        self.names = list(self._folders)
        self._root = min(found).parent.parent
        self.models = self._root / "models"

    def label(self, name: str) -> Label:
        meta = self._meta(name)
        return Label(meta.mano_sides[0], OBJECTS[meta.ycb_ids[meta.ycb_grasp_ind] - 1])

    def read(self, name: str, source: Source) -> Episode:
        folder = self._folders[name]
        meta = self._meta(name)
        notes = []
        cameras = self._cameras(meta)
        table = cameras.pop("apriltag", None)
        labelled = [serial for serial in cameras or meta.serials if any((folder / serial).glob("labels_*.npz"))]
        is_calibrated = bool(cameras)
        if not is_calibrated:
            used = f"; the camera is {labelled[0]}" if labelled else ""
            notes.append(f"There is no calibration, so no table{used}.")
            cameras = dict.fromkeys(labelled, np.eye(4))
            labelled = labelled[:1]
        if labelled:
            keypoints, poses, missing = _from_labels(folder, meta, {serial: cameras[serial] for serial in labelled})
            if missing:
                notes.append(f"{missing} of {meta.num_frames} frames have no labels.")
        else:
            keypoints = self._from_mano(folder, meta, source)
        if not labelled or (is_calibrated and (folder / "pose.npz").is_file()):
            pose_y = Archive(folder / "pose.npz").numbers("pose_y", (meta.num_frames, len(meta.ycb_ids), 7))
            poses = object_poses(pose_y[:, meta.ycb_grasp_ind])
        return as_sequence(name, self.label(name).side, keypoints, poses, table, notes)

    def _meta(self, name: str) -> _Meta:
        path = self._folders[name] / "meta.yml"
        meta: _Meta = _load(_Meta, path)
        if meta.ycb_grasp_ind >= len(meta.ycb_ids):
            raise InputError(f"{path}: ycb_grasp_ind is past the end of ycb_ids. Unpack it again.")
        return meta

    def _cameras(self, meta: _Meta) -> dict[str, Array]:
        """Return master_from_camera by serial, the master's first, and the table's as `apriltag`."""
        path = self._root / "calibration" / f"extrinsics_{meta.extrinsics}" / "extrinsics.yml"
        if not path.is_file():
            return {}
        found: _Extrinsics = _load(_Extrinsics, path)
        order = sorted(found.extrinsics, key=lambda serial: serial != found.master)
        cameras = {serial: np.reshape([*found.extrinsics[serial], 0, 0, 0, 1], (4, 4)) for serial in order}
        if "apriltag" in cameras and cameras["apriltag"][:3, 2] @ cameras["apriltag"][:3, 3] > 0.0:
            cameras["apriltag"] = cameras["apriltag"] * (1, -1, -1, 1)  # The camera is above the table.
        return cameras

    def _from_mano(self, folder: Path, meta: _Meta, source: Source) -> Array:
        pose_m = Archive(folder / "pose.npz").numbers("pose_m", (meta.num_frames, 51))
        betas = _load(_Shape, self._root / "calibration" / f"mano_{meta.mano_calib[0]}" / "mano.yml").betas
        decoder = _mano_decoder(meta.mano_sides[0], source.model_copy(update={"preset": "dexycb"}))
        poses = (
            {"global_orient": row[:3], "hand_pca": row[3:48], "transl": row[48:], "betas": betas} for row in pose_m
        )
        try:
            keypoints = np.array([decoder.keypoints(pose) for pose in poses])
        except InputError as error:
            raise InputError(f"has no labels_*.npz, and its {error}") from None
        keypoints[~pose_m.any(axis=1)] = np.nan
        return keypoints


def _from_labels(folder: Path, meta: _Meta, cameras: dict[str, Array]) -> tuple[Array, Array, int]:
    """Return keypoints, object poses and the number of frames without labels. Each frame's first camera serves."""
    keypoints = np.full((meta.num_frames, 21, 3), np.nan)
    objects = np.full((meta.num_frames, 4, 4), np.nan)
    missing = 0
    for frame in range(meta.num_frames):
        paths = {serial: folder / serial / f"labels_{frame:06d}.npz" for serial in cameras}
        serial = next((serial for serial, path in paths.items() if path.is_file()), None)
        if serial is None:
            missing += 1
            continue
        labels = Archive(paths[serial])
        joints = labels.numbers("joint_3d", (21, 3))
        pose = labels.numbers("pose_y", (len(meta.ycb_ids), 3, 4))[meta.ycb_grasp_ind]
        if not (joints == -1.0).all():
            keypoints[frame] = apply(cameras[serial], joints)
        if pose[:, 3].any():
            objects[frame] = cameras[serial] @ np.vstack([pose, (0, 0, 0, 1)])
    return keypoints, to_poses(objects), missing
