"""A hand's *grip point* lies between the tips of its index and middle fingers when they are half closed.

A robot's hand is seldom of a human's length, so `teleop` mode lays the two hands' grip points on each other.
"""

from __future__ import annotations

import numpy as np

from hand_retarget.core.transforms import Array
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.hand.motors import tips_in_palm

HUMAN_GRIP_M = (0.06, 0.019, 0.03)
"""A right hand's, from the middle of its knuckles and in its palm's axes, as the mean over recorded people.

It is not scaled to the operator, since the robot's base would then drift with the estimate of their size.
"""


def grip_point(hand: RobotHand) -> Array:
    """Return a robot's (3,) grip point, in its palm frame."""
    tips = tips_in_palm(hand.model, hand.anatomy, (hand.opened + hand.closed) / 2)
    return np.asarray(tips[1:3].mean(axis=0))
