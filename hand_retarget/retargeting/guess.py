"""What the torch solver shows to a loss of the user's own."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import torch


class Guess(NamedTuple):
    """What a loss is given. All but `keypoints` carry gradients."""

    joint_positions: dict[str, torch.Tensor]
    links: dict[str, torch.Tensor]
    """(4, 4) each, in the input's frame."""
    keypoints: torch.Tensor
    """The human's (21, 3)."""
