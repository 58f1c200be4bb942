"""Human hand poses in, robot hand motion out. Start with `Retargeter`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hand_retarget.body.fit import BodyFit
    from hand_retarget.body.fitting import BodyFitter
    from hand_retarget.body.retargeter import BodyResult, BodyRetargeter
    from hand_retarget.errors import RetargetError
    from hand_retarget.robot.kinematics import Kinematics
    from hand_retarget.tracking.batch import BatchResult, BatchRetargeter
    from hand_retarget.tracking.retargeter import Result, Retargeter
    from hand_retarget.tracking.settings import Settings
    from hand_retarget.tracking.status import Status

__all__ = [
    "BatchResult",
    "BatchRetargeter",
    "BodyFit",
    "BodyFitter",
    "BodyResult",
    "BodyRetargeter",
    "Kinematics",
    "Result",
    "RetargetError",
    "Retargeter",
    "Settings",
    "Status",
]

# Imported on first use, so that `--help` and launch files do not wait for Numba.
_MODULES = {
    "BatchResult": "tracking.batch",
    "BatchRetargeter": "tracking.batch",
    "BodyFit": "body.fit",
    "BodyFitter": "body.fitting",
    "BodyResult": "body.retargeter",
    "BodyRetargeter": "body.retargeter",
    "Kinematics": "robot.kinematics",
    "Result": "tracking.retargeter",
    "RetargetError": "errors",
    "Retargeter": "tracking.retargeter",
    "Settings": "tracking.settings",
    "Status": "tracking.status",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
