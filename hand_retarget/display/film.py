"""An episode as the rasteriser films it, with the collision shapes that an audit measures."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hand_retarget.display.episodes import EpisodeScene
from hand_retarget.display.meshes import Piece, floor
from hand_retarget.display.palms import beside_human, both_palms_viewpoint, palm_viewpoint, to_own_side
from hand_retarget.display.raster import Picture, render
from hand_retarget.display.robots import hand_tag
from hand_retarget.display.scene import OBJECT, scene_pieces
from hand_retarget.display.viewpoints import Viewpoint, bounding_sphere, following, overview, ring
from hand_retarget.episode.posed import PosedEpisode
from hand_retarget.robot.parts import BODY

_FOLLOWING_S = 0.7
"""A view that follows a body is smoothed over this long."""
_FRAMING_SAMPLES = 24
_TRIAL_SIZE = (120, 90)


class Film:
    """Chooses what each frame shows, and from where, by what the scene holds.

    | The scene has | It is seen |
    |---|---|
    | A human body | From before the hips, following them |
    | A fixed base | From one place that has every link in view throughout |
    | An object | From the side on which the most of the hands and the object shows |
    | None of these | Upright, beside the human's hand |

    Args:
        episode: Any.
        shows_human: If false, the last kind of scene is filmed as one with an object is.

    Attributes:
        rows: The frames worth showing: those from the first that is tracked.
        tags: What a viewer should be able to see, as tags of `Picture.pixels`.
    """

    def __init__(self, episode: PosedEpisode, shows_human: bool = True) -> None:
        self._scene = EpisodeScene(episode)
        self._furniture = self._scene.furniture()
        self._compares_palms = False
        self.rows = self._scene.rows
        self.tags = self._tags()

        self._viewpoints: Sequence[Viewpoint]
        if self._scene.skeletons is not None:
            self._viewpoints = following(self._scene.skeletons, episode.up, episode.frames(_FOLLOWING_S))
            return
        if not self._scene.floats:
            viewpoint = overview(self._scene.link_positions())
        elif self._scene.has_object or not shows_human:
            viewpoint = self._frame_the_action()
        else:
            self._compares_palms = True
            hands = [posed.hand for posed in episode.hands.values()]
            viewpoint = palm_viewpoint(hands[0]) if len(hands) == 1 else both_palms_viewpoint(hands)
        self._viewpoints = [viewpoint] * len(episode.t)

    def pieces(self, row: int) -> list[Piece]:
        """Return what a frame shows."""
        if self._compares_palms:
            return self._palms(row)
        return self._furniture + self._moving_pieces(row)

    def viewpoint(self, row: int) -> Viewpoint:
        """Return where a frame is seen from."""
        return self._viewpoints[row]

    def picture(self, row: int, width: int, height: int) -> Picture:
        """Draw a frame."""
        return render(self.pieces(row), self.viewpoint(row), width, height)

    def _tags(self) -> list[str]:
        episode = self._scene.episode
        tags = []
        if episode.skeleton is not None:
            tags.append(BODY)
        if self._scene.has_object:
            tags.append(OBJECT)
        sides = episode.expected.contact if episode.expected else episode.hands
        return tags + [hand_tag(side) for side in sides]

    def _moving_pieces(self, row: int) -> list[Piece]:
        """Human hands and targets are left out, since they would hide the robot's hands."""
        return scene_pieces(replace(self._scene.state(row), human_hands={}, targets=()))

    def _palms(self, row: int) -> list[Piece]:
        human_hands = self._scene.state(row).human_hands
        hands = self._scene.episode.hands
        pieces = []
        for side, posed in hands.items():
            pair = beside_human(posed.hand, posed.joint_positions[row], human_hands.get(side))
            if len(hands) > 1:
                pair = [piece.moved(to_own_side(posed.hand)) for piece in pair]
            pieces += pair
        return pieces

    def _frame_the_action(self) -> Viewpoint:
        """Lay any table under what moves, and return the view in which each tagged thing shows best."""
        episode = self._scene.episode
        rows = self.rows[np.linspace(0, len(self.rows) - 1, _FRAMING_SAMPLES).astype(int)]
        points = np.vstack([piece.points for row in rows for piece in self._moving_pieces(row)])
        centre, radius_m = bounding_sphere(points)
        if episode.table:
            self._furniture += floor(episode.table, centre, 2 * radius_m)
        trials = [self.pieces(row) for row in rows[8::5]]  # The hand is still on its way in the first third.

        def worth(viewpoint: Viewpoint) -> float:
            """The logarithm prefers seeing a little of everything to seeing much of one thing."""
            pictures = [render(pieces, viewpoint, *_TRIAL_SIZE) for pieces in trials]
            return sum(math.log1p(count) for picture in pictures for count in picture.pixels.values())

        return max(ring(centre, radius_m, episode.up), key=worth)
