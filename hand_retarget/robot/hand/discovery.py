"""Find a hand in a URDF from its geometry. Links that are named after their digits settle which digit is which."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hand_retarget.core.sides import Side
from hand_retarget.core.transforms import Array, apply, invert, unit
from hand_retarget.robot.hand.anatomy import BENDS_COSINE, joint_axes, knuckle_of
from hand_retarget.robot.hand.profile import FINGER_NAMES, FingerLinks, Naming
from hand_retarget.robot.model import RobotModel

_FEWEST_DIGITS = 3
_NARROWEST_PALM_M = 0.003
_WIDEST_HAND_M = 0.5
_DIGIT_WORDS = {"thumb": 0, "index": 1, "middle": 2, "ring": 3, "little": 4, "pinky": 4}
_PALM_IN_FINGERS = 1.1
"""The typical distance from the wrist to the knuckles, in finger lengths."""
_ON_LINE_COSINE = np.cos(np.radians(8.0))


class Discovery(NamedTuple):
    """A hand that was found. `vector_scale` is its length relative to a human's; the user should check `doubts`."""

    side: Side
    naming: Naming
    vector_scale: float
    doubts: list[str]


def discover(
    model: RobotModel, side: str | None = None, tips: Mapping[str, int] | None = None, beyond: int = 0
) -> Discovery:
    """Return the model's hand, or that of a side if it has two.

    `tips` gives links' digits, the thumb being 0. Only the part of the robot from the link `beyond` on is searched.
    """
    links = model.beyond(beyond)
    ends = [link for link in links if model.moving[link] and not model.moving[model.beyond(link)[1:]].any()]
    palms = _palms(model, [link for link in links if link == beyond or model.moving[link]], ends)
    if not palms:
        raise model.robot.error(
            f"has no hand of three to five digits within {_WIDEST_HAND_M} m of each other; its chains of joints end at "
            f"{', '.join(model.link_names[end] for end in ends) or 'no link'}. Check that it is in metres, and is "
            "a hand, or a humanoid whose arms and legs move."
        )
    hands = [
        _Hand(model, body, own, _stated_digits(model, own, tips or {})).discovery(side if len(palms) == 1 else None)
        for body, own in palms.items()
    ]
    chosen = [hand for hand in hands if side in (None, hand.side)]
    if len(chosen) != 1:
        found = " and ".join(f"a {hand.side} hand at {hand.naming.palm}" for hand in hands)
        raise model.robot.error(f"has {found}. Choose a side that it has just one of.")
    return chosen[0]


def _palms(model: RobotModel, bodies: list[int], ends: list[int]) -> dict[int, list[int]]:
    """Return each body that carries a whole hand, with its digits' last links."""
    digits = {body: _without_rods(model, body, sorted(set(ends) & set(model.beyond(body)))) for body in bodies}
    carried = {body: own for body, own in digits.items() if _FEWEST_DIGITS <= len(own) <= len(FINGER_NAMES)}
    whole = {
        body: own
        for body, own in carried.items()
        if not any(len(own) < len(more) and body in model.beyond(other) for other, more in carried.items())
    }
    origins = model.link_transforms(model.expand(model.neutral))[:, :3, 3]
    return {
        body: own
        for body, own in whole.items()
        if whole.keys().isdisjoint(model.beyond(body)[1:])
        and np.linalg.norm(origins[own] - origins[own].mean(axis=0), axis=1).max() < _WIDEST_HAND_M / 2
    }


def _without_rods(model: RobotModel, body: int, ends: list[int]) -> list[int]:
    """Leave out the loose rods of closed linkages: branches of one joint that are bare, or too many to be digits."""
    chains = [model.chain(end) for end in ends]
    rods = [
        end
        for end, chain in zip(ends, chains, strict=True)
        if len(chain) < 2 or chain[-2] == body or sum(chain[-2] in other for other in chains) > 1
    ]
    bare = [
        end
        for end in rods
        if not any(
            any(model.robot.links[model.link_names[link]].shapes.values()) or link != end for link in model.beyond(end)
        )
    ]
    kept = [end for end in ends if end not in (rods if len(ends) > len(FINGER_NAMES) else bare)]
    return kept if len(kept) >= _FEWEST_DIGITS else ends


def _stated_digits(model: RobotModel, ends: list[int], tips: Mapping[str, int]) -> dict[int, int]:
    """Return the digit of each end that a configuration lists, or else that its own links' names give."""
    listed = {end: tips[name] for end in ends for link in model.beyond(end) if (name := model.link_names[link]) in tips}
    named = {}
    for end in ends:
        own = [link for link in model.chain(end) if sum(link in model.chain(other) for other in ends) == 1]
        text = " ".join(model.link_names[link] for link in own).lower()
        if len(found := {digit for word, digit in _DIGIT_WORDS.items() if word in text}) == 1:
            named[end] = found.pop()
    return next((one for one in (listed, named) if one and len(set(one.values())) == len(one)), {})


class _Hand:
    """The digits that one body carries, measured with every joint as near zero as its limits allow."""

    def __init__(self, model: RobotModel, body: int, ends: list[int], stated: dict[int, int]) -> None:
        self.stated = stated
        self.model = model
        self.body = body
        self.doubts: list[str] = []
        self.root_from = model.link_transforms(model.expand(model.neutral))
        self.origins = self.root_from[:, :3, 3]
        self.axes = joint_axes(model, self.root_from)
        self.chains = {end: model.chain(end)[len(model.chain(body)) :] for end in ends}
        self.tips = {end: self._tip(end) for end in ends}
        self.thumb = next((end for end, digit in stated.items() if digit == 0), None) or self._thumb()
        self.fingers = [end for end in ends if end != self.thumb]

    def discovery(self, wanted: str | None) -> Discovery:
        """A hand whose thumb is in the middle can serve as either side, and so as the one that is `wanted`."""
        model = self.model
        across = self._curl_axis()
        tips = {end: apply(self.root_from[end], point) for end, (_, point) in self.tips.items()}
        found = {end: knuckle_of(self.chains[end], self.origins, self.axes, tips[end]) for end in self.fingers}
        knuckles = np.array([point for _, point in found.values()])
        if np.ptp(knuckles @ across) < _NARROWEST_PALM_M:
            raise model.robot.error("has fingers that do not stand side by side, as a hand's do. Check their axes.")
        thumb_centre = np.mean([*self.origins[self.chains[self.thumb]], tips[self.thumb]], axis=0)
        thumbward = (thumb_centre - knuckles.mean(0)) @ across
        is_symmetric = abs(thumbward) < 0.1 * np.ptp(knuckles @ across)
        order = [self.fingers[i] for i in np.argsort((-1.0 if thumbward > 0.0 else 1.0) * knuckles @ across)]
        if self.stated.keys() >= set(self.fingers):
            order = sorted(self.fingers, key=self.stated.__getitem__)
            thumbward = (found[order[0]][1] - found[order[-1]][1]) @ across
        elif is_symmetric and not wanted:
            self.doubts.append("The thumb is near the middle of the palm, so the side is a guess.")
        side: Side = "right" if thumbward > 0.0 else "left"
        if is_symmetric and wanted not in (None, side):
            side = "left" if side == "right" else "right"
            order = order[::-1]

        bones = {
            end: np.diff([*self.origins[self.chains[end][self.chains[end].index(link) :]], tips[end]], axis=0)
            for end, (link, _) in found.items()
        }
        flat = {end: own - np.outer(own @ across, across) for end, own in bones.items()}
        finger_m = float(np.mean([np.linalg.norm(own, axis=1).sum() for own in flat.values()]))
        forward = unit(sum(unit(own[: max(1, len(own) - 2)].sum(axis=0)) for own in flat.values()))
        palm, wrist = self._wrist(knuckles.mean(axis=0), forward, finger_m)
        length_m = finger_m + np.linalg.norm(apply(self.root_from[palm], wrist) - knuckles.mean(axis=0))

        fingers = {}
        for name, end in zip(FINGER_NAMES, (self.thumb, *order), strict=False):
            link, point = self.tips[end]
            tip = link or f"{model.link_names[end]}_tip"
            while not link and tip in model.link_names:
                tip += "_"
            offset = None if link else _rounded(point)
            fingers[name] = FingerLinks(end=model.link_names[end], tip=tip, tip_offset=offset)
        offset = _rounded(wrist) if wrist.any() else None
        naming = Naming(prefixes={side: [""]}, palm=model.link_names[palm], wrist_offset=offset, fingers=fingers)
        return Discovery(side, naming, round(float(length_m) / 0.18, 2), list(dict.fromkeys(self.doubts)))

    def _tip(self, end: int) -> tuple[str, Array]:
        """Return the link that marks a digit's tip, if one does, and the tip in the frame of its last link."""
        model = self.model
        axis = self.model.joints[end - 1].axis
        end_from = {link: invert(self.root_from[end]) @ self.root_from[link] for link in model.beyond(end)}

        def reach(points: Array) -> Array:
            return np.asarray(np.linalg.norm(np.cross(points, axis), axis=-1))

        surface = np.empty((0, 3))
        for role in ("collision", "visual"):
            shapes = [(link, shape) for link in end_from for shape in model.robot.shapes(model.link_names[link], role)]
            if len(surface) == 0 and shapes and not any(shape.missing for _, shape in shapes):
                surface = np.vstack([apply(end_from[link], shape.mesh().vertices) for link, shape in shapes])
        marker = max(end_from, key=lambda link: float(reach(end_from[link][:3, 3])))
        if reach(end_from[marker][:3, 3]) > max(0.005, 0.7 * reach(surface).max(initial=0.0)):
            return model.link_names[marker], end_from[marker][:3, 3]
        if len(surface):
            self.doubts.append("Some tips have no link, and are put at the far end of the last link's shape.")
            far = surface[reach(surface) > reach(surface).max() - 0.002]
            return "", (far.min(axis=0) + far.max(axis=0)) / 2
        inertial = model.robot.links[model.link_names[end]].inertial
        centre = inertial.link_from_inertial[:3, 3] if inertial else np.zeros(3)
        if reach(centre) > 0.005:
            self.doubts.append("Some tips have no link or shape, and are put twice as far out as the centre of mass.")
            return "", 2.0 * centre - axis * (centre @ axis)
        self.doubts.append("Some tips have no link, shape or mass, and are a guess. Measure each tip_offset.")
        before = apply(invert(self.root_from[end]), self.origins[([self.body, *self.chains[end]])[-2]])
        return "", -0.8 * (before - axis * (before @ axis))

    def _thumb(self) -> int:
        """Return the thumb: the digit whose removal leaves the others most nearly parallel and in a row."""

        def unlikeness(thumb: int) -> float:
            others = [end for end in self.chains if end != thumb]
            places = self.origins[others] - self.origins[others].mean(axis=0)
            spread = np.linalg.svd(places, compute_uv=False)
            parallel = np.abs(self.axes[others] @ self.axes[others].T).mean()
            return float(1.0 - parallel + 0.3 * spread[1] / (spread[0] + 1e-9))

        first, second = sorted(self.chains, key=unlikeness)[:2]
        if unlikeness(second) < 1.5 * unlikeness(first):
            self.doubts.append(f"The thumb may be the digit of {self.model.link_names[second]} instead.")
        return first

    def _curl_axis(self) -> Array:
        """Return the axis about which the fingers close: in the middle of their ranges, they are bent that way."""
        model = self.model
        axis = np.linalg.svd(self.axes[self.fingers])[2][0]
        middle = np.where(np.isfinite(model.upper - model.lower), np.nan_to_num(model.lower + model.upper) / 2, 0.0)
        benders = {
            end: [link for link in self.chains[end] if abs(self.axes[link] @ axis) > BENDS_COSINE]
            for end in self.fingers
        }
        moved = [model.driver[model.joint_index(link)] for links in benders.values() for link in links]
        driven = np.where(np.isin(range(len(middle)), moved), middle, model.neutral)
        posed = model.link_transforms(model.expand(driven))
        bend = 0.0
        for end, joints in benders.items():
            tip = apply(posed[end], self.tips[end][1])
            start = self.origins[self.chains[self.thumb][0]]
            bones = np.diff([*([start] if len(joints) < 2 else []), *posed[joints, :3, 3], tip], axis=0)
            bend += sum(np.cross(unit(a), unit(b)) @ axis for a, b in itertools.pairwise(bones))
        if abs(bend) < 0.2 * len(self.fingers):
            self.doubts.append("The fingers bend about as far each way, so the palm's face and the side are a guess.")
            bases = self.origins[[self.chains[end][0] for end in self.fingers]].mean(axis=0)
            forward = np.mean([apply(self.root_from[end], self.tips[end][1]) for end in self.fingers], axis=0) - bases
            thumb = np.mean(
                [*self.origins[self.chains[self.thumb]], apply(self.root_from[self.thumb], self.tips[self.thumb][1])],
                axis=0,
            )
            bend = np.cross(axis, forward) @ (thumb - bases)  # A thumb stands in front of the palm.
        return np.asarray(axis if bend > 0.0 else -axis)

    def _wrist(self, knuckles: Array, forward: Array, finger_m: float) -> tuple[int, Array]:
        """Return the palm's link, and the wrist in its frame. A link's origin is used if it is near the estimate."""
        model = self.model
        guess = knuckles - _PALM_IN_FINGERS * finger_m * forward
        links = [link for link in model.beyond(self.body) if model.chain(link) == model.chain(self.body)]
        links = [
            link for link in links if self.thumb in model.beyond(link) or not model.moving[model.beyond(link)].any()
        ]

        def rank(link: int) -> tuple[float, bool, int]:
            miss_m = round(float(np.linalg.norm(self.origins[link] - guess)), 5)
            return miss_m, self.thumb not in model.beyond(link), -len(model.ancestors(link))

        for link in sorted(links, key=rank):
            way = knuckles - self.origins[link]
            if 0.7 < way @ forward / finger_m < 2.0 and unit(way) @ forward > _ON_LINE_COSINE:
                return link, np.zeros(3)
        holders = (link for link in links if set(self.chains) <= set(model.beyond(link)))
        holder = max(holders, key=lambda link: len(model.ancestors(link)))
        return holder, apply(invert(self.root_from[holder]), guess)


def _rounded(point: Array) -> tuple[float, float, float]:
    return tuple((point.round(4) + 0.0).tolist())
