"""The base of profiles and settings: checked, frozen, and with errors that name the key and the choices."""

from __future__ import annotations

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from hand_retarget.errors import ConfigError, unknown_choice

SchemaT = TypeVar("SchemaT", bound="Schema")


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
                ": ".join(filter(None, (".".join(map(str, item["loc"])), item["msg"].removeprefix("Value error, "))))
                for item in error.errors()
            )
            raise ConfigError(f"{source}: {'; '.join(problems)}") from None
