"""Compile with Numba, and cache the compiled code on disk where that is possible."""

from __future__ import annotations

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, **options: Any) -> Function:
    """Compile a function at its first call. It releases the GIL, and divides by zero as NumPy does."""
    options |= {"error_model": "numpy", "nogil": True}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the package's folder nor the user's can be written.
        _warn_once()
        return cast(Function, numba.njit(**options)(function))


@cache
def _warn_once() -> None:
    logging.getLogger(__name__).warning(
        "Compiled code cannot be kept, so each start is slow. Set NUMBA_CACHE_DIR to a folder that can be written."
    )
