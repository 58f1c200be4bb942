"""Arrays that are slow to compute, kept in the user's cache folder."""

from __future__ import annotations

import contextlib
import hashlib
import logging
import uuid
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from hand_retarget.core.resources import cache_path
from hand_retarget.core.transforms import Array

_CODE = Path(__file__).parent.parent
_log = logging.getLogger(__name__)


@cache
def _code_digest(folder: Path) -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.rglob("*.py")))).digest()


def cached_array(kind: str, inputs: bytes, compute: Callable[[], Array]) -> Array:
    """Return the stored result of `compute`, or compute and store it. A damaged entry is computed again.

    The key covers `inputs` and all the source code under `robot/`, so a change to that code never meets an old result.
    """
    key = hashlib.sha256(_code_digest(_CODE) + inputs).hexdigest()[:32]
    path = cache_path(f"{kind}-{key}.npy")
    with contextlib.suppress(OSError, ValueError, EOFError):
        return np.asarray(np.load(path, allow_pickle=False), dtype=np.float64)
    array = compute()
    draft = path.with_suffix(f".{uuid.uuid4().hex}.npy")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(draft, array)
        draft.replace(path)
    except OSError as error:
        _log.warning("Cannot write %s (%s), so each start is slow. Set XDG_CACHE_HOME to a folder.", path, error)
    return array
