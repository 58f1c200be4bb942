"""Differentiable forward kinematics. Importing this needs torch."""

from __future__ import annotations

from dataclasses import replace

import pytorch_kinematics
import torch
from numpy.typing import ArrayLike

from hand_retarget.robot.description.robot_description import Link
from hand_retarget.robot.description.writing import urdf_text
from hand_retarget.robot.model import RobotModel


class TorchKinematics:
    """Wraps pytorch-kinematics, which treats a mimic joint as a free one, so `expand` applies the couplings."""

    def __init__(self, model: RobotModel, device: str) -> None:
        self._model = model
        self._device = device
        bare = replace(model.robot, links=dict.fromkeys(model.link_names, Link()))  # The library refuses some shapes.
        self._chain = pytorch_kinematics.build_chain_from_urdf(urdf_text(bare).encode()).to(torch.float32, device)
        order = [model.joint_names.index(name) for name in self._chain.get_joint_parameter_names()]
        self._order = torch.tensor(order, device=device)
        self._driver = torch.tensor(model.driver.tolist(), device=device)
        self._multiplier = self.tensor(model.multiplier)
        self._offset = self.tensor(model.offset)
        self.lower = self.tensor(model.lower)
        self.upper = self.tensor(model.upper)

    def tensor(self, values: ArrayLike) -> torch.Tensor:
        """Return a copy of some numbers, on the device."""
        return torch.tensor(values, dtype=torch.float32, device=self._device)

    def expand(self, driven: torch.Tensor) -> torch.Tensor:
        """Return every joint's position from the driven joints'."""
        return self._multiplier * driven[..., self._driver] + self._offset

    def links(self, positions: torch.Tensor) -> torch.Tensor:
        """Return `root_from_link` as (poses, links, 4, 4), given (poses, joints) positions."""
        found = self._chain.forward_kinematics(positions[:, self._order])
        return torch.stack([found[name].get_matrix() for name in self._model.link_names], dim=1)
