"""Write a hand's profile from its geometry, and a sheet of its poses."""

from __future__ import annotations

import contextlib
import json
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import typer

from hand_retarget.core.errors import ConfigError, ModelError, check_choice
from hand_retarget.core.files import writing
from hand_retarget.core.sides import SIDES, Side
from hand_retarget.core.transforms import Array
from hand_retarget.display.palms import beside_human, palm_viewpoint
from hand_retarget.display.raster import render
from hand_retarget.display.video import captioned, write_sheet
from hand_retarget.episode.episode import Episode
from hand_retarget.human.gestures import GESTURES_DURATION_S, gesture_keypoints, held_keypoints
from hand_retarget.profiles.outputs import check_outputs
from hand_retarget.retargeting.hand.teleop.grips import find_pinches
from hand_retarget.retargeting.retargeter import Retargeter
from hand_retarget.robot.description.address import address_from
from hand_retarget.robot.description.urdf import read_urdf
from hand_retarget.robot.hand.anatomy import naming_for
from hand_retarget.robot.hand.discovery import discover
from hand_retarget.robot.hand.loading import RobotHand, load_hand
from hand_retarget.robot.hand.motors import digit_motors
from hand_retarget.robot.hand.profile import FINGER_NAMES, Profile, load_profile, shipped_profiles
from hand_retarget.robot.hand.survey import Discovery
from hand_retarget.robot.model import RobotModel
from hand_retarget.solver.contacts import add_collisions
from hand_retarget.solver.packing import PackedRobot

_PINCHES = ("pinch", "thumb to middle", "thumb to ring", "thumb to little")
_SETTLING_FRAMES = 60
_AUDITED_HZ = 20.0


def shipped_profile_for(model: RobotModel, sides: Sequence[Side]) -> str | None:
    """Return the name of a shipped profile that knows a robot's hands, if one does."""
    for name in shipped_profiles():
        with contextlib.suppress(ModelError, ConfigError):
            for side in sides:
                naming_for(model.robot, load_profile(name), side)
            return name
    return None


def init_profile(urdf: Path, output: Path, side: str | None, sheet: Path | None, force: bool, beyond: int = 0) -> None:
    """Write the profile, then the sheet, and say what was found. The hand is sought from the link `beyond` on."""
    sheet = check_outputs(output, sheet, force)
    check_choice("side", side, SIDES, optional=True)
    found = discover(RobotModel(read_urdf(urdf)), side, beyond=beyond)
    hand = load_hand(Profile(namings=[found.naming]), found.side, urdf)
    packed = PackedRobot(hand.model)
    add_collisions(hand, packed)
    _, *fingers = found.naming.fingers
    pinches = {str(name): pinch.touches for name, pinch in zip(fingers, find_pinches(hand, packed), strict=True)}
    place = address_from(output.parent, urdf)
    lines = _lines(found, hand, place, pinches, packed.tree.pairs)
    with writing(output) as stream:
        stream.write("".join(f"{line}\n" for line in lines).encode())
    retargeter = Retargeter(output, found.side)  # What is drawn and audited is the very file that was written.
    _write_poses(retargeter, sheet, hand)

    motors = len({motor for own in digit_motors(hand.model, hand.anatomy) for motor in own})
    typer.echo(f"{urdf}: a {found.side} hand with {len(found.naming.fingers)} digits and {motors} motors.")
    others = len(hand.opened) - motors
    if others:
        typer.echo(
            f"Joints that move no digit, such as a wrist's or a linkage's: {others}. In teleop mode they stay still."
        )
    touched = [name for name, touches in pinches.items() if touches]
    typer.echo(f"The thumb can touch: {', '.join(touched) or 'no finger'}.")
    for doubt in found.doubts:
        typer.echo(f"unsure: {doubt}", err=True)
    audit_gestures(retargeter, found.side)
    typer.echo(f"Wrote {output}. Look at {sheet} before you use it.")


def audit_gestures(retargeter: Retargeter, side: str) -> None:
    """Play the built-in gestures, and say what the audit makes of them."""
    from hand_retarget.audit.gates.result import Verdict  # An arm whose hand has a profile needs none of these.
    from hand_retarget.audit.measurements import Measurements
    from hand_retarget.audit.thresholds import load_thresholds
    from hand_retarget.pipeline.loading import load
    from hand_retarget.pipeline.run import retarget

    t = np.arange(0.0, GESTURES_DURATION_S, 1.0 / _AUDITED_HZ)
    gestures = Episode.from_keypoints([gesture_keypoints(t_s, side) for t_s in t], t, side, "gestures")
    retargeter.reset()
    motion = retarget(retargeter, gestures)
    reasons = Verdict(Measurements(load(motion), load_thresholds()).gates).reasons
    if reasons:
        typer.echo(
            "\n  ".join(["warning: With this profile, the built-in gestures fail the audit.", *reasons]), err=True
        )
    else:
        typer.echo("With this profile, the built-in gestures pass the audit.")


def _lines(found: Discovery, hand: RobotHand, urdf: str, pinches: dict[str, bool], pairs: int) -> Iterator[str]:
    """Names are written as JSON, which YAML reads as text whatever they hold."""
    model = hand.model
    naming = found.naming
    text = json.dumps

    def comment(words: str, indent: str = "") -> list[str]:
        words = "".join(letter if letter.isprintable() else " " for letter in words)
        return textwrap.wrap(words, 118, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# ")

    yield from comment(f"A {found.side} hand, as `hand-retarget init` found it. docs/robots.md explains each key.")
    for doubt in found.doubts:
        yield from comment(f"Unsure: {doubt}")
    yield "format_version: 1"
    yield f"urdf: {{{found.side}: {text(urdf)}}}"
    yield f"vector_scale: {found.vector_scale}  # Its length over a human hand's. Only vector mode uses it."
    yield "namings:"
    yield f'  - prefixes: {{{found.side}: [""]}}'
    yield f"    palm: {text(naming.palm)}"
    if naming.wrist_offset:
        yield f"    wrist_offset: {list(naming.wrist_offset)}  # No link's origin is where a wrist would be."
    yield "    fingers:"
    for name, links in naming.fingers.items():
        offset = f", tip_offset: {list(links.tip_offset)}" if links.tip_offset else ""
        yield f"      {name}: {{end: {text(links.end)}, tip: {text(links.tip)}{offset}}}"
    yield "    poses:  # Each motor in the open hand and in the fist."
    for motor in dict.fromkeys(motor for motors in digit_motors(model, hand.anatomy) for motor in motors):
        followers = (model.driver == motor).sum() - 1
        coupled = f"  # Coupled joints: {followers}" if followers else ""
        ends = np.round([hand.opened[motor], hand.closed[motor]], 5) + 0.0
        yield f"      {text(model.driven_names[motor])}: {ends.tolist()}{coupled}"
    far = [name for name, touches in pinches.items() if not touches]
    reach = f"It cannot touch the {', '.join(far)}, and only turns that way." if far else "It can touch them all."
    yield from comment(f"The fingers that the thumb seeks in a pinch. {reach}", "    ")
    yield f"    pinches: [{', '.join(pinches)}]"
    yield from comment(f"{pairs} pairs of links can meet, and are kept apart. Name here any that may overlap.", "    ")
    yield "    ignore_collisions: []"


def settled_joints(retargeter: Retargeter, keypoints: Array) -> Array:
    """Return the joints' positions once a hand has followed one held pose for long enough."""
    retargeter.reset()
    for frame in range(_SETTLING_FRAMES):
        positions = retargeter.step(keypoints, frame / 30).joint_positions
    return positions


def _write_poses(retargeter: Retargeter, sheet: Path, hand: RobotHand) -> None:
    """Draw the hand in some held gestures."""
    images = []
    pinches = {
        gesture: f"{name} pinch"
        for gesture, name in zip(_PINCHES, FINGER_NAMES[1 : len(hand.anatomy.fingers)], strict=False)
    }
    for gesture in ("open", "fist", "point", "thumbs up", *pinches):
        keypoints = held_keypoints(gesture, hand.side)
        positions = settled_joints(retargeter, keypoints)
        picture = render(beside_human(hand, positions, keypoints), palm_viewpoint(hand), 880, 640)
        images.append(captioned(picture.rgb, pinches.get(gesture, gesture), 2))
    write_sheet(sheet, images, 4)
