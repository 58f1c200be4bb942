"""The public entry to planning in physics, which loads MuJoCo only when it is called."""

from __future__ import annotations

from typing import Any

from hand_retarget.core.errors import InputError
from hand_retarget.episode.episode import Episode
from hand_retarget.grasp.physics.settings import PhysicsSettings
from hand_retarget.sim.extra import require_physics


def plan_physics(motion: Episode, **settings: float) -> Episode:
    """Plan a grasp that holds its object in simulation.

    Args:
        motion: A hand's motion from `grasp` mode, with its object's mesh and poses.
        **settings: The object's `mass_kg` and `friction`, the search's `seed`, and its `budget_s` for each pick-up.

    Returns:
        The planned motion, with the verdict `physics`. Unless nothing could be simulated, it also has `joint_commands`
        and `simulated_object_poses`.

    Raises:
        RetargetError: The motion has no object, a setting is invalid, or MuJoCo is not installed.
    """
    require_physics()
    if motion.scene.held_mesh is None or motion.object_poses is None:
        raise InputError("The motion has no object to grasp. Give its recording an object's mesh and poses.")
    from hand_retarget.grasp.physics import planner

    return planner.plan_physics(motion, PhysicsSettings.parse(settings))


def planning_warnings(record: dict[str, Any]) -> list[str]:
    """Return what a user should be told of a motion's planning, apart from its verdict."""
    warnings = list(record["notes"])
    if any(pick_up["out_of_time"] for pick_up in record.get("pick_ups", ())):
        warnings.append("The search ran out of time. A larger --budget-s may find a better grasp.")
    return warnings
