"""Compile with Numba, and cache the compiled code on disk where that is possible.

Numba would keep the code beside its source, so each copy of the package would compile its own: the checkout's, and
then the one that colcon installs. Here it is kept by the source's content, and every copy finds it.
"""

from __future__ import annotations

import hashlib
import logging
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching
from numba.core.runtime import rtsys

from hand_retarget.core.resources import cache_path

Function = TypeVar("Function", bound=Callable[..., Any])
_BesideSource: Any = caching.CacheImpl._locator_classes[1]  # Its name differs among Numba's releases.


def compiled(function: Function, **options: Any) -> Function:
    """Compile a function at its first call. It releases the GIL, and divides by zero as NumPy does."""
    options |= {"error_model": "numpy", "nogil": True}
    dispatcher = numba.njit(**options)(function)
    try:
        dispatcher._cache = _SharedCache(function)
    except RuntimeError:  # Neither the user's folder nor the package's can be written.
        _warn_once()
    return cast(Function, dispatcher)


class _ByContent(_BesideSource):
    """Finds a function's code by what its file holds, wherever that file is and whenever it was copied."""

    def get_cache_path(self) -> str:
        return os.path.join(numba.config.CACHE_DIR or cache_path("compiled"), self.get_source_stamp())

    def get_source_stamp(self) -> str:
        return _stamp(self._py_file)


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes = (_ByContent, _BesideSource)


class _SharedCache(caching.FunctionCache):
    _impl_class = _Storage

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that its compiler knows, SciPy too. Stored code needs only the allocator."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


@cache
def _stamp(source: str) -> str:
    """Return a hash of a source file, and of what compiles it. Numba adds the processor and the version of Python."""
    versions = f"{numba.__version__} {np.__version__}"
    content = Path(source).read_bytes() + Path(__file__).read_bytes() + versions.encode()
    return hashlib.sha256(content).hexdigest()[:16]


@cache
def _warn_once() -> None:
    logging.getLogger(__name__).warning(
        "Compiled code cannot be kept, so each start is slow. Set NUMBA_CACHE_DIR to a folder that can be written."
    )
