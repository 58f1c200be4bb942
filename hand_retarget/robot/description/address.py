"""A description's address: its path and, for a xacro file, its arguments, as in `ur.urdf.xacro?ur_type=ur5e&name=ur`.

Profiles, motion files and launch arguments all pass a description on as one path, so the arguments go wherever it does.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode

from hand_retarget.core.files import sha256_of


def split_address(address: Path) -> tuple[Path, dict[str, str]]:
    """Return an address's file, and its arguments."""
    file, _, query = str(address).rpartition("?")
    if not file or "=" not in query or os.path.exists(address):
        return address, {}
    return Path(file), dict(parse_qsl(query, keep_blank_values=True))


def join_address(file: Path, arguments: Mapping[str, str]) -> Path:
    """Return the address of a file with some arguments."""
    if not arguments:
        return file
    return Path(f"{file}?{urlencode(arguments, quote_via=quote)}")


def description_exists(address: str | Path) -> bool:
    """Return whether an address's file is there. The address may end in `#link`, for a part of the robot."""
    whole_robot = str(address).rpartition("#")[0]
    return any(split_address(Path(one))[0].is_file() for one in (address, whole_robot))


def description_sha256(address: Path) -> str:
    """Return the hash of a description's file, and of its arguments if it has any."""
    file, arguments = split_address(address)
    digest = sha256_of(file)
    if not arguments:
        return digest
    return hashlib.sha256(f"{digest}?{urlencode(sorted(arguments.items()))}".encode()).hexdigest()


def address_from(folder: Path, address: Path) -> str:
    """Return an address as a profile in `folder` states it."""
    file, arguments = split_address(address)
    relative = Path(os.path.relpath(file.resolve(), folder.resolve()))
    return str(join_address(relative, arguments))
