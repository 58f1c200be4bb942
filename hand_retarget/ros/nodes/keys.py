"""The clutch, the stop and the recorder, on the keyboard of a terminal."""

from __future__ import annotations

import os
import select
import sys
import termios
import tty

from std_msgs.msg import String
from std_srvs.srv import Trigger

from hand_retarget.core.errors import ConfigError
from hand_retarget.ros.base_node import LATCHED, BaseNode
from hand_retarget.ros.inputs.clutch import RemoteClutch

HELP = (
    "Space engages the clutch. R starts or finishes an episode, D discards it, and F marks it as failed. "
    "Any other key releases the clutch, and S also stops every robot."
)
_RECORDING = {"r": ["episodes/toggle"], "d": ["episodes/discard"], "f": ["episodes/fail"]}
_SERVICES = _RECORDING | {"s": ["arm/stop", "hand/left/stop", "hand/right/stop"]}


class KeysNode(BaseNode):
    """The clutch has no key that toggles it, so one that is held down never makes it flutter."""

    def __init__(self) -> None:
        super().__init__("teleop_keys")
        if not sys.stdin.isatty():
            raise ConfigError("This needs a terminal of its own. Start it with `ros2 run`, not from a launch file.")
        self._clutch = RemoteClutch(self)
        self._modes = termios.tcgetattr(sys.stdin)
        self._status = ""
        self._triggers = {key: [self.create_client(Trigger, name) for name in own] for key, own in _SERVICES.items()}
        self.create_subscription(String, "episodes/status", self._on_status, LATCHED)
        self.every(0.01, self._listen)

    def begin(self) -> None:
        tty.setcbreak(sys.stdin)
        print(HELP, flush=True)

    def close(self) -> None:
        self._clutch.set(False)
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, self._modes)

    def _on_status(self, message: String) -> None:
        if message.data != self._status:
            print(message.data, flush=True)
        self._status = message.data

    def _listen(self) -> None:
        if not select.select([sys.stdin], [], [], 0.0)[0]:
            return
        for key in dict.fromkeys(os.read(sys.stdin.fileno(), 64).decode(errors="replace").lower()):
            if key not in _RECORDING and self._clutch.exists:
                self._clutch.set(key == " ")
                print("Engaged." if key == " " else "Released.", flush=True)
            ready = [client for client in self._triggers.get(key, ()) if client.service_is_ready()]
            for client in ready:
                client.call_async(Trigger.Request()).add_done_callback(lambda done: print(done.result().message))
            if key in _SERVICES and not ready:
                print(f"Nothing offers {' or '.join(_SERVICES[key])}.", flush=True)
