"""Turn a grip into commands: approach, close, squeeze, carry and let go. Poses are in the level frame."""

from __future__ import annotations

from typing import Any

import numpy as np

from hand_retarget.core.transforms import Array, from_poses, to_poses
from hand_retarget.grasp.physics.approach import way_out
from hand_retarget.grasp.physics.carry import Carry, eased, envelope
from hand_retarget.grasp.physics.clearing import lowest_heights
from hand_retarget.grasp.physics.grips import Grips
from hand_retarget.grasp.physics.wrist import paced, turned_back
from hand_retarget.robot.hand.servos import Servos
from hand_retarget.sim.motions import Commands, resampled

_PRESS_S = 0.08
"""From the moment that the last digit could have arrived, to the lift."""
_SHAPED_S = 0.1
"""Closing takes so much longer than the slowest motor needs."""
_CATCH_UP_S = 0.6
"""A lift that had to wait for the digits is back on the recorded path after at least so long."""
_ALOFT_S = 0.15
"""So long after its lift, and before it is let go, the object is free to turn."""
_BITE_M = 0.003
"""A digit that presses is sent this much farther, since the object is never quite where it is thought to be."""


def commands_for(carry: Carry, grips: Grips, grip: Any, squeeze: float) -> Commands:
    """Return the commands of a pick-up.

    Args:
        carry: The pick-up.
        grips: The hand and the object.
        grip: One `PlannedGrip` from `grips.at`.
        squeeze: At one, the hardest-working motor is asked for its whole torque.
    """
    t = carry.following.t
    servos = carry.servos
    opened = grip["opened"][: len(servos.torque)]
    touching = grip["touching"][: len(servos.torque)]
    closing_s = float((np.abs(touching - opened) / servos.speed).max()) + _SHAPED_S
    if carry.steadied_s < carry.lift_s:
        closed_s = max(carry.steadied_s, t[0] + _SHAPED_S / 2)
    else:
        closed_s = max(carry.lift_s - _PRESS_S, t[0] + closing_s)

    # The wrist moves with the object. Too early a lift waits for the digits, and then catches up.
    late_s = max(0.0, closed_s + _PRESS_S - carry.lift_s)
    behind_s = late_s * (1.0 - eased(t, carry.lift_s + late_s, _CATCH_UP_S + 2.0 * late_s))
    objects = resampled(carry.following._replace(bases=carry.objects), np.minimum(t - behind_s, carry.let_go_s)).bases
    object_from_root = np.vstack([grip["object_from_root"].T, (0, 0, 0, 1)])
    bases = to_poses(from_poses(objects) @ object_from_root)

    # A human may turn the object in their fingers. The wrist copies only so much of that.
    is_aloft = eased(t, carry.lift_s + late_s, _ALOFT_S) * eased(-t, -carry.let_go_s, _ALOFT_S)
    bases = turned_back(bases, carry.bounds.human_bases, objects[:, :3], is_aloft)

    # Once the object is lifted, the hand keeps out of the table.
    heights_m = np.empty(len(t))
    lowest_heights(grips.gripper, bases, touching, heights_m, grips.scratch)
    bases[:, 2] += envelope(np.maximum(-heights_m, 0.0), t) * eased(t, carry.lift_s + late_s, _SHAPED_S)

    # The digits touch together, and only then press.
    closed_share = np.clip((t - closed_s) / closing_s + 1.0, 0.0, 1.0)
    closed_share -= np.clip((t - carry.let_go_s) / closing_s, 0.0, 1.0)
    touch_share = 1.0 - _SHAPED_S / 2 / closing_s
    reaching = np.minimum(closed_share / touch_share, 1.0)
    pressing = np.maximum((closed_share - touch_share) / (1.0 - touch_share), 0.0)
    joints = opened + reaching[:, None] * (touching - opened)
    joints += pressing[:, None] * (_squeezed(grips, grip, squeeze, servos) - touching)

    # Before it closes and after it has opened, the hand is on its way from and to the human's path.
    arrival_s = closed_s - closing_s
    before = t < arrival_s
    if before.any():
        approach = way_out(carry, grips, objects[0], bases[0], opened, arrival_s, t[before])
        bases[before] = approach.bases
        joints[before] = approach.joints
    departure_s = carry.let_go_s + closing_s
    after = t > departure_s
    if after.any():
        retreat = way_out(carry, grips, objects[-1], bases[-1], opened, departure_s, t[after])
        bases[after] = retreat.bases
        joints[after] = retreat.joints
    return paced(Commands(t, bases, joints), carry.bounds, on_time_s=closed_s)


def _squeezed(grips: Grips, grip: Any, squeeze: float, servos: Servos) -> Array:
    """Return the joint targets beyond the touching pose, at which the servos give the grip's torques."""
    gripper = grips.gripper[0]
    motors = len(servos.torque)
    shares = grip["torque"][:motors] / servos.torque
    bite = _BITE_M * grip["presses"][gripper["motor_digit"]] * gripper["closing"]
    beyond = squeeze * (servos.saturation * shares / max(np.abs(shares).max(), 1e-9) + bite[:motors])
    tree = gripper["tree"]
    return np.asarray(np.clip(grip["touching"][:motors] + beyond, tree["lower"][:motors], tree["upper"][:motors]))
