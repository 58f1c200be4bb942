"""Play a motion in a viewer, with a time slider."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import viser

from hand_retarget.formats.motion import Motion
from hand_retarget.robot.transforms import Array
from hand_retarget.viewer.scene import TRACKED, HandViewer

_LONGEST_PAUSE_S = 1.0
_USUAL_STEP_S = 1.0 / 30.0


class Playback(ABC):
    """The controls of anything that has frames. Call `update` steadily."""

    def __init__(self, gui: viser.GuiApi, name: str, t: Array) -> None:
        self._t, self._clock_s = t, playback_times(t)
        self._position_s, self._last_update_s = 0.0, 0.0
        self._sought: int | None = None
        self.frame, self.playing = 0, True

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
        self.playing, self._sought = False, min(max(frame, 0), len(self._t) - 1)

    def update(self, now_s: float) -> None:
        """Draw the frame that is due. Only this draws, so the controls may call from any thread."""
        if self.playing and self._sought is not None:
            self._position_s, self._sought = self._clock_s[self._sought], None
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

    @abstractmethod
    def _draw(self, frame: int) -> None: ...


class Player(Playback):
    """A hand's motion. `joint_names` is the order that the viewer's model wants."""

    def __init__(self, viewer: HandViewer, motion: Motion, joint_names: Sequence[str]) -> None:
        super().__init__(viewer.gui, motion.recording.name, motion.recording.t)
        self._viewer, self._motion = viewer, motion
        self._columns = [motion.joint_names.index(name) for name in joint_names]
        self._face_typical_frame()

    def _draw(self, frame: int) -> None:
        motion, recording = self._motion, self._motion.recording
        self._viewer.show(
            recording.side,
            recording.keypoints[frame],
            motion.joint_positions[frame, self._columns],
            motion.base_position[frame],
            motion.base_quaternion[frame],
            motion.status[frame],
            None if recording.object_poses is None else recording.object_poses[frame],
        )

    def _face_typical_frame(self) -> None:
        """Face the tracked frame nearest the mean orientation: a hand often enters the view at an odd angle."""
        motion, recording = self._motion, self._motion.recording
        tracked = np.flatnonzero([status in TRACKED for status in motion.status])
        if len(tracked):
            quaternions = motion.base_quaternion[tracked]
            mean = np.linalg.eigh(quaternions.T @ quaternions)[1][:, -1]
            row = tracked[np.abs(quaternions @ mean).argmax()]
            self._viewer.face(
                recording.side, recording.keypoints[row], motion.base_position[row], motion.base_quaternion[row]
            )


def playback_times(t: Array) -> Array:
    """Return when each frame starts and the last one ends: always rising, whatever the recorded stamps do."""
    with np.errstate(invalid="ignore"):
        steps_s = np.diff(t, append=np.nan)
    forward = np.isfinite(steps_s) & (steps_s > 0.0)
    steps_s[~forward] = np.median(steps_s[forward]) if forward.any() else _USUAL_STEP_S
    return np.concatenate([[0.0], np.minimum(steps_s, _LONGEST_PAUSE_S).cumsum()])
