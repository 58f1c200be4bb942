"""An operator, the retargeter, the real driver and the simulated world, joined in simulated time."""

import numpy as np
from rig import Rig, count_map

from hand_retarget import Retargeter
from hand_retarget.hardware.inspire.simulation.physics import PhysicsHand
from hand_retarget.sim.live import LiveSimulation


class TableRig(Rig):
    """A `Rig` whose hand moves in `simulation`."""

    def __init__(self, objects, side="right", **limits):
        super().__init__(side=side, **limits)
        self._map = count_map(side)
        self._retargeter = Retargeter(side=side)
        self.hand = PhysicsHand(self._map)
        self.wire.hands[1] = self.hand
        self.simulation = LiveSimulation(self._map.hand, objects, self.hand)
        self.enabled()

    def follow(self, keypoints_at, duration_s):
        """Yield the world's row after each of the driver's cycles."""
        start_s = self.now_s
        while self.now_s < start_s + duration_s:
            result = self._retargeter.step(keypoints_at(self.now_s - start_s), self.now_s)
            self.simulation.aim(np.concatenate([result.base_position, result.base_quaternion]))
            self.run(1e-6, self._map.to_counts(self._retargeter.joint_names, result.joint_positions))
            self.simulation.run_until(self.now_s)
            yield self.simulation.row
