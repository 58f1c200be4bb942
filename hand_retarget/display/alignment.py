"""Views of a fitted human on its robot."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from hand_retarget.display.meshes import HUMAN_RGB, sticks
from hand_retarget.display.raster import Camera, Piece, render
from hand_retarget.display.video import captioned, write_sheet
from hand_retarget.human.skeleton import built_in_body
from hand_retarget.retargeting.body.fit import BodyFit
from hand_retarget.retargeting.body.fitting import BodyFitter, Pose

_ROBOT_RGB = (0.55, 0.58, 0.66)
_MARKER_RGB = (0.2, 0.4, 0.9)
_VIEWS = {"front": (1.0, 0.0, 0.0), "side": (0.0, 1.0, 0.0)}


def write_alignment(path: Path, fitter: BodyFitter, fit: BodyFit) -> None:
    """Draw each pose from the front and the side: the human orange, the robot grey, its markers blue. Then any mesh."""
    scenes = {
        f"{pose.name}, {found.figure:.3f}": _skeletons(fitter, fit, pose)
        for pose, found in zip(fitter.poses, fit.poses, strict=True)
    }
    if fitter.smplh:
        vertices = fitter.human(fit, fitter.poses[0], with_mesh=True)[len(fitter.smplh.parents) :]
        scenes["fitted mesh"] = [Piece(vertices, fitter.smplh.faces, HUMAN_RGB)]
    points = np.vstack([piece.vertices for pieces in scenes.values() for piece in pieces])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    size_m = np.ptp(points, axis=0).max()
    images = [
        captioned(
            render(pieces, Camera(centre + 6 * size_m * np.array(way), centre, np.eye(3)[2], 11.0), 800, 800).rgb,
            f"{name}, {view}",
            2,
        )
        for name, pieces in scenes.items()
        for view, way in _VIEWS.items()
    ]
    write_sheet(path, images, 4)


def _skeletons(fitter: BodyFitter, fit: BodyFit, pose: Pose) -> list[Piece]:
    kinematics = fitter.kinematics
    human = fitter.human(fit, pose)
    links = kinematics.positions(pose.q, kinematics.link_names)
    markers = kinematics.positions(pose.q, list(fit.mapping))
    radius_m = 0.006 * np.ptp(links, axis=0).max()
    return [
        sticks(human, list(enumerate(built_in_body().parents))[1:], radius_m, HUMAN_RGB),
        sticks(links, list(enumerate(kinematics.model.parents))[1:], radius_m, _ROBOT_RGB),
        sticks(markers, [(i, i) for i in range(len(markers))], 2.2 * radius_m, _MARKER_RGB),
    ]
