"""A recording of an arm's operator: one hand or both on common times, and perhaps the head."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import for_side
from hand_retarget.core.transforms import from_poses
from hand_retarget.episode.episode import HEAD, Episode
from hand_retarget.episode.tracks import Track
from hand_retarget.formats.recordings.hands import read_recording
from hand_retarget.formats.recordings.raw import OtherSideError
from hand_retarget.human.keypoints import WRIST
from hand_retarget.human.source import Source

_STALE_S = 0.25
_TOWARD_HANDS = (0.8, 0.0, -0.6)


def read_operator(pattern: Path, sides: Sequence[str], source: Source, needs_head: bool) -> Episode:
    """Read the hands of some sides from one file, or from a file each if `pattern` has `{side}` in it."""
    episode = _read(pattern, sides, source)
    if needs_head and HEAD not in episode.tracks:
        raise InputError(f"{pattern}: has no head. Save head_pose in it as (frames, 7), or --set from_head=false.")
    if "axes" in source.model_fields_set:
        return episode
    note = "No axes are stated, so z is taken to point up, and x forward."
    if HEAD in episode.tracks:
        others = (_read(pattern, sides, source.model_copy(update={"axes": axes})) for axes in ("y_up", "optical"))
        episode = max([episode, *others], key=_plausibility)
        note = f"No axes are stated, and the head is most upright in {episode.provenance.source.get('axes', 'ros')}."
    return episode.changed(notes=(*episode.provenance.notes, f"{note} Give --axes to be sure."))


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


def _plausibility(episode: Episode) -> float:
    """Return how well a head stays level from ear to ear, with a hand ahead of it and below."""
    heads = from_poses(episode.tracks[HEAD].values)
    wrists = episode.human.values[:, WRIST]
    with np.errstate(all="ignore"):
        offsets = np.einsum("nji,nj->ni", heads[:, :3, :3], wrists - heads[:, :3, 3])
        scores = offsets @ _TOWARD_HANDS / np.linalg.norm(offsets, axis=1) - np.abs(heads[:, 2, 1])
    return float(np.nansum(scores))
