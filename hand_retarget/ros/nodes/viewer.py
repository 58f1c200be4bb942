"""Shows in a browser the robot that the other nodes move, and prints the hand nodes' rate and latency."""

from __future__ import annotations

import math
import statistics
import time

from diagnostic_msgs.msg import DiagnosticArray
from pydantic import Field

from hand_retarget.core.sides import sides_of
from hand_retarget.core.status import TRACKING, Status
from hand_retarget.display.browser.layouts import CloseUp, InPlace, Layout, OverTable
from hand_retarget.display.browser.view import BrowserView
from hand_retarget.display.scene import SceneState, robot_table
from hand_retarget.display.viewpoints import overview
from hand_retarget.robot.parts import ArmPart, HandPart
from hand_retarget.robot.robot import Robot, load_robot
from hand_retarget.ros.base_node import BaseNode, SidesParameters
from hand_retarget.ros.display.watchers import OperatorWatcher, RobotWatcher, SimulatorWatcher
from hand_retarget.ros.inputs.clutch import RemoteClutch

_DRAW_S = 1.0 / 30.0
_REPORT_S = 2.0
_ROOM_TO_MOVE_M = 0.2
"""How much is in view around a robot in its home pose."""


class ViewerParameters(SidesParameters):
    """The node's parameters. `side` chooses among the hands of a profile that has nothing to carry them."""

    robot: str = Field(default="inspire", description="The profile of the nodes that move the robot.")
    urdf: str = Field(default="", description="Their URDF.")
    left_urdf: str = Field(default="", description="The left hand node's URDF.")
    right_urdf: str = Field(default="", description="The right hand node's URDF.")
    browser_port: int = Field(default=8080, ge=0, le=65535, description="The port on loopback; 0 takes any free one.")
    duration_s: float | None = Field(default=None, gt=0.0, description="Stop after this long of tracked frames.")
    physics: bool = Field(default=False, description="Show the world of the hardware physics.")


class ViewerNode(BaseNode):
    """Draws the newest of each topic at a screen's rate."""

    schemas = (ViewerParameters,)

    def __init__(self, name: str = "hand_viewer") -> None:
        super().__init__(name)
        options = self.read(self.schemas[0])
        robots = _load_robots(options)
        sides = [hand.name for robot in robots.values() for hand in robot.parts_of(HandPart)]
        self._robots = [RobotWatcher(self, robot, options.physics) for robot in robots.values()]
        # A hand that nothing carries is where the operator's is, so the two can be drawn together.
        self._operators = {side: OperatorWatcher(self, side, is_drawn=side in robots) for side in sides}
        self._simulators = [SimulatorWatcher(self, side) for side in sides] if options.physics else []
        self._statuses = {f"{side.capitalize()} hand": Status.SILENT.value for side in sides}
        self._remaining_s = options.duration_s or math.inf
        self._reported_s = time.monotonic()

        self._view = BrowserView(options.browser_port)
        self._layout = self._layout_for(robots)
        self._view.look_from(self._layout.viewpoint)
        arms = [arm for robot in robots.values() for arm in robot.parts_of(ArmPart)]
        self._clutch_buttons = [_ClutchButton(self, self._view) for _ in arms]
        self._view.gui.add_button("Reset the objects", visible=options.physics).on_click(self._reset_objects)
        self.create_subscription(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        self.every(_DRAW_S, self._draw)
        self.every(_REPORT_S, self._report)
        self.get_logger().info(f"Open {self._view.url} in a browser. Ctrl-C stops.")

    def close(self) -> None:
        self._view.close()

    def _layout_for(self, robots: dict[str, Robot]) -> Layout:
        """A robot that goes wherever the operator's wrist does has no place of its own, unless a table gives it one."""
        if robots.keys() == self._operators.keys():
            return OverTable() if self._simulators else CloseUp(self._view.gui, robots)
        (robot,) = robots.values()
        links = robot.model.link_transforms(robot.home)[:, :3, 3]
        return InPlace(overview(links, margin_m=_ROOM_TO_MOVE_M), robot_table(robot))

    def _reset_objects(self, _: object) -> None:
        for simulator in self._simulators:
            simulator.reset_objects()

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for entry in message.status:
            status = entry.message.partition(":")[0]
            for side, operator in self._operators.items():
                if entry.name == f"hand_retarget: {side} tracking":
                    self._statuses[f"{side.capitalize()} hand"] = status
                    operator.is_tracked = status in TRACKING
                elif entry.name == f"hand_retarget: {side} arm":
                    self._statuses[f"{side.capitalize()} arm"] = status

    def _draw(self) -> None:
        for operator in self._operators.values():
            operator.time_results()
        human_hands = {side: operator.keypoints() for side, operator in self._operators.items()}
        state = SceneState(
            robots=[robot.pose() for robot in self._robots],
            objects=[piece for simulator in self._simulators for piece in simulator.objects],
            tables=[piece for simulator in self._simulators for piece in simulator.tables],
            human_hands={side: keypoints for side, keypoints in human_hands.items() if keypoints is not None},
        )
        self._view.draw(self._layout.pieces(state))
        self._view.show_statuses(self._statuses)
        for button in self._clutch_buttons:
            button.show()

    def _report(self) -> None:
        """Print each hand's rate and latency. The duration runs only while there are some, and the robot is there."""
        now_s = time.monotonic()
        elapsed_s = now_s - self._reported_s
        self._reported_s = now_s
        has_frames = False
        for side, operator in self._operators.items():
            latencies_s = operator.take_latencies_s()
            if latencies_s:
                has_frames = True
                rate_hz = len(latencies_s) / elapsed_s
                latency_ms = 1e3 * statistics.median(latencies_s)
                self.get_logger().info(f"{side} hand: rate {rate_hz:.1f} Hz, median latency {latency_ms:.1f} ms")
        if has_frames and any(robot.is_heard for robot in self._robots):
            self._remaining_s -= elapsed_s
        if self._remaining_s <= 0.0:
            self.finished = True


class _ClutchButton:
    """Engages and releases an arm."""

    def __init__(self, node: BaseNode, view: BrowserView) -> None:
        self._clutch = RemoteClutch(node)
        self._button = view.gui.add_button("Engage")
        self._button.on_click(self._toggle)

    def show(self) -> None:
        """Label the button with what a click would do."""
        self._button.label = "Release" if self._clutch.engaged else "Engage"

    def _toggle(self, _: object) -> None:
        self._clutch.set(not self._clutch.engaged)


class ArmViewerParameters(ViewerParameters):
    """The same parameters, with an arm as the default robot."""

    robot: str = Field(default="simple_arm", description="The profile of the nodes that move the robot.")


class ArmViewerNode(ViewerNode):
    """The same node, under the name and with the defaults that the program `arm_viewer_node` has."""

    schemas = (ArmViewerParameters,)

    def __init__(self) -> None:
        super().__init__("arm_viewer")


def _load_robots(options: ViewerParameters) -> dict[str, Robot]:
    """Return the robots by name: one for each side of a hand's profile, and otherwise just one."""
    urdfs = {"left": options.left_urdf, "right": options.right_urdf}
    robots = [load_robot(options.robot, urdfs[side] or options.urdf, side) for side in sides_of(options.side)]
    return {robot.name: robot for robot in robots}
