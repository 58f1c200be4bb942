"""The argument that the torch solver passes to a user's own loss function."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import torch


class Guess(NamedTuple):
    """The torch solver's current estimate, which it passes to your own loss function.

    Attributes:
        joint_positions: By joint name, a scalar tensor in radians. It carries gradients.
        links: By link name, its (4, 4) transform in the input's frame, in metres. It carries gradients.
        keypoints: (21, 3) metres: the human's keypoints, in the same frame.
    """

    joint_positions: dict[str, torch.Tensor]
    links: dict[str, torch.Tensor]
    keypoints: torch.Tensor
