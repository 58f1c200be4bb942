"""A mock robot and the nodes keep real time, so they go before the machine's other work, if this user may ask that."""

import contextlib
import os
from pathlib import Path

URGENT_NICENESS = -10


def set_niceness(niceness):
    """Set that of the calling thread, and so of the threads and processes that it starts."""
    with contextlib.suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, niceness)


@contextlib.contextmanager
def urgent():
    """Raise this thread's priority, and that of a worker's session, since Linux first shares the cores by session."""
    niceness = os.getpriority(os.PRIO_PROCESS, 0)
    set_niceness(URGENT_NICENESS)
    _set_workers_niceness(URGENT_NICENESS)
    try:
        yield
    finally:
        set_niceness(niceness)
        _set_workers_niceness(0)


def _set_workers_niceness(niceness):
    if "PYTEST_XDIST_WORKER" in os.environ:
        with contextlib.suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(niceness))
