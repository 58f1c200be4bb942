"""Audits one hand's live topics: the last seconds all the time, and each episode as a whole."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticStatus
from pydantic import Field
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future as Awaitable
from std_srvs.srv import Trigger

from hand_retarget.audit.gates.result import Verdict
from hand_retarget.audit.measurements import Measurements
from hand_retarget.audit.reports.outputs import REPORT
from hand_retarget.audit.run import AuditOptions, audit_file
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.core.errors import RetargetError
from hand_retarget.core.schema import Schema
from hand_retarget.core.sides import Side
from hand_retarget.core.transforms import read_plane
from hand_retarget.formats.bags.episodes import read_bag_episode
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.writing import BagRecorder, is_latched
from hand_retarget.human.source import Source
from hand_retarget.pipeline.loading import load
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.pipeline.workers import Background
from hand_retarget.robot.geometry.objects import load_object
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.ros.base_node import BaseNode
from hand_retarget.ros.diagnostics import Reporter
from hand_retarget.ros.nodes.recorder import FLUSH_S
from hand_retarget.ros.recording.raw_subscriber import RawSubscriber


class AuditParameters(Schema):
    """The node's parameters, besides the fields of `Source`."""

    side: Side = Field(default="right", description="left or right.")
    robot: str = Field(default="inspire", description="A shipped profile's name, or a profile's path.")
    urdf: str = Field(default="", description="A URDF to use in place of the published description.")
    mode: str = Field(default="teleop", description="The retargeter's.")
    object_mesh: str = Field(default="", description="The object's mesh, in place of the published one.")
    table: str | list[float] = Field(default="", description="a, b, c, d, where ax + by + cz >= d is above.")
    thresholds: str = Field(default="", description="A file of thresholds, in place of the shipped ones.")
    audit: str = Field(default="", description="A folder for each episode's bag and reports; none if empty.")
    window_s: float = Field(default=10.0, gt=0.0, le=120.0, description="How far back the live verdict looks.")
    period_s: float = Field(default=3.0, gt=0.0, description="The least time between two live verdicts.")


class AuditNode(BaseNode):
    """An episode is recorded as a bag and audited as any bag is, so its verdict can be checked later."""

    def __init__(self) -> None:
        super().__init__("hand_audit", AuditParameters, Source)
        self._own = own = self.read(AuditParameters)
        load_profile(own.robot)  # A bad file should stop the start, and not spoil an episode.
        mesh = load_object(own.object_mesh).path if own.object_mesh else None
        urdf = Path(own.urdf) if own.urdf else None
        table = read_plane(own.table).tolist() if own.table else None
        overrides = Overrides(own.robot, urdf, mesh, table, own.side, own.mode, self.read(Source))
        self._options = AuditOptions(load_thresholds(own.thresholds), overrides)
        self._recent = deque[Stored]()
        self._latched: dict[str, Stored] = {}
        self._bag: BagRecorder | None = None
        self._folder = Path()
        self._has_joints = False
        self._worker = ThreadPoolExecutor(1)
        self._due_s = 0.0
        self._judge_process = Background()
        self._audits: dict[Path, tuple[Future[Verdict], Awaitable]] = {}
        self._live: Future[tuple[bytes, str, dict[str, str]]] | None = None
        self._reporter = Reporter(self, f"hand_retarget: {own.side} audit", f"{own.side}_hand")
        self._tap = RawSubscriber(self, [own.side], self._keep)
        if own.audit:
            self._begin_episode()
            self.create_service(
                Trigger, f"hand/{own.side}/finish_episode", self._on_finish, callback_group=ReentrantCallbackGroup()
            )
        self.every(FLUSH_S, self._tick)

    def close(self) -> None:
        self._worker.shutdown(wait=False)
        self._judge_process.close()
        if self._bag:
            self.get_logger().info("Auditing the last episode. Its bag is kept even if this is cut short.")
            for folder in (self._end_episode(), *self._audits):
                at = folder or self._folder
                self._outcome(folder, partial(audit_file, at / "bag", at, replace(self._options, renders=False)))

    def _keep(self, message: Stored) -> None:
        topic = message.topic
        if is_latched(topic):
            self._latched[topic] = message
        else:
            self._recent.append(message)
        if self._bag:
            self._bag.add(topic, message.at_ns, message.raw)
            self._has_joints |= topic.endswith("/joint_states")

    def _tick(self) -> None:
        now_ns = self.get_clock().now().nanoseconds
        while self._recent and not 0 <= now_ns - self._recent[0].at_ns <= 1e9 * self._own.window_s:
            if (old := self._recent.popleft()).topic.endswith("/object_pose"):  # It stands until another comes.
                self._latched[old.topic] = old
        if self._bag:
            self._bag.flush()
        for audit, answer in list(self._audits.values()):
            if audit.done() and not answer.done():
                answer.set_result(None)
        if self._live and self._live.done():
            self._reporter.publish(*self._live.result())
            self._live = None
        if self._live is None and time.monotonic() >= self._due_s:
            self._due_s = time.monotonic() + self._own.period_s
            self._live = self._worker.submit(self._judge, [*self._latched.values(), *self._recent])

    def _judge(self, messages: list[Stored]) -> tuple[bytes, str, dict[str, str]]:
        if not any(message.topic.endswith("/joint_states") for message in messages):
            return DiagnosticStatus.STALE, f"waiting: Nothing is on hand/{self._own.side}/joint_states.", {}
        try:
            bag = Bag(Path("live topics"), messages)
            overrides = self._options.overrides
            episode = load(read_bag_episode(bag, overrides.side, overrides.source or Source()), bag.path, overrides)
            verdict = Verdict(Measurements(episode, self._options.thresholds, is_excerpt=True).gates)
        except RetargetError as error:
            return DiagnosticStatus.ERROR, f"unreadable: {error}", {}
        values = {gate.name: f"{gate.outcome} {dict(gate.figures) or gate.reason}" for gate in verdict.gates}
        if verdict.passed:
            return DiagnosticStatus.OK, f"pass: No gate fails in the last {self._own.window_s:g} s.", values
        return DiagnosticStatus.WARN, f"fail: {' '.join(verdict.reasons)}", values

    def _begin_episode(self) -> None:
        folders = (Path(self._own.audit).expanduser() / f"{self._own.side}_{number:03d}" for number in count(1))
        self._folder = next(folder for folder in folders if not folder.exists())
        self._has_joints = False
        self._bag = BagRecorder(self._folder / "bag", self._tap.kinds)
        poses = [message for message in self._recent if message.topic.endswith("/object_pose")][-1:]
        for message in (*self._latched.values(), *poses):
            self._bag.add(message.topic, self.get_clock().now().nanoseconds, message.raw)

    def _end_episode(self) -> Path | None:
        """Close the bag. Return its episode's folder, unless there is nothing in it to audit."""
        assert self._bag
        self._tap.drain()
        self._bag.close()
        self._bag = None
        return self._folder if self._has_joints else None

    def _outcome(self, folder: Path | None, audit: Callable[[], Verdict]) -> tuple[bool, str]:
        passed = False
        message = "The episode has no joint states."
        try:
            if folder:
                verdict = audit()
                passed = verdict.passed
                message = " ".join([*verdict.reasons, f"See {folder / REPORT}"])
        except (RetargetError, BrokenExecutor) as error:
            message = str(error)
        self.get_logger().info(f"{(folder or self._folder).name}: {'PASS' if passed else 'FAIL'}. {message}")
        return passed, message

    async def _on_finish(self, _: object, response: Trigger.Response) -> Trigger.Response:
        """The next episode begins at once. The answer waits for the verdict, while the node goes on recording."""
        folder = self._end_episode()
        self._begin_episode()
        if folder:
            self._audits[folder] = (
                self._judge_process.submit(audit_file, folder / "bag", folder, self._options),
                Awaitable(),
            )
            await self._audits[folder][1]
        response.success, response.message = self._outcome(
            folder, lambda: self._audits.pop(folder or Path())[0].result()
        )
        return response
