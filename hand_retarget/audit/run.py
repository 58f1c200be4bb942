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
from hand_retarget.core.files import write_json
from hand_retarget.formats.manifest import MANIFEST, manifest_for, read_manifest, reference, write_manifest
from hand_retarget.pipeline.loading import open_episode
from hand_retarget.pipeline.overrides import Overrides

FORMAT_VERSION = 1


@dataclass(frozen=True)
class AuditOptions:
    """How to audit a file.

    `overrides` replace the robot or the scene that the file names. `unrefined` is the file that a refined motion was
    made from, if it has moved. `renders` says whether to make the video and the review strip.
    """

    thresholds: Thresholds = field(default_factory=load_thresholds)
    overrides: Overrides = field(default_factory=Overrides)
    unrefined: Path | None = None
    renders: bool = True


def audit_file(path: str | Path, folder: str | Path, options: AuditOptions | None = None) -> Verdict:
    """Audit a motion file, a bag, or the final motion of a manifest. The reports go into `folder`.

    An earlier audit's reports are removed first. If this one raises or is interrupted, the folder holds no verdict.
    """
    withdraw(Path(folder))
    try:
        return _audit(Path(path), Path(folder), options or AuditOptions())
    except BaseException:
        withdraw(Path(folder))
        raise


def _audit(path: Path, folder: Path, options: AuditOptions) -> Verdict:
    limits = options.thresholds
    manifest = path if path.suffix == ".json" else manifest_for(path)
    if manifest == path:
        path = (path.parent / read_manifest(path, path.parent)[0]["path"]).resolve()
    measured = reference(path, folder)
    final, stages = read_manifest(manifest, folder) if manifest else (measured, [])
    episode = open_episode(path, options.overrides)
    findings = Measurements(episode, limits)
    clear_pictures(folder)

    view = not_applicable("in_view", "Nothing was rendered, as was asked.")
    pictures: dict[str, Any] = {}
    if options.renders:
        view, pictures = film(findings, folder)
    freeze = freeze_gate(episode, path, options.unrefined, options.overrides, limits)
    verdict = Verdict([*findings.gates, freeze, view, final_motion_gate(path, measured["sha256"], final)])

    write_report(folder / REPORT, findings, verdict.gates, measured["sha256"])
    head = {"format_version": FORMAT_VERSION, "episode": episode.name, "sha256": measured["sha256"]}
    write_json(folder / STRICT, plain(head | Verdict(findings.object_gates).as_json() | findings.contact_details()))
    write_json(folder / VISUAL, plain(head | Verdict([view]).as_json() | pictures))
    stage = {"name": "audit", "input": measured, "rendered": options.renders, "passed": verdict.passed}
    write_manifest(folder / MANIFEST, final, [*(found for found in stages if found["name"] != "audit"), stage])
    notes = episode.notes + (findings.replay.notes if findings.replay else [])
    about = {"frames": len(episode.t), "notes": notes, "thresholds": limits.model_dump()}
    write_json(
        folder / QUALITY, plain(head | verdict.as_json() | about | {"refinement": episode.stored.provenance.refinement})
    )
    return verdict
