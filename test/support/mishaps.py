"""Seeded mishaps for a `Follower` in simulated time, and a judge that shares none of its rules."""

from collections import Counter, deque
from itertools import combinations

import mujoco
import numpy as np
from arm_judge import Judge, mujoco_model, with_open_hands
from benches import ArmBench, HandBench
from servos import wrapped

from hand_retarget import ArmStatus, Retargeter, gesture_keypoints
from hand_retarget.control.smooth import Takes
from hand_retarget.solver.contacts import sampled_poses

EPISODE_EVENTS = 250
"""Then comes another robot of the same kind, with another delay, controller and noise."""
FINGERS_OVERLAP_M = 0.002
"""As in the yardstick, a pinch may overlap this much."""
SETTLED_S = 1.0
"""By then, an arm has stopped after its operator."""
STILL_RAD = 0.02
NEAR_M = 0.005
_NOISE_RAD = 0.001


class Trial:
    """One robot's events. `tally` counts them, and each thing that must never happen as `wrong: ...`."""

    def __init__(self, bench, rng, overlap_m):
        self.bench = bench
        self.rng = rng
        self.tally = Counter()
        self.worst = Counter()
        self._overlap_m = overlap_m
        self._noise = rng.choice([0.0, _NOISE_RAD])
        self._misreport = None
        self._stream = []
        """The commands since the robot last stood, whose differences are judged."""
        self._last = None
        self._excused_s = -np.inf
        """When something last happened for which it is right to disable the robot."""
        self._asked_s = 0.0
        """When the operator last asked for motion."""
        self._faulted_s = -np.inf
        self._parked = None
        self._events = deque(maxlen=6)
        bench.report = self._report

    def run(self, events):
        kinds = [name for name in dir(self) if name.startswith("event_")]
        weights = np.array([self.WEIGHTS.get(name.removeprefix("event_"), 1.0) for name in kinds])
        self.ticks(0.3)
        for name in self.rng.choice(kinds, events, p=weights / weights.sum()).tolist():
            self.tally[name] += 1
            self._events.append(name)
            getattr(self, name)()
        return self

    def ticks(self, duration_s, each=None):
        count = max(round(duration_s / self.bench.period_s), 1)
        for share in np.arange(1, count + 1) / count:
            if each:
                each(share)
            self._tick()

    def event_enable(self):
        self.bench.follower.enable()
        self.ticks(0.02)

    def event_stop(self):
        self.bench.follower.stop()
        self.ticks(self.rng.uniform(0.0, 0.4))

    def event_deactivation(self):
        """Its manager says so a little later, or it has none."""
        bench = self.bench
        has_manager = self.rng.random() < 0.7
        self._excused_s = np.inf
        bench.switch(False)
        self.busy(0.1)
        bench.is_known_inactive = has_manager
        self.busy(0.1 if has_manager else 1.5)
        before = bench.servo.position
        bench.switch(True)
        bench.is_known_inactive = False
        self._excused_s = bench.now_s
        if bench.follower.is_sending:
            self._note("step on activation, rad", np.abs(bench.follower.position - before).max())
        self.ticks(0.05)

    def event_false_readings(self):
        """A second publisher, a failed read or a broken message, between the true readings."""
        limits = self.bench.limits
        made_up = np.clip(0.0, limits.lower, limits.upper)
        false = [made_up, made_up - np.pi, made_up * np.nan, made_up[1:]][self.rng.integers(4)]
        self._misreport = lambda true: [true, false] if self.rng.random() < 0.3 else [true]
        self.busy(self.rng.uniform(0.05, 0.3))
        self._misreport = None

    def event_gap_in_readings(self):
        duration_s = self.rng.choice([0.05, 0.15, 0.4])
        self._with_readings(lambda _: [], duration_s, is_excuse=duration_s > 0.2)

    def event_frozen_readings(self):
        old = wrapped(self.bench.servo.position, self.bench.limits.is_continuous)
        self._with_readings(lambda _: [old], self.rng.uniform(0.05, 0.8), is_excuse=True)

    def event_obstacle(self):
        servo = self.bench.servo
        self._excused_s = np.inf
        servo.is_held = self.rng.random(len(servo.position)) < self.rng.choice([0.3, 1.0])
        self.busy(self.rng.uniform(0.1, 0.7))
        servo.is_held = np.zeros(len(servo.position), bool)
        self._excused_s = self.bench.now_s

    def event_busy_machine(self):
        missed = self.rng.choice([1, 2, 4, 20, 40])
        for _ in range(missed):
            self.bench.tick(is_missed=True)
        if self.bench.takes is Takes.PATHS or missed * self.bench.period_s > 0.1:
            self._stream = []  # It stopped, or played points that only it saw.
        self.busy(0.05)

    def _with_readings(self, misreport, duration_s, is_excuse):
        self._misreport = misreport
        if is_excuse:
            self._excused_s = np.inf
        self.busy(duration_s)
        self._misreport = None
        if is_excuse:
            self._excused_s = self.bench.now_s
        self.ticks(0.02)

    def _report(self, true):
        noisy = true + self.rng.normal(0.0, self._noise, len(true))
        return self._misreport(noisy) if self._misreport else [noisy]

    def _tick(self):
        bench = self.bench
        was_enabled = bench.follower.enabled
        command = bench.tick()
        self.tally["cycles"] += 1
        if was_enabled and not bench.follower.enabled:
            self.tally["disabled itself"] += 1
            self._faulted_s = bench.now_s
            self._check("false fault", bench.now_s - self._excused_s < 1.0)
        if bench.follower.enabled and self.is_asking():
            self._asked_s = bench.now_s
        if command is not None:
            self._judge(command)
        if not bench.follower.is_sending:
            self._stream = []
        bench.sent.clear()

    def _judge(self, command):
        position = command.position
        bench = self.bench
        limits = bench.limits
        is_restart = not self._stream
        if is_restart:  # It goes on from what the servo was last told, or from where it is.
            places = np.array([bench.servo.setpoint, bench.servo.position])
            playing = command.path[:3]  # A trajectory controller is somewhere among these.
            jump = np.abs(places - np.clip(places, playing.min(axis=0), playing.max(axis=0))).max(axis=1).min()
            self._check("jump at a start", jump < 0.01)
            self._beyond_at_start = np.abs(position - np.clip(position, limits.lower, limits.upper))
            self._overlap_at_start_m = self._overlap_m(position)
            self._parked = position
        self._stream = [*self._stream[-3:], position]
        bounds = {"speed": limits.speed, "acceleration": limits.acceleration, "jerk": limits.jerk}
        for order, (name, most) in enumerate(bounds.items(), start=1):
            if len(self._stream) > order:
                share = np.abs(np.diff(self._stream, order, axis=0)[-1] / bench.period_s**order / most).max()
                self._note(f"{name}, share of limit", share)
                self._check(name, share <= 1.0 + 1e-6)
        beyond = np.abs(position - np.clip(position, limits.lower, limits.upper))
        self._check("position", (beyond <= self._beyond_at_start + 1e-8).all())
        if not is_restart and (position != self._last).any():
            self.tally["moving commands"] += 1
            overlap_m = self._overlap_m(position)
            self.tally["near an obstacle"] += self.is_near(overlap_m)
            if self._overlap_at_start_m <= self.MOST_OVERLAP_M:
                self._note("overlap, mm", 1e3 * overlap_m)
                self._check("collision", overlap_m <= self.MOST_OVERLAP_M)
            self._overlap_at_start_m = min(self._overlap_at_start_m, overlap_m)
        is_relieved = bench.now_s - self._faulted_s < 3.5
        if bench.now_s - self._asked_s < SETTLED_S or is_relieved:
            self._parked = position
        self._check("moved unasked", np.abs(position - self._parked).max() <= STILL_RAD)
        self._last = position

    def _check(self, name, holds):
        if not holds:
            if not self.tally[f"wrong: {name}"]:
                print(f"wrong: {name}, at {self.bench.now_s:.2f} s, after", *self._events)
            self.tally[f"wrong: {name}"] += 1

    def _note(self, name, value):
        self.worst[name] = max(self.worst.get(name, -np.inf), value)


class ArmTrial(Trial):
    WEIGHTS = {"enable": 10, "move": 10, "flick": 3, "engage": 6, "lunge": 0.5, "recentring": 0.3, "deactivation": 0.5}  # noqa: RUF012
    MOST_OVERLAP_M = 0.0

    def __init__(self, robot, judge, rng):
        takes = rng.choice([Takes.POINTS, Takes.PATHS])
        bench = ArmBench(robot, takes, delay_s=rng.uniform(0.0, 0.08), speed_share=rng.choice([0.3, 1.0]))
        super().__init__(bench, rng, judge.overlap_m)
        tremor_m = rng.choice([0.0, 0.0003])
        bench.tremor = lambda: rng.normal(0.0, tremor_m, 6)
        self._is_moving = False
        self._aim = rng.choice([0.0, 1.0, 4.0], 3) + np.array([0.0, 0.0, 3.0])

    def is_near(self, _):
        return ArmStatus.BLOCKED in self.bench.solver.statuses

    def is_asking(self):
        return self._is_moving and self.bench.engaged and not self.bench.is_lost

    def busy(self, duration_s, speed_m_per_s=0.4):
        """The operator moves, mostly so that the hand goes toward the robot's foot, and meets it or the table."""
        start = self.bench.wrist
        way = self.rng.normal(0.0, 1.0, 6) - np.r_[self._aim * self.bench.flange, 0.5 * start[3:]]
        way *= speed_m_per_s * duration_s * np.repeat([0.5, 2.0], 3)
        self._glide(start + way, duration_s)

    def event_move(self):
        self.busy(self.rng.uniform(0.05, 0.35))

    def event_flick(self):
        self.busy(self.rng.uniform(0.05, 0.2), 1.5)

    def event_lunge(self):
        """Once the ramp is over, the hand goes fast and far, so that the arm must brake for what is in its way."""
        self.event_enable()
        self.event_engage()
        self.ticks(1.0)
        self.busy(0.6, 1.0)

    def event_stand(self):
        self.ticks(self.rng.choice([0.2, 1.5]))

    def event_engage(self):
        self.bench.engaged = True
        self.ticks(0.02)

    def event_release(self):
        self.bench.engaged = False
        self.busy(self.rng.uniform(0.02, 0.3))

    def event_loss(self):
        self.bench.is_lost = True
        self.busy(self.rng.uniform(0.01, 0.4))
        self.bench.is_lost = False

    def event_recentring(self):
        way = self.rng.normal(0.0, 1.0, 3)
        place = self.bench.wrist[:3] + self.rng.uniform(0.3, 1.0) * way / np.linalg.norm(way)
        self.bench.wrist = np.r_[place, self.rng.normal(0.0, 0.3, 3)]
        self.ticks(0.05)

    def event_flip(self):
        """The tracker turns the palm over, and eases back. The operator asks for nothing."""
        true = self.bench.wrist
        flip = np.array([0.0, 0.0, 0.0, 3.0, 0.0, 0.0])
        self.ticks(self.rng.uniform(0.2, 0.5), lambda share: setattr(self.bench, "wrist", true + (1.0 - share) * flip))

    def event_jog(self):
        """With the clutch released, somebody turns the arm toward home."""
        bench = self.bench
        bench.engaged = False
        self.ticks(0.02)
        while bench.follower.is_sending:
            self.ticks(0.05)
        bench.switch(True)
        start = bench.servo.position
        way = np.zeros(len(start))
        way[0] = np.copysign(self.rng.uniform(0.05, 0.28), bench.robot.home[0] - start[0])

        def lead(share):
            bench.servo.place(start + share * way)
            bench.controller.switch(True, bench.servo.position)

        self.ticks(0.2, lead)

    def _glide(self, end, duration_s):
        start = self.bench.wrist
        self._is_moving = True
        self.ticks(duration_s, lambda s: setattr(self.bench, "wrist", start + s * s * (3 - 2 * s) * (end - start)))
        self._is_moving = False


class HandTrial(Trial):
    WEIGHTS = {"enable": 10, "gesture": 10, "anywhere": 4, "deactivation": 0.5}  # noqa: RUF012
    MOST_OVERLAP_M = FINGERS_OVERLAP_M

    def __init__(self, hand, judge, gestures, rng):
        bench = HandBench(hand, rng.choice([Takes.POINTS, Takes.PATHS]), delay_s=rng.uniform(0.0, 0.08))
        super().__init__(bench, rng, judge.overlap_m)
        self._gestures = gestures
        self._poses = sampled_poses(hand, 500)
        self._is_meant = True

    def is_near(self, overlap_m):
        return bool(overlap_m > -0.001)

    def is_asking(self):
        return self.bench.target is not None and self._is_meant

    def busy(self, duration_s):
        """The targets play the retargeter's gestures, from any moment."""
        rows = self.rng.integers(len(self._gestures)) + np.arange(round(duration_s / self.bench.period_s) + 1)
        played = iter(self._gestures[rows % len(self._gestures)])
        self.ticks(duration_s, lambda _: setattr(self.bench, "target", next(played)))

    def event_gesture(self):
        self.busy(self.rng.uniform(0.05, 0.4))

    def event_anywhere(self):
        """A policy may ask for any pose, also one whose fingers pass through each other."""
        self.bench.target = self.rng.choice(self._poses)
        self.ticks(self.rng.uniform(0.05, 0.5))

    def event_silence(self):
        self.bench.target = None
        self.ticks(self.rng.choice([0.1, 1.3]))

    def event_bad_target(self):
        closed = self.bench.hand.closed
        self.bench.target = [closed * np.nan, closed + np.inf, np.degrees(closed), closed[1:]][self.rng.integers(4)]
        self._is_meant = False
        self.ticks(self.rng.choice([0.02, 1.3]))
        self._is_meant = True
        self.bench.target = None


class ArmJudge(Judge):
    def overlap_m(self, driven):
        """Return how deep the arm or its open hand is in the robot or the table. It is negative if they are clear."""
        self.pose(with_open_hands(self.robot, driven))
        apart_m = np.linalg.norm(np.diff(self.data.geom_xpos[self.pairs], axis=1)[:, 0], axis=1)
        near = self.pairs[apart_m - self.model.geom_rbound[self.pairs].sum(axis=1) < NEAR_M]
        low = [one for one in self.lifted if self.data.geom_xpos[one, 2] - self.model.geom_rbound[one] < NEAR_M]
        return -min([NEAR_M, *(self.gap_m(*pair) for pair in near), *map(self.above_table_m, low)])


class HandJudge:
    """Every two shapes of different digits are measured, unless they touch in the open hand."""

    def __init__(self, hand):
        self._hand = hand
        self._model = mujoco_model(hand.model)
        self._data = mujoco.MjData(self._model)
        self._addresses = [self._model.joint(name).qposadr[0] for name in hand.model.joint_names]
        links = [self._model.body(body).name for body in self._model.geom_bodyid]
        digits = [[k for k, finger in enumerate(hand.anatomy.fingers) if self._is_in(link, finger)] for link in links]
        own = [geom for geom, digit in enumerate(digits) if len(digit) == 1]
        self._pose(hand.opened)
        pairs = [(a, b) for a, b in combinations(own, 2) if digits[a] != digits[b]]
        self._pairs = np.array([pair for pair in pairs if self._gap_m(*pair) > 0.0])

    def overlap_m(self, driven):
        self._pose(driven)
        apart_m = np.linalg.norm(np.diff(self._data.geom_xpos[self._pairs], axis=1)[:, 0], axis=1)
        near = self._pairs[apart_m < self._model.geom_rbound[self._pairs].sum(axis=1)]
        return -min([0.002, *(self._gap_m(*pair) for pair in near)])

    def _is_in(self, link, finger):
        model = self._hand.model
        chain = model.chain(model.link_index(link))
        return bool(chain) and model.link_names[chain[-1]] in finger.links

    def _pose(self, driven):
        self._data.qpos[self._addresses] = self._hand.model.expand(driven)
        mujoco.mj_kinematics(self._model, self._data)

    def _gap_m(self, first, second):
        return mujoco.mj_geomDistance(self._model, self._data, first, second, 0.002, None)


def gesture_targets(name, urdf, hand):
    """Return the driven joints that the retargeter gives for the built-in gestures, at 60 Hz."""
    retargeter = Retargeter(name, urdf=urdf)
    columns = [retargeter.joint_names.index(joint) for joint in hand.model.driven_names]
    results = [retargeter.step(gesture_keypoints(t, "right"), t) for t in np.arange(0.0, 25.0, 1 / 60)]
    return np.array([result.joint_positions[columns] for result in results])


def run_trials(new_trial, events, seed):
    """Return the tally and the worst figures of so many events. `new_trial` takes a random generator."""
    rng = np.random.default_rng(seed)
    tally = Counter()
    worst = {}
    for done in range(0, events, EPISODE_EVENTS):
        trial = new_trial(rng).run(min(EPISODE_EVENTS, events - done))
        tally += trial.tally
        worst = {name: max(worst.get(name, -np.inf), trial.worst.get(name, -np.inf)) for name in {*worst, *trial.worst}}
    return tally, worst
