"""The values of `--set NAME=VALUE`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from hand_retarget.core.errors import ConfigError, check_choice

if TYPE_CHECKING:
    from hand_retarget.core.schema import Schema
    from hand_retarget.human.source import Source


def read_assignments(assignments: list[str] | None) -> tuple[dict[str, Any], Source]:
    """Return the retargeter's arguments `settings` and `torch_settings`, and the source's settings."""
    from hand_retarget.human.source import Source
    from hand_retarget.retargeting.settings import Settings, TorchSettings

    own, of_torch, of_source = sorted_assignments(assignments, Settings, TorchSettings, Source)
    return {"settings": own, "torch_settings": of_torch}, Source.parse(of_source)


def read_body_assignments(assignments: list[str] | None) -> tuple[dict[str, Any], Source]:
    """Return a humanoid retargeter's arguments `body_settings` and `settings`, and the source's settings."""
    from hand_retarget.human.source import Source
    from hand_retarget.retargeting.body.setup import BodySettings
    from hand_retarget.retargeting.settings import Settings

    of_body, of_hands, of_source = sorted_assignments(assignments, BodySettings, Settings, Source)
    return {"body_settings": of_body, "settings": of_hands}, Source.parse(of_source)


def read_arm_assignments(assignments: list[str] | None) -> tuple[dict[str, Any], Source]:
    """Return an arm retargeter's arguments `arm_settings` and `settings`, and the source's settings."""
    from hand_retarget.human.source import Source
    from hand_retarget.retargeting.settings import Settings
    from hand_retarget.robot.arm.settings import ArmSettings

    of_arms, of_hands, of_source = sorted_assignments(assignments, ArmSettings, Settings, Source)
    return {"arm_settings": of_arms, "settings": of_hands}, Source.parse(of_source)


def sorted_assignments(assignments: list[str] | None, *schemas: type[Schema]) -> list[dict[str, Any]]:
    """Return the values of `--set` that belong to each schema."""
    values = {}
    known = [name for schema in schemas for name in schema.model_fields]
    for assignment in assignments or ():
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise ConfigError(f"--set {assignment!r} has no value. Write NAME=VALUE, as in --set smoothing_s=0.1.")
        check_choice("setting", name, known)
        values[name] = value
    return [{name: values[name] for name in schema.model_fields if name in values} for schema in schemas]
