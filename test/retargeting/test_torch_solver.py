import numpy as np
import pytest

from hand_retarget import Retargeter, Status
from hand_retarget.core.errors import ConfigError
from hand_retarget.core.resources import resource_path
from hand_retarget.core.transforms import from_poses
from hand_retarget.human.gestures import gesture_keypoints

torch = pytest.importorskip("torch")
PINCH = gesture_keypoints(10.6, "right")
QUICK = {"torch_first_steps": 150, "torch_steps": 30, "torch_learning_rate": 0.01}
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]


def tips(hand, result):
    links = from_poses([*result.base_position, *result.base_quaternion]) @ hand.model.link_transforms(
        result.joint_positions
    )
    return links[list(map(hand.model.link_index, hand.tip_links)), :3, 3]


@pytest.mark.parametrize("device", DEVICES)
def test_it_fits_the_tips_holds_on_a_bad_frame_and_leaves_a_limit_again(device):
    hand = Retargeter(solver="torch", device=device, torch_settings=QUICK)
    opened = gesture_keypoints(0.0, "right")
    first = hand.step(opened, 0.0)
    held = hand.step(opened * np.nan, 0.03)
    assert held.status is Status.NOT_FINITE
    assert np.array_equal(held.joint_positions, first.joint_positions)
    assert np.linalg.norm(tips(hand, first) - opened[4::4], axis=1).mean() < 0.025
    fist = [hand.step(gesture_keypoints(1.8, "right"), 0.06 + step / 30) for step in range(6)][-1]
    ring = hand.joint_names.index("ring_proximal_joint")
    assert fist.joint_positions[ring] > first.joint_positions[ring] + 0.5
    assert fist.joint_positions[ring + 1] == pytest.approx(1.06399 * fist.joint_positions[ring] - 0.04545)
    assert hand.arguments["solver"] == "torch"
    assert fist.joint_positions[ring] <= 1.47


def test_the_examples_loss_changes_the_result():
    misses = []
    for loss in ("", f"{resource_path('examples', 'own_loss.py')}:pinch"):
        hand = Retargeter(solver="torch", torch_settings=QUICK | {"torch_loss": loss})
        thumb, index, *_ = tips(hand, hand.step(PINCH, 0.0))
        misses.append(abs(np.linalg.norm(thumb - index) - np.linalg.norm(PINCH[4] - PINCH[8])))
    assert misses[1] < 0.002 < misses[0]


def test_a_time_budget_cuts_the_steps_short():
    calls = []
    hand = Retargeter(solver="torch", torch_settings={"torch_budget_s": 1e-9}, loss=lambda _: calls.append(0) or 0.0)
    hand.step(PINCH, 0.0)
    assert len(calls) == 1


def test_a_loss_that_cannot_be_used_is_refused():
    with pytest.raises(ConfigError, match="Choose the solver torch"):
        Retargeter(loss=print)
    with pytest.raises(ConfigError, match="was not found"):
        Retargeter(solver="torch", torch_settings={"torch_loss": "absent.py:f"})
    with pytest.raises(ConfigError, match="not finite"):
        Retargeter(solver="torch", loss=lambda guess: guess.links["thumb_tip"].sum() * np.nan).step(PINCH, 0.0)
