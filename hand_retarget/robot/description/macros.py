"""Expand xacro, and find the ROS packages that descriptions refer to."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

from hand_retarget.core.errors import ModelError
from hand_retarget.core.files import read_file
from hand_retarget.robot.description.expressions import evaluate

_LARGEST_BYTES = 8 << 20
_REACH_PYTHON = ("type", "vars")
"""The functions that xacro offers from which an expression could reach Python itself."""


def package_folders(package: str, near: Path) -> Iterator[Path]:
    """Yield where a package may be: in a sourced workspace, or around a folder."""
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        yield Path(prefix, "share", package).absolute()
    for up in (near, *near.parents):
        manifest = up / "package.xml"
        if manifest.is_file() and f"<name>{package}</name>".encode() in manifest.read_bytes():
            yield up
        yield up / package


def _call_its_macro(document: Any) -> None:
    """Make a file that only defines a robot call the one macro that no other calls."""
    macros = {one.getAttribute("name"): one for one in document.getElementsByTagName("xacro:macro")}
    outer = [name for name in macros if not document.getElementsByTagName(f"xacro:{name}")]
    if len(outer) > 1:
        raise ModelError(f"it only defines the macros {', '.join(outer)}; write a file that includes it and calls one")
    if not outer:
        return
    name = outer[0]
    needed = _required_parameters(macros[name].getAttribute("params"))
    if needed:
        raise ModelError(
            f"it only defines the macro {name}, which needs {', '.join(needed)}; write a file that calls it"
        )
    document.documentElement.appendChild(document.createElement(f"xacro:{name}"))


def _required_parameters(parameters: str) -> list[str]:
    """Return those of a macro's parameters that have no default: `a` and `*b`, of `a *b c:='1 2'`."""
    without_quotes = re.sub("'[^']*'", "''", parameters)
    return [word for word in without_quotes.split() if re.fullmatch(r"\**\w+", word)]


def expand_xacro(path: Path) -> bytes:
    """Return the URDF of a xacro file, with its arguments at their defaults. It runs no code, and opens no device."""
    import xacro
    from xacro import substitution_args

    def find(package: str) -> str:
        for folder in package_folders(package, path.resolve().parent):
            if folder.is_dir():
                return str(folder)
        raise ModelError(f"the package {package!r} is neither sourced nor in a folder around the file")

    def open_file(name: str) -> io.BytesIO:
        return io.BytesIO(read_file(Path(name), _LARGEST_BYTES))

    functions = {name: one for name, one in xacro._global_symbols["python"].items() if name not in _REACH_PYTHON}
    try:
        with (
            patch.multiple(xacro, safe_eval=evaluate, open=open_file),
            patch.dict(xacro._global_symbols, python=functions),
            patch.multiple(substitution_args, eval=evaluate, _eval_find=find),  # Its find needs a sourced workspace.
        ):
            document = xacro.process_file(str(path))
            if document.getElementsByTagName("link"):
                return str(document.toxml()).encode()
            document = xacro.parse(None, str(path))
            xacro.filestack = [str(path)]
            _call_its_macro(document)
            xacro.process_doc(document)
            return str(document.toxml()).encode()
    except Exception as error:  # It raises whatever a macro's expression does.
        raise ModelError(
            f"{path}: xacro cannot expand it ({' '.join(str(error).split())}). Mend that or, if you trust the "
            "file, expand it with its arguments: xacro FILE NAME:=VALUE -o hand.urdf"
        ) from error
