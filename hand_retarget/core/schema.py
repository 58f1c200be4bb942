"""The base of profiles and settings: checked, frozen, and with errors that name the key and the choices."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from hand_retarget.core.documents import read_yaml_file
from hand_retarget.core.errors import ConfigError, InputError, unknown_choice

SchemaT = TypeVar("SchemaT", bound="Schema")

_MOST_PROBLEMS = 10


class Schema(BaseModel):
    """A record that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, content: Any) -> Any:
        if isinstance(content, dict):
            for key in content:
                if key not in cls.model_fields:
                    raise ValueError(unknown_choice("key", key, cls.model_fields))
        return content

    @classmethod
    def parse(cls: type[SchemaT], content: object, source: str = "settings") -> SchemaT:
        """Build a record from plain data, or raise a `ConfigError` that names the source and each bad key."""
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            problems = [_describe(problem) for problem in error.errors()[:_MOST_PROBLEMS]]
            raise ConfigError(f"{source}: {'; '.join(problems)}") from None

    @classmethod
    def load(cls: type[SchemaT], file: str | os.PathLike[str], defaults: Schema | None = None) -> SchemaT:
        """Read a record from a YAML file. What the file leaves out may come from another record."""
        path = Path(file).expanduser()
        content = read_yaml(path, cls.model_fields)
        if defaults:
            content = defaults.model_dump() | content
        return cls.parse(content, str(path))


class Versioned(Schema):
    """The content of a file. One of a later release is named as such, whatever keys that release has added."""

    format_version: int = Field(default=1, ge=1, le=1)

    @model_validator(mode="before")
    @classmethod
    def _refuse_later_versions(cls, content: Any) -> Any:
        version = content.get("format_version") if isinstance(content, dict) else None
        if isinstance(version, int) and version > 1:
            raise ValueError(f"format_version {version} is of a later release. Upgrade hand_retarget.")
        return content


def read_yaml(path: Path, keys: Iterable[str]) -> dict[Any, Any]:
    """Return a file's mapping. `keys` are those to suggest if it holds none."""
    try:
        content = read_yaml_file(path)
    except InputError as error:
        raise ConfigError(str(error)) from error
    if not isinstance(content, dict):
        raise ConfigError(f"{path}: holds no keys. Write these, each with a colon: {', '.join(keys)}.")
    return content


def _describe(problem: Mapping[str, Any]) -> str:
    """Return one of pydantic's errors as its key, if it has one, and its reason."""
    if problem["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        reason = unknown_choice("value", problem["input"], choices)
    else:
        reason = str(problem["msg"]).removeprefix("Value error, ")
    key = ".".join(str(part) for part in problem["loc"])
    return f"{key}: {reason}" if key else reason
