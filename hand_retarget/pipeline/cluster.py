"""Work on a Dask cluster, whose workers must see the same files, under the same paths, as the command does."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from hand_retarget.core.errors import ConfigError
from hand_retarget.kernels.jit import kernels_digest

_PATIENCE_S = 10


@contextmanager
def cluster_executor(address: str) -> Iterator[Executor]:
    """Connect to a scheduler, which gives the work of a worker that dies to another."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise ConfigError("A cluster needs Dask. Run: pip install 'hand_retarget[cluster]'") from error
    try:
        client = Client(address, timeout=_PATIENCE_S, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise ConfigError(f"{address}: no Dask scheduler answers ({error}). Start one: dask scheduler") from None
    with client:
        if not client.nthreads():
            logging.getLogger(__name__).warning("%s has no worker yet. Waiting for one.", address)
        try:
            yield client.get_executor(pure=False)
        except KilledWorker:
            raise ConfigError("One file killed several workers, perhaps for want of memory. Give them more.") from None


class OnWorker:
    """A function that first checks that the worker can do it as this process would. Workers may join at any time."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self._work = work
        self._folder = os.getcwd()
        self._digest = kernels_digest()

    def __call__(self, item: Any) -> Any:
        from distributed import get_worker

        worker = get_worker()
        if worker.state.nthreads > 1:  # A process has one retargeter and one simulator for each robot.
            raise ConfigError(f"The worker {worker.address} has several threads. Start it with --nthreads 1.")
        if kernels_digest() != self._digest:
            raise ConfigError(f"The worker {worker.address} has another version of hand_retarget. Install this one.")
        if not os.path.isdir(self._folder):
            raise ConfigError(f"The worker {worker.address} cannot see {self._folder}. Work in a shared folder.")
        os.chdir(self._folder)
        return self._work(item)
