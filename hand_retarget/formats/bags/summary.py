"""What a bag's `metadata.yaml` says. The launch files use this, so it needs no more than they do."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any, NamedTuple

from hand_retarget.core.documents import parse_json, read_yaml_file
from hand_retarget.core.errors import InputError

SETTINGS_KEY = "hand_retarget"
INPUT_KEY = "hand_retarget_input"
NOTE = "episode.json"
BAG = "bag"
"""In a demonstration's folder, beside its `NOTE`."""
_PLAIN_SUFFIXES = (".db3", ".mcap")
PACKED_SUFFIXES = (".zstd", ".zst", ".lz4")
STORAGE_SUFFIXES = (*_PLAIN_SUFFIXES, *PACKED_SUFFIXES)
_REUSED = {
    "robot": str,
    "urdf": str,
    "mode": str,
    "object_mesh": str,
    "table": list,
    "settings": dict,
    "calibration": dict,
}


class Summary(NamedTuple):
    """All is empty if the file is missing or damaged. `arguments` are the retargeter's, in a bag of this package's."""

    files: list[str]
    counts: dict[str, int]
    arguments: dict[str, Any]
    input: dict[str, Any]
    """What such a bag was made from: the recording's `sha256`, its `source` settings and its `table`."""

    @property
    def retargeting(self) -> dict[str, Any]:
        """What may be used again of those. A bag is data, so it never chooses a loss, a solver or a device."""
        return {
            name: self.arguments[name] for name, kind in _REUSED.items() if isinstance(self.arguments.get(name), kind)
        }


def bag_of(path: Path) -> Path:
    """Return the bag of a demonstration's folder, or else the path itself."""
    return path / BAG if (path / NOTE).is_file() else path


def is_bag(path: Path) -> bool:
    """Return whether a path is a bag's folder, or one of its storage files."""
    if path.is_dir():
        return (path / "metadata.yaml").is_file() or any(_is_storage(file) for file in path.iterdir())
    return _is_storage(path)


def _is_storage(file: Path) -> bool:
    unpacked = file.with_suffix("") if file.suffix in PACKED_SUFFIXES else file
    return unpacked.suffix in _PLAIN_SUFFIXES


def read_summary(bag: Path) -> Summary:
    """Read the metadata of a bag's folder, or that beside a storage file if it lists that file."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError, InputError):
        metadata = read_yaml_file((bag if bag.is_dir() else bag.parent) / "metadata.yaml")
        information = metadata["rosbag2_bagfile_information"]
        files = [Path(file).name for file in information["relative_file_paths"]]
        counts: dict[str, int] = {}
        for entry in information["topics_with_message_count"]:
            topic = entry["topic_metadata"]["name"]
            counts[topic] = counts.get(topic, 0) + int(entry["message_count"])
        custom = information.get("custom_data") or {}
        arguments = dict(parse_json(custom.get(SETTINGS_KEY, "{}")))
        made_from = dict(parse_json(custom.get(INPUT_KEY, "{}")))
        if bag.is_dir() or files == [bag.name]:
            return Summary(files, counts, arguments, made_from)
        if bag.name in files:
            return Summary([bag.name], {}, arguments, made_from)
    return Summary([], {}, {}, {})
