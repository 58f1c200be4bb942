"""Audit a demonstration into its own folder, as its recorder does."""

from __future__ import annotations

from pathlib import Path

from hand_retarget.audit.gates.result import UNREADABLE, Verdict, not_computed
from hand_retarget.audit.run import AuditOptions, audit_file
from hand_retarget.core.errors import RetargetError
from hand_retarget.core.files import inside
from hand_retarget.formats.demonstration import AUDIT


def audit_demonstration(folder: Path, options: AuditOptions) -> Verdict:
    """Audit a demonstration, and write its reports into its own folder `audit`.

    Args:
        folder: The demonstration.
        options: A robot or a URDF that they name is the arms', if there are any.

    Returns:
        The gates of every part and camera. One that cannot be read fails `unreadable`, and gets no report.
    """
    try:
        return audit_file(folder, inside(folder, AUDIT), options)
    except RetargetError as error:
        return Verdict([not_computed(UNREADABLE, str(error))])
