import numpy as np
import pytest

from hand_retarget.core.errors import LinkError
from hand_retarget.inspire.unitree import UnitreeHand, UnitreeService

STATE = np.linspace(0.3, 0.85, 12)


@pytest.fixture
def service():
    sent, now_s = [], [0.0]
    service = UnitreeService(
        lambda values: sent.append((1000 * np.float32(values)).astype(int).tolist()), lambda: now_s[0]
    )
    service.sent, service.now_s = sent, now_s
    return service


def test_the_right_hand_comes_first_and_the_other_is_held_where_it_was_found(service):
    service.hear(STATE, [0] * 12), service.hear(STATE, [0] * 12)
    left = UnitreeHand(service, "left")
    np.testing.assert_allclose(left.read_angles(), [600, 650, 700, 750, 800, 850])
    left.write_angles([0, 1, 290, 570, 999, 1000])
    assert service.sent == [[300, 350, 400, 450, 500, 550, 0, 1, 290, 570, 999, 1000]]


def test_repeated_values_of_a_lost_hand_are_no_reading_and_it_is_never_closed(service):
    for lost in range(5):
        service.hear([*STATE[:6], *[0.0] * 6], [0] * 6 + [lost] * 6)
    with pytest.raises(LinkError, match="no fresh state"):
        service.read("left")
    service.write("right", [500] * 6)
    assert service.sent == [[500] * 6 + [1000] * 6]
    service.now_s[0] = 1.0
    with pytest.raises(LinkError):
        service.read("right")
