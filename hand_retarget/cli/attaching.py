"""Attach an object to a motion, or run the whole chain: attach, refine and audit."""

from __future__ import annotations

from pathlib import Path

import typer

from hand_retarget.audit.reports.outputs import withdraw
from hand_retarget.audit.run import AuditOptions
from hand_retarget.cli.auditing import audit_all
from hand_retarget.core.errors import ConfigError, NoGraspError
from hand_retarget.core.files import inside
from hand_retarget.formats.attached import RECORD
from hand_retarget.formats.manifest import MANIFEST, sidecar_of
from hand_retarget.formats.recordings.hands import is_recording
from hand_retarget.grasp.attachment import attach
from hand_retarget.grasp.files import RefineOptions, check_device, describe, refine_file
from hand_retarget.pipeline.overrides import Overrides

AUGMENTED = "motion_augmented.npz"
REFINED = "motion_hoi_refined.npz"


def attach_object(source: Path, task: Path, output: Path, device: str | None, overrides: Overrides) -> int:
    """Attach, and given a device also refine and audit. Return the exit status."""
    is_file = output.suffix.lower() == ".npz"
    if device and is_file:
        raise ConfigError(f"{output}: the chain writes several files. Give a folder.")
    augmented = output if is_file else inside(output, AUGMENTED)
    manifest = sidecar_of(output) if is_file else output / MANIFEST
    targets = [augmented, inside(output, REFINED)] if device else [augmented]
    for target in targets:
        if is_recording(target, RECORD):
            raise ConfigError(f"{target}: is a recording, and would be lost. Choose another output.")
    if device:
        withdraw(output)  # A chain that is refused must not leave an earlier one's verdict standing.
        check_device(device)
    try:
        record = attach(source, task, augmented, manifest, overrides)
        windows = ", ".join(f"{window.phase} {window.start} to {window.stop}" for window in record.windows)
        typer.echo(f"{source} -> {augmented}: {windows}.")
        if not device:
            return 0
        refinement = refine_file(augmented, output / REFINED, RefineOptions(device, overrides=overrides))
    except NoGraspError as error:
        typer.echo(f"FAIL {source}: {error}", err=True)
        return 1
    typer.echo(f"{augmented} -> {output / REFINED}: {describe(refinement)}")
    return audit_all(manifest, output, AuditOptions(overrides=overrides), 1)
