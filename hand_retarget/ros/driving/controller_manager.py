"""Whether a controller of ros2_control is active. One that is not still subscribes, so only its manager can tell."""

from __future__ import annotations

import math
import time
from typing import Any

from rclpy.task import Future

from hand_retarget.ros.base_node import BaseNode

_SERVICE_TYPE = "controller_manager_msgs/srv/ListControllers"
_ASK_EVERY_S = 0.05
_SEARCH_EVERY_S = 1.0
_ANSWER_WITHIN_S = 1.0


class ControllerActivity:
    """Asks each controller manager in the controller's namespace. A driver that has none counts as active."""

    def __init__(self, node: BaseNode, controller: str) -> None:
        self._node = node
        self._namespace, _, self._name = node.resolve_topic_name(controller).rpartition("/")
        self._managers: dict[str, _Manager] = {}
        self._has_warned = False
        node.every(_SEARCH_EVERY_S, self.search)
        node.every(_ASK_EVERY_S, self._ask)

    def problem(self) -> str:
        """Return why the controller would ignore a command, if its manager said so. Any thread may call."""
        managers = list(self._managers.values())  # The executor's thread may add one meanwhile.
        reported = [manager.states.get(self._name) for manager in managers]
        states = [state for state in reported if state]
        if not states or "active" in states:
            return ""
        return f"the controller {self._name} is {states[0]}. Activate it, or name the one that is active."

    def silent_manager(self, since_s: float) -> str:
        """Return a manager that has not answered a question asked after a time, if there is one."""
        return next((name for name, manager in self._managers.items() if manager.is_silent(since_s)), "")

    def search(self) -> None:
        """Look for managers now."""
        for name, types in self._node.get_service_names_and_types():
            is_beside = name.rsplit("/", 2)[0] == self._namespace
            if _SERVICE_TYPE in types and is_beside and name not in self._managers:
                self._connect(name)

    def _connect(self, service: str) -> None:
        try:
            from controller_manager_msgs.srv import ListControllers
        except ImportError:
            if not self._has_warned:
                self._node.get_logger().warning(
                    f"Install controller_manager_msgs. Without it, {service} cannot be asked, "
                    "and an inactive controller is noticed only when the robot does not move."
                )
            self._has_warned = True
        else:
            self._managers[service] = _Manager(self._node.create_client(ListControllers, service))

    def _ask(self) -> None:
        for manager in self._managers.values():
            manager.ask()


class _Manager:
    def __init__(self, client: Any) -> None:
        self.states: dict[str, str] = {}
        self._client = client
        self._question: Future | None = None
        self._asked_s = -math.inf
        self._true_at_s = -math.inf

    def is_silent(self, since_s: float) -> bool:
        return self._true_at_s < since_s and bool(self._client.service_is_ready())

    def ask(self) -> None:
        now_s = time.monotonic()
        if self._question is not None and not self._question.done():
            if now_s - self._asked_s < _ANSWER_WITHIN_S:
                return
            self._client.remove_pending_request(self._question)
        self._question = None
        if not self._client.service_is_ready():
            self.states = {}
            return
        self._asked_s = now_s
        self._question = self._client.call_async(self._client.srv_type.Request())
        self._question.add_done_callback(lambda answered: self._hear(answered.result(), now_s))

    def _hear(self, answer: Any, asked_s: float) -> None:
        self.states = {controller.name: controller.state for controller in answer.controller}
        self._true_at_s = asked_s
