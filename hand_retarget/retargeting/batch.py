"""Many hands at once, for simulators and data sets."""

from __future__ import annotations

import logging
import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hand_retarget.core.errors import ConfigError, InputError
from hand_retarget.core.status import STATUSES, Status
from hand_retarget.human.keypoints import KEYPOINT_COUNT, LAYOUTS
from hand_retarget.retargeting.arm.batch import CpuArms
from hand_retarget.retargeting.arm.retargeter import ArmRetargeter
from hand_retarget.retargeting.backends.buffers import Rows
from hand_retarget.retargeting.backends.cpu import CpuHands
from hand_retarget.retargeting.backends.devices import choose_device
from hand_retarget.retargeting.hand.records import JOINTS_OUT
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.robot.arm.profile import is_arm

_log = logging.getLogger(__name__)


class BatchResult(NamedTuple):
    """Like `Result`, with a row for each hand or frame. Tensors given as input yield tensors on the same device."""

    joint_positions: Any
    base_position: Any
    base_quaternion: Any
    status_codes: Any  # 0 means `ok`.
    device: str

    @property
    def statuses(self) -> list[Status]:
        """The status codes as names. On a GPU, this waits until the results are ready."""
        return [STATUSES[code] for code in self.status_codes.tolist()]

    def rows(self, start: int, end: int) -> BatchResult:
        """Return a view of some rows."""
        joints, position, quaternion, codes = (part[start:end] for part in self[:4])
        return BatchResult(joints, position, quaternion, codes, self.device)


class BatchRetargeter:
    """Retargets `count` hands of one robot and side, each with its own state. Other arguments are as in `Retargeter`.

    `threads` is the number of CPU cores to use, all by default. Results equal those of a `Retargeter` for each hand.
    Given the profile of one arm, it takes the arguments of `ArmRetargeter`, and the joints are the whole robot's.
    """

    def __init__(self, count: int, *args: Any, device: str = "cpu", threads: int | None = None, **kwargs: Any) -> None:
        if count < 1 or (threads is not None and threads < 1):
            raise ConfigError(f"A batch of {count} hands on {threads} threads is empty. Give at least one of each.")
        if kwargs.get("solver", "compiled") != "compiled":
            raise ConfigError("A batch runs the compiled solver only. Leave solver out.")
        if (has_arm := is_arm(args[0] if args else kwargs.get("robot", "inspire"))) and device == "cuda":
            raise ConfigError("Arms are solved on the CPU only. Leave device out.")
        self.count = count
        self.device = choose_device("cpu" if has_arm and device == "auto" else device, count)
        one = (ArmRetargeter if has_arm else Retargeter)(*args, **kwargs)
        self.joint_names = one.joint_names
        self.model = one.model
        self.recipe = one.recipe | {"device": self.device}
        self._has_object = isinstance(one, Retargeter) and bool(one.object)
        self._one_row_each: dict[object, Any] = {}
        self._hands: Any
        if isinstance(one, ArmRetargeter):
            self._hands = CpuArms(one, count, threads)
            self.recipe = one.recipe
        elif self.device == "cuda":
            from hand_retarget.retargeting.backends.cuda import CudaHands

            self._hands = CudaHands(*one.kernel_data, count)
        else:
            self._hands = CpuHands(*one.kernel_data, count, threads)
        _log.info("%d hands are solved on %s.", count, self.device)

    def reset(self, hands: Any = None) -> None:
        """Start some hands afresh: all, or those of a boolean mask, or those with these indices."""
        if _is_on_gpu(hands) and self.device == "cuda":
            mask = hands.new_zeros(self.count, dtype=sys.modules["torch"].bool)
            mask[hands] = True
        else:
            mask = np.zeros(self.count, bool)
            try:
                chosen = range(self.count) if hands is None else hands.tolist() if hasattr(hands, "tolist") else hands
                mask[list(chosen)] = True
            except (IndexError, TypeError) as error:
                problem = f"These are not some of {self.count} hands: {error}."
                raise InputError(f"{problem} Give a mask or indices.") from None
        self._hands.reset(mask)

    def step(self, keypoints: Any, t: Any, object_poses: Any = None) -> BatchResult:
        """Solve one frame of every hand: (count, 21, 3) keypoints, one time or one each, (count, 7) object poses."""
        place = keypoints.device if _is_on_gpu(keypoints) else None
        if place not in self._one_row_each:
            self._one_row_each[place] = _like(keypoints, np.arange(self.count + 1), "int64")
        return self._advance(self._one_row_each[place], self.count, keypoints, t, object_poses)

    def solve(
        self, keypoints: Sequence[Any], t: Sequence[Any], object_poses: Sequence[Any] | None = None
    ) -> list[BatchResult]:
        """Solve a whole sequence of any length for every hand, from a fresh state."""
        lengths = [len(sequence) for sequence in keypoints]
        for name, given in (("t", t), ("object_poses", keypoints if object_poses is None else object_poses)):
            if len(lengths) != self.count or [len(sequence) for sequence in given] != lengths:
                raise InputError(f"Give {self.count} sequences of keypoints, and {name} of the same lengths.")
        self.reset()
        starts = np.cumsum([0, *lengths])
        first = keypoints[0]
        join = sys.modules["torch"].cat if _is_on_gpu(first) else np.concatenate
        points, times, poses = (
            None if part is None else join([_like(first, sequence) for sequence in part])
            for part in (keypoints, t, object_poses)
        )
        whole = self._advance(_like(first, starts, "int64"), int(starts[-1]), points, times, poses, _is_tensor(first))
        return [whole.rows(start, end) for start, end in pairwise(starts)]

    def _advance(
        self, starts: Any, count: int, keypoints: Any, t: Any, poses: Any, as_tensors: bool = False
    ) -> BatchResult:
        if _is_on_gpu(keypoints) and self.device != "cuda":
            raise ConfigError("The keypoints are on a GPU, and this batch is not. Give it device='cuda'.")
        if poses is not None and not self._has_object:
            raise ConfigError("object_poses were given, but there is no object. Give object_mesh, in grasp mode.")
        points = _like(keypoints, keypoints)  # Always one type and layout, so that nothing is compiled again.
        if points.ndim == 3 and points.shape[1] in LAYOUTS and points.shape[1] != KEYPOINT_COUNT:
            points = _like(points, points[:, LAYOUTS[points.shape[1]].tolist()])
        times = _filled(points, (count,), float(t)) if isinstance(t, int | float | np.number) else _like(points, t)
        object_poses = _filled(points, (0, 7)) if poses is None else _like(points, poses)
        for name, array, shape in (
            ("keypoints", points, (count, KEYPOINT_COUNT, 3)),
            ("t", times, (count,)),
            ("object_poses", object_poses, (0 if poses is None else count, 7)),
        ):
            if tuple(array.shape) != shape:
                raise InputError(f"{name} has shape {tuple(array.shape)}. Give {shape}.")
        out = _filled(points, (count, JOINTS_OUT + len(self.joint_names)))
        codes = _filled(points, (count,), 0, "int8")
        self._hands.advance(Rows(starts, points, times, object_poses, out, codes))
        if (as_tensors or _is_tensor(keypoints)) and not _is_on_gpu(keypoints):
            out, codes = map(sys.modules["torch"].from_numpy, (out, codes))
        return BatchResult(out[:, JOINTS_OUT:], out[:, :3], out[:, 3:JOINTS_OUT], codes, self.device)


def _is_tensor(array: Any) -> bool:
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


def _is_on_gpu(array: Any) -> bool:
    return _is_tensor(array) and array.is_cuda


def _like(model: Any, values: Any, dtype: str = "float64") -> Any:
    """Return the values on the same device as `model`: as a CUDA tensor, or else as a NumPy array."""
    values = values.detach() if _is_tensor(values) else values
    if _is_on_gpu(model):
        torch = sys.modules["torch"]
        return torch.as_tensor(values, dtype=getattr(torch, dtype), device=model.device).contiguous()
    return np.require(values.numpy() if _is_tensor(values) else values, dtype, ["C", "W"])


def _filled(model: Any, shape: tuple[int, ...], value: float = 0.0, dtype: str = "float64") -> Any:
    if _is_on_gpu(model):
        return model.new_full(shape, value, dtype=getattr(sys.modules["torch"], dtype))
    return np.full(shape, value, dtype)
