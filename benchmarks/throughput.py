"""Time batches on one core and on two, at growing sizes, on a GPU if there is one, and the torch solver beside them.

    python benchmarks/throughput.py RECORDING.npz [--checkout FOLDER]

`--checkout` names a copy of commit 530cc37, which is then timed in turn with this one.
Exits with 1 if a target is missed. A GPU's targets count only where they can be measured.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
import timeit
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from hand_retarget import BatchRetargeter, Recording, Retargeter, read_recording

LENGTH = 500
GPU_HANDS = 16_384


def solver(recording: Recording, frames: int, threads: int) -> Callable[[], object]:
    """Return a call that solves so many frames, as sequences of `LENGTH`."""
    count = frames // LENGTH
    batch = BatchRetargeter(count, side=recording.side, threads=threads)
    return lambda: batch.solve([recording.keypoints[:LENGTH]] * count, [recording.t[:LENGTH]] * count)


def on_cpu(recording: Recording) -> bool:
    """Print the CPU's figures, and return whether they meet their targets."""
    calls = [solver(recording, 100_000, threads) for threads in (1, 2)]
    one_s, two_s = np.median([[timeit.timeit(call, number=1) for call in calls] for _ in range(9)], axis=0)
    print(f"frames a second: {1e5 / one_s:,.0f} on one core, {1e5 / two_s:,.0f} on two:", end=" ")
    print(f"{one_s / two_s:.2f} times; target 1.7")
    costs = []
    for frames in (50_000, 150_000, 500_000):
        tracemalloc.start()
        call = solver(recording, frames, 2)
        call()
        size = tracemalloc.get_traced_memory()[1] / frames
        tracemalloc.stop()
        costs.append((1e6 * min(timeit.repeat(call, number=1, repeat=3)) / frames, size))
        print(f"{frames:7,} frames: {costs[-1][0]:.2f} us and {size:.0f} bytes each")
    return bool(one_s / two_s >= 1.7 and (np.divide(costs[-1], costs[0]) < 1.25).all())


def against_checkout(recording: Path, checkout: Path) -> bool:
    """Print both versions' best rates on one core, in processor time, and return whether ours meets its target."""
    code = (
        "import sys, time, timeit, throughput as t; call = t.solver(t.read_recording(sys.argv[1]), 100_000, 1);"
        "print(1e5 / min(timeit.repeat(call, timer=time.process_time, number=1, repeat=6)))"
    )

    def rate(package: Path) -> float:
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent.resolve())}
        command = [sys.executable, "-c", code, str(recording.resolve())]
        return float(subprocess.run(command, cwd=package, env=environment, check=True, stdout=subprocess.PIPE).stdout)

    ours, theirs = np.max([[rate(Path(__file__).parents[1]), rate(checkout)] for _ in range(3)], axis=0)
    print(f"frames a second: {ours:,.0f} against the checkout's {theirs:,.0f}: {ours / theirs:.2f} times; target 2")
    return bool(ours >= 2.0 * theirs)


def step_times_us(hand: Retargeter, recording: Recording, frames: int) -> tuple[float, float]:
    """Return the median and the 99th percentile, after the first frame."""
    times_us = []
    for keypoints, t in zip(recording.keypoints[:frames], recording.t, strict=False):
        start_s = time.perf_counter()
        hand.step(keypoints, t)
        times_us.append(1e6 * (time.perf_counter() - start_s))
    return float(np.median(times_us[1:])), float(np.percentile(times_us[1:], 99))


def on_gpu(recording: Recording) -> bool:
    """Print the GPU's figures. Each hand is at another place in the recording."""
    batch = BatchRetargeter(GPU_HANDS, side=recording.side, device="cuda")
    frames = torch.tensor(recording.keypoints, device="cuda").float()
    hands = torch.arange(GPU_HANDS)
    times_s = []
    for step in range(200):
        keypoints = frames[(hands + step) % len(frames)]
        torch.cuda.synchronize()
        start_s = time.perf_counter()
        batch.step(keypoints, step / 30.0)
        torch.cuda.synchronize()
        times_s.append(time.perf_counter() - start_s)
    median, slow = GPU_HANDS / np.percentile(times_s[10:], (50, 99)) / 1e6
    live_us, live_p99_us = step_times_us(Retargeter(side=recording.side, device="cuda"), recording, LENGTH)
    print(f"{torch.cuda.get_device_name()}: {median:.1f} million frames a second (p99 {slow:.1f}); target 10")
    print(f"one live hand: {live_us:.0f} us (p99 {live_p99_us:.0f}); target 1000")
    return bool(median >= 10.0 and live_us < 1000.0)


def main() -> int:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--checkout", type=Path)
    args = parser.parse_args()
    met = on_cpu(recording := read_recording(args.recording))
    if args.checkout:
        met &= against_checkout(args.recording, args.checkout)
    if torch.cuda.is_available():
        met &= on_gpu(recording)
    else:
        print("GPU: unmeasured, as there is none")
    print(f"torch solver on the CPU: {step_times_us(Retargeter(solver='torch'), recording, 6)[0] / 1e3:.0f} ms a frame")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
