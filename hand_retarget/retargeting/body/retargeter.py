"""The humanoid retargeter, which live topics, files and benchmarks all use."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.files import sha256_of
from hand_retarget.core.sides import SIDES, for_side
from hand_retarget.core.status import STATUSES, Status
from hand_retarget.core.transforms import Array
from hand_retarget.human.bodies import POINTS
from hand_retarget.human.keypoints import KEYPOINT_COUNT
from hand_retarget.kernels.jit import cpu_entry
from hand_retarget.kernels.records import Floats, Records
from hand_retarget.retargeting.backends.devices import choose_device
from hand_retarget.retargeting.body.fit import BodyFit
from hand_retarget.retargeting.body.fitting import BodyFitter
from hand_retarget.retargeting.body.frame import advance_body
from hand_retarget.retargeting.body.setup import BodySettings, make_body_records
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.retargeting.settings import Settings
from hand_retarget.robot.humanoid.loading import load_humanoid
from hand_retarget.robot.humanoid.profile import AUTO
from hand_retarget.solver.records import NO_GRID, WORK

_NO_HANDS = np.full((2, KEYPOINT_COUNT, 3), np.nan)
_log = logging.getLogger(__name__)


class BodyResult(NamedTuple):
    """The robot's pose for one frame. The arrays are copies, so later steps do not change them."""

    joint_positions: Array
    """Radians, in the order of `BodyRetargeter.joint_names`, fingers included."""
    base_position: Array
    """The position of the URDF's root link. The floor is z = 0, and the human's path is scaled to the robot's legs."""
    base_quaternion: Array
    status: Status
    hand_statuses: dict[str, Status]
    fitted_human: Array
    """(17, 3): the human's pose with the fitted bones, in the same frame."""
    planted: Array
    """Whether the left and the right foot stand still."""


@cpu_entry
def advance_humanoid(plans: Records, states: Records, works: Records, grid: Floats, t: float) -> int:
    """Solve the frame that is in the state, and return its status code."""
    return advance_body(plans[0], states[0], works[0], grid, t)


class BodyRetargeter:
    """Turns a human body into a humanoid's motion, fingers included. The motion is kinematic, and ignores balance.

    Args:
        robot: A shipped humanoid's name, a profile's path, or `auto` for the shipped one that fits the URDF.
        urdf: The robot's file.
        device: `cpu`, `cuda`, or `auto`, which for one body is the CPU.
        fit: A `BodyFit`, its content or its file. By default the built-in skeleton is fitted.
        body_settings: A `BodySettings`, or a mapping of its fields.
        settings: The hands' `Settings`, or a mapping of its fields.
    """

    def __init__(
        self,
        robot: str | os.PathLike[str] = AUTO,
        urdf: str | os.PathLike[str] | None = None,
        device: str = "cpu",
        *,
        fit: str | os.PathLike[str] | Mapping[str, Any] | BodyFit | None = None,
        body_settings: BodySettings | Mapping[str, Any] | None = None,
        settings: Settings | Mapping[str, float] | None = None,
    ) -> None:
        self.device = choose_device(device, 1)
        self.humanoid = load_humanoid(robot, urdf)
        self.body_settings = BodySettings.parse(body_settings or {})
        self.settings = Settings.parse(settings or {})
        humanoid = self.humanoid
        self.model = humanoid.model
        self.joint_names = list(humanoid.model.joint_names)
        self.fit = self._checked(fit) if fit else BodyFitter(humanoid.profile, humanoid.urdf, built_in=True).fit()
        for note in (*humanoid.notes, *(self.fit.diagnosis if self.fit.is_broken else ())):
            _log.warning("%s", note)
        plan, state = make_body_records(humanoid, self.fit, self.body_settings, self.settings.timeout_s)
        self._plans = np.array([plan])
        self._fresh = np.array([state])
        self._states = np.array([state])
        self._works = np.zeros(1, WORK)
        self._gpu: Any = None
        self._view = {name: self._states[name][0] for name in self._states.dtype.names or ()}
        if self.device == "cuda":
            from hand_retarget.retargeting.body.cuda_body import CudaBody

            self._gpu = CudaBody(self._plans)
        self._hands: dict[str, Retargeter] = {}
        self._columns: dict[str, list[int]] = {}
        for side in humanoid.hands:
            profile = for_side(str(humanoid.hands_robot), side)
            self._hands[side] = Retargeter(profile, side, humanoid.urdf, device=self.device, settings=self.settings)
            self._columns[side] = list(map(self.joint_names.index, self._hands[side].joint_names))
        whole = self.model
        driven = humanoid.body.driven_names
        names = [whole.driven_names[driver] for driver in whole.driver]
        self._drivers = np.array([driven.index(name) if name in driven else 0 for name in names])
        self._multipliers = np.where(is_solved := np.isin(names, driven), whole.multiplier, 0.0)
        self._offsets = np.where(is_solved, whole.offset, whole.expand(whole.neutral))  # Fingers rest unless driven.
        self.step(None, 0.0)
        self.reset()

    @property
    def recipe(self) -> dict[str, Any]:
        """The arguments that build this retargeter again, as plain data."""
        robot = {"robot": self.humanoid.robot, "urdf": str(self.humanoid.urdf), "device": self.device}
        models = {"fit": self.fit, "body_settings": self.body_settings, "settings": self.settings}
        return robot | {name: model.model_dump(mode="json") for name, model in models.items()}

    def reset(self, standing_ankle_m: float | None = None) -> None:
        """Forget every frame so far. The ankle's height may be given for the next clip, unless a setting fixes it."""
        self._states[:] = self._fresh
        heights = self.body_settings.standing_ankle_m, standing_ankle_m, np.nan
        self._plans["standing_ankle_m"] = next(height for height in heights if height is not None)
        for hand in self._hands.values():
            hand.reset()

    def step(self, points: ArrayLike | None, t: float, hands: ArrayLike | None = None) -> BodyResult:
        """Solve one frame: (17, 3) points in metres with z up, and (2, 21, 3) keypoints of the left and right hands.

        `Skeleton` makes both from named joints. Bad input raises nothing: the body or the hand that it affects holds
        its last good pose, and the statuses say why.
        """
        view = self._view
        body = _shaped(points, (len(POINTS), 3))
        keypoints = _shaped(hands, _NO_HANDS.shape)
        keypoints = _NO_HANDS if keypoints is None else keypoints
        view["points"][...] = np.nan if body is None else body
        view["hands"][...] = keypoints
        if self._gpu:
            status = STATUSES[self._gpu.advance(self._states, float(t))]
        else:
            status = STATUSES[advance_humanoid(self._plans, self._states, self._works, NO_GRID, float(t))]
        positions = view["q"].take(self._drivers) * self._multipliers + self._offsets
        statuses = {}
        for side, hand in self._hands.items():
            positions[self._columns[side]], _, _, statuses[side] = hand.step(keypoints[SIDES.index(side)], t)
        base = view["root_pose"].copy()
        status = Status.WRONG_COUNT if body is None else status
        return BodyResult(positions, base[:3], base[3:], status, statuses, view["targets"].copy(), view["planted"] > 0)

    def _checked(self, given: str | os.PathLike[str] | Mapping[str, Any] | BodyFit) -> BodyFit:
        fit = BodyFit.read(given) if isinstance(given, str | os.PathLike) else BodyFit.parse(given, "the fit")
        if fit.urdf_sha256 != sha256_of(urdf := self.humanoid.urdf):
            raise ConfigError(f"The fit is of another {fit.urdf_name}, not of {urdf}. Run fit-body again.")
        return fit


def _shaped(values: ArrayLike | None, shape: tuple[int, ...]) -> Array | None:
    try:
        numbers = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        return None
    return numbers if numbers.shape == shape else None
