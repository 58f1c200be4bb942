"""Which file each input becomes, and which exit status a batch of them earns."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from hand_retarget.core.errors import BAD_INPUT, ConfigError, InputError
from hand_retarget.core.files import inside
from hand_retarget.formats.bags.summary import is_bag
from hand_retarget.formats.recordings.hands import SUFFIXES, is_recording


def pair_with_outputs(
    source: Path, output: Path, suffixes: Sequence[str] = SUFFIXES, own_key: str = ""
) -> list[tuple[Path, Path]]:
    """Pair each input with its output, and refuse before any work if an output would replace a recording.

    `suffixes` are looked for in a folder. A recording with the entry `own_key` is the command's earlier output.
    """
    try:
        pairs = _pairs(source, output, suffixes)
        _check_nothing_is_lost(pairs, own_key)
    except OSError as error:
        raise ConfigError(f"{error.filename}: {error.strerror}. Check the path and its permissions.") from error
    return pairs


def exit_status(done: int, failed: int) -> int:
    """Return 0 if none failed, 1 if some did, and 2 if all did."""
    if not failed:
        return 0
    return 1 if done else BAD_INPUT


def _pairs(source: Path, output: Path, suffixes: Sequence[str]) -> list[tuple[Path, Path]]:
    if not source.exists():
        raise InputError(f"{source}: does not exist. Give a file, or a folder of them.")
    if source.is_dir() and not is_bag(source):
        if output.exists() and not output.is_dir():
            raise ConfigError(f"{output}: is a file, but the input is a folder. Give a folder as the output.")
        return [(path, inside(output, _result_name(path))) for path in _inputs_in(source, suffixes)]
    if output.is_dir():
        return [(source, inside(output, _result_name(source)))]
    if output.suffix.lower() != ".npz":
        raise ConfigError(f"{output}: a motion file is an .npz. End its name so, or give an existing folder.")
    return [(source, output)]


def _check_nothing_is_lost(pairs: list[tuple[Path, Path]], own_key: str) -> None:
    inputs = {os.path.realpath(path) for path, _ in pairs}
    made_from: dict[Path, Path] = {}
    for path, target in pairs:
        if target in made_from:
            raise ConfigError(f"{made_from[target]} and {path} would both become {target}. Rename one.")
        made_from[target] = path
        if os.path.realpath(target) in inputs or is_recording(target, own_key):
            raise ConfigError(f"{target}: is an input or a recording, and would be lost. Choose another output.")


def _result_name(path: Path) -> str:
    if path.is_dir():
        return f"{path.resolve().name}.npz"
    return path.name if path.suffix.lower() == ".npz" else f"{path.stem}.npz"


def _inputs_in(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    shown = (path for path in folder.iterdir() if not path.name.startswith("."))
    takes_bags = ".db3" in suffixes
    paths = [path for path in shown if path.suffix.lower() in suffixes or (takes_bags and is_bag(path))]
    if not paths:
        raise InputError(f"{folder}: holds no {', '.join(suffixes)} file. Give the folder that they are directly in.")
    return sorted(paths)
