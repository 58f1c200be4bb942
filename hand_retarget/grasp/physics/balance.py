"""How finely an object is balanced on its table. This comes from its own mesh, since its convex parts are blunter."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hand_retarget.core.transforms import Array, from_poses

_TILTS_RAD = np.linspace(0.0, 1.2, 25)
_BEARINGS_RAD = np.linspace(0.0, 2.0 * np.pi, 36, endpoint=False)
_UPSET_RAD = 0.4
"""An object that tilts so far has left its rest."""
_NUDGE_M = 0.001
"""An error in its mesh or its pose can raise an object's centre of mass so far."""


class Balance(NamedTuple):
    """`is_unsteady` if a nudge can roll or topple the object, and `fall_m` is how far its centre can then fall."""

    is_unsteady: bool
    fall_m: float


def balance_of(vertices: Array, centre_of_mass: Array, pose: Array) -> Balance:
    """Tilt the object every way from a (7,) pose, and see how high its centre of mass must rise as it does."""
    from_centre = (vertices - centre_of_mass) @ from_poses(pose)[:3, :3].T
    aside = from_centre[:, :2] @ np.array([np.cos(_BEARINGS_RAD), np.sin(_BEARINGS_RAD)])
    below = -from_centre[:, 2:]
    heights_m = np.array([(np.sin(tilt) * aside + np.cos(tilt) * below).max(axis=0) for tilt in _TILTS_RAD])
    rises_m = heights_m - heights_m[0]
    is_reached = np.maximum.accumulate(rises_m) < _NUDGE_M
    is_upset = is_reached & (_TILTS_RAD[:, None] >= _UPSET_RAD)
    return Balance(bool(is_upset.any()), float(-rises_m[is_upset].min(initial=0.0)))
