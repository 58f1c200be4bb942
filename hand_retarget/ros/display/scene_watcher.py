"""Shows the physics world's markers in the browser view, and gives it a button for the reset service."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np
import viser
from rclpy.node import Node
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

from hand_retarget.display.browser.table import Props
from hand_retarget.formats.messages import read_object_pose
from hand_retarget.ros.base_node import NEWEST


class SceneWatcher:
    """Draws each scene as it arrives."""

    def __init__(self, node: Node, side: str, gui: viser.GuiApi, viewer: Props) -> None:
        self._viewer = viewer
        reset = node.create_client(Trigger, f"hand/{side}/reset_objects")
        node.create_subscription(MarkerArray, f"hand/{side}/scene", self._draw, NEWEST)
        gui.add_button("Reset the objects").on_click(lambda _: reset.call_async(Trigger.Request()))

    def _draw(self, scene: MarkerArray) -> None:
        for marker in scene.markers:
            pose = read_object_pose(marker)
            size = marker.scale
            colour = marker.color
            if marker.type == Marker.CUBE:
                self._viewer.show_table(pose[:3], np.array([size.x, size.y, size.z]), (colour.r, colour.g, colour.b))
            else:
                self._viewer.show_object(Path(url2pathname(urlparse(marker.mesh_resource).path)), pose)
