"""Write config/parameters.yml from the nodes' schemas. Run it after changing a node's parameters."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import yaml

from hand_retarget.core.schema import Schema
from hand_retarget.ros.main import NODES, node_class

PATH = Path(__file__).resolve().parents[1] / "config" / "parameters.yml"
_HEADING = """\
# Every node's parameters, by program. The launch files read this, since they cannot import the nodes.
# It is written by tools/write_parameters.py, and editing it changes no node's default.
# A parameter without a default must be given. One that is per_side may also be given as left_NAME or right_NAME.
"""


def parameters_text() -> str:
    """Return what the file should hold."""
    programs = {}
    for program in NODES:
        node = node_class(program)
        parameters = {}
        for schema in node.schemas:
            parameters.update(_describe(schema, per_side=False))
        for schema in node.side_schemas:
            parameters.update(_describe(schema, per_side=True))
        programs[program] = parameters
    return _HEADING + yaml.safe_dump(programs, sort_keys=False, allow_unicode=True, width=120)


def _describe(schema: type[Schema], per_side: bool) -> dict[str, dict[str, Any]]:
    """Return an entry for each of a schema's fields."""
    entries = {}
    for name, field in schema.model_json_schema()["properties"].items():
        forms = field.get("anyOf", [field])  # A field such as `float | None` has several.
        types = [form["type"] for form in forms if form["type"] != "null"]
        choices = [choice for form in forms for choice in form.get("enum", [])]
        entry: dict[str, Any] = {"schema": schema.__name__, "type": " or ".join(types)}
        if "default" in field:
            entry["default"] = field["default"]
        entry["description"] = field.get("description", "")
        if choices:
            entry["choices"] = choices
        if per_side:
            entry["per_side"] = True
        entries[name] = entry
    return entries


if __name__ == "__main__":
    PATH.write_text(parameters_text(), encoding="utf-8")
