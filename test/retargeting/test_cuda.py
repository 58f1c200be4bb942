"""What can be known of the CUDA path without a GPU. test_batch.py has the tests that need one."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from scenes import save_ball_grasp

pytest.importorskip("numba_cuda")

IN_THE_SIMULATOR = """
import numpy as np, pathlib, sys
from hand_retarget import BatchRetargeter, Retargeter
from hand_retarget import read_recording
from hand_retarget.human.gestures import gesture_keypoints

ball, t = read_recording(sys.argv[1]), np.arange(3) / 30
frames = np.array([[gesture_keypoints(start + step, "right") for step in t] for start in (0.8, 1.8, 10.6)])
frames[0, 1] = 0.0
for mode in ("teleop", "vector"):
    gpu, cpu = BatchRetargeter(3, mode=mode, device="cuda"), [Retargeter(mode=mode) for _ in frames]
    for step in range(3):
        if step == 2:
            gpu.reset([1]), cpu[1].reset()
        result, expected = gpu.step(frames[:, step], t[step]), [h.step(f[step], t[step]) for h, f in zip(cpu, frames)]
        assert result.statuses == [one.status for one in expected] and result.device == "cuda"
        np.testing.assert_allclose(result.joint_positions, [one.joint_positions for one in expected], atol=1e-7)
hands = [Retargeter(mode="grasp", device=device, object_mesh=ball.scene.held_mesh) for device in ("cuda", "cpu")]
for row in (60, 61):
    pose = ball.object_poses[row]
    one, other = (np.concatenate(hand.step(ball.keypoints[row], row / 30, (pose[:3], pose[3:]))[:3]) for hand in hands)
    np.testing.assert_allclose(one, other, atol=1e-4)
print(hands[0].recipe["device"])
"""


def test_the_launcher_gives_the_cpus_result_in_numbas_simulator(tmp_path):
    command = [sys.executable, "-c", IN_THE_SIMULATOR, save_ball_grasp(tmp_path)]
    run = subprocess.run(command, env=os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}, capture_output=True, text=True)
    assert run.stdout == "cuda\n", run.stderr[-3000:]


def test_the_kernels_compile_for_a_gpu_and_a_second_start_finds_them_cached(tmp_path):
    command = [sys.executable, Path(__file__).parents[2] / "benchmarks/gpu_kernel.py"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, second = (
        subprocess.run(command + options, env=environment, capture_output=True, text=True)
        for options in ([], ["--ptx", tmp_path / "hand.ptx"])
    )
    assert first.stdout.startswith("0 of 3 kernels were cached"), first.stderr[-3000:]
    assert second.stdout.startswith("3 of 3 kernels were cached"), second.stderr[-3000:]
    ptx = (tmp_path / "hand.ptx").read_text()
    assert ".target sm_90" in ptx and ".entry" in ptx and "NRT_" not in ptx
