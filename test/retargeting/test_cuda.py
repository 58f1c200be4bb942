"""What can be known of the CUDA path without a GPU. test_batch.py has the tests that need one."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from scenes import save_ball_grasp

pytest.importorskip("numba_cuda")

CHECKOUT = Path(__file__).parents[2]
IN_THE_SIMULATOR = """
import sys

import numpy as np

from hand_retarget import BatchRetargeter, Retargeter, gesture_keypoints, read_recording

t = np.arange(3) / 30
frames = np.array([[gesture_keypoints(start + step, "right") for step in t] for start in (0.8, 1.8, 10.6)])
frames[0, 1] = 0.0
for mode in ("teleop", "vector"):
    gpu = BatchRetargeter(3, mode=mode, device="cuda")
    cpu = [Retargeter(mode=mode) for _ in frames]
    for step in range(3):
        if step == 2:
            gpu.reset([1])
            cpu[1].reset()
        result = gpu.step(frames[:, step], t[step])
        expected = [hand.step(own[step], t[step]) for hand, own in zip(cpu, frames)]
        assert result.device == "cuda"
        assert result.statuses == [one.status for one in expected]
        np.testing.assert_allclose(result.joint_positions, [one.joint_positions for one in expected], atol=1e-5)

ball = read_recording(sys.argv[1])
gpu = Retargeter(mode="grasp", device="cuda", object_mesh=ball.scene.held_mesh)
cpu = Retargeter(mode="grasp", device="cpu", object_mesh=ball.scene.held_mesh)
for row in (60, 61):
    pose = ball.object_poses[row]
    result = gpu.step(ball.keypoints[row], row / 30, (pose[:3], pose[3:]))
    expected = cpu.step(ball.keypoints[row], row / 30, (pose[:3], pose[3:]))
    for field in ("joint_positions", "base_position", "base_quaternion"):
        np.testing.assert_allclose(getattr(result, field), getattr(expected, field), atol=1e-4)

gpu, cpu = (Retargeter(device=device) for device in ("cuda", "cpu"))
for step in range(2):
    result, expected = (hand.step(frames[1, step], 1.8e9 + t[step]) for hand in (gpu, cpu))
    assert result.status == expected.status
    np.testing.assert_allclose(result.joint_positions, expected.joint_positions, atol=1e-5)
    for hand in (gpu, cpu):
        hand.tune(pinch_closed_m=0.02)
print(gpu.arguments["device"])
"""


def test_the_launcher_gives_the_cpus_result_in_numbas_simulator(tmp_path):
    command = [sys.executable, "-c", IN_THE_SIMULATOR, save_ball_grasp(tmp_path)]
    run = subprocess.run(command, env=os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}, capture_output=True, text=True)
    assert run.stdout == "cuda\n", run.stderr[-3000:]


def check_gpu(prelude="", **environment):
    script = f"{prelude}\nfrom hand_retarget.cli.main import main; main()"
    command = [sys.executable, "-c", script, "check-gpu", "--hands", "1", "--frames", "3"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_check_gpu_compares_and_times_the_devices():
    run = check_gpu(NUMBA_ENABLE_CUDASIM="1")
    assert run.returncode == 0, run.stderr[-3000:]
    assert run.stdout.startswith("Numba's simulator, which is no GPU")
    assert "The results agree: 100.00% of frames" in run.stdout
    assert re.search(r"^ +1( +[\d,]+){3}$", run.stdout, re.MULTILINE)
    assert "One live hand on cuda" in run.stdout


def test_check_gpu_fails_where_the_gpus_arithmetic_is_wrong():
    broken = "from hand_retarget.kernels import trigonometry; trigonometry._ARC_TANGENT = (-0.2, 1.0)"
    run = check_gpu(broken, NUMBA_ENABLE_CUDASIM="1")
    assert (run.returncode, "THE RESULTS DIFFER" in run.stdout) == (1, True), run.stderr[-3000:]


def test_check_gpu_says_what_is_missing():
    run = check_gpu(CUDA_VISIBLE_DEVICES="")
    assert (run.returncode, run.stdout) == (2, "")
    assert "no NVIDIA GPU was found. Install its driver" in run.stderr


def test_the_small_kernels_compile_for_a_gpu_and_a_second_start_finds_them_cached(tmp_path):
    """benchmarks/gpu_cache.py does the same with the solver, which takes a minute."""
    script = "from benchmarks.gpu_kernel import *; compile_kernels(small_kernels())"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for cached in (0, 2):
        run = subprocess.run(
            [sys.executable, "-c", script], cwd=CHECKOUT, env=environment, capture_output=True, text=True
        )
        assert run.stdout.startswith(f"{cached} of 2 kernels were cached"), run.stderr[-3000:]
