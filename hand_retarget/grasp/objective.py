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
"""A pad that is this near the surface costs nothing, so a good grasp is left as it is."""
_PRESSED_MM = 1.5
"""Nor does one that is this deep inside."""
_HEEL_MM = 3.5
"""The thumb's inner link is drawn this near, so that its pad lies flat."""
_LET_GO_MM = 8.0
"""A hand that has let go is pushed this far away."""
_HEEL_SHARE = 1.0
_OTHER_FINGERS_SHARE = 0.3
"""The finger that is nearest the object counts fully, and each of the others this much."""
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
        kinematics = TorchKinematics(hand.model, device)
        self.kinematics = kinematics
        self.itself = SelfField(hand, kinematics)
        skin = skin_of(hand)
        points, patches = skin.spread(_SPACING_M)
        links = np.array([skin.patches[i].link for i in patches])
        digits = np.array([skin.patches[i].digit for i in patches])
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
        pad_links = [ends[0][:1], *ends[1:]]  # The thumb's last link, and each finger's last two.
        self.not_pad = outside([np.isin(links, own) & ~is_back for own in pad_links])
        self.not_heel = outside([np.isin(links, ends[0][-1:])])


_hand = lru_cache(maxsize=4)(_Hand)


class ObjectTerms:
    """The terms that depend on the object. Each is a mean over the frames, with lengths in mm.

        contact       = w rho(gap of a digit's pad - 1.5), where rho(x) = 8 log(1 + max(x, 0)² / 8)
        penetration   = max(depth of a digit or the palm in the object or the table - 1.5, 0)²
        force_closure = w |the wrench of unit pushes by the thumb and by the nearest fingers|²

    w says how surely the digit should touch. The first two have a value for each digit, and then one for the palm.
    """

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
            pads = (every[:, None] + hand.not_pad).argmin(2)
            heel = (every[:, None] + hand.not_heel).argmin(2)
            absent, deepest = (self._with_table(every, points, rows)[:, None] + hand.not_digit).min(2)
        nearest = points.gather(1, torch.cat([pads, heel, deepest], dim=1)[..., None].expand(-1, -1, 3))
        digits = pads.shape[1]
        gaps = 1e3 * self._field.distance(nearest)
        lowest = self._with_table(gaps[:, digits + 1 :], nearest[:, digits + 1 :], rows)
        depth = (-_PRESSED_MM - lowest).relu() + self._clear[rows, None] * (
            _LET_GO_MM - gaps[:, digits + 1 :]
        ).relu() / 2

        apart = _robust((gaps[:, :digits] - _TOUCHING_MM).relu())
        nearness = (-(gaps[:, 1:digits].detach().relu() + 10.0 * (1.0 - wanted[:, 1:])) / 2.0).softmax(1)
        fingers = apart[:, 1:] * (wanted[:, :1] * nearness + _OTHER_FINGERS_SHARE * wanted[:, 1:])
        flat = _HEEL_SHARE * _robust((gaps[:, digits, None] - _HEEL_MM).relu())
        contact = torch.cat([wanted[:, :1] * (apart[:, :1] + flat), fingers, torch.zeros_like(flat)], dim=1)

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
