"""Recognise a hand whose fingers are closed linkages. A tree of joints does not say how such a finger bends."""

from __future__ import annotations

from hand_retarget.robot.model import RobotModel

_FEWEST_LINKAGES = 3
_LONGEST_STROKE_M = 0.05
_MOST_JOINTS_TO_PALM = 4


def check_no_linkages(model: RobotModel, beyond: int = 0) -> None:
    """Refuse a hand of closed linkages in the part of a robot from one link on."""
    links = model.beyond(beyond)
    pinned = [model.link_index(one) for one, _ in model.robot.loops if one in model.link_names]
    sliders = [link for link in links if _is_loose_slider(model, link)]
    remedy = "Leave out the rods, and give each finger's joints limits and a mimic (in MJCF, a joint equality)."
    for palm in links:
        own_sliders = _near(model, palm, sliders)
        if len(own_sliders) >= _FEWEST_LINKAGES and _hinges_on(model, palm) >= len(own_sliders):
            names = ", ".join(model.joints[link - 1].name for link in own_sliders)
            raise model.robot.error(
                f"has fingers that are closed linkages, driven by the sliders {names}. The file does not say how far "
                f"a slider bends its finger, and linkages are not solved. {remedy}"
            )
        own_pins = _near(model, palm, pinned)
        if len(own_pins) >= _FEWEST_LINKAGES:
            names = ", ".join(model.link_names[link] for link in own_pins)
            raise model.robot.error(
                f"has fingers that are closed linkages, pinned at {names}. Linkages are not solved. {remedy}"
            )


def _is_loose_slider(model: RobotModel, link: int) -> bool:
    """Return whether a link slides a short way, and no joint that turns follows it or leads it."""
    if not model.moving[link]:
        return False
    joint = model.joints[link - 1]
    if joint.kind != "prismatic" or joint.upper - joint.lower > _LONGEST_STROKE_M:
        return False
    motor = model.driver[model.joint_index(link)]
    coupled = [other for other, driver in zip(model.moving_joints, model.driver, strict=True) if driver == motor]
    return all(other.kind == "prismatic" for other in coupled)


def _near(model: RobotModel, palm: int, links: list[int]) -> list[int]:
    """Return those of some links that are few enough joints beyond a palm to be parts of its fingers."""
    carried = model.beyond(palm)
    deepest = len(model.chain(palm)) + _MOST_JOINTS_TO_PALM
    return [link for link in links if link in carried and len(model.chain(link)) <= deepest]


def _hinges_on(model: RobotModel, palm: int) -> int:
    joints = [model.joints[link - 1] for link in model.beyond(palm)[1:]]
    return sum(joint.kind in ("revolute", "continuous") for joint in joints)
