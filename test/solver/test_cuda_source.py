"""The whole of a frame compiles for CUDA from the CPU's source. This needs no GPU, and runs nothing on one."""

from types import SimpleNamespace

import numba
import pytest

from hand_retarget.tracking.frame import advance
from hand_retarget.tracking.records import PLAN, STATE

cuda = pytest.importorskip("numba.cuda")


def test_a_frame_compiles_to_ptx(monkeypatch):
    device = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: device)

    def frame(plans, states, grid, t):
        advance(plans[0], states[cuda.grid(1)], grid, t)

    signature = (numba.from_dtype(PLAN)[::1], numba.from_dtype(STATE)[::1], numba.float32[:, :, ::1], numba.float64)
    ptx, _ = cuda.compile_ptx(frame, signature, cc=(9, 0))
    assert ".entry" in ptx and "NRT_" not in ptx
