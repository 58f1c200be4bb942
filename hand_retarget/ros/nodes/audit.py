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
from hand_retarget.episode.channels import JOINTS, is_latched
from hand_retarget.formats.bags.reading import Bag
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.summary import BAG
from hand_retarget.formats.recorded import read_bag
from hand_retarget.human.source import Source
from hand_retarget.pipeline.loading import load
from hand_retarget.pipeline.overrides import Overrides
from hand_retarget.pipeline.workers import Background
from hand_retarget.robot.geometry.objects import load_object
from hand_retarget.robot.hand.profile import load_profile
from hand_retarget.ros.base_node import BaseNode
from hand_retarget.ros.diagnostics import Reporter
from hand_retarget.ros.recording.recorder import FLUSH_S, Recorder

_NO_JOINTS = "The episode has no joint states."
_LiveReport = tuple[bytes, str, dict[str, str]]
"""A diagnostic's level, message and values."""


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

    schemas = (AuditParameters, Source)

    def __init__(self) -> None:
        super().__init__("hand_audit")
        own = self.read(AuditParameters)
        self._own = own
        self._options = AuditOptions(load_thresholds(own.thresholds), _overrides(own, self.read(Source)))
        self._joints_topic = self.resolve_topic_name(JOINTS.topic_of(own.side))
        self._recorder = Recorder(self, [own.side], on_message=self._keep)
        self._reporter = Reporter(self, f"hand_retarget: {own.side} audit", f"{own.side}_hand")

        self._recent = deque[Stored]()
        self._left: dict[str, Stored] = {}
        self._live_worker = ThreadPoolExecutor(1)
        self._live: Future[_LiveReport] | None = None
        self._live_due_s = 0.0

        self._folder = Path()
        self._has_joints = False
        self._judge_process = Background()
        self._audits: dict[Path, tuple[Future[Verdict], Awaitable]] = {}
        if own.audit:
            self._begin_episode()
            service = f"hand/{own.side}/finish_episode"
            self.create_service(Trigger, service, self._on_finish, callback_group=ReentrantCallbackGroup())
        self.every(FLUSH_S, self._tick)

    def close(self) -> None:
        self._live_worker.shutdown(wait=False)
        self._judge_process.close()
        if not self._recorder.is_recording:
            return
        self.get_logger().info("Auditing the last episode. Its bag is kept even if this is cut short.")
        self._recorder.stop()
        unjudged = list(self._audits)
        if self._has_joints:
            unjudged.insert(0, self._folder)
        else:
            self._announce(self._folder, False, _NO_JOINTS)
        for folder in unjudged:
            self._outcome(folder, partial(audit_file, folder / BAG, folder, replace(self._options, renders=False)))

    def _keep(self, message: Stored) -> None:
        if not is_latched(message.topic):
            self._recent.append(message)
        if message.topic == self._joints_topic:
            self._has_joints = True

    def _tick(self) -> None:
        self._recorder.flush()
        for audit, answer in list(self._audits.values()):
            if audit.done() and not answer.done():
                answer.set_result(None)
        self._keep_live_verdict()

    def _keep_live_verdict(self) -> None:
        now_ns = self.get_clock().now().nanoseconds
        while self._recent and not 0 <= now_ns - self._recent[0].at_ns <= 1e9 * self._own.window_s:
            self._note_left(self._recent.popleft())
        if self._live and self._live.done():
            self._reporter.publish(*self._live.result())
            self._live = None
        if self._live is None and time.monotonic() >= self._live_due_s:
            self._live_due_s = time.monotonic() + self._own.period_s
            latched = [message for message in self._recorder.standing.values() if is_latched(message.topic)]
            self._live = self._live_worker.submit(self._judge, [*latched, *self._left.values(), *self._recent])

    def _note_left(self, message: Stored) -> None:
        """An object's pose stands until another comes, even after it has left the window."""
        if message.topic in self._recorder.standing:
            self._left[message.topic] = message

    def _judge(self, messages: list[Stored]) -> _LiveReport:
        if not any(message.topic == self._joints_topic for message in messages):
            return DiagnosticStatus.STALE, f"waiting: Nothing is on {JOINTS.topic_of(self._own.side)}.", {}
        overrides = self._options.overrides
        try:
            bag = Bag(Path("live topics"), messages)
            episode = load(read_bag(bag, overrides.side, overrides.source or Source()), bag.path, overrides)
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
        self._recorder.start(self._folder / BAG)

    async def _on_finish(self, _: object, response: Trigger.Response) -> Trigger.Response:
        """The next episode begins at once. The answer waits for the verdict, while the node goes on recording."""
        self._recorder.stop()
        folder = self._folder
        has_joints = self._has_joints
        self._begin_episode()
        if not has_joints:
            response.success, response.message = self._announce(folder, False, _NO_JOINTS)
            return response
        audit = self._judge_process.submit(audit_file, folder / BAG, folder, self._options)
        answer = Awaitable()
        self._audits[folder] = (audit, answer)
        await answer
        del self._audits[folder]
        response.success, response.message = self._outcome(folder, audit.result)
        return response

    def _outcome(self, folder: Path, audit: Callable[[], Verdict]) -> tuple[bool, str]:
        try:
            verdict = audit()
        except (RetargetError, BrokenExecutor) as error:
            return self._announce(folder, False, str(error))
        return self._announce(folder, verdict.passed, " ".join([*verdict.reasons, f"See {folder / REPORT}"]))

    def _announce(self, folder: Path, passed: bool, message: str) -> tuple[bool, str]:
        self.get_logger().info(f"{folder.name}: {'PASS' if passed else 'FAIL'}. {message}")
        return passed, message


def _overrides(own: AuditParameters, source: Source) -> Overrides:
    load_profile(own.robot)  # A bad file should stop the start, and not spoil an episode.
    return Overrides(
        robot=own.robot,
        urdf=Path(own.urdf) if own.urdf else None,
        object_mesh=load_object(own.object_mesh).path if own.object_mesh else None,
        table=read_plane(own.table).tolist() if own.table else None,
        side=own.side,
        mode=own.mode,
        source=source,
    )
