"""The node that records demonstrations: started and ended by the operator, and audited as the next is recorded."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticStatus
from pydantic import Field
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger

from hand_retarget.audit.run import AuditOptions
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.core.errors import ConfigError, InputError, RetargetError
from hand_retarget.core.sides import sides_of
from hand_retarget.dataset.collection import Collection
from hand_retarget.formats.bags import pictures
from hand_retarget.formats.bags.storage import Stored
from hand_retarget.formats.bags.writing import is_latched
from hand_retarget.formats.demonstration import Note, RecordedHand
from hand_retarget.human.source import Source
from hand_retarget.robot.arm.loading import load_arms
from hand_retarget.ros.base_node import LATCHED, RECENT, BaseNode, SidesParameters
from hand_retarget.ros.diagnostics import Reporter
from hand_retarget.ros.nodes.recorder import FLUSH_S
from hand_retarget.ros.recording.named_topics import Camera, NamedTopic
from hand_retarget.ros.recording.raw_subscriber import RawSubscriber

_NICENESS = 5
"""Its messages wait in their queues, while the robot's nodes must not wait for a core."""


class EpisodeParameters(SidesParameters):
    """The node's parameters, besides the fields of `Source` and each side's `robot` and `urdf`."""

    episodes: str = Field(min_length=1, description="The folder to record into. It may hold earlier episodes.")
    task: str = Field(default="", description="What the robot is to do, in words. It can be changed while running.")
    cameras: str = Field(default="", description="Topics of pictures, each perhaps as name=topic, with commas between.")
    topics: str = Field(default="", description="Other topics to record, with commas between.")
    arm: str = Field(default="", description="The arm node's profile, if there is one.")
    arm_urdf: str = Field(default="", description="The arm node's URDF.")
    mode: str = Field(default="teleop", description="The retargeter's.")
    thresholds: str = Field(default="", description="The audit's thresholds, in place of the shipped ones.")
    least_free_gb: float = Field(default=1.0, ge=0.0, description="Recording stops when the disk has less than this.")


class EpisodeNode(BaseNode):
    """Messages queue in the middleware while an episode is opened or closed, so none is lost between two."""

    def __init__(self) -> None:
        super().__init__("episode_recorder", EpisodeParameters, Source, per_side=(RecordedHand,))
        own = self.read(EpisodeParameters, live=("task",))
        self._limits = load_thresholds(own.thresholds)
        sides = sides_of(own.side)
        self._cameras = [Camera(self, one) for one in own.cameras.replace(",", " ").split()]
        if len(set(names := [camera.name for camera in self._cameras])) < len(names):
            raise ConfigError(f"Two of the cameras {', '.join(names)} have one name. Write each as name=topic.")
        arm = load_arms(own.arm, own.arm_urdf) if own.arm else None
        self._note = Note(
            hands={side: _absolute(hand) for side, hand in self.read_sides(RecordedHand, sides)},
            arm=_absolute(RecordedHand(robot=arm.name, urdf=own.arm_urdf)) if arm else None,
            arm_joints=arm.arms.driven_names if arm else [],
            mode=own.mode,
            source=self.read(Source).model_dump(exclude_defaults=True),
            cameras=names,
        )
        self._latched: dict[str, Stored] = {}
        self._fault = ""
        self._collection = Collection(
            Path(own.episodes).expanduser().absolute(), AuditOptions(self._limits, renders=False), own.least_free_gb
        )
        self._tap = RawSubscriber(self, sides, self._keep)
        others = {one.topic: one for one in (NamedTopic(self, name) for name in own.topics.replace(",", " ").split())}
        self._others = [one for topic, one in others.items() if topic not in self._tap.kinds]
        self._reporter = Reporter(self, "hand_retarget: episodes", own.episodes)
        self._status = self.create_publisher(String, "episodes/status", LATCHED)
        self._offer_controls()
        self.every(0.05, self._drain_named)
        self.every(FLUSH_S, self._tick)

    def begin(self) -> None:
        os.nice(_NICENESS)

    def close(self) -> None:
        self._tap.drain()
        self._drain_named()
        self._collection.close()

    def _offer_controls(self) -> None:
        collection = self._collection
        pressed: dict[str, bool] = {}
        actions: dict[str, Callable[[], str]] = {"start": self._start, "finish": collection.finish}
        actions |= {"discard": partial(collection.reject, "discarded"), "fail": partial(collection.reject, "failed")}
        actions["toggle"] = lambda: collection.finish() if collection.bag else self._start()

        def on_request(name: str, _: object, response: Trigger.Response) -> Trigger.Response:
            response.success, response.message = self._do(actions[name])
            return response

        def on_pedal(name: str, message: Bool) -> None:
            if message.data and not pressed.get(name):
                self._do(actions[name])
            pressed[name] = message.data

        for name in actions:
            self.create_service(Trigger, f"episodes/{name}", partial(on_request, name))
            self.create_subscription(Bool, f"episodes/{name}_pedal", partial(on_pedal, name), RECENT)

    def _do(self, action: Callable[[], str]) -> tuple[bool, str]:
        self._tap.drain()
        self._drain_named()
        try:
            message = action()
            self._fault = ""
        except RetargetError as error:
            self.get_logger().warning(str(error))
            return False, str(error)
        self.get_logger().info(message)
        return True, message

    def _start(self) -> str:
        """Start an episode, and first finish any that is being recorded."""
        if problems := [one.problem for one in (*self._cameras, *self._others) if one.problem]:
            raise InputError(" ".join(["Not started.", *problems]))
        finished = f"{self._collection.finish()} " if self._collection.bag else ""
        kinds = self._tap.kinds | {one.topic: one.kind for one in self._others}
        kinds |= {pictures.camera_topic(camera.name): pictures.COMPRESSED for camera in self._cameras}
        message = self._collection.start(
            self._note.model_copy(update={"task": str(self.get_parameter("task").value)}), kinds
        )
        for latched in self._latched.values():
            self._keep(latched._replace(at_ns=self.get_clock().now().nanoseconds))
        return finished + message

    def _keep(self, message: Stored, stands: bool = False) -> None:
        if stands or is_latched(message.topic):
            self._latched[message.topic] = message
        if self._collection.bag:
            self._collection.bag.add(message.topic, message.at_ns, message.raw)

    def _drain_named(self) -> None:
        for camera in self._cameras:
            for message in camera.pictures(is_wanted=bool(self._collection.bag)):
                self._keep(message)
        for topic in self._others:
            for message in topic.take():
                self._keep(message, topic.is_latched)

    def _tick(self) -> None:
        collection = self._collection
        for topic in (*self._cameras, *self._others):
            topic.look()
        self._drain_named()
        faults = [*(camera.fault(self._limits) for camera in self._cameras), *(one.problem for one in self._others)]
        try:
            collection.flush()
            for verdict in collection.collect_verdicts():
                self.get_logger().info(verdict)
        except (RetargetError, OSError) as error:
            self._fault = f"Recording has stopped, and what came before is kept. {error}"
        state = "recording" if collection.bag else "ready"
        problem = " ".join(filter(None, [self._fault, *faults]))
        summary = (
            f"{collection.count} episodes, last verdict {collection.last_verdict}, {collection.free_gb:.0f} GB free."
        )
        if self._reporter.is_due(message := f"{state}{' with a fault' * bool(problem)}: {summary} {problem}".strip()):
            values = {
                "episodes": collection.count,
                "last_verdict": collection.last_verdict,
                "free_gb": f"{collection.free_gb:.1f}",
            }
            self._reporter.publish(DiagnosticStatus.ERROR if problem else DiagnosticStatus.OK, message, values)
            self._status.publish(String(data=message))


def _absolute(hand: RecordedHand) -> RecordedHand:
    """The audit and the export may run in another folder."""
    robot = os.path.abspath(hand.robot) if os.path.isfile(hand.robot) else hand.robot
    return RecordedHand(robot=robot, urdf=hand.urdf and os.path.abspath(os.path.expanduser(hand.urdf)))
