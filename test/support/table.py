"""An operator, the retargeter, the real driver and the physics hand, joined in simulated time."""

import numpy as np
from rig import Rig, count_map

from hand_retarget import Retargeter
from hand_retarget.hardware.inspire.simulation.physics import PhysicsHand


class TableRig(Rig):
    def __init__(self, objects, side="right", **limits):
        super().__init__(side=side, **limits)
        self._map = count_map(side)
        self._retargeter = Retargeter(side=side)
        self.hand = self.wire.hands[1] = PhysicsHand(self._map, objects, clock=self.clock)
        self.enabled()

    def follow(self, keypoints_at, duration_s):
        """Yield the world after each cycle."""
        start_s = self.now_s
        while self.now_s < start_s + duration_s:
            result = self._retargeter.step(keypoints_at(self.now_s - start_s), self.now_s)
            self.hand.aim(np.concatenate([result.base_position, result.base_quaternion]))
            self.run(1e-6, self._map.to_counts(self._retargeter.joint_names, result.joint_positions))
            yield self.hand.snapshot()
