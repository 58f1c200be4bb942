"""The base of profiles and settings: checked, frozen, and with errors that name the key and the choices."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from hand_retarget.errors import ConfigError, unknown_choice

SchemaT = TypeVar("SchemaT", bound="Schema")

_LARGEST_BYTES = 1 << 20


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML would quietly keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if key.value in keys[:place]:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is repeated", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


class Schema(BaseModel):
    """A record that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, content: Any) -> Any:
        for key in content if isinstance(content, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown_choice("key", key, cls.model_fields))
        return content

    @classmethod
    def parse(cls: type[SchemaT], content: object, source: str = "settings") -> SchemaT:
        """Build a record from plain data, or raise a `ConfigError` that names the source and each bad key."""
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            problems = (
                ": ".join(filter(None, (".".join(map(str, item["loc"])), _reason(item)))) for item in error.errors()
            )
            raise ConfigError(f"{source}: {'; '.join(problems)}") from None

    @classmethod
    def load(cls: type[SchemaT], file: str | os.PathLike[str], defaults: Schema | None = None) -> SchemaT:
        """Read a record from a YAML file. What the file leaves out may come from another record."""
        path = Path(file).expanduser()
        content = read_yaml(path, cls.model_fields)
        return cls.parse((defaults.model_dump() if defaults else {}) | content, str(path))


def read_yaml(path: Path, keys: Iterable[str]) -> dict[Any, Any]:
    """Return a file's mapping. `keys` are those to suggest if it holds none."""
    try:
        if path.stat().st_size > _LARGEST_BYTES:
            raise ConfigError(f"{path}: is over 1 MiB, which no profile is. Check the path.")
        content = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise ConfigError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        reason = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        raise ConfigError(f"{path}: cannot be read as YAML. Correct this: {reason}") from error
    if not isinstance(content, dict):
        raise ConfigError(f"{path}: holds no keys. Write these, each with a colon: {', '.join(keys)}.")
    return content


def _reason(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "literal_error":
        return unknown_choice("value", problem["input"], re.findall(r"'([^']*)'", problem["ctx"]["expected"]))
    return str(problem["msg"]).removeprefix("Value error, ")
