"""Find a hand's 21 points among named ones, in any order. Other points are ignored."""

from __future__ import annotations

from collections.abc import Iterable

from hand_retarget.core.errors import InputError
from hand_retarget.core.sides import SIDES
from hand_retarget.formats.archive import listed
from hand_retarget.human.keypoints import LAYOUTS

NAMINGS = (
    ("mcp", "pip", "dip", "tip"),  # MediaPipe's fingers, and Leap's joints.
    ("cmc", "mcp", "ip", "tip"),  # MediaPipe's thumb.
    ("cmc", "mcp", "dip", "tip"),
    ("knuckle", "intermediate_base", "intermediate_tip", "tip"),  # ARKit.
    ("proximal", "intermediate", "distal", "tip"),  # WebXR's and OpenXR's fingers.
    ("metacarpal", "proximal", "distal", "tip"),  # Their thumb.
    ("metacarpal_end", "proximal_end", "intermediate_end", "distal_end"),  # Leap's bones.
    ("2", "3", "4", "tip"),  # SOMA, whose first is a metacarpal.
    ("1", "2", "3", "4"),  # Mixamo.
    ("1", "2", "3", "tip"),  # MANO.
    ("0", "1", "2", "3"),
)
"""A digit's four points from base to tip. The first row whose names the digit has is used."""
_DIGITS = {"thumb": 0, "index": 1, "middle": 2, "ring": 3, "little": 4, "pinky": 4, "pinkie": 4}
_FILLERS = frozenset(("hand", "finger", "phalanx", "joint", "pos", "position", "l", "r", *SIDES))
_TIPS = ("end", "btip", "nub", "fingertip")


def side_of(label: str) -> str:
    """Return the side that a plain name states, if it states one."""
    words = label.split("_")
    for side in SIDES:
        has_initial = len(words) > 1 and words[0] == side[0]
        if side in words or has_initial:
            return side
    return ""


def of_side(labels: Iterable[str], side: str | None) -> tuple[list[str], str]:
    """Return the plain names that may be of one hand, and the side that they state."""
    stated = {label: side_of(label) for label in labels}
    sides = set(stated.values()) - {""}
    if len(sides) < 2:
        return list(stated), "".join(sides)
    if side is None:
        raise InputError("has points of both hands. Choose one with --side.")
    return [label for label, own in stated.items() if own == side], side


def in_hand_order(labels: list[str]) -> list[str]:
    """Return a hand's plain names in its order. Numbered points go by their numbers, and unknown ones as they come."""
    found = _by_name(labels)
    if found:
        return found
    if len(labels) not in LAYOUTS:
        raise InputError(
            f"has x, y and z for {len(labels)} points, and their names are not those of a whole hand: "
            f"{listed(labels, 6)}. Give a hand's 21, 25 or 26, or name them as docs/sources.md lists."
        )
    numbers = {label: [int(word) for word in label.split("_") if word.isdigit()] for label in labels}
    digits = {label: next((_DIGITS[word] for word in label.split("_") if word in _DIGITS), -1) for label in labels}
    if all(numbers.values()) and len({tuple(own) for own in numbers.values()}) == len(labels):
        return sorted(labels, key=numbers.__getitem__)
    has_wrist_and_every_digit = len(set(digits.values())) > 5
    if has_wrist_and_every_digit:
        return sorted(labels, key=lambda label: (digits[label], numbers[label]))
    return labels


def _by_name(labels: list[str]) -> list[str]:
    words = {label: label.split("_") for label in labels}
    of_digits = [set(own) for own in words.values() if _DIGITS.keys() & own]
    common = set.intersection(*of_digits) if of_digits else set()
    digits: list[dict[str, str]] = [{} for _ in range(5)]
    others = {}
    for label, own in words.items():
        rest = "_".join(word for word in own if word not in _FILLERS and word not in common and word not in _DIGITS)
        digit = next((digits[_DIGITS[word]] for word in own if word in _DIGITS), None)
        if digit is not None:
            joint = "tip" if rest in _TIPS else rest
            if joint in digit:
                raise InputError(f"has both {label!r} and another name for the same point. Keep one.")
            digit[joint] = label
        elif rest or "hand" in own:
            others[rest] = label
    wrist = next((others[name] for name in ("wrist", "", "root", "wrist_root") if name in others), None)
    chains = [_chain(digit) for digit in digits]
    if not wrist or not all(chains):
        return []
    return [wrist] + [label for chain in chains for label in chain]


def _chain(digit: dict[str, str]) -> list[str]:
    """Return a digit's labels from base to tip, given them by their joints' names; nothing if no naming fits."""
    for naming in NAMINGS:
        if digit.keys() >= set(naming):
            return [digit[joint] for joint in naming]
    return []
