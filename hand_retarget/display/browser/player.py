"""Play an episode in the browser, with a time slider."""

from __future__ import annotations

import numpy as np
import viser
from scipy.spatial.transform import Rotation

from hand_retarget.core.transforms import Array
from hand_retarget.display.browser.layouts import CloseUp, InPlace, Layout
from hand_retarget.display.browser.view import BrowserView
from hand_retarget.display.episodes import EpisodeScene
from hand_retarget.display.viewpoints import before_path, overview
from hand_retarget.episode.posed import PosedEpisode, PosedHand

_LONGEST_PAUSE_S = 1.0
_USUAL_STEP_S = 1.0 / 30.0


class Player:
    """Shows an episode of any robot in a loop. Call `update` steadily.

    Attributes:
        frame: The one that was drawn last.
        playing: Whether time moves on.
    """

    def __init__(self, view: BrowserView, episode: PosedEpisode) -> None:
        self._view = view
        self._scene = EpisodeScene(episode)
        self._layout = _layout_for(self._scene, view.gui)
        view.look_from(self._layout.viewpoint)
        self._t = episode.t
        self._starts_s = playback_times(episode.t)
        self._position_s = 0.0
        self._last_update_s = 0.0
        self._sought: int | None = None
        self.frame = 0
        self.playing = True

        last = len(episode.t) - 1
        gui = view.gui
        gui.add_text("Input", episode.name, disabled=True, order=-4)
        self._button = gui.add_button("Pause", order=-3)
        self._slider = gui.add_slider("Frame", 0, max(last, 1), step=1, initial_value=0, disabled=last == 0, order=-2)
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
        self.frame = self._due_frame(now_s)
        if self._slider.value != self.frame:
            self._slider.value = self.frame  # type: ignore[misc]  # viser's setter is hidden from mypy
        self._button.label = "Pause" if self.playing else "Play"
        self._time.value = f"{self._t[self.frame]:.3f} s"  # type: ignore[misc]
        self._view.draw(self._layout.pieces(self._scene.state(self.frame)))
        self._view.show_statuses(self._scene.statuses(self.frame))

    def _due_frame(self, now_s: float) -> int:
        elapsed_s = now_s - self._last_update_s
        self._last_update_s = now_s
        sought = self._sought
        if sought is not None:
            self._position_s = self._starts_s[sought]
        if self.playing:
            self._sought = None
            self._position_s = (self._position_s + elapsed_s) % self._starts_s[-1]
        return int(np.searchsorted(self._starts_s, self._position_s, "right")) - 1

    async def _on_slider(self, event: viser.GuiEvent[viser.GuiSliderHandle[int]]) -> None:
        if event.client is not None:  # Playback moves the slider too.
            self.seek(int(event.target.value))


def playback_times(t: Array) -> Array:
    """Return when each frame starts and the last one ends: always rising, whatever the recorded stamps do."""
    with np.errstate(invalid="ignore"):
        steps_s = np.diff(t, append=np.nan)
    forward = np.isfinite(steps_s) & (steps_s > 0.0)
    steps_s[~forward] = np.median(steps_s[forward]) if forward.any() else _USUAL_STEP_S
    return np.concatenate([[0.0], np.minimum(steps_s, _LONGEST_PAUSE_S).cumsum()])


def _layout_for(scene: EpisodeScene, gui: viser.GuiApi) -> Layout:
    """A human body and a fixed base give a scene a place. Hands without either are seen close up."""
    episode = scene.episode
    if scene.skeletons is not None:
        return InPlace(before_path(scene.skeletons, episode.up), scene.furniture())
    if not scene.floats:
        return InPlace(overview(scene.link_positions()), scene.furniture())
    close_up = CloseUp(gui, episode.hands, scene.has_object)
    for hand in episode.hands.values():
        _face_usual_pose(close_up, hand)
    return close_up


def _face_usual_pose(close_up: CloseUp, hand: PosedHand) -> None:
    """The first frame would be a poor choice, since a hand often enters at an odd angle."""
    is_placed = np.isfinite(hand.world_from_root).all(axis=(1, 2))
    rows = np.flatnonzero(hand.tracked & is_placed)
    if hand.keypoints is None or not len(rows):
        return
    turns = Rotation.from_matrix(hand.world_from_root[rows, :3, :3])
    usual = rows[(turns * turns.mean().inv()).magnitude().argmin()]
    close_up.face(hand.part.name, hand.keypoints[usual], hand.world_from_root[usual])
