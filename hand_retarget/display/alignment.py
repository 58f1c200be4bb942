"""Views of a fitted human on its robot."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.display.meshes import Colour, Mesh, Piece, balls, rods
from hand_retarget.display.raster import render
from hand_retarget.display.scene import HUMAN_COLOUR
from hand_retarget.display.video import captioned, write_sheet
from hand_retarget.display.viewpoints import UP, Viewpoint
from hand_retarget.human.skeleton import built_in_body
from hand_retarget.retargeting.body.fit import BodyFit
from hand_retarget.retargeting.body.fitting import BodyFitter, Pose

_ROBOT_COLOUR = (0.55, 0.58, 0.66)
_MARKER_COLOUR = (0.2, 0.4, 0.9)
_DIRECTIONS = {"front": np.array([1.0, 0.0, 0.0]), "side": np.array([0.0, 1.0, 0.0])}
_FIELD_DEG = 11.0
"""A long lens, so that near and far limbs can be compared."""


def write_alignment(path: Path, fitter: BodyFitter, fit: BodyFit) -> None:
    """Draw each pose from the front and the side: the human orange, the robot grey, its markers blue. Then any mesh."""
    scenes = {
        f"{pose.name}, {found.figure:.3f}": _skeletons(fitter, fit, pose)
        for pose, found in zip(fitter.poses, fit.poses, strict=True)
    }
    if fitter.smplh:
        vertices = fitter.human(fit, fitter.poses[0], with_mesh=True)[len(fitter.smplh.parents) :]
        scenes["fitted mesh"] = [Piece(Mesh(vertices, fitter.smplh.faces, HUMAN_COLOUR))]
    points = np.vstack([piece.points for pieces in scenes.values() for piece in pieces])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    distance_m = 6 * np.ptp(points, axis=0).max()
    images = []
    for name, pieces in scenes.items():
        for view, direction in _DIRECTIONS.items():
            viewpoint = Viewpoint(centre + distance_m * direction, centre, UP, _FIELD_DEG)
            picture = render(pieces, viewpoint, 800, 800)
            images.append(captioned(picture.rgb, f"{name}, {view}", shrink=2))
    write_sheet(path, images, columns=4)


def _skeletons(fitter: BodyFitter, fit: BodyFit, pose: Pose) -> list[Piece]:
    kinematics = fitter.kinematics
    links = kinematics.positions(pose.q, kinematics.link_names)
    markers = kinematics.positions(pose.q, list(fit.mapping))
    radius_m = 0.006 * np.ptp(links, axis=0).max()
    return [
        *_tree(fitter.human(fit, pose), list(built_in_body().parents), radius_m, HUMAN_COLOUR),
        *_tree(links, list(kinematics.model.parents), radius_m, _ROBOT_COLOUR),
        balls(markers, 2.2 * radius_m, _MARKER_COLOUR),
    ]


def _tree(points: Array, parents: Sequence[int], radius_m: float, colour: Colour) -> list[Piece]:
    """Return a rod from each point but the first to its parent."""
    joints = points[: len(parents)]
    return [balls(joints, radius_m, colour), rods(joints[1:], joints[parents[1:]], radius_m, colour)]
