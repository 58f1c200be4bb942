"""`hand-retarget export`: episodes in, a data set out, and an account of what was done."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

import typer

from hand_retarget.dataset.choosing import find_episodes
from hand_retarget.dataset.export import REPORT, ExportSettings, export
from hand_retarget.pipeline.workers import Workers


def export_all(source: Path, output: Path, settings: ExportSettings, workers: Workers) -> int:
    """Export the input, and return the exit status."""
    report = export(find_episodes(source), output, settings, workers)
    episodes = report["episodes"]
    counts: dict[str, Counter[str]] = {}
    for path, reasons in report["left_out"].items():
        typer.echo("\n  ".join([f"Left out {path}", *reasons]))
    for episode in episodes:
        for note in [*episode["notes"], *(f"It is included, though: {one}" for one in episode["objections"] or ())]:
            _warn(f"{episode['source']}: {note}")
        for part, frames in episode.get("frames_without_joint_states", {}).items():
            _warn(f"{episode['source']}: the {part} joint states are missing for {frames} frames.")
        for name, found in episode.get("cameras", {}).items():
            counts.setdefault(name, Counter()).update(found)
    for name, found in counts.items():
        typer.echo(
            f"Camera {name}: {found['repeated']} repeated, {found['missing']} missing and {found['skipped']} skipped."
        )
    if unmeasured := [part for part, is_measured in report["state_is_measured"].items() if not is_measured]:
        _warn(
            f"No joints were measured for: {', '.join(unmeasured)}. There, observation.state is a copy of the action."
        )
    if unaudited := sum(episode["objections"] is None for episode in episodes):
        _warn(f"{unaudited} episodes have had no audit. Run `hand-retarget audit` on them, and export again.")
    if settings.render and "rendered" not in counts:
        _warn("--render draws only motion files, so it did nothing.")
    frames = sum(episode["frames"] for episode in episodes)
    total = len(episodes) + len(report["left_out"])
    typer.echo(
        f"Wrote {len(episodes)} of {total} episodes, {frames} frames at {settings.fps} Hz. See {output / REPORT}"
    )
    return int(report["unreadable"] > 0)


def _warn(text: str) -> None:
    typer.echo(f"warning: {text}", err=True)
