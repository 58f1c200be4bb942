"""Starts a workspace's programs as forks of a process that has done their imports and loaded their compiled code.

That saves most of the two seconds that a node otherwise needs. Each is still the installed program, in a process of
its own that is the test's child.
"""

import atexit
import contextlib
import ctypes
import gc
import json
import os
import runpy
import signal
import subprocess
import sys
import threading

import psutil
from urgency import URGENT_NICENESS, set_niceness

_SET_CHILD_SUBREAPER = 36


class ForkServer:
    """A server in an environment, which all its programs share."""

    def __init__(self, environment):
        self.environment = dict(environment)
        self._server = subprocess.Popen(
            [sys.executable, __file__], env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def start(self, words, log):
        """Start a Python program in its log's folder, and in a group of its own."""
        _adopt_orphans(True)
        try:
            print(json.dumps([str(log), *map(str, words)]), file=self._server.stdin, flush=True)
            return Forked(int(self._server.stdout.readline()))
        finally:
            _adopt_orphans(False)

    def close(self):
        self._server.communicate()


class Forked:
    """The part of `subprocess.Popen` that the tests use."""

    def __init__(self, pid):
        self.pid = pid
        self._process = psutil.Process(pid)

    def poll(self):
        try:
            return self.wait(0)
        except psutil.TimeoutExpired:
            return None

    def wait(self, timeout_s):
        return self._process.wait(timeout_s)

    def send_signal(self, number):
        self._process.send_signal(number)

    def kill(self):
        self._process.kill()


def _adopt_orphans(adopts):
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, int(adopts), 0, 0, 0)


def _load():
    from hand_retarget import ArmRetargeter, Retargeter
    from hand_retarget.pipeline.warm_up import ENTRIES
    from hand_retarget.ros.main import NODES, node_class

    for executable in NODES:
        node_class(executable)
    for solver in ("hand", "set-up", "arm"):
        for entry, types in ENTRIES[solver].items():
            entry.compile(types)
    Retargeter()  # These import what reading a robot needs.
    ArmRetargeter()


def _fork_orphan():
    """Return 0 in a new process whose parent has ended, and that process's number in this one."""
    reader, writer = os.pipe()
    parent = os.fork()
    if parent == 0:
        orphan = os.fork()
        if orphan == 0:
            os.close(reader)
            os.close(writer)
            return 0
        os.setpgid(orphan, orphan)
        os.write(writer, str(orphan).encode())
        os._exit(0)
    os.waitpid(parent, 0)
    orphan = int(os.read(reader, 32))
    os.close(reader)
    os.close(writer)
    return orphan


def _become(log, words):
    os.chdir(os.path.dirname(log))
    set_niceness(URGENT_NICENESS)
    with open(os.devnull) as nothing, open(log, "a") as output:
        os.dup2(nothing.fileno(), 0)
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    sys.argv = words
    try:
        runpy.run_path(words[0], run_name="__main__")
    except SystemExit as end:
        _exit(end.code or 0)


def _exit(status):
    """End as Python does, but without freeing each of the server's objects."""
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    os._exit(status)


def _serve():
    del sys.path[0]  # The tests' helpers are no part of the workspace.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()
    _load()
    gc.freeze()
    forks = []
    for request in sys.stdin:
        log, *words = json.loads(request)
        pid = _fork_orphan()
        if pid == 0:
            _become(log, words)
            return
        forks.append(psutil.Process(pid))
        print(pid, flush=True)
    for fork in forks:  # The tests' own process may have been killed.
        with contextlib.suppress(psutil.NoSuchProcess):
            fork.kill()


if __name__ == "__main__":
    _serve()
