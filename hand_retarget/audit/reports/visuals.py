"""Render an episode's video and its review strip (eight frames on one sheet), and check what they show."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hand_retarget.audit.gates.result import GateResult, judge
from hand_retarget.audit.measures.episode import MeasuredEpisode
from hand_retarget.audit.reports.outputs import STRIP, VIDEO
from hand_retarget.display.film import Film
from hand_retarget.display.video import captioned, count_frames, write_sheet, write_video
from hand_retarget.episode.phases import Window

_SIZE = (640, 480)
_RATE_HZ = 30.0
_MOST_FRAMES = 1800
_STRIP_FRAMES = 8


def film(measured: MeasuredEpisode, folder: Path) -> tuple[GateResult, dict[str, Any]]:
    """Write both, and return the gate `in_view` and the entries for `visual_qa_report.json`.

    An episode of over a minute is sped up to last one minute. One with commands is shown as the audit simulated it.
    """
    episode = measured.replay.episode if measured.replay else measured.episode
    limits = measured.limits
    footage = Film(episode)
    windows = measured.grasp.expected.windows if measured.grasp else []
    is_simulated = episode is not measured.episode
    step = max(round(1.0 / (_RATE_HZ * episode.period_s)), math.ceil(len(footage.rows) / _MOST_FRAMES), 1)
    rows = footage.rows[::step]
    rate_hz = float(np.clip(1.0 / (step * episode.period_s), 1.0, 2 * _RATE_HZ))
    if len(rows) > _MOST_FRAMES / 2:
        rate_hz = max(rate_hz, _RATE_HZ)
    pixels: dict[str, list[int]] = {tag: [] for tag in footage.tags}

    def caption(row: int) -> str:
        phases = (window.phase for window in windows if window.start <= row < window.stop)
        label = "simulated frame" if is_simulated else "frame"
        return "  ".join([f"{label} {row}", *phases])

    def frames() -> Iterator[Image.Image]:
        for row in rows:
            picture = footage.picture(row, *_SIZE)
            for tag, counts in pixels.items():
                counts.append(picture.pixels[tag])
            yield captioned(picture.rgb, caption(row))

    write_video(folder / VIDEO, frames(), _SIZE, rate_hz)
    shown = _strip_rows(footage.rows.tolist(), windows)
    images = [captioned(footage.picture(row, *_SIZE).rgb, caption(row), 2) for row in shown]
    write_sheet(folder / STRIP, images, _STRIP_FRAMES // 2)

    shares = {tag: np.mean(np.array(counts) >= limits.visible_pixels) for tag, counts in pixels.items()}
    decoded = count_frames(folder / VIDEO)
    camera = footage.viewpoint(rows[0])
    shown_enough = [
        (share >= limits.visible_share, f"The {tag} shows in {share:.0%} of the video.")
        for tag, share in shares.items()
    ]
    gate = judge(
        "in_view",
        {"visible_share": shares, "fewest_pixels": {tag: min(counts) for tag, counts in pixels.items()}},
        *shown_enough,
        (decoded == len(rows), f"The video has {decoded} of its {len(rows)} frames."),
    )
    video = {"file": VIDEO, "frames": decoded, "rate_hz": rate_hz, "speed": rate_hz * step * episode.period_s}
    view = camera._asdict() | {"distance_m": np.linalg.norm(camera.eye - camera.target)}
    return gate, {
        "video": video | {"simulated": is_simulated},
        "review_strip": {"file": STRIP, "frames": shown},
        "first_camera": view,
        "scene_origin_xy": episode.stored.scene.origin_xy,
    }


def _strip_rows(rows: list[int], windows: list[Window]) -> list[int]:
    """Choose the strip's frames: both ends, each window's last, and then the middles of the longest gaps."""
    chosen = sorted({rows[0], rows[-1], *(window.stop - 1 for window in windows[: _STRIP_FRAMES - 2])})
    while len(chosen) < _STRIP_FRAMES and np.diff(chosen).max(initial=0) > 1:
        place = int(np.diff(chosen).argmax())
        chosen.insert(place + 1, (chosen[place] + chosen[place + 1]) // 2)
    return chosen
