"""A recording of one human hand, from any kind of file. docs/sources.md describes each."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Callable
from pathlib import Path

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import as_text, read_file, reading, sha256_of
from hand_retarget.core.sides import SIDES
from hand_retarget.episode.episode import Episode
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.formats.recordings.arrays import BODY_KEYS, read_npy, read_npz
from hand_retarget.formats.recordings.doubts import settled
from hand_retarget.formats.recordings.egodex import read_egodex
from hand_retarget.formats.recordings.foreign import refuse_foreign
from hand_retarget.formats.recordings.hawor import read_hawor
from hand_retarget.formats.recordings.json_lines import read_json_lines
from hand_retarget.formats.recordings.poses import POSE_KEYS
from hand_retarget.formats.recordings.raw import CHOOSE_A_HUMANOID, KEYPOINT_KEYS, RawRecording, as_episode
from hand_retarget.formats.recordings.table import read_table
from hand_retarget.human.source import Source

READERS: dict[tuple[str, ...], Callable[[Path, str | None, Source], RawRecording]] = {
    (".npz",): lambda path, side, source: read_npz(Archive(path), side, source),
    (".npy",): lambda path, *_: read_npy(path),
    (".csv", ".tsv", ".txt"): lambda path, side, _: read_table(as_text(read_file(path)), side),
    (".jsonl", ".ndjson", ".json"): lambda path, side, source: read_json_lines(as_text(read_file(path)), side, source),
    (".hdf5", ".h5"): lambda path, side, _: read_egodex(path, side),
    (".pth",): read_hawor,
}
"""Each format's reader, by the endings of its files' names."""
_ONLY_BY_NAME = (".txt", ".json", ".pth")
SUFFIXES = (*(suffix for endings in READERS for suffix in endings if suffix not in _ONLY_BY_NAME), ".db3", ".mcap")
"""Those that a folder is searched for. Files with the other endings are mostly not recordings."""


def read_recording(path: str | os.PathLike[str], side: str | None = None, source: Source | None = None) -> Episode:
    """Read a recording of one human hand, from any input file or bag.

    Args:
        path: The file, or a bag's folder.
        side: `left` or `right`. It chooses in a file of both hands, and must agree with a file of one.
        source: The file's units, axes and conventions, where it does not state them. A file without times
            needs `rate_hz`.

    Returns:
        The keypoints in metres, with their times. Bad frames are kept: the retargeter gives each its status.

    Raises:
        RetargetError: The file is missing, damaged or ambiguous.
    """
    path = Path(path)
    source = source or Source()
    try:
        if is_bag(path):
            from hand_retarget.formats.recordings.bags import read_bag_recording  # rosbags is slow to import.

            return read_bag_recording(path, side, source)
        refuse_foreign(path)
        raw = settled(_reader(path)(path, side, source), side, source)
        return as_episode(raw, side, source, path.name, sha256_of(path))
    except InputError as error:
        raise type(error)(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None


def _reader(path: Path) -> Callable[[Path, str | None, Source], RawRecording]:
    for endings, reader in READERS.items():
        if path.suffix.lower() in endings:
            return reader
    if path.suffix.lower() == ".bvh":
        raise InputError(f"is a skeleton's motion in BVH. {CHOOSE_A_HUMANOID}")
    with reading(path) as stream:
        if stream.read(2) != b"PK":
            raise InputError(f"is of no known kind. Give one of: {', '.join(SUFFIXES)}. See docs/sources.md.")
    return READERS[(".npz",)]


def is_recording(path: Path, own_key: str = "") -> bool:
    """Return whether an `.npz` file is somebody's recording, even a faulty or an oversized one.

    One that has the entry `own_key` is a command's earlier output instead.
    """
    if not path.is_file():
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            keys = {name.lower().removesuffix(".npy") for name in archive.namelist()}
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return False
    if "joint_positions" not in keys:  # A recording of both hands has `left_keypoints`, but so has an arm's motion.
        keys |= {key.partition("_")[2] for key in keys if key.startswith(SIDES)}
    if any(key.endswith("_fingers") for key in keys):
        keys.add("fingers")
    return own_key not in keys and not keys.isdisjoint((*KEYPOINT_KEYS, *POSE_KEYS, *BODY_KEYS, "fingers", "body_pose"))
