"""The hand retargeter, which live topics, files and benchmarks all use."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hand_retarget.core.errors import ConfigError, check_choice
from hand_retarget.core.sides import as_side, for_side
from hand_retarget.core.status import STATUSES, Status
from hand_retarget.core.transforms import Array, read_plane
from hand_retarget.human.keypoints import KEYPOINT_COUNT, LAYOUTS
from hand_retarget.kernels.jit import cpu_entry
from hand_retarget.kernels.records import Floats, Records
from hand_retarget.retargeting.backends.devices import choose_device
from hand_retarget.retargeting.calibration import Calibration
from hand_retarget.retargeting.hand.frame import advance
from hand_retarget.retargeting.hand.records import GRASP, JOINTS_OUT, TELEOP, VECTOR
from hand_retarget.retargeting.hand.setup import make_records, set_settings
from hand_retarget.retargeting.hand.touch_gap import start_at
from hand_retarget.retargeting.settings import Settings, TorchSettings
from hand_retarget.robot.geometry.objects import DistanceGrid, load_object
from hand_retarget.robot.hand.loading import load_hand
from hand_retarget.robot.hand.profile import load_profile, shipped_profiles
from hand_retarget.solver.records import NO_GRID, WORK

MODES = {"teleop": TELEOP, "grasp": GRASP, "vector": VECTOR}
SOLVERS = ("compiled", "torch")
_SHAPE = (KEYPOINT_COUNT, 3)
_SET_BY_CALIBRATION = {*Calibration.model_fields, "learn_pinch"}
_log = logging.getLogger(__name__)


class Result(NamedTuple):
    """The robot's pose for one frame. The arrays are copies, so later steps do not change them.

    Attributes:
        joint_positions: (joints,) radians, in the order of `Retargeter.joint_names`. A sliding joint is in metres.
        base_position: (3,) metres: the position of the URDF's root link, in the input's frame.
        base_quaternion: (4,) xyzw: the orientation of that link.
        status: Whether the frame was used, and if not, why.
    """

    joint_positions: Array
    base_position: Array
    base_quaternion: Array
    status: Status


@cpu_entry
def advance_hand(plans: Records, states: Records, works: Records, grid: Floats, t: float) -> int:
    """Solve the frame that is in the state, and return its status code."""
    return advance(plans[0], states[0], works[0], grid, t)


class Retargeter:
    """Turns one human hand's keypoints into one robot hand's motion. Each frame is warm-started from the last.

    The constructor compiles the solver or loads it from disk, so the first step is as quick as any.

    Args:
        robot: A shipped profile's name, or a profile's path.
        side: `left` or `right`.
        urdf: A model to use in place of the profile's own. `{side}` in its path stands for the side.
        mode: `teleop` follows the operator's intent; `grasp` fits joints and base to the human's at true scale;
            `vector` minimises the profile's objective, by default plain wrist-to-tip vectors.
        device: `cpu`, `cuda`, or `auto`, which for one hand is the CPU.
        settings: A `Settings`, or a mapping of its fields.
        calibration: An operator's calibration from `hand-retarget calibrate`: its path, or its content.
        object_mesh: In `grasp` mode, the mesh file of an object to touch and to keep out of, in metres.
        table: In `grasp` mode, a plane to keep above: (a, b, c, d), where a x + b y + c z >= d is above it.
        solver: `compiled`, or `torch`, which has an objective of its own in place of the mode's.
        torch_settings: A `TorchSettings`, or a mapping of its fields.
        loss: For the torch solver, a function that takes a `Guess` and returns a scalar tensor to add to the cost.

    Attributes:
        joint_names: The name of every joint that moves, mimic joints included.
        open_positions: (joints,) radians: the open hand, which is the pose before the first good frame.
        tip_links: The link at each fingertip, thumb first.
        keypoints: (21, 3) metres: the last frame's input.
        settings: The `Settings` in use.
        device: `cpu` or `cuda`.
        notes: What had to be assumed about the model. Each note is also logged.

    Raises:
        RetargetError: An argument, the profile, the URDF or the mesh is wrong, or the device is missing.
    """

    def __init__(
        self,
        robot: str | os.PathLike[str] = "inspire",
        side: str = "right",
        urdf: str | os.PathLike[str] | None = None,
        mode: str = "teleop",
        device: str = "cpu",
        *,
        settings: Settings | Mapping[str, float] | None = None,
        calibration: str | os.PathLike[str] | Mapping[str, Any] | Calibration | None = None,
        object_mesh: str | os.PathLike[str] | None = None,
        table: ArrayLike | None = None,
        solver: str = "compiled",
        torch_settings: TorchSettings | Mapping[str, Any] | None = None,
        loss: Callable[..., Any] | None = None,
    ) -> None:
        check_choice("mode", mode, MODES)
        check_choice("solver", solver, SOLVERS)
        self.side = as_side(side)
        self.mode = mode
        self.solver = solver
        self.device = choose_device(device, 1, solver)
        self.takes_objects = mode == "grasp" and solver == "compiled"
        self._torch_settings = TorchSettings.parse(torch_settings or {})
        if solver != "torch" and (loss or self._torch_settings != TorchSettings()):
            raise ConfigError("Only the torch solver takes a loss or torch settings. Choose the solver torch.")
        self.settings = settings if isinstance(settings, Settings) else Settings.parse(dict(settings or {}))
        self.calibration = _read_calibration(calibration, side) if calibration else None
        self._robot = str(robot)
        if self._robot not in shipped_profiles():
            self._robot = os.path.abspath(Path(robot).expanduser())
        self._urdf = Path(for_side(urdf, side)).absolute() if urdf else None

        profile = load_profile(robot, self.side)
        hand = load_hand(profile, self.side, self._urdf)
        self.model = hand.model
        self.notes = hand.notes
        self.joint_names = list(hand.model.joint_names)
        self.tip_links = [finger.tip for finger in hand.anatomy.fingers]
        self.open_positions = hand.model.expand(hand.opened)
        for note in self.notes:
            _log.warning("%s", note)

        compiled_mode = VECTOR if solver == "torch" else MODES[mode]
        plan, state = make_records(hand, compiled_mode, profile, self.settings, self.calibration)
        self._plans = np.array([plan])
        self._fresh_states = np.array([state])
        self._states = self._fresh_states.copy()
        self._works = np.zeros(1, WORK)
        self._gpu: Any = None
        self._torch: Any = None
        # These are views into the state, so that a step passes no arrays to compiled code.
        self.keypoints = self._states["keypoints"][0]
        self._output = self._states["output"][0, : JOINTS_OUT + len(self.joint_names)]
        self._object_pose = self._states["scene"]["object_pose"][0]
        self.set_scene(object_mesh, table)
        self.step(self.keypoints, 0.0)  # This compiles the solver.
        if solver == "torch":
            from hand_retarget.retargeting.torch_solver import TorchSolver

            self._torch = TorchSolver(hand, self._torch_settings, self.device, loss)
        self.reset()
        _log.info("One hand's %s solver is ready on %s.", solver, self.device)

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments that build this retargeter again, as plain data."""
        return {
            "robot": self._robot,
            "side": self.side,
            "urdf": str(self._urdf) if self._urdf else None,
            "mode": self.mode,
            "device": self.device,
            "settings": self.settings.model_dump(),
            "calibration": self.calibration.model_dump() if self.calibration else None,
            "object_mesh": str(self.object.path) if self.object else None,
            "table": self._table,
            "solver": self.solver,
            "torch_settings": self._torch_settings.model_dump(exclude_defaults=True),
        }

    @property
    def kernel_data(self) -> tuple[Records, Records, Floats]:
        """The plan, the initial state and the object's distance grid, from which a backend runs many such hands."""
        return self._plans, self._fresh_states, self._grid

    def set_scene(self, object_mesh: str | os.PathLike[str] | None = None, table: ArrayLike | None = None) -> None:
        """Change the object and the table of `grasp` mode, and start afresh.

        Args:
            object_mesh: The object's mesh file, in metres, or None for no object.
            table: The plane (a, b, c, d), where a x + b y + c z >= d is above it, or None for no table.

        Raises:
            RetargetError: The mode takes no object, the mesh cannot be read, or the table is no plane.
        """
        if not self.takes_objects and (object_mesh or table is not None):
            raise ConfigError("An object or a table has no use here. Choose the mode grasp, and the compiled solver.")
        plane = np.zeros(4) if table is None else read_plane(table)
        self.object = load_object(object_mesh) if object_mesh else None
        self._table = None if table is None else plane.tolist()
        grid = self.object.grid if self.object else DistanceGrid(NO_GRID, np.zeros(3), 0.0)
        self._grid = grid.values

        normal_length = np.linalg.norm(plane[:3]) or 1.0
        scene = self._fresh_states[0].scene
        scene.object_pose = np.nan
        scene.grid_corner = grid.corner
        scene.cell_m = grid.cell_m
        scene.table_up = plane[:3] / normal_length
        scene.table_height = plane[3] / normal_length
        if self.device == "cuda" and self.solver == "compiled":
            from hand_retarget.retargeting.backends.cuda import CudaHand

            self._gpu = CudaHand(*self.kernel_data, len(self._output))
        self.reset()

    def tune(self, **changes: float) -> None:
        """Change some settings between two frames. The hand blends to its new pose, as it does after lost tracking.

        Args:
            **changes: New values for fields of `Settings`.

        Raises:
            RetargetError: A name is unknown, a value is out of range, or the calibration replaces that setting.
        """
        replaced = [name for name in changes if name in _SET_BY_CALIBRATION]
        if self.calibration and replaced:
            raise ConfigError(f"{replaced[0]} would do nothing, since the calibration replaces it. Start without that.")
        before = self.settings
        after = before.changed(changes)
        self.settings = after
        set_settings(self._plans[0], after, self.calibration)

        states = self._gpu.states() if self._gpu else self._states
        states["holding"] |= states["tracked"]  # The next frame then starts a fade.
        if after.learn_pinch != before.learn_pinch or after.pinch_closed_m != before.pinch_closed_m:
            start_at(states[0].touch, after.pinch_closed_m)
            start_at(self._fresh_states[0].touch, after.pinch_closed_m)
        if self._gpu:
            self._gpu.replace(self._plans, self._fresh_states, states)

    def reset(self) -> None:
        """Forget every frame so far: the pose, the filter, the operator's size and pinch, and the clock."""
        self._states[:] = self._fresh_states
        self._torch_output = self._output.copy()
        if self._gpu:
            self._gpu.reset(np.ones(1, bool))
        if self._torch:
            self._torch.reset()

    def step(
        self, keypoints: ArrayLike | None, t: float, object_pose: tuple[ArrayLike, ArrayLike] | None = None
    ) -> Result:
        """Solve one frame. A bad frame raises nothing: the hand holds its last good pose, and the status says why.

        Args:
            keypoints: (21, 3) metres, in any right-handed frame. An XR tracker's 25 or 26 points are taken too.
            t: The frame's time in seconds, which must increase.
            object_pose: The object's (3,) position in metres and (4,) xyzw quaternion, in the keypoints' frame.

        Returns:
            The joint positions, the base's pose and the status.

        Raises:
            RetargetError: `object_pose` was given, but there is no object.
        """
        try:
            points = np.asarray(keypoints)
            if points.shape != _SHAPE and points.ndim == 2 and len(points) in LAYOUTS:
                points = points[LAYOUTS[len(points)]]
            well_formed = points.shape == _SHAPE
            self.keypoints[...] = points if well_formed else np.nan
        except (TypeError, ValueError):
            well_formed = False
            self.keypoints[...] = np.nan
        if self.object or object_pose is not None:
            self._take_object_pose(object_pose)

        if self._gpu:
            status = STATUSES[self._gpu.step(self.keypoints, float(t), self._object_pose, self._output)]
        else:
            status = STATUSES[advance_hand(self._plans, self._states, self._works, self._grid, float(t))]
        if not well_formed:
            status = Status.WRONG_COUNT

        if self._torch:
            if status.tracking:  # The compiled solver has checked the frame and placed the base.
                self._torch_output = self._torch.solve(self.keypoints, self._output[:JOINTS_OUT])
            output = self._torch_output.copy()
        else:
            output = self._output.copy()
        return Result(output[JOINTS_OUT:], output[:3], output[3:JOINTS_OUT], status)

    def _take_object_pose(self, pose: tuple[ArrayLike, ArrayLike] | None) -> None:
        """Put the object's pose into the state. One that is missing or malformed becomes NaN."""
        if self.object is None:
            raise ConfigError("object_pose was given, but there is no object. Give object_mesh, in grasp mode.")
        if pose is None:
            self._object_pose[:] = np.nan
            return
        try:
            position, quaternion = pose
            self._object_pose[:3] = position
            self._object_pose[3:] = quaternion
        except (TypeError, ValueError):
            self._object_pose[:] = np.nan


def _read_calibration(given: str | os.PathLike[str] | Mapping[str, Any] | Calibration, side: str) -> Calibration:
    """Return a calibration from its file or its content, and refuse one of the other hand."""
    if isinstance(given, str | os.PathLike):
        name = str(given)
        calibration = Calibration.load(name)
    else:
        name = "The calibration"
        calibration = Calibration.parse(given, "calibration")
    if calibration.side != side:
        raise ConfigError(f"{name} is of a {calibration.side} hand. Calibrate the {side} hand too.")
    return calibration
