"""Gentle contact, against the simulated hand's delay and overshoot."""

import pytest
from rig import FIST, OPEN, Rig, assert_safe_writes, peak_force_g, stroke_s

from hand_retarget.hardware.inspire.simulation.hand import RIGID_G_PER_COUNT


@pytest.mark.parametrize(("counts_per_s", "stiffness"), [(100, RIGID_G_PER_COUNT), (300, 5.0)])
def test_a_careful_approach_or_a_soft_object_stays_within_twice_the_limit(counts_per_s, stiffness):
    assert 400 <= peak_force_g(counts_per_s, stiffness) <= 800 < peak_force_g(counts_per_s, stiffness, gentle=False)


def test_a_quick_stroke_in_free_air_is_no_slower():
    assert stroke_s("serial") <= stroke_s("serial", gentle=False) + 0.005


def test_only_the_fingers_on_an_object_are_in_contact_until_they_open():
    rig = Rig().enabled()
    rig.hand.obstacles[2:4] = [500, 600]
    rig.hand.moving_force_g = 150
    rig.run(3, FIST)
    assert rig.driver.safety.contact.touching.tolist() == [False, False, True, True, False, False]
    assert rig.run(2, OPEN).tolist() == OPEN.tolist() and not rig.driver.safety.contact.touching.any()
    assert_safe_writes(rig.hand)
