"""The values of `--set NAME=VALUE`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hand_retarget.core.errors import ConfigError, check_choice

if TYPE_CHECKING:
    from hand_retarget.core.schema import Schema
    from hand_retarget.human.source import Source


def read_assignments(assignments: list[str] | None, schemas: Mapping[str, type[Schema]]) -> dict[str, dict[str, str]]:
    """Return the values that belong to each schema, under the same keys as the schemas."""
    known = [name for schema in schemas.values() for name in schema.model_fields]
    values = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise ConfigError(f"--set {assignment!r} has no value. Write NAME=VALUE, as in --set smoothing_s=0.1.")
        check_choice("setting", name.strip(), known)
        values[name.strip()] = value.strip()
    return {
        key: {name: values[name] for name in schema.model_fields if name in values} for key, schema in schemas.items()
    }


def settings_and_source(
    assignments: list[str] | None, schemas: Mapping[str, type[Schema]] | None = None
) -> tuple[dict[str, Any], Source]:
    """Return a retargeter's arguments, by default a hand's, and the input's settings."""
    from hand_retarget.human.source import Source
    from hand_retarget.retargeting.settings import Settings, TorchSettings

    schemas = schemas or {"settings": Settings, "torch_settings": TorchSettings}
    values = read_assignments(assignments, {**schemas, "source": Source})
    source = Source.parse(values.pop("source"))
    return dict(values), source


def source_of(assignments: list[str] | None) -> Source:
    """Return the input's settings. A retargeter's are allowed, so that one list serves every command."""
    _, source = settings_and_source(assignments)
    return source
