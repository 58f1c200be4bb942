"""The messages of Isaac Teleop and of Manus gloves."""

from types import SimpleNamespace

import pytest
import tracker_mocks as mocks

from hand_retarget.core.errors import InputError
from hand_retarget.trackers.layouts import read_isaac, read_manus

HAND = mocks.hand()
LEFT = mocks.hand("left") + 0.1


@pytest.mark.parametrize("layout", [48, 50, "named"])
def test_every_layout_of_isaac_teleop_gives_both_hands(layout):
    hands = read_isaac(mocks.isaac_message(layout, LEFT, HAND)).hands
    for side, expected in (("left", LEFT), ("right", HAND)):
        assert hands[side] == pytest.approx(mocks.y_up(expected), abs=0.002 if layout == 48 else 1e-9)
    assert read_isaac(mocks.isaac_message(layout, 0 * LEFT, HAND)).hands["left"] is None


def test_isaac_teleops_flags_and_faults_are_heeded():
    message = mocks.isaac_message("named", LEFT, HAND)
    message.is_valid[30] = False
    assert read_isaac(message).hands["right"] is None
    with pytest.raises(InputError, match="21 poses"):
        read_isaac(SimpleNamespace(poses=mocks.poses(HAND[:21])))


def test_a_manus_glove_is_read_by_its_chains():
    message = mocks.manus_message(LEFT, "Left")
    assert read_manus(message).hands["left"] == pytest.approx(LEFT[mocks.COMMON])
    message.raw_nodes = [node for node in message.raw_nodes if node.node_id != 4]
    with pytest.raises(InputError, match="four nodes"):
        read_manus(message)
