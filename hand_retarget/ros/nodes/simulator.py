"""The node that runs a simulated world in real time, and serves its Inspire hand to the real driver."""

from __future__ import annotations

import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from diagnostic_msgs.msg import DiagnosticStatus
from pydantic import Field
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from hand_retarget.core.sides import Side
from hand_retarget.episode.material import Material
from hand_retarget.hardware.inspire.counts import CountMap, CountTable
from hand_retarget.hardware.inspire.simulation.physics import PhysicsHand
from hand_retarget.hardware.inspire.simulation.server import SimulatedServer
from hand_retarget.hardware.inspire.simulation.wire import SimulatedWire
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.ros.base_node import BaseNode
from hand_retarget.ros.diagnostics import Reporter
from hand_retarget.ros.simulation.camera import TableCamera
from hand_retarget.ros.simulation.simulated_hand import HAND_ID, announce_port
from hand_retarget.ros.simulation.topics import ScenePublisher, WristTarget
from hand_retarget.sim.extra import require_physics
from hand_retarget.sim.props import table_objects

_RUN_S = 1 / 120
_SHOW_S = 1 / 30
_REPORT_S = 1.0
_SLOW_S = 0.1
"""The simulation is slow if it loses more than this between two reports."""
_FAREWELL_S = 1.0
"""A driver that ends together with the simulator has so long to halt its hand."""


class SimulatorParameters(Material):
    """The node's parameters. `mass_kg` and `friction` are those of `object_mesh`."""

    side: Side = Field(default="right", description="left or right.")
    robot: str = Field(default="inspire", description="A shipped profile's name, or a profile's path.")
    urdf: str = Field(default="", description="The hand's URDF, if not the profile's own.")
    count_table: str = Field(default="", description="A table of measured radians and counts, as the driver has.")
    sim_protocol: Literal["serial", "rtu", "tcp"] = Field(default="serial", description="What a simulated hand speaks.")
    object_mesh: str = Field(default="", description="An object's mesh, in place of the built-in objects.")
    table_height_m: float | None = Field(default=None, description="The table's z; by default, under the hand.")


class SimulatorNode(BaseNode):
    """The driver moves the fingers, over the hand's own protocol. The wrist follows its transform on `/tf`."""

    schemas = (SimulatorParameters,)

    def __init__(self) -> None:
        super().__init__("hand_simulator")
        options = self.read(SimulatorParameters)
        require_physics()
        from hand_retarget.sim.live import LiveSimulation

        side = options.side
        hand = load_hand(load_profile(options.robot, side), side, options.urdf)
        count_table = CountTable.load(options.count_table) if options.count_table else None
        self._resources = ExitStack()
        mesh_folder = Path(self._resources.enter_context(TemporaryDirectory()))
        objects = table_objects(options.object_mesh, options, mesh_folder)
        self._hand = PhysicsHand(CountMap(hand, count_table))
        self._simulation = LiveSimulation(hand, objects, self._hand, options.table_height_m)

        self._wrist = WristTarget(self, hand)
        self._frame_id = ""
        self._scene = ScenePublisher(self, hand, objects)
        self._camera = TableCamera(self, side, self._simulation.world)
        self._reporter = Reporter(self, f"hand_retarget: {side} physics", "mujoco")
        self._reported_lost_s = 0.0
        self._reported_blow_ups = 0
        self.create_service(Trigger, f"hand/{side}/reset_objects", self._on_reset)
        self.every(_RUN_S, self._run)
        self.every(_SHOW_S, self._show)
        self.every(_REPORT_S, self._report)

        wire = SimulatedWire(options.sim_protocol, {HAND_ID: self._hand})
        self._server = self._resources.enter_context(SimulatedServer(wire, on_loopback=True))
        announce_port(self, side, self._server.address.tcp_port)

    def close(self) -> None:
        deadline_s = time.monotonic() + _FAREWELL_S
        while self._server.has_client and time.monotonic() < deadline_s:
            time.sleep(0.01)
        self._resources.close()

    def _run(self) -> None:
        self._aim()
        self._simulation.run_until(time.monotonic())

    def _aim(self) -> None:
        """The table is laid only once the hand is driven, since an idle hand's wrist is not yet the operator's."""
        target = self._wrist.take()
        if target is not None and self._hand.is_driven:
            self._frame_id, base = target
            self._simulation.aim(base)

    def _show(self) -> None:
        row = self._simulation.row
        if row is None:
            return
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self._frame_id)
        self._scene.publish(row, self._simulation.world.table, header)
        self._camera.publish(row, header)

    def _report(self) -> None:
        simulation = self._simulation
        level = DiagnosticStatus.WARN
        if simulation.row is None:
            message = "waiting: The table is laid once the enabled hand follows a pose."
        elif simulation.blow_ups > self._reported_blow_ups:
            message = "blew_up: The simulation became unstable, so the objects were put back. Check their meshes."
        elif simulation.lost_s > self._reported_lost_s + _SLOW_S:
            message = "slow: The simulation is behind real time. Close other programs, or use a simpler mesh."
        else:
            level = DiagnosticStatus.OK
            message = "ok: The simulation keeps real time."
        self._reported_lost_s = simulation.lost_s
        self._reported_blow_ups = simulation.blow_ups
        self._reporter.publish(level, message, {"lost_s": f"{simulation.lost_s:.2f}"})

    def _on_reset(self, _: object, response: Trigger.Response) -> Trigger.Response:
        self._aim()
        response.success = self._simulation.reset()
        response.message = "The objects stand under the hand." if response.success else "The hand has had no pose yet."
        return response
