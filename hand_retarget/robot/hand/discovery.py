"""Find a hand in a URDF from its geometry. Links that are named after their digits settle which digit is which."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from hand_retarget.core.errors import ModelError
from hand_retarget.core.sides import Side, as_side
from hand_retarget.robot.hand.anatomy import joint_axes
from hand_retarget.robot.hand.linkages import check_no_linkages
from hand_retarget.robot.hand.profile import FINGER_NAMES
from hand_retarget.robot.hand.survey import NARROWEST_PALM_M, Discovery, HandSurvey
from hand_retarget.robot.model import RobotModel
from hand_retarget.robot.named_sides import named_side

_FEWEST_DIGITS = 3
_WIDEST_HAND_M = 0.5
_DIGIT_WORDS = {"thumb": 0, "index": 1, "middle": 2, "ring": 3, "little": 4, "pinky": 4}


def discover(
    model: RobotModel, side: str | None = None, tips: Mapping[str, int] | None = None, beyond: int = 0
) -> Discovery:
    """Find a model's hand.

    Args:
        model: A hand, or a robot that has one.
        side: Which hand, if the model has two, or one that could serve as either.
        tips: The digit of some links, where it is known. The thumb is 0.
        beyond: Only the part of the robot from this link on is searched.

    Returns:
        The hand's side and the names of its parts.

    Raises:
        ModelError: There is no hand, or not just one of that side.
    """
    check_no_linkages(model, beyond)
    hands = find_hands(model, side, tips, beyond)
    chosen = [hand for hand in hands if side in (None, hand.side)]
    if len(chosen) != 1:
        found = " and ".join(f"a {hand.side} hand at {hand.naming.palm}" for hand in hands)
        raise model.robot.error(f"has {found}. Choose by --side a side that it has just one of.")
    return chosen[0]


def find_hands(
    model: RobotModel, side: str | None = None, tips: Mapping[str, int] | None = None, beyond: int = 0
) -> list[Discovery]:
    """Return every hand of a model. The arguments are those of `discover`."""
    links = model.beyond(beyond)
    ends = [link for link in links if model.is_end(link)]
    bodies = [link for link in links if link == beyond or model.moving[link]]
    palms = _palms(model, bodies, ends)
    if not palms:
        raise model.robot.error(
            f"has no hand of three to five digits within {_WIDEST_HAND_M} m of each other; its chains of joints end at "
            f"{', '.join(model.link_names[end] for end in ends) or 'no link'}. Check that it is in metres, and is "
            "a hand, or a humanoid whose arms and legs move. For an arm, give --arm."
        )
    hands = []
    errors = []
    for body, digits in palms.items():
        stated = _stated_digits(model, digits, tips or {})
        known_side = _known_side(model, body, palms, side)
        try:
            hands.append(HandSurvey(model, body, digits, stated).discovery(known_side))
        except ModelError as error:  # It may be no hand at all, but a chassis with its wheels.
            errors.append(error)
    if not hands:
        raise errors[0]
    return hands


def _known_side(model: RobotModel, body: int, palms: dict[int, list[int]], side: str | None) -> Side | None:
    """Return the side that the user, the digits' names, or the place among two hands gives to a palm."""
    if side and len(palms) == 1:
        return as_side(side)
    named = named_side(model.link_names[end] for end in palms[body])
    if named or len(palms) != 2:
        return named
    (other,) = palms.keys() - {body}
    origins = model.posed(model.neutral)[:, :3, 3]
    to_left_m = origins[body, 1] - origins[other, 1]
    if abs(to_left_m) < NARROWEST_PALM_M:
        return None
    return "left" if to_left_m > 0.0 else "right"


def _palms(model: RobotModel, bodies: list[int], ends: list[int]) -> dict[int, list[int]]:
    """Return each body that is the last to carry a whole hand, with its digits' last links."""
    carriers = {}
    for body in bodies:
        digits = _without_rods(model, body, [end for end in ends if end in model.beyond(body)])
        if _FEWEST_DIGITS <= len(digits) <= len(FINGER_NAMES):
            carriers[body] = digits

    # A joint inside the palm carries only some of the digits.
    whole = {}
    for body, digits in carriers.items():
        above = [other for other in carriers if body in model.beyond(other)]
        if all(len(carriers[other]) <= len(digits) for other in above):
            whole[body] = digits

    origins = model.posed(model.neutral)[:, :3, 3]
    palms = {}
    for body, digits in whole.items():
        is_last = whole.keys().isdisjoint(model.beyond(body)[1:])
        radius_m = np.linalg.norm(origins[digits] - origins[digits].mean(axis=0), axis=1).max()
        if is_last and radius_m < _WIDEST_HAND_M / 2 and not _is_gripper(model, body, digits):
            palms[body] = digits
    return palms


def _is_gripper(model: RobotModel, body: int, ends: list[int]) -> bool:
    """Return whether some branches are a gripper's: jaws that slide, or the bars of two jaws, which lie in a plane."""
    if any(model.joints[end - 1].kind == "prismatic" for end in ends):
        return True
    root_from = model.posed(model.neutral)
    links = [link for link in model.beyond(body)[1:] if model.moving[link]]
    axes = joint_axes(model, root_from)[links]
    are_parallel = (np.abs(axes @ axes[0]) > 0.999).all()
    return bool(are_parallel and np.ptp(root_from[ends, :3, 3] @ axes[0]) < NARROWEST_PALM_M)


def _without_rods(model: RobotModel, body: int, ends: list[int]) -> list[int]:
    """Leave out the loose rods of closed linkages: branches of one joint that are bare, or too many to be digits."""
    chains = [model.chain(end) for end in ends]
    has_too_many = len(ends) > len(FINGER_NAMES)
    kept = []
    for end, chain in zip(ends, chains, strict=True):
        has_one_joint = len(chain) < 2 or chain[-2] == body or sum(chain[-2] in other for other in chains) > 1
        has_shapes = any(model.robot.links[model.link_names[end]].shapes.values())
        is_bare = not has_shapes and model.beyond(end) == [end]
        slides = model.joints[end - 1].kind == "prismatic"
        is_rod = has_one_joint and (has_too_many or is_bare or slides)
        if not is_rod:
            kept.append(end)
    return kept if len(kept) >= _FEWEST_DIGITS else ends


def _stated_digits(model: RobotModel, ends: list[int], tips: Mapping[str, int]) -> dict[int, int]:
    """Return the digit of each end that a configuration lists, or else that its own links' names give."""
    listed = {}
    named = {}
    for end in ends:
        for link in model.beyond(end):
            if model.link_names[link] in tips:
                listed[end] = tips[model.link_names[link]]

        shared = {link for other in ends if other != end for link in model.chain(other)}
        text = " ".join(model.link_names[link] for link in model.chain(end) if link not in shared).lower()
        digits = {digit for word, digit in _DIGIT_WORDS.items() if word in text}
        if len(digits) == 1:
            named[end] = digits.pop()

    for stated in (listed, named):
        has_repeats = len(set(stated.values())) < len(stated)
        if stated and not has_repeats:
            return stated
    return {}
