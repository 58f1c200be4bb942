"""Arrays that are slow to compute, kept in the user's cache folder."""

from __future__ import annotations

import contextlib
import logging
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from hand_retarget.robot.transforms import Array

_log = logging.getLogger(__name__)


def cached_array(key: str, compute: Callable[[], Array]) -> Array:
    """Return the array stored under the key, or compute and store it. A damaged entry is computed again."""
    path = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "hand_retarget", f"{key}.npy").expanduser()
    with contextlib.suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(path, allow_pickle=False), dtype=np.float64)
    array = compute()
    draft = path.with_suffix(f".{os.getpid()}.npy")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(draft, array)
        draft.replace(path)
    except OSError as error:
        _log.warning("Cannot write %s (%s), so each start is slow. Set XDG_CACHE_HOME to a folder.", path, error)
    return array
