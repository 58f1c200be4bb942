"""Many hands at once, for simulators and data sets."""

from __future__ import annotations

import logging
import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hand_retarget.core.errors import ConfigError, InputError, check_choice
from hand_retarget.core.status import STATUSES, Status
from hand_retarget.human.keypoints import KEYPOINT_COUNT, LAYOUTS
from hand_retarget.retargeting.arm.batch import CpuArms
from hand_retarget.retargeting.arm.retargeter import ArmRetargeter
from hand_retarget.retargeting.backends.buffers import Rows
from hand_retarget.retargeting.backends.cpu import CpuHands
from hand_retarget.retargeting.backends.devices import DEVICES, choose_device
from hand_retarget.retargeting.hand.records import JOINTS_OUT
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.robot.robot import profile_kind

_log = logging.getLogger(__name__)


class BatchResult(NamedTuple):
    """Like `Result`, with a row for each hand or frame. Tensors given as input yield tensors on the same device.

    Attributes:
        joint_positions: (rows, joints) radians, in the order of `BatchRetargeter.joint_names`.
        base_position: (rows, 3) metres: the position of the URDF's root link.
        base_quaternion: (rows, 4) xyzw: the orientation of that link.
        status_codes: (rows,) integers, where 0 means `ok`. `statuses` gives their names.
        device: Where the result was computed: `cpu` or `cuda`.
    """

    joint_positions: Any
    base_position: Any
    base_quaternion: Any
    status_codes: Any
    device: str

    @property
    def statuses(self) -> list[Status]:
        """The `Status` of each row. On a GPU, this waits until the results are ready."""
        return [STATUSES[code] for code in self.status_codes.tolist()]

    def rows(self, start: int, end: int) -> BatchResult:
        """Select some rows, without copying them.

        Args:
            start: The first row.
            end: The row after the last.

        Returns:
            A result whose arrays are views of this one's.
        """
        return BatchResult(
            self.joint_positions[start:end],
            self.base_position[start:end],
            self.base_quaternion[start:end],
            self.status_codes[start:end],
            self.device,
        )


class BatchRetargeter:
    """Retargets many hands of one robot and side, each with its own state.

    The results equal those of a `Retargeter` for each hand. A GPU computes and returns float32. The robot may also be
    one arm with its hand, on the CPU only. The joints are then the whole robot's, and the statuses are the hand's.

    Args:
        count: The number of hands.
        *args: The arguments of `Retargeter`, or for an arm those of `ArmRetargeter`.
        device: `cpu`, `cuda`, or `auto`, which takes a GPU for thousands of hands if there is one.
        threads: The number of CPU cores to use. By default, all.
        **kwargs: The keywords of that retargeter.

    Attributes:
        count: The number of hands.
        device: `cpu` or `cuda`.
        joint_names: The name of every joint that moves, mimic joints included.

    Raises:
        RetargetError: An argument is wrong, the device is missing, or the robot or the solver cannot be batched.
    """

    def __init__(self, count: int, *args: Any, device: str = "cpu", threads: int | None = None, **kwargs: Any) -> None:
        if count < 1 or (threads is not None and threads < 1):
            raise ConfigError(f"A batch of {count} hands on {threads} threads is empty. Give at least one of each.")
        if kwargs.get("solver", "compiled") != "compiled":
            raise ConfigError("A batch runs the compiled solver only. Leave solver out.")
        self.count = count
        self._step_starts: dict[object, Any] = {}  # By device, so that a step copies nothing to a GPU.
        profile = args[0] if args else kwargs.get("robot", "inspire")

        single: Retargeter | ArmRetargeter
        self._backend: Any
        if profile_kind(profile) == "arm":
            check_choice("device", device, DEVICES)
            if device == "cuda":
                raise ConfigError("Arms are solved on the CPU only. Leave device out.")
            self.device = "cpu"
            single = ArmRetargeter(*args, **kwargs)
            self.arguments = single.arguments
            self._has_object = False
            self._backend = CpuArms(single, count, threads)
        else:
            self.device = choose_device(device, count)
            single = Retargeter(*args, **kwargs)
            self.arguments = single.arguments | {"device": self.device}
            self._has_object = single.object is not None
            self._backend = _hands_backend(single, count, self.device, threads)
        self.joint_names = single.joint_names
        self.model = single.model
        _log.info("%d hands are solved on %s.", count, self.device)

    def reset(self, hands: Any = None) -> None:
        """Start some hands afresh.

        Args:
            hands: A (count,) boolean mask, or the hands' indices, as a sequence, an array or a tensor. By default, all.

        Raises:
            RetargetError: `hands` is neither a mask nor indices of this batch.
        """
        if hands is None:
            mask = np.ones(self.count, bool)
        elif _is_on_gpu(hands) and self.device == "cuda":
            mask = hands.new_zeros(self.count, dtype=_torch().bool)
            mask[hands] = True
        else:
            mask = self._mask_of(hands)
        self._backend.reset(mask)

    def step(self, keypoints: Any, t: Any, object_poses: Any = None) -> BatchResult:
        """Solve one frame of every hand. The inputs may be NumPy arrays or torch tensors.

        Args:
            keypoints: (count, 21, 3) metres. An XR tracker's 25 or 26 points are taken too.
            t: Seconds: one time for all hands, or (count,).
            object_poses: In `grasp` mode, (count, 7): the object's position in metres, and its xyzw quaternion.

        Returns:
            A row for each hand. A hand with a bad frame holds its last good pose, and its status says why.

        Raises:
            RetargetError: A shape is wrong, a tensor is on the wrong device, or there are poses but no object.
        """
        device = keypoints.device if _is_on_gpu(keypoints) else None
        if device not in self._step_starts:
            self._step_starts[device] = _like(keypoints, np.arange(self.count + 1), "int64")
        starts = self._step_starts[device]
        return self._advance(starts, self.count, keypoints, t, object_poses, _is_tensor(keypoints))

    def solve(
        self, keypoints: Sequence[Any], t: Sequence[Any], object_poses: Sequence[Any] | None = None
    ) -> list[BatchResult]:
        """Solve a whole sequence for every hand, from a fresh state. The sequences may differ in length.

        Args:
            keypoints: For each hand, (frames, 21, 3) metres.
            t: For each hand, (frames,) seconds.
            object_poses: In `grasp` mode, for each hand, (frames, 7) poses as `step` takes them.

        Returns:
            For each hand, a result with a row for each frame.

        Raises:
            RetargetError: There are not `count` sequences, their lengths disagree, or `step` would refuse them.
        """
        lengths = [len(sequence) for sequence in keypoints]
        self._check_lengths("t", t, lengths)
        if object_poses is not None:
            self._check_lengths("object_poses", object_poses, lengths)
        self.reset()

        first = keypoints[0]
        floats = self._backend.float_type
        starts = np.cumsum([0, *lengths])
        whole = self._advance(
            starts=_like(first, starts, "int64"),
            row_count=int(starts[-1]),
            keypoints=_joined(first, keypoints, floats),
            t=_joined(first, t, "float64"),
            object_poses=None if object_poses is None else _joined(first, object_poses, floats),
            as_tensors=_is_tensor(first),
        )
        return [whole.rows(start, end) for start, end in pairwise(starts)]

    def _mask_of(self, hands: Any) -> NDArray[np.bool_]:
        mask = np.zeros(self.count, bool)
        try:
            chosen = hands.tolist() if hasattr(hands, "tolist") else hands
            mask[list(chosen)] = True
        except (IndexError, TypeError) as error:
            raise InputError(f"These are not some of {self.count} hands: {error}. Give a mask or indices.") from None
        return mask

    def _check_lengths(self, name: str, sequences: Sequence[Any], lengths: list[int]) -> None:
        if len(lengths) != self.count or [len(sequence) for sequence in sequences] != lengths:
            raise InputError(f"Give {self.count} sequences of keypoints, and {name} of the same lengths.")

    def _advance(
        self, starts: Any, row_count: int, keypoints: Any, t: Any, object_poses: Any, as_tensors: bool
    ) -> BatchResult:
        """Check the inputs, and solve the rows from `starts[i]` to `starts[i + 1]` with hand i."""
        is_on_gpu = _is_on_gpu(keypoints)
        if is_on_gpu and self.device != "cuda":
            raise ConfigError("The keypoints are on a GPU, and this batch is not. Give it device='cuda'.")
        if object_poses is not None and not self._has_object:
            raise ConfigError("object_poses were given, but there is no object. Give object_mesh, in grasp mode.")

        floats = self._backend.float_type  # Times are float64 on every device.
        points = _like(keypoints, keypoints, floats)
        if points.ndim == 3 and points.shape[1] in LAYOUTS and points.shape[1] != KEYPOINT_COUNT:
            points = _like(points, points[:, LAYOUTS[points.shape[1]].tolist()], floats)
        _check_shape("keypoints", points, (row_count, KEYPOINT_COUNT, 3))

        is_one_time = isinstance(t, int | float | np.number)
        times = _filled(points, (row_count,), "float64", float(t)) if is_one_time else _like(points, t, "float64")
        _check_shape("t", times, (row_count,))

        if object_poses is None:
            poses = _filled(points, (0, 7), floats)
        else:
            poses = _like(points, object_poses, floats)
            _check_shape("object_poses", poses, (row_count, 7))

        outputs = _filled(points, (row_count, JOINTS_OUT + len(self.joint_names)), floats)
        codes = _filled(points, (row_count,), "int8")
        self._backend.advance(Rows(starts, points, times, poses, outputs, codes))
        if as_tensors and not is_on_gpu:
            outputs = _torch().from_numpy(outputs)
            codes = _torch().from_numpy(codes)
        return BatchResult(outputs[:, JOINTS_OUT:], outputs[:, :3], outputs[:, 3:JOINTS_OUT], codes, self.device)


def _hands_backend(single: Retargeter, count: int, device: str, threads: int | None) -> Any:
    """Return what solves many copies of one hand."""
    if device == "cpu":
        return CpuHands(*single.kernel_data, count, threads)
    from hand_retarget.retargeting.backends.cuda import CudaHands

    return CudaHands(*single.kernel_data, count)


def _check_shape(name: str, array: Any, shape: tuple[int, ...]) -> None:
    if tuple(array.shape) != shape:
        raise InputError(f"{name} has shape {tuple(array.shape)}. Give {shape}.")


def _torch() -> Any:
    """Return torch, which a caller who gives tensors has imported. This module never imports it."""
    return sys.modules["torch"]


def _is_tensor(array: Any) -> bool:
    return "torch" in sys.modules and isinstance(array, _torch().Tensor)


def _is_on_gpu(array: Any) -> bool:
    return _is_tensor(array) and array.is_cuda


def _like(example: Any, values: Any, dtype: str) -> Any:
    """Return the values on the device of `example`: as a CUDA tensor, or else as a NumPy array.

    They always get one type and one layout in memory, so that nothing is compiled again.
    """
    is_tensor = _is_tensor(values)
    if is_tensor:
        values = values.detach()
    if _is_on_gpu(example):
        return _torch().as_tensor(values, dtype=getattr(_torch(), dtype), device=example.device).contiguous()
    if is_tensor:
        values = values.numpy()
    return np.require(values, dtype, ["C_CONTIGUOUS", "WRITEABLE"])


def _joined(example: Any, sequences: Sequence[Any], dtype: str) -> Any:
    """Return the sequences end to end, on the device of `example`."""
    converted = [_like(example, sequence, dtype) for sequence in sequences]
    if _is_on_gpu(example):
        return _torch().cat(converted)
    return np.concatenate(converted)


def _filled(example: Any, shape: tuple[int, ...], dtype: str, value: float = 0) -> Any:
    """Return a new array on the device of `example`."""
    if _is_on_gpu(example):
        return example.new_full(shape, value, dtype=getattr(_torch(), dtype))
    return np.full(shape, value, dtype)
