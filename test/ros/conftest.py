"""Real node processes from a colcon workspace, and a probe in the test's own process. All stay on loopback."""

import contextlib
import gc
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from fork_server import ForkServer
from urgency import urgent

CHECKOUT = Path(__file__).resolve().parents[2]
LONGEST_SPIN_S = 0.05
PATIENCE_S = 180  # A first start compiles the solver.
LOOPBACK = {
    "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
    "FASTRTPS_DEFAULT_PROFILES_FILE": str(Path(__file__).with_name("loopback_udp.xml")),
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # LOCALHOST would add shared memory to that file's transport.
    "ROS_STATIC_PEERS": "",
    "ROS_DISCOVERY_SERVER": "",
}
DOMAIN_COUNT = 100  # The ports of higher domains are among those that Linux hands out freely.


def claim_domain():
    """Return a ROS domain that no other test process has, and the socket whose name reserves it.

    The name is in Linux's abstract namespace, so it is free again as soon as this process ends, however it ends.
    """
    claim = socket.socket(socket.AF_UNIX)
    for attempt in range(DOMAIN_COUNT):
        domain = 1 + (os.getpid() + attempt) % DOMAIN_COUNT
        with contextlib.suppress(OSError):
            claim.bind(f"\0hand_retarget test domain {domain}")
            return domain, claim
    raise RuntimeError("Other test processes hold every ROS domain. Stop some of them.")


DOMAIN, DOMAIN_CLAIM = claim_domain()
os.environ.update(LOOPBACK, ROS_DOMAIN_ID=str(DOMAIN))
os.environ.setdefault("AMENT_PREFIX_PATH", sys.prefix)


@pytest.fixture(scope="session")
def workspace(sources, made_once):
    """The environment of a shell that has sourced a fresh `colcon build`."""

    def build(folder):
        shutil.copytree(sources, folder / "src" / "hand_retarget")
        subprocess.run([sys.executable, "-m", "colcon", "build"], cwd=folder, check=True, capture_output=True)
        shutil.rmtree(folder / "src")
        (installed,) = folder.glob("install/**/*-packages/hand_retarget")
        share_compiled_code(installed)

    folder = made_once("workspace", build)
    listing = subprocess.check_output(["bash", "-c", ". install/setup.bash && env -0"], cwd=folder, text=True)
    environment = dict(line.split("=", 1) for line in listing.split("\0") if line)
    environment["ROS_LOG_DIR"] = str(folder / "log")
    return environment


def share_compiled_code(installed):
    """Link each `__pycache__` of the installed package to the checkout's, so that nothing is compiled twice."""
    for module in list(installed.rglob("*.py")):
        original = CHECKOUT / "hand_retarget" / module.relative_to(installed)
        shutil.copystat(original, module)  # Compiled code is kept with its source's time of change.
        shared_cache = original.parent / "__pycache__"
        own_cache = module.parent / "__pycache__"
        if shared_cache.is_dir() and not own_cache.is_symlink():
            shutil.rmtree(own_cache, ignore_errors=True)
            own_cache.symlink_to(shared_cache)


def as_in_a_terminal():
    """Give a process a group of its own, which Ctrl-C stops.

    A session of its own would not do. Linux shares the cores by session, so a few nodes would starve the tests' one,
    and with it the mock robots.
    """
    os.setpgrp()
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def start_afresh(words, environment, log):
    """Start a command as a shell would."""
    with log.open("w") as stream:
        return subprocess.Popen(
            words,
            env=environment,
            cwd=log.parent,
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
            preexec_fn=as_in_a_terminal,
        )


class Running:
    """A process in a group of its own, whose output goes to a file."""

    def __init__(self, process, log):
        self.process = process
        self._log = log

    @property
    def output(self):
        return self._log.read_text()

    def wait(self):
        return self.process.wait(PATIENCE_S)

    def await_output(self, text):
        deadline = time.monotonic() + PATIENCE_S
        while text not in self.output:
            has_ended = self.process.poll() is not None
            assert not has_ended or text in self.output, self.output
            assert time.monotonic() < deadline, self.output
            time.sleep(0.02)
        return self

    def interrupt(self):
        """Press Ctrl-C, and return the exit status."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.wait()

    def has_processes(self, number=0):
        """Return whether any process of the group is left, and send those that are a signal, if one is given."""
        try:
            os.killpg(self.process.pid, number)
        except ProcessLookupError:
            return False
        return True


@pytest.fixture(scope="session")
def fork_server(workspace):
    server = ForkServer(workspace)
    yield server
    server.close()


@pytest.fixture
def start_process(tmp_path):
    """`start_process(start)` calls `start(log)` for a process. Whatever still runs after the test is stopped."""
    started = []

    def track(start):
        log = tmp_path / f"{len(started)}.log"
        log.touch()
        started.append(Running(start(log), log))
        return started[-1]

    yield track
    for running in started:
        if running.process.poll() is None:
            os.killpg(running.process.pid, signal.SIGINT)
    try:
        for running in started:
            running.wait()
    finally:
        for running in started:
            running.has_processes(signal.SIGKILL)
            print(running.output)  # pytest shows it if the test has failed.


@pytest.fixture
def spawn(start_process, workspace):
    """`spawn(*words)` starts a command in the workspace."""
    return lambda *words: start_process(partial(start_afresh, words, workspace))


@pytest.fixture
def start_node(start_process, spawn, workspace, fork_server):
    """`start_node(executable, **parameters)` starts one of the installed programs."""
    programs = Path(workspace["AMENT_PREFIX_PATH"].split(os.pathsep)[0], "lib", "hand_retarget")

    def start(executable="hand_retarget_node", **parameters):
        words = [programs / executable, "--ros-args"]
        for name, value in parameters.items():
            words += ["-p", f"{name}:={json.dumps(value)}"]
        if workspace != fork_server.environment:  # The test has added libraries, which only a new program finds.
            return spawn(*words)
        return start_process(partial(fork_server.start, words))

    return start


class Probe:
    """The test's own node. It hears messages only while one of its methods waits."""

    def __init__(self, rclpy):
        from rclpy.executors import SingleThreadedExecutor

        self.node = rclpy.create_node("probe")
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)

    def listen(self, kind, topic, qos=100):
        """Return a list that fills with a topic's messages, once something publishes it."""
        heard = []
        self.node.create_subscription(kind, topic, heard.append, qos)
        self.until(lambda: self.node.count_publishers(topic))
        self.pause(0.2)
        return heard

    def publisher(self, kind, topic, qos=10, listeners=1):
        publisher = self.node.create_publisher(kind, topic, qos)
        self.until(lambda: publisher.get_subscription_count() >= listeners)
        self.pause(0.2)
        return publisher

    def exchange(self, publisher, message, replies):
        """Publish a message, and return the reply to it."""
        count = len(replies)
        publisher.publish(message)
        self.until(lambda: len(replies) > count)
        return replies[-1]

    def call(self, kind, service, **request):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        self.pause(0.2)
        future = client.call_async(kind.Request(**request))
        self.until(future.done)
        return future.result()

    def until(self, condition, patience_s=PATIENCE_S):
        deadline = time.monotonic() + patience_s
        while not condition():
            assert time.monotonic() < deadline, "It never happened."
            self._executor.spin_once(timeout_sec=0.01)

    def pause(self, duration_s):
        """Listen for so long. Time in which this process did not run is left out, since it heard nothing then."""
        while duration_s > 0.0:
            began_s = time.monotonic()
            self._executor.spin_once(timeout_sec=0.01)
            duration_s -= min(time.monotonic() - began_s, LONGEST_SPIN_S)


@pytest.fixture
def probe():
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    with urgent():
        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        probe = Probe(rclpy)
        gc.freeze()  # To collect all that earlier tests have loaded would stall the mock robots for a long while.
        yield probe
        gc.unfreeze()
        probe.node.destroy_node()
        rclpy.shutdown()
