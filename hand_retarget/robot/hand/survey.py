"""Measure the digits that one palm carries: which is which, where its tips are, and which side the hand is."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from hand_retarget.core.sides import Side
from hand_retarget.core.transforms import Array, apply, invert, round_plainly, unit
from hand_retarget.robot.hand.anatomy import BENDS_COSINE, joint_axes, knuckle_of
from hand_retarget.robot.hand.profile import FINGER_NAMES, FingerLinks, Naming
from hand_retarget.robot.model import RobotModel

NARROWEST_PALM_M = 0.003
_HUMAN_HAND_M = 0.18
_PALM_IN_FINGERS = 1.1
"""The typical distance from the wrist to the knuckles, in finger lengths."""
_ON_LINE_COSINE = np.cos(np.radians(8.0))
"""A link's origin can be the wrist if it lies this nearly straight behind the knuckles."""
_SHORTEST_END_M = 0.005
"""A point that is nearer than this to a digit's last axis says nothing of where the tip is."""
_SAME_DISORDER = 0.01
_ON_AXIS_M = 1e-4
_OFF_PLANE_M = 0.003
"""A thumb this near the fingers' plane says nothing of which face is the palm."""


class Discovery(NamedTuple):
    """A hand that was found. `vector_scale` is its length relative to a human's; the user should check `doubts`."""

    side: Side
    naming: Naming
    vector_scale: float
    doubts: list[str]


class _Tip(NamedTuple):
    """A digit's tip."""

    link: str  # The link that marks it, or empty if none does.
    point: Array  # In the frame of the digit's last link.


class HandSurvey:
    """Measures the digits that one body carries, with every joint as near zero as its limits allow.

    A digit is known by its *end*, its last moving link. Points are in the root's frame unless a comment says otherwise.
    """

    def __init__(self, model: RobotModel, body: int, ends: list[int], stated: dict[int, int]) -> None:
        self._model = model
        self._body = body
        self._stated = stated
        self._doubts: list[str] = []
        self._root_from = model.posed(model.neutral)
        self._origins = self._root_from[:, :3, 3]
        self._axes = joint_axes(model, self._root_from)
        depth = len(model.chain(body))
        self._chains = {end: model.chain(end)[depth:] for end in ends}
        self._tips = {end: self._find_tip(end) for end in ends}
        self._tip_points = {end: apply(self._root_from[end], tip.point) for end, tip in self._tips.items()}
        for end, tip in self._tips.items():
            if np.linalg.norm(np.cross(tip.point, model.joints[end - 1].axis)) < _ON_AXIS_M:
                raise model.robot.error(f"has no fingertip that {model.link_names[end]} moves. Add a link at that tip.")
        self._thumb = self._find_thumb()
        self._fingers = [end for end in ends if end != self._thumb]

    def discovery(self, known_side: Side | None) -> Discovery:
        """Return the hand. One whose thumb is in the middle can serve as either side, and takes the known one."""
        model = self._model
        across, is_face_known = self._curl_axis()
        knuckle_links = []
        points = []
        for end in self._fingers:
            link, point = knuckle_of(self._chains[end], self._origins, self._axes, self._tip_points[end])
            knuckle_links.append(link)
            points.append(point)
        knuckles = np.array(points)
        if np.ptp(knuckles @ across) < NARROWEST_PALM_M:
            raise model.robot.error("has fingers that do not stand side by side, as a hand's do. Check their axes.")
        side, order = self._side_and_order(knuckles, across, known_side)
        if not is_face_known:
            side = self._required(known_side, "Its fingers bend as far each way, and its thumb is in their plane")

        finger_m, forward = self._finger_length_and_direction(knuckle_links, across)
        middle = knuckles.mean(axis=0)
        palm, wrist = self._find_wrist(middle, forward, finger_m)
        length_m = finger_m + np.linalg.norm(apply(self._root_from[palm], wrist) - middle)

        digits = [self._finger_links(end) for end in (self._thumb, *order)]
        naming = Naming(
            prefixes={side: [""]},
            palm=model.link_names[palm],
            wrist_offset=_rounded(wrist) if wrist.any() else None,
            fingers=dict(zip(FINGER_NAMES, digits, strict=False)),
        )
        return Discovery(side, naming, round(float(length_m) / _HUMAN_HAND_M, 2), list(dict.fromkeys(self._doubts)))

    def _side_and_order(self, knuckles: Array, across: Array, known_side: Side | None) -> tuple[Side, list[int]]:
        """Return the hand's side, and its fingers from the index on. On a right hand, `across` points to the thumb."""
        places = knuckles @ across
        thumbward = (self._thumb_centre() - knuckles.mean(0)) @ across
        is_symmetric = abs(thumbward) < 0.1 * np.ptp(places)
        are_named = all(end in self._stated for end in self._fingers)
        if are_named:
            rows = np.argsort([self._stated[end] for end in self._fingers])
            thumbward = places[rows[0]] - places[rows[-1]]
        else:
            rows = np.argsort(-places if thumbward > 0.0 else places)

        order = [self._fingers[row] for row in rows]
        side: Side = "right" if thumbward > 0.0 else "left"
        if not is_symmetric or (are_named and not known_side):
            return side, order
        wanted = self._required(known_side, "Its thumb is in the middle of the palm")
        return wanted, order if wanted == side else order[::-1]

    def _required(self, known_side: Side | None, reason: str) -> Side:
        """Return the side of a hand whose shape could be either's."""
        if known_side is None:
            raise self._model.robot.error(f"has a hand that could be left or right. {reason}. Give --side.")
        return known_side

    def _finger_length_and_direction(self, knuckle_links: list[int], across: Array) -> tuple[float, Array]:
        """Return the fingers' mean length from their knuckles, and the way that they point."""
        lengths_m = []
        forward = np.zeros(3)
        for end, knuckle in zip(self._fingers, knuckle_links, strict=True):
            chain = self._chains[end]
            joints = self._origins[chain[chain.index(knuckle) :]]
            bones = np.diff([*joints, self._tip_points[end]], axis=0)
            bones -= np.outer(bones @ across, across)  # A joint's origin may lie anywhere on its axis.
            lengths_m.append(np.linalg.norm(bones, axis=1).sum())
            inner_bones = bones[: max(1, len(bones) - 2)]  # The last two may be bent even at zero.
            forward += unit(inner_bones.sum(axis=0))
        return float(np.mean(lengths_m)), unit(forward)

    def _finger_links(self, end: int) -> FingerLinks:
        """Return a digit's entry. A tip that no link marks gets a new name and an offset."""
        end_name = self._model.link_names[end]
        tip = self._tips[end]
        if tip.link:
            return FingerLinks(end=end_name, tip=tip.link, tip_offset=None)
        tip_name = f"{end_name}_tip"
        while tip_name in self._model.link_names:
            tip_name += "_"
        return FingerLinks(end=end_name, tip=tip_name, tip_offset=_rounded(tip.point))

    def _find_tip(self, end: int) -> _Tip:
        """Return a digit's tip, from the best that it has: a link, a shape, a centre of mass, or the bone before."""
        model = self._model
        axis = model.joints[end - 1].axis
        end_from_root = invert(self._root_from[end])
        end_from = {link: end_from_root @ self._root_from[link] for link in model.beyond(end)}

        def reach_m(points: Array) -> Array:
            """Return the distance from the last joint's axis."""
            return np.asarray(np.linalg.norm(np.cross(points, axis), axis=-1))

        surface = self._surface(end_from)
        marker = max(end_from, key=lambda link: float(reach_m(end_from[link][:3, 3])))
        marked = end_from[marker][:3, 3]
        if reach_m(marked) > max(_SHORTEST_END_M, 0.7 * reach_m(surface).max(initial=0.0)):
            return _Tip(model.link_names[marker], marked)

        if len(surface):
            self._doubts.append("Some tips have no link, and are put at the far end of the last link's shape.")
            far = surface[reach_m(surface) > reach_m(surface).max() - 0.002]
            return _Tip("", (far.min(axis=0) + far.max(axis=0)) / 2)

        inertial = model.robot.links[model.link_names[end]].inertial
        centre = inertial.link_from_inertial[:3, 3] if inertial else np.zeros(3)
        if reach_m(centre) > _SHORTEST_END_M:
            self._doubts.append("Some tips have no link or shape, and are put twice as far out as the centre of mass.")
            return _Tip("", 2.0 * centre - axis * (centre @ axis))

        self._doubts.append("Some tips have no link, shape or mass, and are a guess. Measure each tip_offset.")
        chain = self._chains[end]
        previous = chain[-2] if len(chain) > 1 else self._body
        before = apply(end_from_root, self._origins[previous])
        return _Tip("", -0.8 * (before - axis * (before @ axis)))

    def _surface(self, frame_from: dict[int, Array]) -> Array:
        """Return some links' vertices in one frame: of their collision shapes, or else of their visual ones."""
        model = self._model
        for role in ("collision", "visual"):
            shapes = []
            for link in frame_from:
                shapes += [(link, shape) for shape in model.robot.shapes(model.link_names[link], role)]
            if shapes and not any(shape.missing for _, shape in shapes):
                return np.vstack([apply(frame_from[link], shape.vertices()) for link, shape in shapes])
        return np.empty((0, 3))

    def _find_thumb(self) -> int:
        """Return the stated thumb, or else the digit whose removal leaves the others most parallel and in a row.

        If that leaves a doubt, as it does with three digits, the others must also point one way and start abreast.
        """
        for end, digit in self._stated.items():
            if digit == 0:
                return end

        def disorder_without(thumb: int) -> float:
            others = [end for end in self._chains if end != thumb]
            places = self._origins[others] - self._origins[others].mean(axis=0)
            spread = np.linalg.svd(places, compute_uv=False)
            parallel = np.abs(self._axes[others] @ self._axes[others].T).mean()
            return float(1.0 - parallel + 0.3 * spread[1] / (spread[0] + 1e-9))

        least = min(map(disorder_without, self._chains))
        likely = [end for end in self._chains if disorder_without(end) < 1.5 * least + _SAME_DISORDER]
        if len(likely) == 1:
            return likely[0]
        first, second = sorted(likely, key=self._stagger_without)[:2]
        if self._stagger_without(second) < 1.5 * self._stagger_without(first) + _SAME_DISORDER:
            names = " and ".join(self._model.link_names[end] for end in (first, second))
            raise self._model.robot.error(
                f"has digits that end at {names}, and either could be the thumb. Put 'thumb' in the name of its link."
            )
        return first

    def _stagger_without(self, thumb: int) -> float:
        """Return how far the other digits are from pointing one way and starting abreast, in finger lengths."""
        others = [end for end in self._chains if end != thumb]
        bases = self._origins[[self._chains[end][0] for end in others]]
        spans = np.array([self._tip_points[end] for end in others]) - bases
        mean_span = spans.mean(axis=0)
        divergence_m = np.linalg.norm(spans - mean_span, axis=1).mean()
        length_m = np.linalg.norm(spans, axis=1).mean()
        return float((divergence_m + np.ptp(bases @ mean_span) / length_m) / length_m)

    def _thumb_centre(self) -> Array:
        joints = self._origins[self._chains[self._thumb]]
        return np.asarray(np.mean([*joints, self._tip_points[self._thumb]], axis=0))

    def _curl_axis(self) -> tuple[Array, bool]:
        """Return the axis about which the fingers close, and whether its sign is known.

        In the middle of their ranges they are bent that way. If they are straight then, the thumb is before the palm.
        """
        axis = np.linalg.svd(self._axes[self._fingers])[2][0]  # The last joints' common axis, with either sign.
        bend = self._mid_range_bend(axis)
        if abs(bend) >= 0.2 * len(self._fingers):
            return np.sign(bend) * axis, True
        bases = self._origins[[self._chains[end][0] for end in self._fingers]].mean(axis=0)
        forward = np.mean([self._tip_points[end] for end in self._fingers], axis=0) - bases
        before_m = unit(np.cross(axis, forward)) @ (self._thumb_centre() - bases)
        if abs(before_m) < _OFF_PLANE_M:
            return axis, False
        self._doubts.append("The fingers bend about as far each way, so the palm is taken to face the thumb.")
        return np.sign(before_m) * axis, True

    def _mid_range_bend(self, axis: Array) -> float:
        """Return the summed sines of the fingers' bends about an axis, with the joints along it at mid-range."""
        model = self._model
        benders = {}
        driven = model.neutral
        for end in self._fingers:
            benders[end] = [link for link in self._chains[end] if abs(self._axes[link] @ axis) > BENDS_COSINE]
            for link in benders[end]:
                motor = model.driver[model.joint_index(link)]
                has_limits = np.isfinite(model.upper[motor] - model.lower[motor])
                driven[motor] = (model.lower[motor] + model.upper[motor]) / 2 if has_limits else 0.0

        root_from = model.posed(driven)
        bend = 0.0
        for end, links in benders.items():
            points = [*root_from[links, :3, 3], apply(root_from[end], self._tips[end].point)]
            if len(links) < 2:  # One bone has no bend, so the palm stands in for the bone before it.
                points.insert(0, self._origins[self._chains[self._thumb][0]])
            for before, after in itertools.pairwise(np.diff(points, axis=0)):
                bend += float(np.cross(unit(before), unit(after)) @ axis)
        return bend

    def _find_wrist(self, knuckles: Array, forward: Array, finger_m: float) -> tuple[int, Array]:
        """Return the palm's link, and the wrist in its frame. A link's origin is used if it is near the estimate."""
        model = self._model
        guess = knuckles - _PALM_IN_FINGERS * finger_m * forward
        links = []
        for link in model.beyond(self._body):
            is_on_body = model.carrier(link) == model.carrier(self._body)
            carries_thumb = self._thumb in model.beyond(link)
            carries_nothing = not model.moving[model.beyond(link)].any()
            if is_on_body and (carries_thumb or carries_nothing):
                links.append(link)

        def rank(link: int) -> tuple[float, bool, int]:
            """Of links in one place, prefer one that carries the thumb, and then the one farthest from the root."""
            miss_m = round(float(np.linalg.norm(self._origins[link] - guess)), 5)
            return miss_m, self._thumb not in model.beyond(link), -len(model.ancestors(link))

        for link in sorted(links, key=rank):
            way = knuckles - self._origins[link]
            if 0.7 < way @ forward / finger_m < 2.0 and unit(way) @ forward > _ON_LINE_COSINE:
                return link, np.zeros(3)

        holders = [link for link in links if set(self._chains) <= set(model.beyond(link))]
        holder = max(holders, key=lambda link: len(model.ancestors(link)))
        return holder, apply(invert(self._root_from[holder]), guess)


def _rounded(point: Array) -> tuple[float, float, float]:
    x, y, z = round_plainly(point, 4)
    return x, y, z
