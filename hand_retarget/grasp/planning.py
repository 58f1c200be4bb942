"""The public entry to planning in physics, which loads MuJoCo only when it is called."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from hand_retarget.audit.measures.replay import Replay
from hand_retarget.audit.thresholds import load_thresholds
from hand_retarget.core.errors import InputError
from hand_retarget.episode.episode import Episode
from hand_retarget.episode.material import Material
from hand_retarget.grasp.physics.settings import PhysicsSettings
from hand_retarget.pipeline.loading import load
from hand_retarget.robot.hand.servos import servos_of
from hand_retarget.sim.extra import require_physics
from hand_retarget.sim.objects import DEFAULT_FRICTION, ycb_mass_kg

_SLIPPERY_FRICTION = 0.65


def plan_physics(motion: Episode, **settings: float) -> Episode:
    """Plan a grasp that holds its object in simulation.

    Args:
        motion: A hand's motion from `grasp` mode, with its object's mesh and poses.
        **settings: The object's `mass_kg` and `friction`, the search's `seed`, and its `budget_s` for each pick-up.
            Only an object of the YCB set can do without `mass_kg`.

    Returns:
        The planned motion, with the verdict `physics`. Unless nothing could be simulated, it also has `joint_commands`
        and `simulated_object_poses`.

    Raises:
        RetargetError: The motion has no object, a setting is invalid, MuJoCo is not installed, or the result would
            rest on a guess at the mass, the friction, the direction of gravity or the motors' strength.
    """
    require_physics()
    if motion.scene.held_mesh is None or motion.object_poses is None:
        raise InputError("The motion has no object to grasp. Give its recording an object's mesh and poses.")
    from hand_retarget.grasp.physics import planner

    parsed = PhysicsSettings.parse(settings)
    _check_motors(motion)
    planned = planner.plan_physics(motion, parsed)
    if parsed.friction is None:
        _check_any_friction_holds(planned)
    return planned


def planning_warnings(record: dict[str, Any]) -> list[str]:
    """Return what a user should be told of a motion's planning, apart from its verdict."""
    warnings = list(record["notes"])
    if any(pick_up["out_of_time"] for pick_up in record.get("pick_ups", ())):
        warnings.append("The search ran out of time. A larger --budget-s may find a better grasp.")
    return warnings


def _check_motors(motion: Episode) -> None:
    hand = load(motion).hands[motion.side].hand
    if servos_of(hand).notes:
        raise InputError(
            f"{hand.model.robot.path}: states no effort and velocity for some motors, and those decide what the hand "
            "can lift. Give `motor: {torque_nm: ..., speed_rad_per_s: ...}` in its profile."
        )


def _check_any_friction_holds(planned: Episode) -> None:
    """Refuse a grasp that holds only thanks to the default friction. YCB's objects are benchmarked with that one."""
    episode = load(planned)
    assert episode.object is not None and planned.physics is not None
    if not planned.physics["held"] or ycb_mass_kg(episode.object.path):
        return
    slippery = Material(mass_kg=planned.physics["mass_kg"], friction=_SLIPPERY_FRICTION)
    if not Replay(replace(episode, material=slippery), load_thresholds()).outcome.held:
        raise InputError(
            f"{episode.object.path}: its friction is not known, and decides the result: the grasp holds with "
            f"{DEFAULT_FRICTION:g}, but not with {_SLIPPERY_FRICTION:g}. Give --friction."
        )
