"""Find the ROS packages that descriptions refer to, whether they are sourced or were only cloned."""

from __future__ import annotations

import glob
import os
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import read_file

_LARGEST_MANIFEST_BYTES = 1 << 20
_LEVELS_TO_WORKSPACE = 3
"""Other clones are sought this many folders above a package."""


def package_around(path: Path) -> Path | None:
    """Return the nearest folder that has a `package.xml`, from a path upward."""
    for folder in (path, *path.parents):
        if os.path.isfile(folder / "package.xml"):
            return folder
    return None


def find_package(name: str, near: Path) -> Path | None:
    """Return a package's folder: in a sourced workspace, around the folder `near`, or in a clone beside it."""
    return next(filter(os.path.isdir, _places(name, near)), None)


def _places(name: str, near: Path) -> Iterator[Path]:
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        yield Path(prefix, "share", name).absolute()
    around = (near, *near.parents)
    for folder in around:
        if _package_name(folder) == name:
            yield folder
    for folder in around:
        yield folder / name

    own = package_around(near)
    if own is None:
        return
    for folder in islice(own.parents, _LEVELS_TO_WORKSPACE):
        for pattern in ("*/package.xml", "*/*/package.xml"):
            for manifest in sorted(glob.glob(pattern, root_dir=folder)):
                package = (folder / manifest).parent
                if _package_name(package) == name:
                    yield package


def _package_name(folder: Path) -> str | None:
    try:
        manifest = ET.fromstring(read_file(folder / "package.xml", _LARGEST_MANIFEST_BYTES))
    except (InputError, ET.ParseError, LookupError, ValueError):
        return None
    return manifest.findtext("name", "").strip()
