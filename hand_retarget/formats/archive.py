"""`.npz` files, read without pickles and written whole or not at all."""

from __future__ import annotations

import contextlib
import math
import sys
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.documents import parse_json
from hand_retarget.core.errors import InputError
from hand_retarget.core.files import check_size, followed, reading, writing

Shape = tuple[int | None, ...]  # None stands for any number of frames.

_SMALL_BYTES = 256 << 20
"""Any file may unpack to this."""
_MOST_PACKING = 100
"""Measured numbers never shrink to less than one part in this many."""
_MOST_LISTED = 16
_LONGEST_LISTED = 40


def check_unpacked(path: Path, size_bytes: int) -> None:
    """Refuse a file whose arrays would be over the limit, or out of all proportion to the file."""
    check_size(path, size_bytes)
    if size_bytes > _SMALL_BYTES and size_bytes > _MOST_PACKING * path.stat().st_size:
        raise InputError(
            f"{path}: would unpack to {size_bytes >> 20} MiB, over {_MOST_PACKING} times its size. "
            "If it is a real recording, save it without compression."
        )


def check_array(path: Path, array: NDArray[Any]) -> None:
    """Refuse an array that is too large as float64. One without bytes may still claim any number of rows."""
    check_unpacked(path, 8 * math.prod(max(length, 1) for length in array.shape))


def listed(names: Iterable[str], most: int = _MOST_LISTED) -> str:
    """Return the first of a file's own names, for a message."""
    names = list(names)
    shown = ", ".join(repr(name[:_LONGEST_LISTED]) for name in names[:most])
    if len(names) > most:
        return f"{shown} and {len(names) - most} more"
    return shown or "nothing"


class Archive:
    """An `.npz` file whose entries are checked as they are asked for, so that unknown ones do no harm."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path) as stream:
            if stream.read(2) != b"PK":
                raise self.error("is not an .npz file. Save the arrays with numpy.savez.")
        try:
            self._zip = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
            raise self.error("is truncated or damaged. Record or copy it again.") from error
        members = self._zip.infolist()
        check_unpacked(path, sum(member.file_size for member in members))
        # zipfile unpacks a block of any other method whole, whatever size the member claims.
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise self.error("is compressed otherwise than NumPy does it. Save the arrays with numpy.savez.")
        self.keys = [name.removesuffix(".npy") for name in self._zip.namelist() if name.endswith(".npy")]

    def find(self, *names: str) -> str | None:
        """Return the key of the first of these names that the file has, in any letter case."""
        for name in names:
            matches = [name] if name in self.keys else [key for key in self.keys if key.lower() == name]
            if len(matches) > 1:
                raise self.error(f"has both {matches[0]!r} and {matches[1]!r}. Keep one.")
            if matches:
                return matches[0]
        return None

    def error(self, message: str) -> InputError:
        """Return an error that names this file."""
        return InputError(f"{self.path}: {message}")

    def numbers(self, key: str, shape: Shape | None = None) -> NDArray[np.float64]:
        """Return an entry of real numbers."""
        array = self._entry(key)
        if array.dtype.kind not in "fiub" or (array.dtype.kind == "b" and array.size > 1):
            raise self.error(f"{key!r} holds {array.dtype.name} values. Save it as real numbers.")
        return (array if shape is None else self._shaped(key, array, shape)).astype(np.float64, copy=False)

    def array(self, key: str) -> NDArray[Any]:
        """Return an entry of truths as it is, or one of real numbers."""
        array = self._entry(key)
        return array if array.dtype.kind == "b" else self.numbers(key)

    def flags(self, key: str, shape: Shape) -> NDArray[np.bool_]:
        """Return an entry of truths."""
        array = self._entry(key)
        if array.dtype.kind not in "fiub":
            raise self.error(f"{key!r} holds {array.dtype.name} values. Save it as booleans.")
        return self._shaped(key, array, shape).astype(bool)

    def texts(self, key: str, shape: Shape) -> list[str]:
        """Return an entry of strings, which may have been saved as bytes."""
        array = self._entry(key)
        if array.dtype.kind not in "US":
            raise self.error(f"{key!r} holds {array.dtype.name} values. Save it as text.")
        items = self._shaped(key, array, shape).ravel().tolist()
        return [sys.intern(item.decode(errors="replace") if isinstance(item, bytes) else item) for item in items]

    def text(self, key: str) -> str:
        """Return an entry of one string."""
        return self.texts(key, ())[0]

    def json(self, key: str) -> Any:
        """Return an entry of JSON, or None if it is missing or damaged."""
        try:
            return parse_json(self.text(key)) if key in self.keys else None
        except ValueError:
            return None

    def numeric_entries(self) -> dict[str, NDArray[np.float64]]:
        """Return every entry that holds numbers."""
        found = {}
        for key in self.keys:
            with contextlib.suppress(InputError):
                found[key] = self.numbers(key)
        return found

    def copy_with(self, path: Path, arrays: Mapping[str, Any]) -> None:
        """Write a copy that has these entries too. Every other keeps its very bytes, whatever it holds."""
        with writing(followed(path)) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as copy:
            for member in self._zip.infolist():
                if member.filename.removesuffix(".npy") not in arrays:
                    try:
                        copy.writestr(zipfile.ZipInfo(member.filename), self._zip.read(member), zipfile.ZIP_DEFLATED)
                    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
                        raise self.error(f"{member.filename!r} is damaged. Copy the file again.") from error
            for key, array in arrays.items():
                with copy.open(f"{key}.npy", "w", force_zip64=True) as entry:
                    np.lib.format.write_array(entry, np.asarray(array), allow_pickle=False)

    def _entry(self, key: str) -> NDArray[Any]:
        if key not in self.keys:
            raise self.error(f"has no {key!r} entry, only {listed(self.keys)}. Save it with one: see docs/cli.md.")
        try:
            with self._zip.open(f"{key}.npy") as stream:
                array = np.lib.format.read_array(stream, allow_pickle=False)
        except Exception as error:  # zipfile, its codecs and NumPy's header parser each raise kinds of their own.
            if "allow_pickle" in str(error):
                raise self.error(
                    f"{key!r} holds Python objects, which are unsafe to load. Save a plain array of numbers or text, "
                    "with NaN for a lost frame."
                ) from error
            raise self.error(f"{key!r} is damaged ({error}). Record or copy the file again.") from error
        check_array(self.path, array)
        return array

    def _shaped(self, key: str, array: NDArray[Any], shape: Shape) -> NDArray[Any]:
        """Check the shape. Extra axes of length one, as in a column of times or a batch of one hand, are dropped."""
        found = array.shape
        while array.ndim > len(shape) and 1 in array.shape:
            array = array.squeeze(array.shape.index(1))
        if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)):
            wanted = f"shape {shape}".replace("None", "frames") if shape else "a single value"
            raise self.error(f"{key!r} has shape {found}. Save it with {wanted}.")
        return array


def write_archive(path: Path, arrays: Mapping[str, Any]) -> None:
    """Write the arrays, whole or not at all."""
    with writing(followed(path)) as stream:
        np.savez_compressed(stream, **arrays)
