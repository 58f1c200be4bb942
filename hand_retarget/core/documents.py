"""YAML and JSON files, within limits of size and depth. The launch files use this, so it needs only PyYAML."""

from __future__ import annotations

import json
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from hand_retarget.core.errors import InputError
from hand_retarget.core.files import as_text, read_file

LARGEST_YAML_BYTES = 1 << 20
LARGEST_JSON_BYTES = 16 << 20
DEEPEST = 32
_MOST_VALUES = 200_000
"""With every alias written out. A few lines of aliases can stand for billions."""
_ERRORS_OF_TAGS = (ValueError, LookupError, AttributeError, OverflowError)
"""What PyYAML raises for a value that does not suit its tag."""


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Refuses a repeated key, of which YAML would quietly keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen: set[Hashable] = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                continue
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is repeated", problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)


# DexYCB's calibration has this tag. It is read as a list, and no other Python tag is read at all.
_Loader.add_constructor("tag:yaml.org,2002:python/tuple", _Loader.yaml_constructors["tag:yaml.org,2002:seq"])


def read_yaml_file(path: Path) -> Any:
    """Return a YAML file's plain data."""
    content = read_file(path, LARGEST_YAML_BYTES)
    try:
        _check_extent(content)
        return yaml.load(content, _Loader)
    except (yaml.YAMLError, *_ERRORS_OF_TAGS) as error:
        reason = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        raise InputError(f"{path}: cannot be read as YAML. Correct this: {reason}") from error


def read_json_file(path: Path, remedy: str) -> Any:
    """Return a JSON file's plain data."""
    content = read_file(path, LARGEST_JSON_BYTES)
    try:
        return parse_json(as_text(content))
    except (ValueError, InputError) as error:
        raise InputError(f"{path}: is not JSON ({error}). {remedy}") from error


def parse_json(text: str) -> Any:
    """Return JSON's plain data. Whatever is wrong with it raises `ValueError`."""
    too_deep = f"it is nested over {DEEPEST} deep"
    try:
        content = json.loads(text)
    except RecursionError:
        raise ValueError(too_deep) from None
    level = [content]
    for _ in range(DEEPEST):
        level = _children_of(level)
    if level:
        raise ValueError(too_deep)
    return content


def _children_of(values: list[Any]) -> list[Any]:
    """Return whatever lies directly inside the lists and mappings among some values."""
    children: list[Any] = []
    for value in values:
        if isinstance(value, dict):
            children += value.values()
        elif isinstance(value, list):
            children += value
    return children


def _check_extent(content: bytes) -> None:
    """Measure a document from its events, before anything is built of it."""
    count = 0
    sizes: dict[str | None, int] = {}  # By anchor, the number of values that an alias of it stands for.
    opened: list[tuple[str | None, int]] = []  # Each unfinished collection's anchor, and the count before it.
    for event in yaml.parse(content, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            sizes[event.anchor] = _MOST_VALUES  # Until it ends, an alias of it would lie inside it.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, count_before = opened.pop()
            sizes[anchor] = count - count_before
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > DEEPEST:
            raise ValueError(f"it is nested over {DEEPEST} deep")
        if count > _MOST_VALUES:
            raise ValueError(f"it holds over {_MOST_VALUES:,} values, with its aliases written out")
