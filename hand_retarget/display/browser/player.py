"""Play a motion in a viewer, with a time slider."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import viser
from scipy.spatial.transform import Rotation

from hand_retarget.core.status import Status
from hand_retarget.core.transforms import Array
from hand_retarget.display.browser.scene import HandViewer
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.posed import PosedEpisode

_LONGEST_PAUSE_S = 1.0
_USUAL_STEP_S = 1.0 / 30.0


class Player:
    """The controls of anything that has frames. `draw` is given the frame that is due. Call `update` steadily."""

    def __init__(self, gui: viser.GuiApi, name: str, t: Array, draw: Callable[[int], None]) -> None:
        self._draw = draw
        self._clock_s = playback_times(t)
        self._t = t
        self._position_s = 0.0
        self._last_update_s = 0.0
        self._sought: int | None = None
        self.frame = 0
        self.playing = True

        last = len(t) - 1
        gui.add_text("Input", name, disabled=True, order=-4)
        self._button = gui.add_button("Pause", order=-3)
        self._slider = gui.add_slider("Frame", 0, max(last, 1), 1, 0, disabled=last == 0, order=-2)
        self._time = gui.add_text("Time", "", disabled=True, order=-1)
        self._button.on_click(lambda _: self.toggle())
        self._slider.on_update(self._on_slider)

    def toggle(self) -> None:
        """Pause, or play on."""
        self.playing = not self.playing

    def seek(self, frame: int) -> None:
        """Pause, and go to a frame at the next update."""
        self.playing = False
        self._sought = min(max(frame, 0), len(self._t) - 1)

    def update(self, now_s: float) -> None:
        """Draw the frame that is due. Only this draws, so the controls may call from any thread."""
        if self.playing and self._sought is not None:
            self._position_s = self._clock_s[self._sought]
            self._sought = None
        if self.playing:
            self._position_s = (self._position_s + now_s - self._last_update_s) % self._clock_s[-1]
        self._last_update_s = now_s
        sought = self._sought
        self.frame = int(np.searchsorted(self._clock_s, self._position_s, "right")) - 1 if sought is None else sought
        if self._slider.value != self.frame:
            self._slider.value = self.frame  # type: ignore[misc]  # viser's setter is hidden from mypy
        self._button.label = "Pause" if self.playing else "Play"
        self._time.value = f"{self._t[self.frame]:.3f} s"  # type: ignore[misc]
        self._draw(self.frame)

    async def _on_slider(self, event: viser.GuiEvent[viser.GuiSliderHandle[int]]) -> None:
        if event.client is not None:  # Playback moves the slider too.
            self.seek(int(event.target.value))


def hand_drawer(viewer: HandViewer, episode: Episode, loaded: PosedEpisode) -> Callable[[int], None]:
    """Return what draws a frame of one hand. The view faces its usual pose: a hand often enters at an odd angle."""
    side = episode.side
    hand = loaded.hands[episode.side]
    poses = loaded.object_poses
    bases = episode.tracks[f"{side}/base"].values
    human = episode.tracks.get(f"human/{side}")
    is_placed = np.isfinite(bases).all(axis=1) & bases[:, 3:].any(axis=1)
    statuses = (human and human.status) or np.where(hand.tracked, Status.OK.value, Status.SILENT.value).tolist()
    if hand.keypoints is not None and len(rows := np.flatnonzero(hand.tracked & is_placed)):
        turns = Rotation.from_quat(bases[rows, 3:])
        row = rows[(turns * turns.mean().inv()).magnitude().argmin()]
        viewer.face(side, hand.keypoints[row], bases[row, :3], bases[row, 3:])

    def draw(frame: int) -> None:
        if is_placed[frame]:
            keypoints, pose = (None if track is None else track[frame] for track in (hand.keypoints, poses))
            base = bases[frame, :3], bases[frame, 3:]
            viewer.show(side, keypoints, hand.joint_positions[frame], *base, statuses[frame], pose)

    return draw


def playback_times(t: Array) -> Array:
    """Return when each frame starts and the last one ends: always rising, whatever the recorded stamps do."""
    with np.errstate(invalid="ignore"):
        steps_s = np.diff(t, append=np.nan)
    forward = np.isfinite(steps_s) & (steps_s > 0.0)
    steps_s[~forward] = np.median(steps_s[forward]) if forward.any() else _USUAL_STEP_S
    return np.concatenate([[0.0], np.minimum(steps_s, _LONGEST_PAUSE_S).cumsum()])
