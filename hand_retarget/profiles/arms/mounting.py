"""Find an arm's flange, and say where a hand would be mounted on it."""

from __future__ import annotations

import numpy as np

from hand_retarget.core.sides import handedness_of
from hand_retarget.core.transforms import Array, apply, frame_along, invert, round_plainly, to_rpy
from hand_retarget.profiles.arms.limbs import FoundArm
from hand_retarget.retargeting.arm.clearance import outermost
from hand_retarget.robot.arm.profile import Mount
from hand_retarget.robot.hand.anatomy import joint_axes
from hand_retarget.robot.hand.loading import RobotHand
from hand_retarget.robot.humanoid.profile import Capsule
from hand_retarget.robot.model import RobotModel

_IN_LINE_M = 0.002


def find_flange(model: RobotModel, arm: FoundArm) -> str:
    """Return the bare frame that is fixed farthest from an arm's last joint, best with its z on that joint's axis."""
    last = arm.chain[-1]
    root_from = model.posed(model.neutral)
    offsets = root_from[:, :3, 3] - root_from[last, :3, 3]
    axis = joint_axes(model, root_from)[last]
    fingers = {link for link in model.beyond(last)[1:] if model.moving[link]}

    def is_bare(link: int) -> bool:
        """Return whether no joint and no shape lies between the last joint and a link."""
        path = model.ancestors(link)[len(model.ancestors(last)) :]
        return not any(model.moving[step] or model.robot.shapes(model.link_names[step], "collision") for step in path)

    def could_be_flange(link: int) -> bool:
        """A flange carries the gripper, if there is one. It lies along the axis or across it, unlike a camera."""
        along_m = abs(offsets[link] @ axis)
        across_m = np.linalg.norm(np.cross(offsets[link], axis))
        is_in_line = bool(along_m < _IN_LINE_M or across_m < _IN_LINE_M)
        return is_in_line and is_bare(link) and fingers <= set(model.beyond(link))

    def rank(link: int) -> tuple[bool, float, bool]:
        is_aligned = abs(root_from[link, :3, 2] @ axis) > 0.99
        is_standard = model.link_names[link].endswith("tool0")  # ROS-Industrial's name for the frame of a flange.
        return is_aligned, round(float(np.linalg.norm(offsets[link])), 4), is_standard

    return model.link_names[max(filter(could_be_flange, model.beyond(last)), key=rank)]


def find_mount(
    model: RobotModel, arm: FoundArm, flange: str, hand: RobotHand, capsules: list[Capsule] | None, has_trunk: bool
) -> Mount:
    """Put a hand's heel on the end of an arm. `capsules` stand in for the last link's shapes, if it has such."""
    root_from = model.posed(model.neutral)
    last = arm.chain[-1]
    root_from_flange = root_from[model.link_index(flange)]
    end = root_from_flange[:3, 3]
    if capsules:
        outline = np.array([(capsule.start, capsule.end) for capsule in capsules]).reshape(-1, 3)
    else:
        shapes = model.robot.shapes(model.link_names[last], "collision")
        outline = outermost([shape for shape in shapes if not shape.missing])
    points = np.vstack([apply(root_from[last], outline), end])
    forward = _pointing_direction(model, arm, root_from, points)

    # A frame of its own marks the flange's face. Otherwise the face is the far end of the last link.
    is_marked = flange != model.link_names[last]
    face_m = 0.0 if is_marked else ((points - end) @ forward).max()
    wrist = end + (face_m - _heel_m(hand)) * forward
    is_level = abs(forward[2]) < 0.7
    toward_y = np.array([0.0, 1.0, 0.0])
    axis = joint_axes(model, root_from)[last]
    can_roll = abs(axis @ forward) > 0.5
    if is_level and (can_roll or has_trunk):  # A level hand has its thumb up, unless nothing could turn its palm down.
        toward_y = np.array([0.0, 0.0, handedness_of(hand.side)])
    return as_mount(invert(root_from_flange) @ frame_along(forward, toward_y, wrist))


def _pointing_direction(model: RobotModel, arm: FoundArm, root_from: Array, points: Array) -> Array:
    """Return the way that an arm's end points, given points on its last link.

    That is along the last joint's axis, unless the link sticks out across it, as a humanoid's wrist or forearm does.
    """
    last = arm.chain[-1]
    origins = root_from[:, :3, 3]
    axis = joint_axes(model, root_from)[last]
    centre = points.mean(axis=0)
    outward = centre - origins[last]
    if len(points) == 1 and np.allclose(outward, 0.0):  # The last link has no shape, so the forearm shows the way.
        outward = origins[last] - origins[arm.chain[-4]]
    along_m = axis @ (centre - origins[arm.chain[-2]])
    across_m = np.linalg.norm(np.cross(outward, axis))
    if across_m <= max(min(0.04, 4 * abs(along_m)), abs(outward @ axis)):
        return np.asarray(axis * np.sign(along_m))

    in_link = root_from[last, :3, :3].T @ outward
    nearest_axis = np.abs(in_link).argmax()
    return np.asarray(root_from[last, :3, nearest_axis] * np.sign(in_link[nearest_axis]))


def _heel_m(hand: RobotHand) -> float:
    """Return the least z of the open hand in its palm frame, or zero if nothing lies behind the wrist."""
    model = hand.model
    palm_from = invert(hand.anatomy.root_from_palm) @ model.posed(hand.opened)
    heel_m = 0.0
    for link, name in enumerate(model.link_names):
        points = apply(palm_from[link], outermost(model.robot.shapes(name, "collision")))
        heel_m = min(heel_m, points[:, 2].min(initial=0.0))
    return heel_m


def as_mount(flange_from_palm: Array) -> Mount:
    """Return a transform in round numbers."""
    xyz = round_plainly(flange_from_palm[:3, 3], 4)
    rpy = round_plainly(to_rpy(flange_from_palm), 5)
    return Mount.parse({"xyz": xyz, "rpy": rpy})
