"""Find one window's change: a coarse search for each digit, then Adam within hard bounds."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch

from hand_retarget.core.transforms import Array, invert
from hand_retarget.grasp.objective import ObjectTerms, Problem
from hand_retarget.grasp.settings import RefineSettings

_TRIALS = 32
_TRIAL_FRAMES = 8
_RATE_RAD = 0.03
_LAST_RATE_SHARE = 0.05
_WATCH_EVERY = 15
_RAD_PER_M = 10.0
"""The wrist's shift is scaled by this, so that one rate and one cost suit it and the angles."""


class Change(NamedTuple):
    """The new driven joints, the new root in the old one's frame, and each term's cost before and after."""

    driven: Array
    old_from_new: Array
    costs: dict[str, tuple[float, float]]


class Descent:
    """Minimises the weighted sum of the `ObjectTerms` and three more, each a mean over the window's frames:

        self_penetration = (the deepest overlap of the hand's capsules, in mm)²
        nearness         = |10 d|²
        smoothness       = |10 (d - d of the frame before) / (30 period)|²

    A frame's change d has the driven joints' changes, then the wrist's shift and its rotation vector.
    """

    def __init__(self, problem: Problem, weights: Mapping[str, float], settings: RefineSettings, device: str) -> None:
        self._problem = problem
        self._weights = weights
        self._settings = settings
        self._objective = ObjectTerms(problem, device, settings.moves_wrist)
        kinematics = self._objective.kinematics
        self._kinematics = kinematics
        self._start = kinematics.tensor(problem.driven)
        self._base = kinematics.tensor(problem.object_from_root)
        self._blend = kinematics.tensor(problem.blend)[:, None]
        self._joints = problem.driven.shape[1]
        fingers = [problem.hand.driven_joints(digit) for digit in range(len(problem.hand.anatomy.fingers))]
        self._digits = [[joint for joint in own if sum(joint in other for other in fingers) == 1] for own in fingers]
        most = settings.delta_rad * np.isin(np.arange(self._joints), np.concatenate(fingers))
        model = problem.hand.model
        self._least = np.clip(model.lower - problem.driven, -most, most)
        self._most = np.clip(model.upper - problem.driven, -most, most)
        self._low = kinematics.tensor(self._least)
        self._high = kinematics.tensor(self._most)
        self._root_from_palm = kinematics.tensor(problem.hand.anatomy.root_from_palm)
        self._palm_from_root = kinematics.tensor(invert(problem.hand.anatomy.root_from_palm))

    def run(self) -> Change:
        """Return the change of least cost that was met, which may be none."""
        settings = self._settings
        objective = self._objective
        with torch.no_grad():
            best = self._start.new_zeros(len(self._start), self._joints + 6)
            before = self._costs(best, watches=True)
            least = self._total(before)
            delta = self._searched(best.clone())
        optimiser = torch.optim.Adam([delta.requires_grad_()], lr=_RATE_RAD, betas=(0.8, 0.95))
        for step in range(settings.steps):
            optimiser.param_groups[0]["lr"] = _RATE_RAD * _LAST_RATE_SHARE ** (step / settings.steps)
            optimiser.zero_grad()
            total = self._total(self._costs(delta, watches=step % _WATCH_EVERY == 0))
            if total < least:
                least = total.detach()
                best = delta.detach().clone()
            total.backward()
            optimiser.step()
            with torch.no_grad():
                self._bound(delta)
        with torch.no_grad():
            objective.itself.watch(self._links(best))
            after = self._costs(best, watches=False)
            change = self._blend * best
        moved = change[:, : self._joints].cpu().numpy().astype(np.float64)
        driven = self._problem.driven + np.clip(moved, np.minimum(self._least, 0), np.maximum(self._most, 0))
        costs = {term: (float(before[term].sum()), float(after[term].sum())) for term in before}
        return Change(driven, self._wrist(change).cpu().numpy().astype(np.float64), costs)

    def _searched(self, delta: torch.Tensor) -> torch.Tensor:
        """Try changes that are the same in every frame. A slope cannot lead a finger back through a thin wall."""
        hand = self._problem.hand
        random = np.random.default_rng(0)
        closing = np.sign(hand.closed - hand.opened) * np.linspace(-1.0, 1.0, _TRIALS // 2)[:, None] ** 3
        at_random = random.uniform(-1.0, 1.0, closing.shape) ** 3
        trials = np.vstack([np.zeros(self._joints), closing, at_random])
        trials *= self._settings.delta_rad
        if hand.is_dexterous:  # Chance seldom finds the flat hand among so many joints.
            trials = np.vstack([trials, np.outer((0.5, 1.0), hand.opened - self._problem.driven.mean(axis=0))])
        offsets = self._kinematics.tensor(trials)
        rows = slice(None, None, max(1, len(delta) // _TRIAL_FRAMES))
        changes = self._blend[rows] * offsets[:, None].clamp(self._low[rows], self._high[rows])
        posed = self._kinematics.links(self._kinematics.expand((self._start[rows] + changes).flatten(0, 1)))
        found = [self._objective.of_object(self._base[rows, None] @ links, rows) for links in posed.chunk(len(trials))]
        costs = torch.stack([sum(self._weights[key] * one[key] for key in ("contact", "penetration")) for one in found])
        if hand.is_dexterous:
            costs[:, 0] += self._weights["self_penetration"] * self._thumb_overlaps(changes, rows)
        for digit, joints in enumerate(self._digits):
            far = self._weights["nearness"] * (10.0 * changes[..., joints]).square().sum(2).mean(1)
            delta[:, joints] = offsets[(costs[:, digit] + far).argmin(), joints]
        self._bound(delta)
        return delta

    def _thumb_overlaps(self, changes: torch.Tensor, rows: slice) -> torch.Tensor:
        """Return each trial's cost with only its thumb moved. Folding that into the palm is no way out of an object."""
        alone = torch.zeros_like(changes)
        alone[..., self._digits[0]] = changes[..., self._digits[0]]
        links = self._kinematics.links(self._kinematics.expand((self._start[rows] + alone).flatten(0, 1)))
        self._objective.itself.watch(links)
        return (1e3 * self._objective.itself.overlaps(links)).square().reshape(len(changes), -1).mean(1)

    def _bound(self, delta: torch.Tensor) -> None:
        delta[:, : self._joints] = delta[:, : self._joints].clamp(self._low, self._high)
        bounds = _RAD_PER_M * self._settings.wrist_m, math.radians(self._settings.wrist_deg)
        for part, most in zip(delta[:, self._joints :].split(3, dim=1), bounds, strict=True):
            part *= (most / part.norm(dim=1, keepdim=True).clamp(min=1e-12)).clamp(max=1.0)

    def _links(self, delta: torch.Tensor) -> torch.Tensor:
        return self._kinematics.links(self._kinematics.expand(self._start + self._blend * delta[:, : self._joints]))

    def _wrist(self, change: torch.Tensor) -> torch.Tensor:
        """Return old_from_new of the root, which turns about the wrist."""
        shift, turn = change[:, self._joints :].split(3, dim=1)
        move = torch.eye(4, device=change.device).repeat(len(change), 1, 1)
        move[:, :3, :3] = torch.linalg.matrix_exp(torch.linalg.cross(move[:, :3, :3].clone(), turn[:, None]))
        move[:, :3, 3] = shift / _RAD_PER_M
        return self._root_from_palm @ move @ self._palm_from_root

    def _costs(self, delta: torch.Tensor, watches: bool) -> dict[str, torch.Tensor]:
        links = self._links(delta)
        change = self._blend * delta
        base = self._base @ self._wrist(change) if self._settings.moves_wrist else self._base
        if watches:
            self._objective.itself.watch(links)
        steps = 10.0 * change.diff(dim=0) / (30.0 * self._problem.period_s)
        return self._objective.of_object(base[:, None] @ links) | {
            "self_penetration": (1e3 * self._objective.itself.overlaps(links)).square().mean(),
            "nearness": (10.0 * change).square().sum(1).mean(),
            "smoothness": steps.square().sum() / len(delta),
        }

    def _total(self, costs: Mapping[str, torch.Tensor]) -> torch.Tensor:
        return torch.stack([self._weights[term] * cost.sum() for term, cost in costs.items()]).sum()
