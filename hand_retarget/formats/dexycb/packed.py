"""DexYCB's sequences of one side in a single `.npz`, row after row."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from hand_retarget.core.errors import InputError
from hand_retarget.episode.episode import Episode
from hand_retarget.formats.archive import Archive
from hand_retarget.formats.dexycb.sequence import Label, as_sequence, object_poses, table_frame
from hand_retarget.human.hand_statistics import apparent_side
from hand_retarget.human.source import Source


class PackedDexYcb:
    """Sequence i is the rows `start[i]` to `start[i + 1]`. The file names no side, so the hands' shape does."""

    def __init__(self, path: Path) -> None:
        archive = Archive(path)
        if not archive.find("sequence"):
            raise archive.error("is no packed DexYCB file. For one recording, use `hand-retarget run`.")
        self.names = archive.texts("sequence", (None,))
        self.models = path.absolute().parent.parent / "ycb"
        count = len(self.names)
        self._objects = archive.texts("object", (count,))
        self._starts = archive.numbers("start", (count + 1,))
        self._keypoints = archive.numbers("keypoints", (None, 21, 3))
        self._poses = object_poses(archive.numbers("pose_y", (len(self._keypoints), 7)))
        self._tables = np.full((count, 4), np.nan)
        if archive.find("table_up"):
            self._tables = np.c_[archive.numbers("table_up", (count, 3)), archive.numbers("table_offset", (count,))]
        side = apparent_side(self._keypoints)
        if side is None:
            raise archive.error("holds no hands that show their side. Pack it again.")
        self._side = side

    def label(self, name: str) -> Label:
        return Label(self._side, self._objects[self.names.index(name)])

    def read(self, name: str, source: Source) -> Episode:
        place = self.names.index(name)
        start, end = self._starts[place : place + 2]
        table = self._tables[place]
        if not 0 <= start < end <= len(self._keypoints):
            raise InputError(f"its rows {start:g} to {end:g} are not in the file. Pack it again.")
        rows = slice(int(start), int(end))
        has_table = np.isfinite(table).all() and table[:3].any()
        camera_from_table = table_frame(table[:3], table[3]) if has_table else None
        return as_sequence(name, self._side, self._keypoints[rows], self._poses[rows], camera_from_table)
