"""What `run --physics` and `dexycb --physics` share."""

from __future__ import annotations

from typing import Any

from hand_retarget.core.errors import ConfigError
from hand_retarget.episode.episode import Episode
from hand_retarget.grasp.physics.settings import PhysicsSettings
from hand_retarget.sim.extra import require_physics


def physics_settings(is_wanted: bool, conflicts: dict[str, Any], **options: float | None) -> PhysicsSettings | None:
    """Return the settings that the options give. `conflicts` says which options are given that physics refuses."""
    given = {name: value for name, value in options.items() if value is not None}
    if not is_wanted:
        for name in given:
            raise ConfigError(f"--{name.replace('_', '-')} would do nothing. Add --physics.")
        return None
    for words in filter(conflicts.get, conflicts):
        raise ConfigError(f"--physics cannot go with {words}. It plans a hand's grasp of an object, in grasp mode.")
    settings = PhysicsSettings.parse(given, "--physics")
    require_physics()
    return settings


def planned(motion: Episode, settings: PhysicsSettings | None) -> Episode:
    """Return a motion planned in physics, if that is wanted."""
    if settings is None:
        return motion
    from hand_retarget.grasp.physics.planner import plan_physics

    return plan_physics(motion, settings)


def warnings_of(record: dict[str, Any]) -> list[str]:
    """Return what a user should be told of a motion's planning, apart from its verdict."""
    is_cut_short = any(pick_up["out_of_time"] for pick_up in record.get("pick_ups", ()))
    return record["notes"] + ["The search ran out of time. A larger --budget-s may find a better grasp."] * is_cut_short
