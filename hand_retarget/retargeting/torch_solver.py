"""A gradient-descent retargeter in torch, for users who add a differentiable loss. Importing it needs torch."""

from __future__ import annotations

import math
import runpy
import time
from collections.abc import Callable
from importlib import import_module

import numpy as np

from hand_retarget.core.errors import ConfigError
from hand_retarget.core.transforms import Array, from_poses, to_poses
from hand_retarget.human.keypoints import TIPS, WRIST
from hand_retarget.retargeting.guess import Guess
from hand_retarget.retargeting.settings import TorchSettings
from hand_retarget.robot.hand.loading import RobotHand

try:
    import torch

    from hand_retarget.robot.differentiable import TorchKinematics
except ImportError as error:
    raise ConfigError(
        f"The torch solver and refinement need the torch extra ({error}). Run: pip install 'hand_retarget[torch]'"
    ) from error

KNEE_M = 0.01
THUMB_WEIGHT = 2.0
Loss = Callable[[Guess], torch.Tensor]


def has_cuda() -> bool:
    """Return whether torch can use a GPU."""
    return bool(torch.cuda.is_available())


class TorchSolver:
    """Runs Adam on the driven joints, the base's position and its 6D rotation, warm-started from the last frame.

    The cost is the mean of weight smooth_l1(robot - human) over the coordinates of the wrist and the fingertips, plus
    the user's loss. smooth_l1(e) is e^2 / (2 KNEE_M) below `KNEE_M`, and |e| - KNEE_M / 2 above.
    """

    def __init__(self, hand: RobotHand, settings: TorchSettings, device: str, loss: Loss | None) -> None:
        self._model = hand.model
        self._settings = settings
        self._kinematics = TorchKinematics(hand.model, device)
        self._loss = loss
        if loss is None and settings.torch_loss:
            self._loss = _named_loss(settings.torch_loss)
        self._sites = [hand.anatomy.palm, *(finger.tip for finger in hand.anatomy.fingers)]
        self._rows = [WRIST, *TIPS][: len(self._sites)]
        weights = np.ones((len(self._sites), 1))
        weights[1] = THUMB_WEIGHT
        self._weights = self._kinematics.tensor(weights)
        self._last_row = self._kinematics.tensor([[0.0, 0.0, 0.0, 1.0]])
        self._unknowns: list[torch.Tensor] = []

    def reset(self) -> None:
        """Forget the last frame."""
        self._unknowns = []

    def solve(self, keypoints: Array, aligned_base: Array) -> Array:
        """Return the base's pose and then every joint. The first frame starts mid-range, at `aligned_base`."""
        settings = self._settings
        kinematics = self._kinematics
        is_first = not self._unknowns
        if is_first:
            mid_range = (self._model.lower + self._model.upper) / 2
            x_and_y = from_poses(aligned_base)[:3, :2].T
            self._unknowns = [
                kinematics.tensor(start).requires_grad_() for start in (mid_range, aligned_base[:3], x_and_y)
            ]
        steps = settings.torch_first_steps if is_first else settings.torch_steps
        deadline_s = time.monotonic() + (settings.torch_budget_s or math.inf) * steps / settings.torch_steps
        points = kinematics.tensor(keypoints)
        adam = torch.optim.Adam(self._unknowns, settings.torch_learning_rate)
        targets = points[self._rows]
        with torch.enable_grad():
            for _ in range(steps):
                adam.zero_grad()
                self._cost(points, targets).backward()
                adam.step()
                self._unknowns[0].data.clamp_(kinematics.lower, kinematics.upper)
                if time.monotonic() > deadline_s:
                    break
        driven = self._unknowns[0].detach().cpu().double().numpy()
        base = self._base().detach().cpu().double().numpy()
        if not np.isfinite(driven.sum() + base.sum()):  # Only now, since each look makes a GPU wait.
            self.reset()
            raise ConfigError("The loss has a gradient that is not finite. Correct the loss.")
        return np.concatenate([to_poses(base), self._model.expand(driven.clip(self._model.lower, self._model.upper))])

    def _base(self) -> torch.Tensor:
        """Return the base's (4, 4) transform. Its rotation is two free vectors, made orthonormal."""
        _, position, (first, second) = self._unknowns
        x = torch.nn.functional.normalize(first, dim=0)
        z = torch.nn.functional.normalize(torch.linalg.cross(x, second), dim=0)
        top = torch.stack([x, torch.linalg.cross(z, x), z, position], dim=1)
        return torch.cat([top, self._last_row])

    def _cost(self, keypoints: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        positions = self._kinematics.expand(self._unknowns[0])
        transforms = self._base() @ self._kinematics.links(positions[None])[0]
        links = dict(zip(self._model.link_names, transforms, strict=True))
        sites = torch.stack([links[name][:3, 3] for name in self._sites])
        errors = torch.nn.functional.smooth_l1_loss(sites, targets, reduction="none", beta=KNEE_M)
        cost = (self._weights * errors).mean()
        if self._loss:
            joints = dict(zip(self._model.joint_names, positions, strict=True))
            cost = cost + self._loss(Guess(joints, links, keypoints))
        return cost


def _named_loss(name: str) -> Loss:
    """Return the function that `FILE.py:FUNCTION` or `MODULE:FUNCTION` names."""
    place, _, function = name.rpartition(":")
    try:
        names = runpy.run_path(place) if place.endswith(".py") else vars(import_module(place))
        loss: Loss = names[function]
    except (OSError, ImportError, KeyError, ValueError) as error:
        raise ConfigError(
            f"torch_loss {name!r} was not found ({error!r}). Give FILE.py:FUNCTION or MODULE:FUNCTION."
        ) from None
    return loss
