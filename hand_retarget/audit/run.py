"""Audit one motion file or bag, and write its reports."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hand_retarget.audit.gates.provenance import final_motion_gate, freeze_gate
from hand_retarget.audit.gates.result import Verdict, not_applicable, plain
from hand_retarget.audit.measurements import Measurements
from hand_retarget.audit.reports.outputs import QUALITY, REPORT, STRICT, VISUAL, clear_pictures, withdraw
from hand_retarget.audit.reports.report import write_report
from hand_retarget.audit.reports.visuals import film
from hand_retarget.audit.thresholds import Thresholds, load_thresholds
from hand_retarget.core.errors import InputError
from hand_retarget.core.files import write_json
from hand_retarget.episode.posed import PosedEpisode
from hand_retarget.formats.manifest import MANIFEST, manifest_for, read_manifest, reference, write_manifest
from hand_retarget.pipeline.loading import open_episode
from hand_retarget.pipeline.overrides import Overrides

FORMAT_VERSION = 1


@dataclass(frozen=True)
class AuditOptions:
    """How to audit a file.

    Attributes:
        thresholds: The limits that the gates apply; by default, the shipped ones.
        overrides: A robot or a scene in place of those that the file names.
        unrefined: The file that a refined motion was made from, if it has moved.
        renders: Whether to make the video and the review strip.
    """

    thresholds: Thresholds = field(default_factory=load_thresholds)
    overrides: Overrides = field(default_factory=Overrides)
    unrefined: Path | None = None
    renders: bool = True


def audit_file(path: str | Path, folder: str | Path, options: AuditOptions | None = None) -> Verdict:
    """Audit a file, and write its reports.

    An earlier audit's reports are removed first. If this one raises or is interrupted, the folder holds no verdict.

    Args:
        path: A motion file, a bag of one hand, or a manifest, whose final motion is then audited.
        folder: Where the reports go.
        options: The thresholds, and anything to use in place of what the file names.

    Returns:
        The result of every gate.

    Raises:
        RetargetError: The file or its models cannot be read.
    """
    path = Path(path)
    folder = Path(folder)
    options = options or AuditOptions()
    withdraw(folder)
    manifest = None
    if path.suffix == ".json":
        manifest = path
        final, _ = read_manifest(manifest, manifest.parent)
        path = (manifest.parent / final["path"]).resolve()
    episode = open_episode(path, options.overrides)
    if episode.stored.provenance.nodes and len(episode.parts) > 1:  # Each of them has frames of its own.
        held = "both hands" if len(episode.hands) > 1 else "an arm and a hand"
        raise InputError(f"{path}: has {held}. Choose one hand with --side.")
    return audit_episode(episode, path, folder, options, manifest)


def audit_episode(
    episode: PosedEpisode, path: Path, folder: Path, options: AuditOptions, manifest: Path | None = None
) -> Verdict:
    """Audit an episode that was read from `path`, and write its reports into `folder`: all of them, or none."""
    try:
        return _audit(episode, path, folder, options, manifest or manifest_for(path))
    except BaseException:
        withdraw(folder)
        raise


def _audit(episode: PosedEpisode, path: Path, folder: Path, options: AuditOptions, manifest: Path | None) -> Verdict:
    limits = options.thresholds
    audited = reference(path, folder)
    final = audited
    stages: list[dict[str, Any]] = []
    if manifest:
        final, stages = read_manifest(manifest, folder)
    findings = Measurements(episode, limits)
    clear_pictures(folder)

    view = not_applicable("in_view", "Nothing was rendered, as was asked.")
    pictures: dict[str, Any] = {}
    if options.renders:
        view, pictures = film(findings, folder)
    freeze = freeze_gate(episode, path, options.unrefined, options.overrides, limits)
    verdict = Verdict([*findings.gates, freeze, view, final_motion_gate(path, audited["sha256"], final)])

    write_report(folder / REPORT, findings, verdict.gates, audited["sha256"])
    head = {"format_version": FORMAT_VERSION, "episode": episode.name, "sha256": audited["sha256"]}
    write_json(folder / STRICT, plain(head | Verdict(findings.object_gates).as_json() | findings.contact_details()))
    write_json(folder / VISUAL, plain(head | Verdict([view]).as_json() | pictures))
    earlier_stages = [stage for stage in stages if stage["name"] != "audit"]
    own_stage = {"name": "audit", "input": audited, "rendered": options.renders, "passed": verdict.passed}
    write_manifest(folder / MANIFEST, final, [*earlier_stages, own_stage])
    about = {
        "frames": len(episode.t),
        "notes": episode.notes + (findings.replay.notes if findings.replay else []),
        "thresholds": limits.model_dump(),
        "refinement": episode.stored.provenance.refinement,
    }
    write_json(folder / QUALITY, plain(head | verdict.as_json() | about))
    return verdict
