"""Try a GPU on the built-in gestures: its agreement with the CPU, and its speed. Importing this needs numba-cuda."""

from __future__ import annotations

import platform
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.metadata import version
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import cuda

from hand_retarget.core.transforms import Array
from hand_retarget.human.gestures import GESTURES_DURATION_S, gesture_keypoints
from hand_retarget.retargeting.backends.buffers import Rows
from hand_retarget.retargeting.backends.cpu import usable_cores
from hand_retarget.retargeting.backends.cuda import CudaHands
from hand_retarget.retargeting.batch import BatchRetargeter
from hand_retarget.retargeting.hand.records import JOINTS_OUT
from hand_retarget.retargeting.retargeter import Retargeter

TOLERANCE = 0.001
"""In radians and metres."""
LEAST_SHARE = 0.99
"""A rounding may tip one of the solver's decisions, and then a few frames differ by more than the tolerance."""
_FRAME_S = 0.031
_START_S = 1.8e9
"""A date as ROS stamps it, which float32 could not hold."""


class Agreement(NamedTuple):
    """How alike the results of two devices are."""

    share: float  # Of the frames: those with the same status, and every value within the tolerance.
    largest: float  # The largest difference of any value.

    @property
    def is_good(self) -> bool:
        return self.share >= LEAST_SHARE


def machine() -> str:
    """Return the names and versions that a reader of the figures needs."""
    gpu = "Numba's simulator, which is no GPU"
    if not numba.config.ENABLE_CUDASIM:
        device = cuda.get_current_device()
        gpu = f"{device.name}, compute capability {'.'.join(map(str, device.compute_capability))}"
    packages = ", ".join(f"{name} {version(name)}" for name in ("numba-cuda", "numba", "numpy"))
    return f"{gpu}; {usable_cores()} {platform.machine()} cores; Python {platform.python_version()}, {packages}."


def compare(hands: int, frames: int) -> Agreement:
    """Step a batch on both devices. One frame of the first hand is bad, and the last hand is reset before the end."""
    gpu = BatchRetargeter(hands, device="cuda")
    cpu = BatchRetargeter(hands, device="cpu")
    differences = []
    is_same_status = []
    for frame, (keypoints, t) in enumerate(gestures(hands, frames)):
        if frame == frames // 2:
            keypoints[0] = np.nan
        if frame == 2 * frames // 3:
            gpu.reset([hands - 1])
            cpu.reset([hands - 1])
        result = gpu.step(keypoints, t)
        expected = cpu.step(keypoints, t)
        differences.append(np.abs(np.hstack(result[:3]) - np.hstack(expected[:3])).max(axis=1))
        is_same_status.append(result.status_codes == expected.status_codes)
    is_alike = (np.array(differences) <= TOLERANCE) & is_same_status
    return Agreement(float(is_alike.mean()), float(np.max(differences)))


def resident_rate(hands: int, frames: int) -> float:
    """Return the frames a second where inputs and results stay on the GPU, as a simulator's tensors do."""
    one = Retargeter()
    backend = CudaHands(*one.kernel_data, hands)
    times_s = []
    for keypoints, t in gestures(hands, frames):
        rows = Rows(
            starts=np.arange(hands + 1),
            keypoints=keypoints.astype(np.float32),
            t=np.full(hands, t),
            object_poses=np.zeros((0, 7), np.float32),
            outputs=np.zeros((hands, JOINTS_OUT + len(one.joint_names)), np.float32),
            statuses=np.zeros(hands, np.int8),
        )
        times_s.append(_time_s(partial(backend.advance, Rows(*map(cuda.to_device, rows)))))
    return hands / float(np.median(times_s))


def batch_rate(device: str, hands: int, frames: int) -> float:
    """Return the frames a second of a batch that takes and returns NumPy arrays."""
    batch = BatchRetargeter(hands, device=device)
    times_s = [_time_s(partial(batch.step, keypoints, t)) for keypoints, t in gestures(hands, frames)]
    return hands / float(np.median(times_s))


def live_times_us(device: str, frames: int) -> tuple[float, float]:
    """Return the median and the 99th percentile of a single hand's step."""
    hand = Retargeter(device=device)
    times_s = [_time_s(partial(hand.step, keypoints[0], t), waits=False) for keypoints, t in gestures(1, frames)]
    return 1e6 * float(np.median(times_s)), 1e6 * float(np.percentile(times_s, 99))


def gestures(hands: int, frames: int) -> Iterator[tuple[Array, float]]:
    """Yield each frame's keypoints and time. Each hand starts elsewhere in the loop, so GPU threads branch apart."""
    loop = _loop()
    starts = np.random.default_rng(0).integers(len(loop), size=hands)
    for frame in range(frames):
        yield loop[(starts + frame) % len(loop)], _START_S + frame * _FRAME_S


@cache
def _loop() -> Array:
    return np.array([gesture_keypoints(t_s, "right") for t_s in np.arange(0.0, GESTURES_DURATION_S, _FRAME_S)])


def _time_s(call: Callable[[], Any], waits: bool = True) -> float:
    """Return how long a call takes, with the work that it leaves queued on the GPU if it `waits`."""
    start_s = time.perf_counter()
    call()
    if waits:
        cuda.synchronize()
    return time.perf_counter() - start_s
