"""The argument that the torch solver passes to a user's own loss function."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import torch


class Guess(NamedTuple):
    """The solver's current estimate. Every field except `keypoints` carries gradients."""

    joint_positions: dict[str, torch.Tensor]
    links: dict[str, torch.Tensor]  # Each link's (4, 4) transform, in the input's frame.
    keypoints: torch.Tensor  # The human's (21, 3) keypoints.
