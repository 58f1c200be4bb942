"""Human hand and body poses in, robot motion out. Start with `Retargeter`; docs/api.md lists what is public."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hand_retarget.audit.case import AuditOptions as AuditOptions
    from hand_retarget.audit.case import Verdict as Verdict
    from hand_retarget.audit.case import audit_file as audit_file
    from hand_retarget.audit.thresholds import load_thresholds as load_thresholds
    from hand_retarget.body.fit import BodyFit as BodyFit
    from hand_retarget.body.fitting import BodyFitter as BodyFitter
    from hand_retarget.body.planning import BodySettings as BodySettings
    from hand_retarget.body.retargeter import BodyResult as BodyResult
    from hand_retarget.body.retargeter import BodyRetargeter as BodyRetargeter
    from hand_retarget.errors import RetargetError as RetargetError
    from hand_retarget.formats.body_motion import BodyMotion as BodyMotion
    from hand_retarget.formats.body_motion import read_body_motion as read_body_motion
    from hand_retarget.formats.motion import Motion as Motion
    from hand_retarget.formats.motion import read_motion as read_motion
    from hand_retarget.formats.motion import write_motion as write_motion
    from hand_retarget.formats.recording import Recording as Recording
    from hand_retarget.formats.recording import read_recording as read_recording
    from hand_retarget.formats.retargeting import retarget as retarget
    from hand_retarget.human.bodies import Skeleton as Skeleton
    from hand_retarget.human.gestures import gesture_keypoints as gesture_keypoints
    from hand_retarget.human.mano import ManoDecoder as ManoDecoder
    from hand_retarget.human.smplh import SmplhDecoder as SmplhDecoder
    from hand_retarget.human.source import Source as Source
    from hand_retarget.robot.kinematics import Kinematics as Kinematics
    from hand_retarget.tracking.batch import BatchResult as BatchResult
    from hand_retarget.tracking.batch import BatchRetargeter as BatchRetargeter
    from hand_retarget.tracking.guess import Guess as Guess
    from hand_retarget.tracking.retargeter import Result as Result
    from hand_retarget.tracking.retargeter import Retargeter as Retargeter
    from hand_retarget.tracking.settings import Settings as Settings
    from hand_retarget.tracking.settings import TorchSettings as TorchSettings
    from hand_retarget.tracking.status import Status as Status

# Imported on first use, so that `--help` and launch files do not wait for Numba.
_MODULES = {
    "AuditOptions": "audit.case",
    "Verdict": "audit.case",
    "audit_file": "audit.case",
    "load_thresholds": "audit.thresholds",
    "BodyFit": "body.fit",
    "BodyFitter": "body.fitting",
    "BodySettings": "body.planning",
    "BodyResult": "body.retargeter",
    "BodyRetargeter": "body.retargeter",
    "RetargetError": "errors",
    "BodyMotion": "formats.body_motion",
    "read_body_motion": "formats.body_motion",
    "Motion": "formats.motion",
    "read_motion": "formats.motion",
    "write_motion": "formats.motion",
    "Recording": "formats.recording",
    "read_recording": "formats.recording",
    "retarget": "formats.retargeting",
    "Skeleton": "human.bodies",
    "gesture_keypoints": "human.gestures",
    "ManoDecoder": "human.mano",
    "SmplhDecoder": "human.smplh",
    "Source": "human.source",
    "Kinematics": "robot.kinematics",
    "BatchResult": "tracking.batch",
    "BatchRetargeter": "tracking.batch",
    "Guess": "tracking.guess",
    "Result": "tracking.retargeter",
    "Retargeter": "tracking.retargeter",
    "Settings": "tracking.settings",
    "TorchSettings": "tracking.settings",
    "Status": "tracking.status",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    except AttributeError as error:  # Python would take it to mean that there is no such name, and drop it.
        raise ImportError(f"{__name__}.{name} could not be loaded: {type(error).__name__}: {error}") from error


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
