"""Differentiable distances: to an object, and between a hand's capsules."""

from __future__ import annotations

import numpy as np
import torch

from hand_retarget.core.transforms import invert
from hand_retarget.robot.differentiable import TorchKinematics
from hand_retarget.robot.geometry.capsules import fit_capsules, moved_capsules
from hand_retarget.robot.geometry.objects import ObjectMesh
from hand_retarget.robot.geometry.surface_points import skin_of
from hand_retarget.robot.hand.loading import RobotHand

_WATCHED_M = 0.006
_FRAMES_AT_ONCE = 128


class ObjectField:
    """An object's grid of signed distances, and of their directions."""

    def __init__(self, mesh: ObjectMesh, kinematics: TorchKinematics) -> None:
        values, corner, cell_m = mesh.grid
        self._values = kinematics.tensor(values.T[None, None])
        self._slopes = kinematics.tensor(np.array([slope.T for slope in np.gradient(values, cell_m)])[None])
        half = cell_m * (np.array(values.shape) - 1) / 2
        self._centre = kinematics.tensor(corner + half)
        self._half = kinematics.tensor(half)
        self.radius_m = float(np.linalg.norm(np.ptp(mesh.vertices, axis=0))) / 2

    def distance(self, points: torch.Tensor) -> torch.Tensor:
        """Return that of (..., 3) points. Beyond the grid it goes on growing."""
        beyond = ((points - self._centre).abs() - self._half).relu().sum(-1)
        return self._sample(self._values, points)[..., 0] + beyond

    def normal(self, points: torch.Tensor) -> torch.Tensor:
        """Return the outward direction at (..., 3) points."""
        return torch.nn.functional.normalize(self._sample(self._slopes, points), dim=-1, eps=1e-3)

    def _sample(self, volume: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
        places = ((points - self._centre) / self._half).reshape(1, 1, 1, -1, 3)
        found = torch.nn.functional.grid_sample(volume, places, padding_mode="border", align_corners=True)
        return found[0, :, 0, 0].T.reshape(*points.shape[:-1], -1)


class SelfField:
    """The overlaps of a hand's capsules. Only pairs that `watch` found near each other are followed."""

    def __init__(self, hand: RobotHand, kinematics: TorchKinematics) -> None:
        model = hand.model
        opened = model.link_transforms(model.expand(hand.opened))
        links = []
        capsules = []
        for link, name in enumerate(model.link_names):
            part = (model.chain(link) or [0])[-1]
            fitted = fit_capsules(model.robot.shapes(name, "collision"))
            capsules.append(moved_capsules(invert(opened[part]) @ opened[link], fitted))
            links += [part] * len(fitted)
        rows = np.vstack(capsules)
        clashing = set(skin_of(hand).clashing_parts())
        pairs = [(i, j) for i, a in enumerate(links) for j, b in enumerate(links) if (a, b) in clashing]
        self._links = kinematics.tensor(links).long()
        self._radii = kinematics.tensor(rows[:, 6])
        self._ends = kinematics.tensor(np.insert(rows[:, :6].reshape(-1, 2, 3), 3, 1.0, axis=2))
        self._pairs = kinematics.tensor(np.reshape(pairs, (-1, 2))).long()
        every = kinematics.tensor(range(len(pairs))).long()
        self._watched_frames = every[:0]
        self._watched_pairs = every[:0]
        at_rest = self._gaps(self._axes(kinematics.tensor(opened[None])), torch.zeros_like(every), every)
        self._pairs = self._pairs[at_rest > 0.0]  # The others are built so.

    def watch(self, links: torch.Tensor) -> None:
        """Choose the frames and pairs to follow, from (frames, links, 4, 4) transforms."""
        axes = self._axes(links.detach())
        middles = axes.mean(2)
        reach = (axes[0, :, 0] - axes[0, :, 1]).norm(dim=1) / 2 + self._radii
        within = reach[self._pairs].sum(1) + _WATCHED_M
        first, second = self._pairs.T
        near = [torch.cdist(part, part)[:, first, second] < within for part in middles.split(_FRAMES_AT_ONCE)]
        frames, pairs = torch.cat(near).nonzero().T
        is_near = self._gaps(axes, frames, pairs) < _WATCHED_M
        self._watched_frames = frames[is_near]
        self._watched_pairs = pairs[is_near]

    def overlaps(self, links: torch.Tensor) -> torch.Tensor:
        """Return each frame's deepest."""
        gaps = self._gaps(self._axes(links), self._watched_frames, self._watched_pairs)
        return links.new_zeros(len(links)).scatter_reduce(0, self._watched_frames, -gaps, "amax")

    def _axes(self, links: torch.Tensor) -> torch.Tensor:
        return torch.einsum("fcij,cej->fcei", links[:, self._links, :3], self._ends)

    def _gaps(self, axes: torch.Tensor, frames: torch.Tensor, pairs: torch.Tensor) -> torch.Tensor:
        capsules = self._pairs[pairs]
        return _segment_gaps(axes[frames[:, None], capsules]) - self._radii[capsules].sum(-1)


def _segment_gaps(segments: torch.Tensor) -> torch.Tensor:
    """Return the distances within (..., 2, 2, 3) pairs of segments. Where they are nearest needs no gradient."""
    first, second = (segments[..., 1, :] - segments[..., 0, :]).unbind(-2)
    apart = segments[..., 0, 0, :] - segments[..., 1, 0, :]
    with torch.no_grad():
        aa = (first * first).sum(-1) + 1e-12
        bb = (second * second).sum(-1) + 1e-12
        ab = (first * second).sum(-1)
        ar = (first * apart).sum(-1)
        br = (second * apart).sum(-1)
        s = ((ab * br - ar * bb) / (aa * bb - ab * ab).clamp(min=1e-20)).clamp(0.0, 1.0)
        t = ((ab * s + br) / bb).clamp(0.0, 1.0)
        s = ((ab * t - ar) / aa).clamp(0.0, 1.0)
    return (apart + s[..., None] * first - t[..., None] * second + 1e-9).norm(dim=-1)
