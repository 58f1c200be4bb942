"""A mock robot and the nodes keep real time, so they go before the machine's other work, if this user may ask that."""

import contextlib
import os

MOCKS_NICENESS = -10
NODES_NICENESS = -5


def set_niceness(niceness):
    """Set that of the calling thread, and so of the threads and processes that it starts."""
    with contextlib.suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, niceness)
