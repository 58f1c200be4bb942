"""Unitree's DFX service as its source behaves, in front of simulated hands."""

import math
import struct

import numpy as np

ANGLE_SET = 1486
PLACES = {"right": slice(0, 6), "left": slice(6, 12)}


class DfxService:
    """`hands` are those that are plugged in, by side. The replies of the sides in `unheard` are lost."""

    def __init__(self, hands, clock):
        self.hands = hands
        self.unheard = set()
        self.commands = []
        self._clock = clock
        self._commanded_s = -math.inf
        self._positions = np.zeros(12, np.float32)
        self._lost = np.zeros(12, int)

    def receive(self, values):
        self.commands.append(np.float32(values))
        self._commanded_s = self._clock()

    def run(self):
        """Do one turn of its loop, and return the state's positions and counts of lost reads."""
        if self._clock() - self._commanded_s <= 1.0:
            counts = np.clip(np.trunc(1000 * self.commands[-1].astype(float)), 0, 1000).astype(int)
            for side, hand in self.hands.items():
                hand.write(ANGLE_SET, struct.pack("<6h", *counts[PLACES[side]]))
        for side, place in PLACES.items():
            if side in self.hands and side not in self.unheard:
                self._positions[place] = self.reading(side) / 1000
            else:
                self._lost[place] += 1
        return self._positions.tolist(), self._lost.tolist()

    def reading(self, side):
        return np.round(self.hands[side].angles())
