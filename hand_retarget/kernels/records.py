"""Records: flat structures of fixed size, which cross from Python to compiled code, or to a GPU, as one buffer."""

from __future__ import annotations

from typing import Any

import numpy as np

from hand_retarget.kernels.jit import Record


def record_type(**fields: Any) -> np.dtype[Any]:
    """Return a structured type. Each field is a type, or a type and a shape."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def new_record(dtype: np.dtype[Any]) -> Record:
    """Return a zeroed record."""
    return np.zeros(1, dtype)[0]
