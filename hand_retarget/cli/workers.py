"""Share a folder's files among the cores."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from hand_retarget.core.errors import ConfigError
from hand_retarget.retargeting.backends.cpu import usable_cores

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def each(work: Callable[[Item], Outcome], items: Sequence[Item], workers: int | None, worth: int) -> Iterator[Outcome]:
    """Yield the outcomes in order. Fewer than `worth` items are done before another process has started."""
    workers = min(workers or min(usable_cores(), 1 + len(items) // worth), len(items))
    if workers <= 1:
        yield from map(work, items)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _begin_worker)
    try:
        yield from pool.map(work, items)
    except BrokenProcessPool:
        raise ConfigError("A worker died, perhaps for want of memory. Run again, with fewer --jobs.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _begin_worker() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    for library in ("OMP", "IGL"):  # The workers fill the cores already.
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
