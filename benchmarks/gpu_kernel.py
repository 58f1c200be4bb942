"""Compile a hand's CUDA kernels for a GPU that need not be there, and read what `ptxas` makes of the solver.

    python benchmarks/gpu_kernel.py [--arch 86] [--robot NAME --urdf FILE] [--mode MODE] [--body] [--ptx hand.ptx]

`ptxas` must be as new as the installed nvidia-nvvm: `pip install nvidia-cuda-nvcc` has it, in nvidia/cu13/bin.
Exits with 1 if the solver spills, allocates, or has float64 in a loop within a frame. Nothing is launched.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numba
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hand_retarget import Retargeter
from hand_retarget.kernels.records import record_type
from hand_retarget.retargeting.backends.buffers import Rows
from hand_retarget.retargeting.backends.cuda import PLAN, double_first, reset_hands, solver_for
from hand_retarget.retargeting.body.cuda_body import advance_one
from hand_retarget.retargeting.body.records import BodyPlan, BodyState
from hand_retarget.solver.records import NO_GRID, Work

Kernels = dict[Any, tuple[Any, ...]]
"""Kernels, each with arguments of the right types."""
_WORDS = np.zeros(1, np.int64)
_STORED = np.zeros((2, 2), np.int64)


@contextmanager
def pretending(arch: int) -> Iterator[None]:
    """Let kernels be compiled for an architecture, such as 90 for an H100, where there is no GPU."""
    device = SimpleNamespace(compute_capability=divmod(arch, 10))
    with (
        mock.patch("numba.cuda.dispatcher.get_current_device", lambda: device),
        mock.patch("numba.cuda.cudadrv.devices.get_context", lambda: SimpleNamespace(device=device)),
        mock.patch("numba.cuda.dispatcher._Kernel.bind", lambda kernel: kernel.library.get_cubin()),
    ):
        yield


def small_kernels() -> Kernels:
    """Return the kernels other than the solvers."""
    return {reset_hands: (_STORED, _WORDS, np.zeros(1, bool)), double_first: (np.zeros(1),)}


def solver_arguments() -> tuple[Any, ...]:
    """Return arguments of the types that the hand's solver takes."""
    rows = Rows(
        starts=_WORDS,
        keypoints=np.zeros((1, 1, 1), np.float32),
        t=np.zeros(1),
        object_poses=np.zeros((1, 1), np.float32),
        outputs=np.zeros((1, 1), np.float32),
        statuses=np.zeros(1, np.int8),
    )
    return np.zeros(1, PLAN), _STORED, NO_GRID, *rows


def body_kernel() -> Kernels:
    """Return the humanoid's solver."""
    records = [np.zeros(1, record_type(kind)) for kind in (BodyPlan, BodyState, Work)]
    return {advance_one: (*records, NO_GRID, 0.0, _WORDS)}


def compile_kernels(kernels: Kernels, arch: int = 90) -> None:
    """Print how many kernels came from the cache, and the processor time that they all took."""
    start_s = time.process_time()
    with pretending(arch):
        for kernel, arguments in kernels.items():
            kernel.compile(tuple(map(numba.typeof, arguments)))
    cached = sum(bool(kernel.stats.cache_hits) for kernel in kernels)
    print(f"{cached} of {len(kernels)} kernels were cached; ready after {time.process_time() - start_s:.1f} s")


def float64_in_loops(ptx: str) -> list[str]:
    """Return the float64 instructions that may run again before the next frame's time is read, as a callee's may."""
    functions = re.split(r"^(?=\.(?:visible |weak )?\.?(?:entry|func) )", ptx, flags=re.MULTILINE)
    (entry,) = (function for function in functions if ".entry " in function)
    called = [line for line in ptx.replace(entry, "").splitlines() if ".f64" in line]
    lines = [line.strip() for line in entry.splitlines()]
    labels = {line[:-1]: number for number, line in enumerate(lines) if line.endswith(":")}
    edges = []
    for number, line in enumerate(lines[:-1]):
        if jump := re.search(r"\bbra(?:\.uni)?\s+(\S+);", line):
            edges.append((number, labels[jump[1]]))
        if not re.match(r"bra|ret|ld\.global(\.nc)?\.[bf]64\s+%fd", line):
            edges.append((number, number + 1))
    graph = coo_array((np.ones(len(edges)), tuple(zip(*edges, strict=True))), (len(lines), len(lines)))
    _, groups = connected_components(graph, connection="strong")
    is_in_loop = np.bincount(groups)[groups] > 1
    return called + [line for line, in_loop in zip(lines, is_in_loop, strict=True) if in_loop and ".f64" in line]


def assembled(ptx: str) -> dict[str, int]:
    """Return what `ptxas` says of registers, stack and spills, summed over a kernel and its callees."""
    arch = re.findall(r"\.target (\w+)", ptx)[0]
    with tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
        file.write(ptx)
        file.flush()
        command = ["ptxas", "-v", "-arch", arch, "-o", os.devnull, file.name]
        said = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    names = ("registers", "bytes stack frame", "bytes spill stores", "bytes spill loads")
    return {name: sum(map(int, re.findall(rf"(\d+) {name}", said))) for name in names}


def main() -> int:
    """Compile the kernels of the robot that is asked for, and print the solver's figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--arch", type=int, default=90)
    parser.add_argument("--robot", default="inspire")
    parser.add_argument("--urdf", type=Path)
    parser.add_argument("--mode", default="teleop")
    parser.add_argument("--body", action="store_true", help="compile the humanoid's solver too")
    parser.add_argument("--ptx", type=Path, help="where to write the solver's PTX")
    args = parser.parse_args()
    plans, _, _ = Retargeter(args.robot, "right", args.urdf, args.mode).kernel_data
    solver = solver_for(plans)
    compile_kernels({solver: solver_arguments(), **small_kernels(), **(body_kernel() if args.body else {})}, args.arch)
    with pretending(args.arch):
        (compiled,) = solver.overloads.values()
        ptx = compiled.library.get_lto_ptx().rstrip("\0")  # What the GPU runs, after the linker's optimisation.
    if args.ptx:
        args.ptx.write_text(ptx)

    figures = assembled(ptx)
    repeated = float64_in_loops(ptx)
    wide = re.findall(r"^\s*[a-z@].*\.f64", ptx, flags=re.MULTILINE)
    print(f"sm_{args.arch}:", ", ".join(f"{count} {name}" for name, count in figures.items()))
    print(f"{len(wide)} float64 instructions, {len(repeated)} in a frame's loops")
    checks = {
        "no spills": figures["registers"] > 0 and figures["bytes spill stores"] + figures["bytes spill loads"] == 0,
        "no float64 in a frame's loops": not repeated,
        "no allocation": "NRT_" not in ptx,
    }
    for check, is_met in checks.items():
        if not is_met:
            print(f"MISSED: {check}")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
