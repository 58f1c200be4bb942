"""The options that `run --physics` and `dexycb --physics` share."""

from __future__ import annotations

from hand_retarget.core.errors import ConfigError
from hand_retarget.grasp.physics.settings import PhysicsSettings
from hand_retarget.sim.extra import require_physics


def physics_settings(is_wanted: bool, conflicts: dict[str, bool], **options: float | None) -> PhysicsSettings | None:
    """Return the settings that the options give. `conflicts` says which options are given that physics refuses."""
    given = {name: value for name, value in options.items() if value is not None}
    if not is_wanted:
        if given:
            flag = next(iter(given)).replace("_", "-")
            raise ConfigError(f"--{flag} would do nothing. Add --physics.")
        return None
    refused = [words for words, is_given in conflicts.items() if is_given]
    if refused:
        raise ConfigError(
            f"--physics cannot go with {refused[0]}. It plans a hand's grasp of an object, in grasp mode."
        )
    settings = PhysicsSettings.parse(given, "--physics")
    require_physics()
    return settings
