"""A former name."""

import numpy as np
from numpy.typing import ArrayLike

from hand_retarget.core.transforms import Array, from_poses


def rigid(position: ArrayLike, quaternion: ArrayLike) -> Array:
    """Return the (4, 4) transform of a position and an xyzw quaternion."""
    return from_poses(np.concatenate([position, quaternion]))
