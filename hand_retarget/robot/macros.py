"""Expand xacro, and find the ROS packages that descriptions refer to."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from hand_retarget.errors import ModelError


def package_folders(package: str, near: Path) -> Iterator[Path]:
    """Yield where a package may be: in a sourced workspace, or around a folder."""
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        yield Path(prefix, "share", package).absolute()
    for up in (near, *near.parents):
        yield up / package
        if (manifest := up / "package.xml").is_file() and f"<name>{package}</name>" in manifest.read_text(
            errors="replace"
        ):
            yield up


def expand_xacro(path: Path) -> bytes:
    """Return the URDF of a xacro file, with its arguments at their defaults."""
    import xacro
    from xacro import substitution_args

    def find(package: str) -> str:
        if found := next(filter(Path.is_dir, package_folders(package, path.resolve().parent)), None):
            return str(found)
        raise ModelError(f"the package {package!r} is neither sourced nor in a folder around the file")

    own, substitution_args._eval_find = substitution_args._eval_find, find  # Its own needs a sourced workspace.
    try:
        return str(xacro.process_file(str(path)).toxml()).encode()
    except Exception as error:  # It raises whatever a macro's expression does.
        raise ModelError(
            f"{path}: xacro cannot expand it ({' '.join(str(error).split())}). Mend that, or expand it with its "
            "arguments: xacro FILE NAME:=VALUE -o hand.urdf"
        ) from error
    finally:
        substitution_args._eval_find = own
