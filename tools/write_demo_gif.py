"""Draw the README's moving picture: the built-in gestures, and the Inspire hand that follows them.

python tools/write_demo_gif.py docs/images/demo.gif
"""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np

from hand_retarget import Retargeter
from hand_retarget.display.palms import beside_human, palm_viewpoint
from hand_retarget.display.raster import render
from hand_retarget.display.video import captioned, write_gif
from hand_retarget.human.gestures import gesture_keypoints, gesture_name
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile

RATE_HZ = 60.0
SHOWN_EVERY = 5
UNTIL_S = 11.0
COLOURS = 32


def write_demo(path: Path) -> None:
    """Solve at a tracker's rate, and keep some of the frames."""
    retargeter = Retargeter()
    hand = load_hand(load_profile("inspire"), "right")
    images = []
    for frame, t in enumerate(np.arange(0.0, UNTIL_S, 1 / RATE_HZ).tolist()):
        keypoints = gesture_keypoints(t, "right")
        positions = retargeter.step(keypoints, t).joint_positions
        if frame % SHOWN_EVERY == 0:
            picture = render(beside_human(hand, positions, keypoints), palm_viewpoint(hand), 960, 600)
            images.append(captioned(picture.rgb, gesture_name(t), shrink=2))
    write_gif(path, images, RATE_HZ / SHOWN_EVERY, COLOURS)


if __name__ == "__main__":
    write_demo(Path(sys.argv[1]))
