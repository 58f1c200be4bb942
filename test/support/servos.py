"""A robot behind ros2_control, as Jazzy's controllers and a real servo behave. It knows nothing of ROS or a clock."""

from collections import deque

import numpy as np


class Servo:
    """Joints that reach each setpoint late, within limits of speed and acceleration."""

    def __init__(self, position, speed, acceleration, delay_s=0.038):
        self.position = np.array(position, float)
        self.velocity = np.zeros(len(position))
        self.is_held = np.zeros(len(position), bool)
        self._speed = speed
        self._acceleration = acceleration
        self._delay_s = delay_s
        self._setpoints = deque([(-np.inf, self.position)])

    @property
    def setpoint(self):
        return self._setpoints[-1][1]

    def place(self, position):
        """Be moved by something else, and stay there."""
        self.position = np.array(position, float)
        self.velocity = np.zeros(len(position))
        self._setpoints = deque([(-np.inf, self.position)])

    def advance(self, setpoint, now_s, dt):
        if setpoint is not None:
            self._setpoints.append((now_s + self._delay_s, setpoint))
        while len(self._setpoints) > 1 and self._setpoints[1][0] <= now_s + 1e-9:
            self._setpoints.popleft()
        error = self._setpoints[0][1] - self.position
        change = self._acceleration * dt
        stoppable = np.sqrt(change**2 / 4 + 2 * self._acceleration * np.abs(error)) - change / 2
        wanted = np.sign(error) * np.minimum(np.minimum(stoppable, np.abs(error) / dt), self._speed)
        self.velocity = np.clip(wanted, self.velocity - change, self.velocity + change) * ~self.is_held
        self.position = self.position + self.velocity * dt


class ForwardController:
    """It hears commands while it is inactive, and forgets them when it is activated."""

    def __init__(self):
        self.is_active = True
        self._command = None

    def switch(self, is_active, position):
        self.is_active = is_active
        self._command = None

    def hear(self, positions):
        self._command = np.array(positions)

    def update(self, now_s, dt, servo):
        return self._command if self.is_active else None


class TrajectoryController:
    """Its default mode: the stretch before a trajectory's first point starts at the *measured* state."""

    def __init__(self):
        self.is_active = True
        self.rejected = 0
        self._new = None
        self._playing = None

    def switch(self, is_active, position):
        self.is_active = is_active
        self._new = None
        self._playing = None
        self.hear([0.0], [position], [0.0 * position])

    def hear(self, times_s, positions, velocities=None, stamp_s=0.0):
        ends_moving = velocities is not None and np.abs(velocities[-1]).max() > np.finfo(np.float32).eps
        if not len(times_s) or (np.diff(times_s) <= 0).any() or ends_moving:
            self.rejected += 1
        elif self.is_active:
            self._new = np.array(times_s), np.array(positions), None if velocities is None else np.array(velocities)
            self._stamp_s = stamp_s

    def update(self, now_s, dt, servo):
        """Return the setpoint, which is sampled one cycle ahead."""
        if self._new is not None:
            self._playing = self._stamp_s or now_s, now_s, servo.position, servo.velocity, *self._new
            self._new = None
        if self._playing is None or not self.is_active:
            return None
        start_s, heard_s, measured, measured_velocity, times_s, positions, velocities = self._playing
        t = now_s - start_s + dt
        if t >= times_s[-1]:
            return positions[-1]
        end = np.searchsorted(times_s, t, side="right")
        before_s = times_s[end - 1] if end else heard_s - start_s
        before = positions[end - 1] if end else measured
        span_s = times_s[end] - before_s
        s = (t - before_s) / span_s
        if velocities is None:
            return before + s * (positions[end] - before)
        slopes = (1 - s) * (velocities[end - 1] if end else measured_velocity) - s * velocities[end]
        return before + s * s * (3 - 2 * s) * (positions[end] - before) + span_s * s * (1 - s) * slopes


def wrapped(angles, joints):
    """Report some joints within ±π, as a Kinova's driver does."""
    return np.where(joints, (angles + np.pi) % (2 * np.pi) - np.pi, angles)
