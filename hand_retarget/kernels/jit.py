"""Declare and compile kernels, the numerical functions that run on every frame.

A kernel allocates nothing and uses only numbers, tuples, `math` and the fields of records, so that one source serves
the CPU and CUDA. Called from Python, it runs as plain Python.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

from numba.extending import register_jitable

from hand_retarget.kernels.compiling import Function, compiled

_PACKAGE = Path(__file__).parent.parent
_KERNEL_SOURCES = (
    "kernels/**/*.py",
    "solver/**/*.py",
    "human/**/*.py",
    "retargeting/**/*.py",
    "grasp/physics/*.py",
    "robot/hand/grip_point.py",
    "pipeline/statuses.py",
    "core/status.py",
)
_SAFE_MATH = {"contract", "nsz"}
"""Products and sums may be fused. NaN and infinity keep their meaning, since the checks on input rely on them."""
KERNELS: set[Callable[..., Any]] = set()
"""Every function that has been declared a kernel."""


def kernel(function: Function) -> Function:
    """Let compiled code call this function."""
    KERNELS.add(function)
    return cast(Function, register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function))


def cpu_entry(function: Function) -> Function:
    """Compile a function for calls from Python, and cache the result on disk."""
    return compiled(versioned(function), _nrt=False, fastmath=_SAFE_MATH)


def versioned(function: Function) -> Function:
    """Return the function, renamed so that Numba's cache keeps each version of the kernels apart.

    Numba notices edits to the function's own file, but not to the kernels that it calls. It stores its cache under the
    qualified name, so a hash of all kernel sources is added to that name, and stale code is never loaded.
    """
    function.__qualname__ += f"_{kernels_digest()}"
    return function


@cache
def kernels_digest(package: Path = _PACKAGE) -> str:
    """Return a hash of every file that holds a kernel, or a constant that one uses."""
    sources = sorted(path for pattern in _KERNEL_SOURCES for path in package.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
