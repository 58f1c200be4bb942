"""A recording of an arm's operator: one hand or both on common times, and perhaps the head."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import for_side
from hand_retarget.episode.episode import HEAD, Episode
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.recordings.errors import OtherSideError
from hand_retarget.formats.recordings.hands import read_recording
from hand_retarget.human.source import Source

_STALE_S = 0.25


def read_operator(pattern: Path, sides: Sequence[str], source: Source, needs_head: bool) -> Episode:
    """Read the hands of some sides from one file, or from a file each if `pattern` has `{side}` in it."""
    episode = _read(pattern, sides, source)
    if needs_head and HEAD not in episode.tracks:
        raise InputError(f"{pattern}: has no head. Save head_pose in it as (frames, 7), or --set from_head=false.")
    return episode


def _read(pattern: Path, sides: Sequence[str], source: Source) -> Episode:
    hands = []
    for side in sides:
        try:
            hands.append(read_recording(Path(for_side(pattern, side)), side, source))
        except OtherSideError:
            remedy = (
                "Write {side} in the name, to read a file for each." if len(sides) > 1 else "Give the other recording."
            )
            raise InputError(f"{pattern}: has no {side} hand, which this robot needs. {remedy}") from None
    longest = max(hands, key=lambda hand: len(hand.t))
    tracks = {name: _on(track, longest.t) for hand in hands for name, track in hand.tracks.items() if "human" in name}
    notes = tuple(dict.fromkeys(note for hand in hands for note in hand.provenance.notes))
    return Episode(tracks, replace(longest.provenance, notes=notes))


def _on(track: Track, t: np.ndarray) -> Track:
    """Return a track at other times. Where it has had no row for a while, it is unknown."""
    if np.array_equal(track.t, t, equal_nan=True):
        return track
    values = track.at(t).copy()
    values[~(t - Track(track.t, track.t).at(t) < _STALE_S)] = np.nan
    return Track(t, values)
