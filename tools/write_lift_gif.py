"""Draw the README's film: the example's block, lifted in simulation, beside the same grasp without `--physics`.

python -m tools.write_lift_gif docs/images/lift.gif
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from examples.pick_up import RATE_HZ, save_pick_up
from hand_retarget import Motion, Retargeter, plan_physics, read_recording, retarget, write_motion
from hand_retarget.audit.measures.replay import Replay
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.display.film import Film
from hand_retarget.display.raster import render
from hand_retarget.display.video import captioned, write_gif
from hand_retarget.episode.material import Material
from hand_retarget.pipeline.loading import open_episode
from hand_retarget.pipeline.overrides import Overrides

MASS_KG = 0.3
SHOWN_EVERY = 2
COLOURS = 48


def simulated(motion: Motion, folder: Path) -> Film:
    """Return a motion as the audit plays it."""
    write_motion(folder / "motion.npz", motion)
    episode = open_episode(folder / "motion.npz", Overrides(physics=True, material=Material(mass_kg=MASS_KG)))
    return Film(Replay(episode, load_thresholds()).episode)


def write_lift(path: Path, folder: Path) -> None:
    """Film both motions from one camera."""
    plain = retarget(Retargeter(mode="grasp"), read_recording(save_pick_up(folder)))
    planned = simulated(plan_physics(plain, mass_kg=MASS_KG), folder)
    films = {"grasp mode": simulated(plain, folder), "with --physics": planned}
    images = []
    for row in planned.rows[::SHOWN_EVERY]:
        near = planned.viewpoint(row)
        farther = near._replace(eye=near.target + 1.2 * (near.eye - near.target))
        halves = []
        for title, film in films.items():
            picture = render(film.pieces(row), farther, 480, 440)
            halves.append(np.asarray(captioned(picture.rgb, title, shrink=2)))
        images.append(Image.fromarray(np.hstack(halves)))
    write_gif(path, images, RATE_HZ / SHOWN_EVERY, COLOURS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_lift(Path(sys.argv[1]), Path(scratch))
