"""The program that `expand_xacro` runs. It reads a request as JSON, and answers with the URDF or exits with the cause.

It replaces private names of xacro, so that a file runs no code and reads nothing private. setup.py pins the releases
that have those names.
"""

from __future__ import annotations

import contextlib
import difflib
import errno
import io
import json
import os
import re
import resource
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import xacro
from xacro import substitution_args

from hand_retarget.core.errors import ModelError
from hand_retarget.core.files import read_file
from hand_retarget.robot.description.expressions import evaluate
from hand_retarget.robot.description.packages import find_package, package_around

_LARGEST_BYTES = 8 << 20
_LONGEST_REASON = 1000
_REACH_PYTHON = ("type", "vars")
"""The functions that xacro offers from which an expression could reach Python itself."""
_MISSING_PACKAGES = Path("/missing-package")
"""Where a package that is not found is said to be. Many are named only for a simulator, and never opened."""


class _Arguments(dict[str, str]):
    """xacro's arguments. It notes which ones the file declares or reads."""

    def __init__(self, given: dict[str, str]) -> None:
        super().__init__(given)
        self.given = given
        self.known: set[str] = set()

    def __contains__(self, name: object) -> bool:
        self.known.add(str(name))
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        self.known.add(name)
        return super().__getitem__(name)

    def unused(self) -> list[str]:
        """Return the given arguments that had no effect. One that looks like a slip of the pen is refused."""
        unused = [name for name in self.given if name not in self.known]
        at_default = self.known - self.given.keys()
        for name in unused:
            nearest = difflib.get_close_matches(name.lower(), at_default, n=1, cutoff=0.7)
            if nearest:
                raise ModelError(f"it has no argument {name!r}. Did you mean {nearest[0]!r}?")
        return unused


class _Surroundings:
    """What a xacro file may learn of this machine."""

    def __init__(self, path: Path, arguments: _Arguments) -> None:
        self._file = path.resolve()
        self._arguments = arguments
        folder = self._file.parent
        self._home = folder.parent if folder.name in ("urdf", "xacro") else folder

    def find(self, package: str) -> str:
        return str(find_package(package, self._file.parent) or _MISSING_PACKAGES / package)

    def open(self, name: str) -> io.BytesIO:
        file = Path(name).resolve()
        if file.is_relative_to(_MISSING_PACKAGES):
            package = file.relative_to(_MISSING_PACKAGES).parts[0]
            reason = f"the package {package!r} is not found. Source it, or clone it beside this one. It should have"
            raise FileNotFoundError(errno.ENOENT, reason, file.name)
        if not self._may_read(file):
            raise ModelError(f"it reads {name}, which is outside its folder and in no ROS package. Move that there")
        if not file.exists():
            raise FileNotFoundError(errno.ENOENT, "there is no such file", name)
        return io.BytesIO(read_file(file, _LARGEST_BYTES))

    def _may_read(self, file: Path) -> bool:
        """Return whether a file belongs to a robot's description. Any other might hold a password."""
        if file == self._file or file.suffix in (".xacro", ".urdf"):
            return True
        folder = package_around(file) or self._home
        if not file.is_relative_to(folder):
            return False
        return not any(part.startswith(".") for part in file.relative_to(folder).parts)

    def variable(self, name: str, default: str | None = None) -> str:
        """Return an environment variable from the arguments, which a profile keeps. The environment may be secret."""
        if name in self._arguments:
            return self._arguments[name]
        if default is None or name in os.environ:
            raise ModelError(f"it depends on the environment variable {name}. Give that as the argument {name}:=VALUE")
        return default

    def optional_variable(self, name: str, default: str = "") -> str:
        return self.variable(name, default)


def _confine(surroundings: _Surroundings) -> None:
    _replace(xacro, "safe_eval", evaluate)
    _replace(substitution_args, "_eval_find", surroundings.find)
    _replace(substitution_args, "_eval_env", surroundings.variable)
    _replace(substitution_args, "_eval_optenv", surroundings.optional_variable)
    substitution_args._eval_dict.update(
        find=surroundings.find, env=surroundings.variable, optenv=surroundings.optional_variable
    )
    for name in _REACH_PYTHON:
        dict.pop(xacro._global_symbols["python"], name, None)

    # These hide Python's own functions from xacro's modules.
    xacro.open = surroundings.open
    substitution_args.eval = evaluate


def _replace(module: ModuleType, name: str, function: Callable[..., Any]) -> None:
    """Replace a function. A release of xacro that lacks it could not be confined, and so is never run."""
    if not hasattr(module, name):
        sys.exit("This release of xacro is not supported. Install the one that hand_retarget requires.")
    setattr(module, name, function)


def _expanded(path: Path, arguments: _Arguments) -> str:
    xacro.init_stacks(str(path))
    document = xacro.parse(None, str(path))
    _default_its_name(document, arguments)
    xacro.process_doc(document, mappings=arguments)
    if not document.getElementsByTagName("link"):
        document = xacro.parse(None, str(path))
        _call_its_macro(document, arguments)
        xacro.process_doc(document, mappings=arguments)
    text = str(document.toxml())
    if len(text) > _LARGEST_BYTES:
        raise ModelError(f"it grows to over {_LARGEST_BYTES >> 20} MiB, unlike any robot's file")
    return text


def _default_its_name(document: Any, arguments: _Arguments) -> None:
    """Give the argument in `<robot name="$(arg name)">` its default, which xacro would read only after that tag."""
    used = re.findall(r"\$\(arg (\w+)\)", document.documentElement.getAttribute("name"))
    for declared in document.getElementsByTagName("xacro:arg"):
        name = declared.getAttribute("name")
        default = declared.getAttribute("default")
        if name in used and default and "$" not in default:
            arguments.setdefault(name, default)


def _call_its_macro(document: Any, arguments: _Arguments) -> None:
    """Make a file that only defines a robot call the one macro that no other calls, with the arguments."""
    macros = {one.getAttribute("name"): one for one in document.getElementsByTagName("xacro:macro")}
    outer = [name for name in macros if not document.getElementsByTagName(f"xacro:{name}")]
    if len(outer) > 1:
        raise ModelError(f"it only defines the macros {', '.join(outer)}; write a file that includes it and calls one")
    if not outer:
        return
    name = outer[0]
    call = document.createElement(f"xacro:{name}")
    needed = []
    for parameter in re.sub("'[^']*'", "''", macros[name].getAttribute("params")).split():
        key, has_default, _ = parameter.replace(":=", "=").partition("=")
        if key in arguments:
            call.setAttribute(key, arguments[key])
        elif not has_default and re.fullmatch(r"\**\w+", key):
            needed.append(key)
    if needed:
        raise ModelError(
            f"it only defines the macro {name}, which needs {', '.join(needed)}; give the file that calls it"
        )
    document.documentElement.appendChild(call)


def _reason(error: BaseException, arguments: _Arguments) -> str:
    """Return why a file could not be expanded, and what to try."""
    cause = error
    while isinstance(getattr(cause, "exc", None), BaseException):  # xacro wraps each error that it passes on.
        cause = cause.exc  # type: ignore[attr-defined]
    if isinstance(cause, MemoryError):
        return "Its macros or expressions take too much memory, unlike any robot's. Mend that."
    if isinstance(cause, RecursionError):
        return "Its macros or includes call themselves without end. Mend that."

    words = " ".join(str(error).split())[:_LONGEST_REASON]
    values = " ".join(f"{name}:={value}" for name, value in arguments.items() if "/" not in value)
    lines = [f"The cause: {words.rstrip('.')}.", "If it needs arguments, give them to `init` as NAME:=VALUE."]
    if values:
        lines.append(f"It was expanded with {values[:_LONGEST_REASON]}")
    lines.append("Otherwise mend it or, if you trust the file, expand it yourself: xacro FILE -o robot.urdf")
    return "\n".join(lines)


def main() -> None:
    """Answer one request."""
    request = json.load(sys.stdin)
    resource.setrlimit(resource.RLIMIT_CPU, (request["most_cpu_s"], request["most_cpu_s"]))
    resource.setrlimit(resource.RLIMIT_DATA, (request["most_memory_bytes"], request["most_memory_bytes"]))
    path = Path(request["path"])
    arguments = _Arguments(request["arguments"])
    _confine(_Surroundings(path, arguments))
    try:
        with contextlib.redirect_stderr(io.StringIO()), contextlib.redirect_stdout(io.StringIO()):
            answer = {"urdf": _expanded(path, arguments), "unused": arguments.unused()}
    except Exception as error:  # xacro raises whatever a macro's expression does.
        sys.exit(_reason(error, arguments))
    json.dump(answer, sys.stdout)


if __name__ == "__main__":
    main()
