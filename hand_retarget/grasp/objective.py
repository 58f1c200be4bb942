"""The cost of a changed grasp, over all the frames of one window at once."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch

from hand_retarget.core.transforms import Array
from hand_retarget.episode.phases import Mask
from hand_retarget.grasp.fields import ObjectField, SelfField
from hand_retarget.robot.differentiable import TorchKinematics
from hand_retarget.robot.geometry.objects import ObjectMesh
from hand_retarget.robot.geometry.surface_points import skin_of
from hand_retarget.robot.hand.loading import RobotHand

_SPACING_M = 0.005
_TOUCHING_MM = 1.5
_PRESSED_MM = 1.5
_HEEL_MM = 3.5
"""Between the first two, outside and inside the surface, a pad costs nothing. So a good grasp is left as it is."""
_HEEL_SHARE = 1.0
_OTHER_FINGERS_SHARE = 0.3
_FAR_MM = 1e3


class Problem(NamedTuple):
    """One hand in one window, with a row for each frame."""

    hand: RobotHand
    mesh: ObjectMesh
    driven: Array
    object_from_root: Array
    table: Array | None
    """(frames, 4): its plane in the object's frame."""
    wanted: Array
    """(frames, digits): how surely each should touch."""
    clear: Array
    """1 where the hand should have let go."""
    blend: Array
    """0 to 1: how much of a change each frame takes."""
    period_s: float


class _Hand:
    """What a hand's windows share."""

    def __init__(self, hand: RobotHand, device: str, with_palm: bool) -> None:
        self.kinematics = kinematics = TorchKinematics(hand.model, device)
        self.itself = SelfField(hand, kinematics)
        skin = skin_of(hand)
        points, patches = skin.spread(_SPACING_M)
        links, digits = np.array([skin.patches[i][:2] for i in patches], int).T
        middles = {link: points[links == link].mean(axis=0) for link in set(links)}
        ahead = [
            (point - middles[skin.patches[i].link]) @ skin.patches[i].facing
            for point, i in zip(points, patches, strict=True)
        ]
        is_back = np.array(ahead) < 0.0  # A side would be near an object that lay on the back, too.
        kept = (digits >= 0) | with_palm
        points = points[kept]
        links = links[kept]
        digits = digits[kept]
        is_back = is_back[kept]
        self.parts = list(dict.fromkeys(links.tolist()))
        self.points = [kinematics.tensor(np.insert(points[links == part], 3, 1.0, axis=1).T) for part in self.parts]
        ends = [[link for link in chain if link in self.parts][::-1][:2] for chain in skin.digits]

        def outside(members: list[Mask]) -> torch.Tensor:
            return kinematics.tensor(_FAR_MM * ~np.array(members))

        self.not_digit = outside([digits == digit for digit in (*range(len(ends)), -1)])
        self.not_pad = outside([np.isin(links, end[: 1 + (i > 0)]) & ~is_back for i, end in enumerate(ends)])
        self.not_heel = outside([np.isin(links, ends[0][-1:])])


_hand = lru_cache(maxsize=4)(_Hand)


class Objective:
    """Terms are means over the frames. Those of the object have a value for each digit, and then the palm."""

    def __init__(self, problem: Problem, device: str, with_palm: bool) -> None:
        self._hand = _hand(problem.hand, device, with_palm)
        self.kinematics = self._hand.kinematics
        self.itself = self._hand.itself
        tensor = self.kinematics.tensor
        self._field = ObjectField(problem.mesh, self.kinematics)
        self._wanted = tensor(problem.wanted)
        self._clear = tensor(problem.clear)
        self._table = None if problem.table is None else tensor(problem.table)

    def of_object(self, object_from_links: torch.Tensor, rows: slice = slice(None)) -> dict[str, torch.Tensor]:
        """Return `contact`, `penetration` and `force_closure`."""
        hand = self._hand
        wanted = self._wanted[rows]
        placed = (object_from_links[:, part, :3] @ own for part, own in zip(hand.parts, hand.points, strict=True))
        points = torch.cat(list(placed), dim=2).transpose(1, 2)
        with torch.no_grad():  # Only each part's nearest point has a slope, so the rest are looked up without one.
            every = 1e3 * self._field.distance(points)
            pads, heel = ((every[:, None] + others).argmin(2) for others in (hand.not_pad, hand.not_heel))
            absent, deepest = (self._with_table(every, points, rows)[:, None] + hand.not_digit).min(2)
        nearest = points.gather(1, torch.cat([pads, heel, deepest], dim=1)[..., None].expand(-1, -1, 3))
        digits = pads.shape[1]
        gaps = 1e3 * self._field.distance(nearest)
        lowest = self._with_table(gaps[:, digits + 1 :], nearest[:, digits + 1 :], rows)
        depth = (-_PRESSED_MM - lowest).relu() + self._clear[rows, None] * (8.0 - gaps[:, digits + 1 :]).relu() / 2

        apart = _robust((gaps[:, :digits] - _TOUCHING_MM).relu())
        nearness = (-(gaps[:, 1:digits].detach().relu() + 10.0 * (1.0 - wanted[:, 1:])) / 2.0).softmax(1)
        fingers = apart[:, 1:] * (wanted[:, :1] * nearness + _OTHER_FINGERS_SHARE * wanted[:, 1:])
        flat = _HEEL_SHARE * _robust((gaps[:, digits, None] - _HEEL_MM).relu())
        contact = torch.cat([wanted[:, :1] * (apart[:, :1] + flat), fingers, 0.0 * flat], dim=1)

        shares = torch.cat([torch.ones_like(flat), nearness], dim=1)[..., None]
        forces = shares * self._field.normal(nearest[:, :digits])
        places = nearest[:, :digits]
        arms = (places - (shares * places).sum(1, keepdim=True) / 2) / self._field.radius_m
        wrench = torch.cat([forces.sum(1), torch.linalg.cross(arms, forces).sum(1)], dim=1)
        return {
            "contact": contact.mean(0),
            "penetration": (depth.square() * (absent < _FAR_MM / 2)).mean(0),
            "force_closure": (wanted[:, 0] * wrench.square().sum(1)).mean(),
        }

    def _with_table(self, gaps_mm: torch.Tensor, points: torch.Tensor, rows: slice) -> torch.Tensor:
        if self._table is None:
            return gaps_mm
        plane = self._table[rows]
        return torch.minimum(gaps_mm, 1e3 * ((points * plane[:, None, :3]).sum(2) - plane[:, 3:]))


def _robust(excess_mm: torch.Tensor) -> torch.Tensor:
    """Grows as a square at first and then ever more slowly, so that a pad out of reach drags nothing along."""
    return 8.0 * torch.log1p(excess_mm.square() / 8.0)
