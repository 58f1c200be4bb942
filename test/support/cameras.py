"""The camera of a .rviz file's current view, as RViz's Orbit controller places it."""

from pathlib import Path

import numpy as np
import yaml

FIELD_OF_VIEW_RAD = np.radians(45)  # Ogre's, from top to bottom. The panels leave a picture that is a little wider.


class Camera:
    def __init__(self, file):
        self.configuration = yaml.safe_load(Path(file).read_text())
        view = self.configuration["Visualization Manager"]["Views"]["Current"]
        assert view["Class"] == "rviz_default_plugins/Orbit"
        self.target_frame = view["Target Frame"]
        self._near_m = view["Near Clip Distance"]
        yaw = view["Yaw"]
        pitch = view["Pitch"]
        back = np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
        right = np.array([-np.sin(yaw), np.cos(yaw), 0])
        self._axes = np.array([right, np.cross(back, right), -back])
        self._eye = [view["Focal Point"][axis] for axis in "XYZ"] + view["Distance"] * back

    def sees(self, points, target):
        """Whether each point is in a square picture, while the view's target frame is at a position."""
        seen = (points - target - self._eye) @ self._axes.T
        depth = seen[..., 2]
        return (depth > self._near_m) & (np.abs(seen[..., :2]).max(-1) < depth * np.tan(FIELD_OF_VIEW_RAD / 2))
