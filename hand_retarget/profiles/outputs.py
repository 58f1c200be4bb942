"""The files that `init` writes, all or none of them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.files import writing
from hand_retarget.core.sides import SIDES


def check_outputs(output: Path, sheet: Path | None, force: bool) -> Path:
    """Refuse names that would lose a file or mislead, and return the sheet's."""
    sheet = sheet or output.with_suffix(".png")
    if output.suffix.lower() not in (".yaml", ".yml") or sheet.suffix.lower() != ".png":
        raise ConfigError(f"{output}, {sheet}: a profile's name ends in .yaml, and a sheet's in .png. Name them so.")
    if output.exists() and not force:
        raise ConfigError(f"{output}: exists, and may hold your edits. Choose another output, or give --force.")
    return sheet


def hand_profile_beside(output: Path, side: str) -> Path:
    """Return the profile that a hand gets, beside that of its arm or its body."""
    return output.with_name(f"{output.stem}_{side}_hand.yaml")


@contextlib.contextmanager
def all_or_nothing(output: Path, sheet: Path) -> Iterator[None]:
    """Put the profiles and the pictures back as they were, if an error or Ctrl-C comes before the last is written.

    A profile is tried and drawn from its own file, whose paths are relative, so it must be written first.
    """
    hands = [hand_profile_beside(output, side) for side in SIDES]
    files = [output, sheet, *hands, *(hand.with_suffix(".png") for hand in hands)]
    before = {file: _content(file) for file in files}
    new_folders = {folder for file in files for folder in file.absolute().parents if not folder.exists()}
    try:
        yield
    except BaseException:
        for file, content in before.items():
            _restore(file, content)
        for folder in sorted(new_folders, reverse=True):
            with contextlib.suppress(OSError):  # It was never made, or something else has been put there.
                folder.rmdir()
        raise


def _content(file: Path) -> bytes | None:
    try:
        return file.read_bytes() if file.is_file() else None
    except OSError as error:
        raise ConfigError(f"{file}: is in the way, and cannot be read ({error.strerror}). Move it.") from error


def _restore(file: Path, content: bytes | None) -> None:
    if _content(file) == content:
        return
    if content is None:
        file.unlink()
        return
    with writing(file) as stream:
        stream.write(content)
