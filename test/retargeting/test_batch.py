import importlib.util

import numpy as np
import pytest
from scenes import save_ball_grasp

from hand_retarget import BatchRetargeter, Retargeter, read_recording, retarget
from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.human.gestures import gesture_keypoints

HAS_GPU = importlib.util.find_spec("torch") is not None and importlib.import_module("torch").cuda.is_available()
T = np.arange(0, 14, 1 / 30)
FRAMES = np.array([gesture_keypoints(t, "right") for t in T])
FRAMES[100] = np.nan
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not HAS_GPU, reason="no GPU"))]
TOLERANCE = {"cpu": 1e-5, "cuda": 1e-3}  # A GPU computes in float32.


def alone(frames, mode="teleop"):
    hand = Retargeter(mode=mode)
    return [hand.step(frame, t) for frame, t in zip(frames, T, strict=False)]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("mode", ["teleop", "vector", "grasp"])
def test_ragged_sequences_equal_single_hands(device, mode):
    sequences = [FRAMES[:300], FRAMES[:0], FRAMES[90:], FRAMES[7:8], FRAMES[::-1]]
    batch = BatchRetargeter(5, mode=mode, device=device, threads=2)
    batch.step(FRAMES[50:55], 9.0)
    for result, frames in zip(batch.solve(sequences, [T[: len(one)] for one in sequences]), sequences, strict=True):
        expected = alone(frames, mode)
        assert (result.statuses, result.device) == ([one.status for one in expected], device)
        for part in range(3):
            singly = np.ravel([one[part] for one in expected])
            np.testing.assert_allclose(result[part].ravel(), singly, atol=TOLERANCE[device])


@pytest.mark.parametrize("device", DEVICES)
def test_tensors_are_stepped_together_where_they_lie_and_one_hand_is_reset(device):
    torch = pytest.importorskip("torch")
    batch = BatchRetargeter(300, device=device)
    frames = torch.tensor(FRAMES, device=device)
    with torch.cuda.stream(torch.cuda.Stream() if device == "cuda" else None):
        for step in range(40):
            if step == 30:
                batch.reset(torch.arange(300, device=device) == 5)
            result = batch.step(frames[step : step + 300], T[step])
        assert result.joint_positions.device.type == device
        positions = result.joint_positions.cpu()
    np.testing.assert_allclose(positions[299], alone(FRAMES[299:339])[-1].joint_positions, atol=TOLERANCE[device])
    np.testing.assert_allclose(positions[5], alone(FRAMES[35:45])[-1].joint_positions, atol=TOLERANCE[device])


@pytest.mark.parametrize("device", DEVICES)
def test_an_object_is_grasped_alike_in_a_batch_and_alone(tmp_path, device):
    recording = read_recording(save_ball_grasp(tmp_path))
    batch = BatchRetargeter(1, mode="grasp", device=device, object_mesh=recording.scene.held_mesh)
    (result,) = batch.solve([recording.keypoints], [recording.t], [recording.object_poses])
    for motion in (retarget(Retargeter(mode="grasp", device=where), recording) for where in ("cpu", device)):
        np.testing.assert_allclose(result.joint_positions, motion.joint_positions, atol=max(1e-4, TOLERANCE[device]))


def test_what_does_not_fit_is_refused():
    batch = BatchRetargeter(3)
    for call, words in [
        (lambda: batch.step(FRAMES[:2], 0.0), r"Give \(3, 21, 3\)"),
        (lambda: batch.step(FRAMES[:3], T[:2]), r"t has shape \(2,\)"),
        (lambda: batch.solve([FRAMES] * 3, [T[1:]] * 3), "same lengths"),
        (lambda: batch.reset([3]), "not some of 3"),
    ]:
        with pytest.raises(InputError, match=words):
            call()


@pytest.mark.skipif(HAS_GPU, reason="there is a GPU")
@pytest.mark.parametrize("solver", ["compiled", "torch"])
def test_a_missing_gpu_is_an_error_and_auto_takes_the_cpu(solver):
    pytest.importorskip("torch" if solver == "torch" else "numba_cuda")
    with pytest.raises(ConfigError, match="Install its driver"):
        Retargeter(device="cuda", solver=solver)
    assert BatchRetargeter(2048, device="auto").arguments["device"] == "cpu"
